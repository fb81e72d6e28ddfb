"""The products that an iteration needs of a large centred matrix, by the float32 kernels."""

from collections.abc import Callable
from itertools import pairwise, product

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.lanes import LANES
from lowdim._core.types import Array, Matrix
from lowdim._linalg import kernels

_TILE_ROWS, _TILE_COLUMNS = 1536, 4096
_SPARE = kernels.SPARE_ROWS
_CELLS_PER_TASK = 1 << 20


class SingleRows:
    """`X - mean`, whose squares sum to `total`. X is not copied if it is contiguous."""

    def __init__(self, X: Matrix, mean: Array, total: float, *, is_centred: bool) -> None:
        self._matrix = _Sparse(X) if sparse.issparse(X) else _Dense(X, mean)
        self._shape, self._is_centred, self._root = X.shape, is_centred, np.sqrt(total)
        # The kernels subtract none of the mean, or what float32 holds of it.
        self._remainder = mean - self._matrix.shift

    def scatter_times(self, vectors: Array) -> Array:
        """Products with the scatter of the shorter side, over its trace."""
        # The scale is taken off in two halves, so that float32 cannot overflow.
        (count, width), matrix, scaled = self._shape, self._matrix, vectors / self._root
        if width <= count:
            products = _by_lanes(lambda lanes: matrix.combine(matrix.times(lanes)), scaled)
            products -= np.outer(count * (scaled @ self._remainder), self._remainder)
        else:
            both = lambda lanes: matrix.times(matrix.combine(lanes))  # noqa: E731
            products = self._centred(_by_lanes(both, self._centred(scaled)))
        products /= self._root
        return products

    def combine(self, weights: Array) -> Array:
        """`weights @ (X - mean)`."""
        return _by_lanes(self._matrix.combine, self._centred(weights))

    def _centred(self, weights: Array) -> Array:
        """Weights that sum to zero combine the rows alike wherever their origin is."""
        return weights - weights.mean(axis=1, keepdims=True) if self._is_centred else weights


class _Dense:
    def __init__(self, X: Array, mean: Array) -> None:
        if X.dtype not in (np.float32, np.float64, np.uint8):
            X = X.astype(np.result_type(X.dtype, np.float32))
        self.shift = mean.astype(float if X.dtype == float else np.float32)
        shifts = np.zeros(len(X), self.shift.dtype), self.shift
        self.times, self.combine = self._times, self._combine
        if X.flags.f_contiguous:
            X, shifts, self.times, self.combine = X.T, shifts[::-1], self._combine, self._times
        self._X, self._shifts = np.ascontiguousarray(X), shifts
        self._rows = row_blocks(X.shape[0], _TILE_ROWS)
        self._columns = row_blocks(X.shape[1], _TILE_COLUMNS)

    def _times(self, lanes: Array) -> Array:
        def of_tile(rows: slice, columns: slice) -> Array:
            out = _lanes(rows.stop - rows.start)
            kernels.dense_times(*self._tile(rows, columns), lanes, kernels.scratch(), out)
            return out

        return _sum_tiles(of_tile, self._rows, self._columns)

    def _combine(self, lanes: Array) -> Array:
        def of_tile(columns: slice, rows: slice) -> Array:
            out, own = _lanes(columns.stop - columns.start), lanes[rows.start :]
            kernels.dense_combine(*self._tile(rows, columns), own, kernels.scratch(), out)
            return out

        return _sum_tiles(of_tile, self._columns, self._rows)

    def _tile(self, rows: slice, columns: slice) -> tuple[Array, Array, Array, Array]:
        span = np.array([columns.start, columns.stop])
        return self._X[rows], self._shifts[0][rows], self._shifts[1], span


class _Sparse:
    def __init__(self, X: Matrix) -> None:
        self._starts, self.shift = X.indptr, np.zeros(X.shape[1])
        self._cells = X.indices, X.data.astype(np.float32, copy=False)
        # A task of `combine` has sums of its own for every column, so it needs cells to match.
        marks = np.arange(0, X.nnz, max(_CELLS_PER_TASK, 64 * X.shape[1]))[1:]
        bounds = np.unique([0, *np.searchsorted(X.indptr, marks), X.shape[0]])
        self._rows = [slice(start, stop) for start, stop in pairwise(bounds)]

        def busy_columns(rows: slice) -> Array:
            columns = X.indices[X.indptr[rows.start] : X.indptr[rows.stop]]
            return np.flatnonzero(np.bincount(columns) > kernels.RUN)

        self._busy = dict(zip(bounds[:-1], map_blocks(busy_columns, self._rows), strict=True))

    def times(self, vectors: Array) -> Array:
        out = _lanes(len(self._starts) - 1)

        def of_rows(rows: slice) -> None:
            starts = self._starts[rows.start : rows.stop + 1]
            kernels.sparse_times(starts, *self._cells, vectors, np.zeros(LANES), out[rows])

        map_blocks(of_rows, self._rows)
        return out

    def combine(self, weights: Array) -> Array:
        def of_rows(_: slice, rows: slice) -> Array:
            starts, out = self._starts[rows.start : rows.stop + 1], _lanes(len(self.shift))
            busy = self._busy[rows.start]
            totals = np.zeros((len(busy), LANES))
            kernels.sparse_combine(starts, *self._cells, weights[rows], busy, totals, out)
            out[busy] += totals
            return out

        return _sum_tiles(of_rows, [slice(0, len(self.shift))], self._rows)


def _lanes(length: int) -> Array:
    """Zeros for so many rows of lanes and the spare ones, each within one cache line."""
    cells = (length + _SPARE) * LANES
    room = np.zeros(cells + LANES, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + cells].reshape(-1, LANES)


def _by_lanes(multiply: Callable[[Array], Array], vectors: Array) -> Array:
    results = []
    for some in row_blocks(len(vectors), LANES):
        count, lanes = some.stop - some.start, _lanes(vectors.shape[1])
        lanes[:-_SPARE, :count] = vectors[some].T
        results.append(multiply(lanes)[:-_SPARE, :count])
    return np.hstack(results, dtype=float).T


def _sum_tiles(
    of_tile: Callable[[slice, slice], Array], kept: list[slice], summed: list[slice]
) -> Array:
    tiles = list(product(kept, summed))
    if len(tiles) == 1:
        return of_tile(*tiles[0])
    totals = _lanes(kept[-1].stop)
    # A few at a time, so that their results never pile up in memory.
    for wave in row_blocks(len(tiles), 256):
        parts = map_blocks(lambda tile: of_tile(*tile), tiles[wave])
        for (place, _), part in zip(tiles[wave], parts, strict=True):
            totals[place] += part[:-_SPARE]
    return totals
