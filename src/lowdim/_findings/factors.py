"""Rotated components: which columns make each factor, and how well the factors describe them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed, plural, shorten
from lowdim._findings.components import Decomposition

if TYPE_CHECKING:
    from lowdim._estimators.pca import PCA

# The customary least loading by which an item is said to belong to a factor.
SALIENT = 0.4


@dataclass(frozen=True, eq=False)
class Factors:
    rotation: str
    names: list[str]
    columns: list[str]
    wording: list[str | None]
    """Each column's full wording, where the file has one."""
    loadings: Array
    """Columns by factors, in deviations of the column. If factors correlate, their pattern."""
    communalities: Array
    """The share of each column's variance that the factors describe."""
    correlations: Array | None
    """Between the factors, if the rotation allows any."""
    axes: Decomposition
    """The factors in the prepared columns' units."""
    real: int | None
    """How many components stand above noise."""

    @classmethod
    def of(
        cls,
        fitted: PCA,
        components: Decomposition,
        X: Matrix,
        names: list[str],
        wording: Mapping[str, str | None],
        real: int | None,
    ) -> Factors:
        """`names` are the factors'. `wording` has a key for each column of `X`, in order."""
        from lowdim._estimators._rotation import factor_variances, pattern_of

        matrix, unrotated = fitted.rotation_, components.loadings.T
        deviations = fitted._column_deviations(X)
        pattern, sizes = pattern_of(unrotated, matrix), np.where(deviations > 0, deviations, np.inf)
        variances, kept = factor_variances(pattern, matrix), fitted.explained_variance_ratio_.sum()
        lengths = np.maximum(np.linalg.norm(pattern, axis=0), 1e-300)
        shares = variances / (variances.sum() or 1) * kept
        return cls(
            str(fitted.rotate),
            names,
            list(wording),
            list(wording.values()),
            pattern / sizes[:, None],
            np.minimum((unrotated**2).sum(axis=1) / sizes**2, 1),
            None if fitted.rotate == "varimax" else matrix.T @ matrix,
            Decomposition(shares, (pattern / lengths).T, pattern.T, components.mean),
            real,
        )

    @property
    def primary(self) -> Array:
        """The factor on which each column loads most."""
        return np.asarray(np.abs(self.loadings).argmax(axis=1))

    def items(self, factor: int) -> Array:
        """The columns that load most on this factor, the heaviest first."""
        own = np.flatnonzero((self.primary == factor) & self.loadings.any(axis=1))
        return own[np.argsort(-np.abs(self.loadings[own, factor]), kind="stable")]

    def verdict(self) -> str | None:
        if self.real == 0:
            return "Do not name the factors: unrelated columns would give as clear ones."
        counts = (np.abs(self.loadings) >= SALIENT).sum(axis=1)
        single = int((counts == 1).sum())
        parts = [
            f"{single:,} of {plural(len(counts), 'column')} {'loads' if single == 1 else 'load'} "
            f"{SALIENT} or more on just one factor"
        ]
        for holds, where in ((counts > 1, "several"), (counts == 0, "none")):
            if names := [shorten(self.columns[at], 30) for at in np.flatnonzero(holds)]:
                parts.append(f"{listed(names, 3)} on {where}")
        text = "; ".join(parts) + "."
        if self.real is None:
            text += " The factors could not be tested against noise."
        elif self.real < len(self.names):
            text += " More factors were kept than stand above noise, so some may not recur."
        return text

    def table(self) -> pl.DataFrame:
        """The contents of loadings.csv."""
        texts = {"column": self.columns} | ({"wording": self.wording} if any(self.wording) else {})
        numbers = dict(zip(self.names, self.loadings.T, strict=True))
        numbers["communality"] = self.communalities
        return pl.DataFrame({**texts, **numbers, "factor": [self.names[at] for at in self.primary]})

    def summary(self) -> dict[str, Any]:
        return {
            "rotation": self.rotation,
            "variance_shares": self.axes.variance_shares,
            "communalities": dict(zip(self.columns, self.communalities.tolist(), strict=True)),
            "correlations": self.correlations,
            "items": {
                name: {self.columns[item]: self.loadings[item, at] for item in self.items(at)}
                for at, name in enumerate(self.names)
            },
        }
