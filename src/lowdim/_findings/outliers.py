"""The rows that do not fit the components."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks, threads
from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import plural
from lowdim._findings.components import Components
from lowdim._findings.limits import residual_limit, t2_limit
from lowdim._linalg.moments import Moments
from lowdim.quality._distances import row_dots

_BLOCK_CELLS = 2**19
_LISTED_OUTLIERS = 100
_LISTED_COLUMNS = 3
# A sum of squares below this share of the one that it came from is rounding.
_ROUNDING = 1e-11


@dataclass(frozen=True)
class Outlier:
    """A row that lies far along the kept components (T²) or far off them (residual)."""

    row: int
    t2: float
    residual: float
    t2_columns: list[str]
    """The columns that cause a T² above its limit; empty if it is within the limit."""
    residual_columns: list[str]


@dataclass(frozen=True)
class Outliers:
    rows: list[Outlier]
    """The most unusual first."""
    count: int
    t2_limit: float
    residual_limit: float
    sample: int | None
    """How many rows were examined, if not all."""

    def verdict(self) -> str:
        among = f" in a sample of {self.sample:,}" if self.sample else ""
        rows = plural(self.count, "row") if self.count else "No row"
        return f"{rows}{among} {'are' if self.count > 1 else 'is'} unusual."


def find_outliers(
    components: Components, X: Matrix, names: Sequence[str], total_rows: int
) -> Outliers:
    with threads():
        fit = _RowFit(X, components.mean, components.axes)
        unusual = fit.unusual_rows()
        rows = [fit.explain(int(row), names) for row in unusual[:_LISTED_OUTLIERS]]
    sample = X.shape[0] if X.shape[0] < total_rows else None
    return Outliers(rows, len(unusual), fit.t2_limit, fit.residual_limit, sample)


class _RowFit:
    """Each row's distance along the axes (T²) and off them (the residual), with their limits."""

    def __init__(self, X: Matrix, mean: Array, axes: Array) -> None:
        self.X, self.mean, self.axes = X, mean, axes
        scores, self.residuals = _scores_and_residuals(X, mean, axes)
        moments = Moments.of(scores)
        self.centre = moments.mean
        self.whitener = _whitener(moments.covariance)
        self.t2 = np.concatenate(
            map_blocks(
                lambda rows: (self._whiten(scores[rows]) ** 2).sum(axis=1),
                row_blocks(len(scores), max(1, _BLOCK_CELLS // len(axes))),
            )
        )
        self.t2_limit = t2_limit(self.t2, self.whitener.shape[1])
        self.residual_limit = residual_limit(self.residuals)

    def unusual_rows(self) -> Array:
        """The rows beyond either limit, the farthest first."""
        excess = np.maximum(self.t2 / self.t2_limit, self.residuals / (self.residual_limit or 1))
        beyond = np.flatnonzero(excess > 1 + 1e-9)
        return beyond[np.argsort(-excess[beyond], kind="stable")]

    def explain(self, row: int, names: Sequence[str]) -> Outlier:
        """Split the row's T² and residual into a term for each column, and name the largest."""
        offset = dense(self.X[[row]])[0] - self.mean
        scores = self.axes @ offset
        pull = self.whitener @ self._whiten(scores) @ self.axes
        along = (offset - self.centre @ self.axes) * pull
        across = (offset - scores @ self.axes) ** 2
        t2, residual = float(self.t2[row]), float(self.residuals[row])
        return Outlier(
            row=row,
            t2=t2,
            residual=residual,
            t2_columns=_main_columns(along, names) if t2 > self.t2_limit else [],
            residual_columns=_main_columns(across, names) if residual > self.residual_limit else [],
        )

    def _whiten(self, scores: Array) -> Array:
        return np.asarray((scores - self.centre) @ self.whitener)


def _scores_and_residuals(X: Matrix, mean: Array, axes: Array) -> tuple[Array, Array]:
    n_rows, width = X.shape
    scores, residuals = np.empty((n_rows, len(axes))), np.empty(n_rows)
    columns = np.ascontiguousarray(axes.T)
    # Axes kept in float32 are not quite at right angles, which would pass for a residual.
    kept_square = 2 * np.eye(len(axes)) - axes @ columns

    def fill(rows: slice) -> None:
        if sparse.issparse(X):
            block = X[rows].astype(float)
            scores[rows] = block @ columns - mean @ columns
            size = row_dots(block, block) + mean @ mean
            squares = size - 2 * (block @ mean)
        else:
            block = X[rows] - mean
            scores[rows] = block @ columns
            size = squares = row_dots(block, block)
        left = squares - row_dots(scores[rows] @ kept_square, scores[rows])
        residuals[rows] = np.where(left > _ROUNDING * size, left, 0)

    map_blocks(fill, row_blocks(n_rows, max(256, _BLOCK_CELLS // width)))
    return scores, residuals


def _whitener(covariance: Array) -> Array:
    """Turns scores into unit variance in each direction in which they vary at all."""
    variances, directions = np.linalg.eigh(covariance)
    varying = variances > _ROUNDING * variances[-1]
    return np.asarray(directions[:, varying] / np.sqrt(variances[varying]))


def _main_columns(terms: Array, names: Sequence[str]) -> list[str]:
    """The few columns with the largest terms, less those far behind the first."""
    leading = np.argsort(-terms, kind="stable")[:_LISTED_COLUMNS]
    return [names[column] for column in leading if terms[column] >= terms[leading[0]] / 4]
