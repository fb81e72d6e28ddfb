"""Means and centred cross-products, which merge block by block without losing digits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks, thread_count
from lowdim._core.errors import CONTAINS_NAN, InputError
from lowdim._core.types import Array, Matrix

_BLOCK_CELLS = 1 << 21
_CENTRE_ROWS = 512
# Below this many multiplications float64 products cost too little to give them up.
_SINGLE_PRECISION_WORK = 4e9
_SINGLE_PRECISION_COLUMNS = 256


@dataclass(frozen=True, eq=False)
class Moments:
    """A row count, the columns' means and their centred cross-products, in float64."""

    count: int
    mean: Array
    scatter: Array
    """Σ (x − mean)(x − mean)ᵀ over the rows."""

    @classmethod
    def of(cls, X: Matrix, *, allow_single: bool = False) -> Moments:
        """The moments of a dense or CSR matrix. A constant column's scatter is exactly zero.

        With `allow_single`, the centred blocks of large float32 or 8-bit input are multiplied in
        float32, which is twice as fast. Their sum is always kept in float64.
        """
        count, width = X.shape
        if count == 0:
            return cls(0, np.zeros(width), np.zeros((width, width)))
        if sparse.issparse(X):
            shifted, shift = shift_full_columns(X)
            products, sums = (shifted.T @ shifted).toarray(), shifted.sum(axis=0)
        else:
            precision = np.float32 if allow_single and _suits_single(X) else float
            shift = _rough_centre(X).astype(precision)
            products, sums = _shifted_products(X, shift)
        if not np.isfinite(products.trace()):
            return cls.of(X) if allow_single else refuse_non_finite(X)
        products -= np.outer(sums, sums) / count
        return cls(count, shift + sums / count, products)

    def merge(self, other: Moments) -> Moments:
        """The moments of both sets of rows together."""
        if not (self.count and other.count):
            return self if self.count else other
        count = self.count + other.count
        step = other.mean - self.mean
        between = np.outer(step, step) * (self.count * other.count / count)
        mean = self.mean + step * (other.count / count)
        return Moments(count, mean, self.scatter + other.scatter + between)

    def rescaled(self, offset: Array, scale: Array) -> Moments:
        """The moments of `(X - offset) / scale`."""
        mean = (self.mean - offset) / scale
        return Moments(self.count, mean, self.scatter / np.outer(scale, scale))

    @property
    def covariance(self) -> Array:
        """The sample covariance, on n − 1 degrees of freedom."""
        return self.scatter / max(self.count - 1, 1)


def column_scatter(X: Matrix) -> tuple[Array, Array]:
    """The mean and the diagonal of the scatter, for matrices too wide for all of it."""
    count, width = X.shape
    if sparse.issparse(X):
        shifted, shift = shift_full_columns(X)
        sums, squares = shifted.sum(axis=0), shifted.power(2).sum(axis=0)
    else:
        shift = _rough_centre(X)

        def sums_and_squares(rows: slice) -> tuple[Array, Array]:
            block = X[rows] - shift
            return block.sum(axis=0), np.einsum("ij,ij->j", block, block)

        blocks = row_blocks(count, max(1, _BLOCK_CELLS // width))
        sums, squares = sum_blocks(sums_and_squares, blocks, [(width,), (width,)])
    if not np.isfinite(squares.sum()):
        refuse_non_finite(X)
    return shift + sums / count, np.maximum(squares - sums**2 / count, 0)


def shift_full_columns(X: Matrix) -> tuple[Matrix, Array]:
    """A float64 copy of a CSR matrix with its full columns centred, and what was subtracted.

    Only a column without zeros can have a mean far above its spread, and centring such a column
    costs no sparsity. The other columns can be centred after their products are formed.
    """
    count, width = X.shape
    full = np.flatnonzero(np.bincount(X.indices, minlength=width) == count)
    shift = np.zeros(width)
    shift[full] = _rough_centre(X[_spread_rows(count)][:, full].toarray())
    values = X.data - shift[X.indices]
    return sparse.csr_array((values, X.indices, X.indptr), shape=X.shape), shift


def sum_blocks(
    work: Callable[[slice], Sequence[Array]],
    blocks: Sequence[slice],
    shapes: Sequence[tuple[int, ...]],
) -> list[Array]:
    """Add up, in float64 and in a fixed order, the arrays that `work` returns for each block."""

    def quietly(block: slice) -> Sequence[Array]:
        with np.errstate(over="ignore", invalid="ignore"):
            return work(block)

    totals = [np.zeros(shape) for shape in shapes]
    # A few blocks at a time, so that their results never pile up in memory.
    wave = thread_count() * int(np.clip(4 * _BLOCK_CELLS // max(totals[0].size, 1), 1, 32))
    for start in range(0, len(blocks), wave):
        for parts in map_blocks(quietly, blocks[start : start + wave]):
            for total, part in zip(totals, parts, strict=True):
                with np.errstate(invalid="ignore"):
                    total += part
    return totals


def product_blocks(length: int, width: int) -> list[slice]:
    """Blocks along `length` for summing products of `width` by `width`."""
    return row_blocks(length, int(np.clip(_BLOCK_CELLS // max(width, 1), 512, 8192)))


def refuse_non_finite(X: Matrix) -> NoReturn:
    """Say why sums over X came out as NaN or infinity."""
    values = X.data if sparse.issparse(X) else X
    if np.isnan(values).any():
        raise InputError(CONTAINS_NAN)
    if np.isinf(values).any():
        raise InputError("Input X contains infinity. Replace or remove those values.")
    raise InputError("Input X contains values too large to multiply. Rescale its columns.")


def _shifted_products(X: Array, shift: Array) -> list[Array]:
    def products_and_sums(rows: slice) -> tuple[Array, Array]:
        block = np.subtract(X[rows], shift, dtype=shift.dtype)
        return block.T @ block, np.ones(len(block), shift.dtype) @ block

    width = X.shape[1]
    return sum_blocks(products_and_sums, product_blocks(*X.shape), [(width, width), (width,)])


def _suits_single(X: Array) -> bool:
    count, width = X.shape
    if width < _SINGLE_PRECISION_COLUMNS or count * width**2 < _SINGLE_PRECISION_WORK:
        return False
    if X.dtype != np.float32:
        return X.dtype.itemsize == 1
    # The squares of smaller values would vanish in float32.
    return bool(np.ptp(X[_spread_rows(count)]) > 1e-12)


def _spread_rows(count: int) -> slice:
    return slice(None, None, max(1, count // _CENTRE_ROWS))


def _rough_centre(X: Array) -> Any:
    """A point near the mean, from a sample of rows; for a constant column, its very value."""
    sample = X[_spread_rows(len(X))]
    with np.errstate(over="ignore", invalid="ignore"):
        return np.clip(sample.mean(axis=0, dtype=float), sample.min(axis=0), sample.max(axis=0))
