"""A regression on a few components: how well it predicts, and which columns it relies on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from lowdim._core.types import Array
from lowdim._core.wording import number, percent, shorten
from lowdim._prepare.preparation import Preparation

if TYPE_CHECKING:
    from lowdim._estimators.pls import PLS


@dataclass(frozen=True, eq=False)
class Predicted:
    """Predicted against measured amounts."""

    target: str
    names: list[str]
    """Of the rows."""
    measured: Array
    predicted: Array
    held_out: bool


@dataclass(frozen=True, eq=False)
class Validation:
    """Scores on held-out rows, with the preparation and the method fitted inside each fold."""

    target: str
    metric: str
    folds: int
    rows: int
    in_time: bool
    sizes: list[int]
    scores: list[float]
    k: int
    score_se: float
    """This and what follows are at `k`."""
    chance: float
    beats_chance: bool
    rmse: float | None
    may_be_dependent: bool
    """Whether held-out rows may have near twins among the training rows."""
    has_repeat_scans: bool

    @property
    def score(self) -> float:
        return self.scores[self.sizes.index(self.k)]

    def verdict(self) -> str:
        target, rows = shorten(self.target, 40), "later" if self.in_time else "held-out"
        if self.rmse is None:
            score = f"{percent(self.score, 1)} ± {self.score_se:.1%}"
            score += f", against {percent(self.chance, 1)} by chance"
        else:
            digits = 2 if self.score_se >= 0.01 else 3
            score = f"{self.score:z.{digits}f} ± {self.score_se:.{digits}f}".replace("-", "−")
            score += f", with a typical error (RMSE) of {number(self.rmse, 3)}"
        standing = f"On {rows} rows, {self.metric} is {score}."
        if self.has_repeat_scans:
            standing += f" Rows with the same {target} were held out together, as repeat scans."
        if not self.beats_chance:
            return (
                f"{standing} That cannot be told from luck, so do not trust the map: it is fitted "
                f"to {target}, and would follow it even if the columns were noise."
            )
        doubt = (
            " The rows may not be independent, so that may be far too high: see `lowdim compare`."
        )
        return standing + doubt * self.may_be_dependent


@dataclass(frozen=True, eq=False)
class Influence:
    """Each prepared column's part in the fit."""

    columns: list[str]
    vip: Array
    """Variable importance in projection. Its mean square is 1."""
    loadings: Array
    """Components by columns."""
    outcomes: list[str]
    """The target, or each of its classes."""
    coefficients: Array
    """Outcomes by columns."""
    intercepts: Array
    in_own_units: bool
    """Whether the coefficients apply to the columns as read, and not as prepared."""

    @classmethod
    def of(cls, fitted: PLS, preparation: Preparation, outcomes: list[str]) -> Influence:
        coefficients, intercepts = fitted.coef_, fitted.intercept_
        if affine := preparation.affine():
            coefficients = coefficients / affine.divisor
            intercepts = intercepts - coefficients @ affine.offset
        parts = fitted.vip_, fitted.x_loadings_.T, outcomes, coefficients, intercepts
        return cls(preparation.names, *parts, in_own_units=affine is not None)

    @property
    def ranking(self) -> Array:
        return np.argsort(-self.vip, kind="stable")

    def by_column(self, values: Array) -> dict[str, float]:
        return dict(zip(self.columns, values.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Calibration:
    influence: Influence
    validation: Validation | None
    """None if the rows could not be split into folds."""
    predicted: Predicted | None
    """None for classes."""

    def verdict(self) -> str:
        if self.validation:
            return self.validation.verdict()
        return "The fit could not be tested on held-out rows, and it would follow noise as well."

    def table(self, axis_names: list[str]) -> pl.DataFrame:
        """The contents of loadings.csv."""
        influence = self.influence
        outcomes = [f"_{name}" for name in influence.outcomes]
        titles = [f"coefficient{name * (len(outcomes) > 1)}" for name in outcomes]
        lines = [*influence.loadings, influence.vip, *influence.coefficients]
        numbers = dict(zip([*axis_names, "vip", *titles], lines, strict=True))
        return pl.DataFrame({"column": influence.columns, **numbers})

    def summary(self) -> dict[str, Any]:
        influence, validation = self.influence, self.validation
        lines = zip(influence.outcomes, influence.coefficients, strict=True)
        return {
            "held_out": validation and {"score": validation.score, **vars(validation)},
            "vip": influence.by_column(influence.vip),
            "coefficients": {name: influence.by_column(line) for name, line in lines},
            "intercepts": dict(zip(influence.outcomes, influence.intercepts.tolist(), strict=True)),
            "in_own_units": influence.in_own_units,
        }
