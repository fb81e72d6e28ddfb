"""Means and centred cross-products, which merge block by block without losing digits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NoReturn

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks, thread_count
from lowdim._core.errors import CONTAINS_NAN, InputError
from lowdim._core.types import Array, Matrix
from lowdim._linalg.gram import sparse_gram, tiled_gram

_BLOCK_CELLS = 1 << 21
_CENTRE_ROWS = 512
# Above this width each block's own products would be larger than the block.
TILED_WIDTH = 1024
# Below this many multiplications float64 products cost too little to give them up.
_SINGLE_PRECISION_WORK = 2e8
# So many cells stay in the processor's cache between two steps.
_CACHED_CELLS, _PANEL = 1 << 16, 2048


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
            products, sums = sparse_gram(shifted), shifted.sum(axis=0)
        else:
            precision = np.float32 if allow_single and suits_single(X) else float
            shift = _rough_centre(X).astype(precision)
            products, sums = _shifted_products(X, shift)
            if precision is np.float32 and _has_underflowed(products, sums, count):
                return cls.of(X)
        if not np.isfinite(products.trace()):
            return cls.of(X) if allow_single else refuse_non_finite(X)
        for rows in row_blocks(width, 128):  # The whole outer product would double the memory.
            products[rows] -= np.outer(sums[rows], sums) / count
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


def column_scatter(X: Matrix) -> tuple[Array, Array]:
    """The mean and the diagonal of the scatter, for matrices too wide for all of it."""
    count = X.shape[0]
    if sparse.issparse(X):
        shift, sums, squares = _sparse_squares(X)
    else:
        shift = _rough_centre(X)
        sums, squares = _shifted_squares(X, shift)
    if not np.isfinite(squares.sum()):
        refuse_non_finite(X)
    return shift + sums / count, np.maximum(squares - sums**2 / count, 0)


def full_columns(X: Matrix) -> Array:
    """The columns of a CSR matrix that are stored in every row, with a mean far from zero."""
    count, width = X.shape
    sample = X[:: max(1, count // 64)]
    full = np.flatnonzero(np.bincount(sample.indices, minlength=width) == sample.shape[0])
    cells = sample[:, full].toarray().astype(float)
    with np.errstate(over="ignore", invalid="ignore"):
        full = full[np.abs(cells.mean(axis=0)) > 8 * cells.std(axis=0)]
    if len(full):
        full = full[np.bincount(X.indices, minlength=width)[full] == count]
    return np.asarray(full)


def shift_full_columns(X: Matrix) -> tuple[Matrix, Array]:
    """A float64 copy of a CSR matrix with its full columns centred, and what was subtracted.

    Only a column without zeros can have a mean far above its spread, and centring such a column
    costs no sparsity. The other columns can be centred after their products are formed.
    """
    count, width = X.shape
    full, shift = full_columns(X), np.zeros(width)
    if not len(full):
        return sparse.csr_array((X.data.astype(float), X.indices, X.indptr), shape=X.shape), shift
    shift[full] = _rough_centre(X[_spread_rows(count, len(full))][:, full].toarray())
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


def repeated_rows(row: Array, count: int) -> Array:
    """NumPy broadcasts a short row slowly, so that one is copied."""
    rows = np.broadcast_to(row, (count, len(row)))
    return rows.copy() if len(row) < 128 else rows


def refuse_non_finite(X: Matrix) -> NoReturn:
    """Say why sums over X came out as NaN or infinity."""
    values = X.data if sparse.issparse(X) else X
    if np.isnan(values).any():
        raise InputError(CONTAINS_NAN)
    if np.isinf(values).any():
        raise InputError("Input X contains infinity. Replace or remove those values.")
    raise InputError("Input X contains values too large to multiply. Rescale its columns.")


def _sparse_squares(X: Matrix) -> tuple[Array, Array, Array]:
    """A shift for the full columns, and then as `_shifted_squares`."""
    X, shift = shift_full_columns(X) if len(full_columns(X)) else (X, np.zeros(X.shape[1]))

    def of_cells(cells: slice) -> list[Array]:
        columns, values = X.indices[cells].astype(np.intp), X.data[cells].astype(float)
        return [np.bincount(columns, weights, len(shift)) for weights in (values, values**2)]

    blocks = row_blocks(X.nnz, max(2 * _CACHED_CELLS, 8 * len(shift)))
    sums, squares = sum_blocks(of_cells, blocks, [shift.shape] * 2)
    return shift, sums, squares


def _shifted_squares(X: Array, shift: Array) -> Array:
    """The sums of `X - shift` and of its squares, down each column."""
    count, width = X.shape
    panel = min(width, _PANEL)
    step = _CACHED_CELLS // panel

    def of_tile(tile: tuple[slice, slice]) -> Array:
        cells, centre = X[tile], shift[tile[1]]
        totals = np.zeros((2, len(centre)))
        with np.errstate(over="ignore", invalid="ignore"):
            for rows in row_blocks(len(cells), step):
                block, ones = cells[rows].astype(float), np.ones(rows.stop - rows.start)
                block -= centre
                totals[0] += ones @ block
                totals[1] += ones @ np.square(block, out=block)
        return totals

    tiles = list(product(row_blocks(count, 64 * step), row_blocks(width, panel)))
    totals = np.zeros((2, width))
    for (_, columns), part in zip(tiles, map_blocks(of_tile, tiles), strict=True):
        with np.errstate(invalid="ignore"):
            totals[:, columns] += part
    return totals


def _shifted_products(X: Array, shift: Array) -> list[Array]:
    def products_and_sums(rows: slice) -> tuple[Array, Array]:
        block = np.subtract(X[rows], shifts[: rows.stop - rows.start], dtype=shift.dtype)
        return block.T @ block, np.ones(len(block), shift.dtype) @ block

    def part(rows: slice, columns: slice) -> Array:
        return np.asarray(np.subtract(X[rows, columns], shift[columns], dtype=shift.dtype))

    width = X.shape[1]
    if width > TILED_WIDTH:
        return list(tiled_gram(part, *X.shape))
    blocks = product_blocks(*X.shape)
    shifts = repeated_rows(shift, blocks[0].stop)
    return sum_blocks(products_and_sums, blocks, [(width, width), (width,)])


def suits_single(X: Matrix) -> bool:
    """Whether the products along X's shorter side may be formed in float32, and gain by it."""
    short, long = sorted(X.shape)
    if sparse.issparse(X) or long * short**2 < _SINGLE_PRECISION_WORK:
        return False
    if X.dtype != np.float32:
        return bool(X.dtype.itemsize == 1)
    # The squares of smaller values would vanish in float32.
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.ptp(X[_spread_rows(*X.shape)], axis=0).max() > 1e-12)


def _has_underflowed(products: Array, sums: Array, count: int) -> bool:
    """Whether some column varies, but by so little that its squares vanish in float32."""
    vanished = products.diagonal() < 1e-32 * count
    return bool(sums[vanished].any() or products[vanished].any())


def _spread_rows(count: int, width: int) -> slice:
    rows = np.clip(_BLOCK_CELLS // max(width, 1), 16, _CENTRE_ROWS)
    return slice(None, None, max(1, count // rows))


def _rough_centre(X: Array) -> Any:
    """A point near the mean, from a sample of rows; for a constant column, its very value."""
    sample = X[_spread_rows(*X.shape)]
    with np.errstate(over="ignore", invalid="ignore"):
        return np.clip(sample.mean(axis=0, dtype=float), sample.min(axis=0), sample.max(axis=0))
