"""The axes of a PCA or a truncated SVD, and the rows that do not fit them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks, threads
from lowdim._core.findings import Components, Outlier
from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix
from lowdim._linalg.moments import Moments
from lowdim._linalg.principal import principal_axes
from lowdim.quality._limits import residual_limit, t2_limit
from lowdim.quality._space import row_dots

_BLOCK_CELLS = 2**19
_LISTED_OUTLIERS = 100
_LISTED_COLUMNS = 3
_SCREE_WORK = 1e10
_SCREE_LENGTH = 1500
# A sum of squares below this share of the one that it came from is rounding.
_ROUNDING = 1e-11


def describe_components(model: Any, X: Matrix, names: Sequence[str]) -> Components:
    """Describe a fitted PCA or TruncatedSVD, and find the unusual rows of `X` under it."""
    axes = np.asarray(model.components_, dtype=float)
    mean = np.asarray(getattr(model, "mean_", np.zeros(X.shape[1])), dtype=float)
    with threads():
        fit = _RowFit(X, mean, axes)
        unusual = fit.unusual_rows()
        outliers = [fit.explain(int(row), names) for row in unusual[:_LISTED_OUTLIERS]]
        shares = _scree(model, X)
    return Components(
        variance_shares=shares,
        axes=axes,
        loadings=axes * np.sqrt(model.explained_variance_)[:, None],
        mean=mean,
        outliers=outliers,
        outlier_count=len(unusual),
        t2_limit=fit.t2_limit,
        residual_limit=fit.residual_limit,
    )


def _scree(model: Any, X: Matrix) -> Array:
    """The kept components' shares of the variance, then all the others' where that is cheap."""
    shares = np.asarray(model.explained_variance_ratio_, dtype=float)
    short, long = sorted(X.shape)
    moments = getattr(model, "_cache_moments", None)
    if not (hasattr(model, "mean_") and shares.any() and len(shares) < short <= _SCREE_LENGTH):
        return shares
    if moments is not None:
        squares = np.maximum(np.linalg.eigvalsh(moments.scatter)[::-1], 0)
    elif long * short**2 <= _SCREE_WORK:
        squares = principal_axes(X, short).squares
    else:
        return shares
    return np.concatenate([shares, squares[len(shares) :] / squares.sum()])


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
