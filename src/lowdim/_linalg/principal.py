"""Principal axes of tall, wide and sparse matrices. Every route is exact to rounding."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from lowdim._blocks.threads import map_blocks, threads
from lowdim._core.types import Array, Matrix
from lowdim._linalg.eigen import count_to_keep, lanczos_eigenpairs, leading_eigenpairs
from lowdim._linalg.moments import (
    Moments,
    column_scatter,
    product_blocks,
    shift_full_columns,
    sum_blocks,
)
from lowdim._linalg.signs import fix_signs

# Up to this many columns, or rows, forming their products costs less than iterating without.
_FORMED_DENSE = 4096
_FORMED_SPARSE = 1500
_SMALL_SVD_WORK = 2e8


@dataclass(frozen=True, eq=False)
class PrincipalAxes:
    """The leading axes of some rows, in float64."""

    count: int
    mean: Array
    axes: Array
    """One to a row, of unit length, under the sign rule."""
    squares: Array
    """The sum of the rows' squared scores on each axis."""
    column_squares: Array
    """The sum of each column's squared distances from its mean."""
    moments: Moments | None = None
    """The rows' moments, where the solver formed them."""

    @property
    def variances(self) -> Array:
        return self.squares / max(self.count - 1, 1)

    @property
    def total_squares(self) -> float:
        return float(self.column_squares.sum())

    def count_flat(self) -> int:
        """How many of the last axes hold nothing but rounding error.

        Each is judged against the columns it is made of, so a column in small units still counts.
        """
        scale = self.axes**2 @ self.column_squares
        varies = self.squares > np.maximum(1e-13 * scale, 1e-28 * self.squares[0])
        return len(varies) - int(np.max(np.flatnonzero(varies), initial=-1)) - 1


def principal_axes(
    X: Matrix, keep: int | float, *, seed: int = 0, centre: bool = True
) -> PrincipalAxes:
    """`keep` axes of a dense or CSR matrix or, if it is a float, enough for that share of variance.

    Without `centre` the axes pass through the origin, as in a truncated SVD.
    """
    count, width = X.shape
    formed = min(count, width) <= (_FORMED_SPARSE if sparse.issparse(X) else _FORMED_DENSE)
    if formed and width <= count:
        return axes_of_moments(Moments.of(X, allow_single=True), keep, seed=seed, centre=centre)
    with threads():
        mean, column_squares = column_scatter(X)
        spread = float(column_squares.sum())
        total = spread if centre else spread + count * float(mean @ mean)
        rows = _CentredRows(X, mean if centre else None)
        found = None if formed else _iterate(rows, total, keep, seed)
        if found is None and width <= count:
            return axes_of_moments(Moments.of(X), keep, seed=seed, centre=centre)
        squares, axes = found or _through_row_products(rows, total, keep, seed)
    return PrincipalAxes(count, mean, fix_signs(axes), squares, column_squares)


def axes_of_moments(
    moments: Moments, keep: int | float, *, seed: int = 0, centre: bool = True
) -> PrincipalAxes:
    """`principal_axes` of rows that are known only by their moments."""
    scatter = moments.scatter
    if not centre:
        scatter = scatter + moments.count * np.outer(moments.mean, moments.mean)
    squares, axes = leading_eigenpairs(scatter, keep, seed)
    spread = moments.scatter.diagonal()
    return PrincipalAxes(moments.count, moments.mean, fix_signs(axes), squares, spread, moments)


class _CentredRows:
    """Products with `X - mean` in float64, without ever holding that matrix."""

    def __init__(self, X: Matrix, mean: Array | None) -> None:
        self.shape = X.shape
        self.is_sparse = sparse.issparse(X)
        self._mean = np.zeros(X.shape[1]) if mean is None else mean
        if self.is_sparse and mean is not None:
            X, shift = shift_full_columns(X)
            self._mean = mean - shift
        self._X = X.astype(float, copy=False) if self.is_sparse else X
        self._column_blocks = product_blocks(X.shape[1], X.shape[0])

    def columns(self, block: slice) -> Array:
        return np.asarray(self._X[:, block] - self._mean[block])

    def times(self, vector: Array) -> Array:
        if self.is_sparse:
            return np.asarray(self._X @ vector - self._mean @ vector)
        return self._sum(lambda block: self.columns(block) @ vector[block], self.shape[:1])

    def combine(self, weights: Array) -> Array:
        """`weights @ (X - mean)`, for one line of weights or several."""
        if self.is_sparse:
            return np.asarray(weights @ self._X - weights.sum(axis=-1)[..., None] * self._mean)
        parts = map_blocks(lambda block: weights @ self.columns(block), self._column_blocks)
        return np.concatenate(parts, axis=-1)

    def row_products(self) -> Array:
        if self.is_sparse:
            along_mean = self._X @ self._mean - self._mean @ self._mean / 2
            return np.asarray((self._X @ self._X.T).toarray() - along_mean - along_mean[:, None])
        return self._sum(lambda block: (part := self.columns(block)) @ part.T, self.shape[:1] * 2)

    def _sum(self, work: Callable[[slice], Array], shape: tuple[int, ...]) -> Array:
        return sum_blocks(lambda block: [work(block)], self._column_blocks, [shape])[0]


def _iterate(
    rows: _CentredRows, total: float, keep: int | float, seed: int
) -> tuple[Array, Array] | None:
    """Lanczos iteration on the shorter side of the matrix."""
    count, width = rows.shape
    if width <= count:
        scatter = LinearOperator((width, width), lambda v: rows.combine(rows.times(v)), dtype=float)
        return lanczos_eigenpairs(scatter, total, keep, seed)
    products = LinearOperator((count, count), lambda u: rows.times(rows.combine(u)), dtype=float)
    found = lanczos_eigenpairs(products, total, keep, seed)
    return found and _singular_pairs(rows.combine(found[1]))


def _through_row_products(
    rows: _CentredRows, total: float, keep: int | float, seed: int
) -> tuple[Array, Array]:
    """For wide matrices: the axes are combinations of rows, found from the rows' products."""
    count, width = rows.shape
    if rows.is_sparse or count**2 * width > _SMALL_SVD_WORK:
        _, weights = leading_eigenpairs(rows.row_products(), keep, seed)
        return _singular_pairs(rows.combine(np.ascontiguousarray(weights)))
    squares, axes = _singular_pairs(rows.columns(slice(None)))
    kept = count_to_keep(squares, total, keep)
    return squares[:kept], axes[:kept]


def _singular_pairs(matrix: Array) -> tuple[Array, Array]:
    """An SVD keeps the axes at right angles even where they carry no variance."""
    axes, singular_values, _ = np.linalg.svd(matrix.T, full_matrices=False)
    return singular_values**2, axes.T
