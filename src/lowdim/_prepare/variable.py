"""Keep the columns that vary most for their mean, as is done with single-cell counts."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from lowdim._core.notes import Note
from lowdim._core.state import Saved, State
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._prepare.statistics import ColumnStats
from lowdim._prepare.step import Affine, Step

# Fewer columns show no trend, and are taken for Poisson counts.
_FEWEST_FOR_A_TREND = 20
# How far ordinary columns lie from the trend, in the logarithm of their variance.
_SCATTER = 0.2


@dataclass(frozen=True, eq=False)
class ColumnChoice(Step):
    kept: Array
    """Rising positions."""
    usual: Array
    """What stands in each column that was left out when rows are rebuilt."""

    state: ClassVar[State] = {
        "usual": Saved("columns"),
        "kept": Saved("kept", "iu", indexes="columns"),
    }
    keeps_units = True

    def apply(self, X: Matrix, table: Table) -> Matrix:
        return X[:, self.kept]

    def undo(self, X: Array, before: Matrix | None) -> Array:
        whole = np.tile(self.usual.astype(X.dtype), (len(X), 1))
        whole[:, self.kept] = X
        return whole

    def affine(self, before: Affine) -> Affine:
        return Affine(before.offset[self.kept], before.divisor[self.kept])

    def names(self, before: list[str]) -> list[str]:
        return [before[column] for column in self.kept]

    def narrowed(self, columns: Array, wanted: Collection[str]) -> Self:
        kept = np.flatnonzero(np.isin(columns, self.kept))
        return replace(self, kept=kept, usual=self.usual[columns])


def most_variable(stats: ColumnStats, count: int) -> tuple[Array, Note]:
    """The rising positions of the best `count` columns. A constant column is never among them."""
    varying, width = np.flatnonzero(stats.deviation > 0), len(stats.mean)
    mean, variance = stats.mean[varying], stats.deviation[varying] ** 2
    if (stats.minimum[varying] < 0).any():
        scores, how = variance, "most: with negative cells, a mean says nothing of the variance"
    else:
        scores, how = _excess(mean, variance, stats.count[varying]), "most for their mean"
    kept = np.sort(varying[np.argsort(-scores, kind="stable")[:count]])
    message = f"Kept the {len(kept):,} of {width:,} columns that vary {how}."
    if len(varying) <= count:
        message = f"Kept all {len(kept):,} columns that vary, as {count:,} were asked for."
    return kept, Note("most-variable", message, "--most-variable")


def _excess(mean: Array, variance: Array, rows: Array) -> Array:
    """How far each variance lies above what is usual at its mean, in standard errors."""
    ratio = np.log(variance) - _trend(mean, variance)
    # About the number of cells that are not 0. A variance that rests on a few is soon a fluke.
    filled = rows / (1 + variance / mean**2)
    return np.asarray(ratio / np.sqrt(2 / filled + _SCATTER**2))


def _trend(mean: Array, variance: Array) -> Array:
    """The logarithm of a robust fit of `a·mean^p + b·mean²`.

    Counts have p = 1 (the negative binomial), and logged intensities about 0. A running median
    would be more supple, and would hide marker genes whenever they share a mean.
    """
    from scipy.optimize import least_squares

    x, y = np.log(mean), np.log(variance)
    middle = float(np.median(x))
    if len(x) < _FEWEST_FOR_A_TREND:
        return np.asarray(x + np.median(y - x))
    x, level = x - middle, float(np.median(y - x)) + middle

    def curve(parameters: Array) -> Array:
        log_a, power, b = parameters
        return np.asarray(log_a + np.log(np.exp(power * x) + b * np.exp(2 * x)))

    bounds = [-np.inf, 0, 0], [np.inf, 1, np.inf]
    fit = least_squares(
        lambda parameters: curve(parameters) - y,
        [level, 0.99, 1e-3],
        bounds=bounds,
        loss="cauchy",
        f_scale=_SCATTER,
        x_scale="jac",
    )
    return curve(fit.x)
