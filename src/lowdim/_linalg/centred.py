"""Products with a centred matrix that is never held whole."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array, Matrix
from lowdim._linalg.gram import sparse_gram, tiled_gram
from lowdim._linalg.moments import (
    TILED_WIDTH,
    full_columns,
    product_blocks,
    shift_full_columns,
    sum_blocks,
)

_SPARSE_VECTORS_PER_TASK = 4
# A block this long stays in the processor's cache between its two products.
_COPIED_BLOCK = 128


class CentredRows:
    """`X - mean`, for a dense or CSR matrix. Dense blocks are multiplied in `precision`."""

    def __init__(self, X: Matrix, mean: Array | None, precision: Any = float) -> None:
        self.shape, self.is_sparse = X.shape, sparse.issparse(X)
        self.mean = np.zeros(X.shape[1]) if mean is None else mean
        if self.is_sparse and mean is not None and len(full_columns(X)):
            X, shift = shift_full_columns(X)
            self.mean = mean - shift
        self.X = X
        self._shift = self.mean.astype(precision)
        self.is_centred = mean is not None
        self._column_blocks = product_blocks(X.shape[1], X.shape[0])

    def columns(self, block: slice, rows: slice = slice(None)) -> Array:
        return np.subtract(self.X[rows, block], self._shift[block], dtype=self._shift.dtype)  # type: ignore[no-any-return]

    def times(self, vectors: Array) -> Array:
        """`vectors @ (X - mean).T`."""
        if self.is_sparse:
            return sparse_products(self._cells, vectors) - (vectors @ self.mean)[:, None]  # type: ignore[no-any-return]
        shape = len(vectors), self.shape[0]
        return self._sum(lambda block: vectors[:, block] @ self.columns(block).T, shape)

    def combine(self, weights: Array) -> Array:
        """`weights @ (X - mean)`."""
        sums = weights.sum(axis=1, keepdims=True)
        if self.is_sparse:
            return np.asarray(sparse_products(self._cells.T, weights) - sums * self.mean)
        combined = np.empty((len(weights), self.shape[1]))
        weights = weights.astype(self._shift.dtype)

        def fill(block: slice) -> None:
            remainder = self.mean[block] - self._shift[block]
            combined[:, block] = weights @ self.columns(block) - sums * remainder

        map_blocks(fill, self._column_blocks)
        return combined

    def row_products(self) -> Array:
        if self.is_sparse:
            along_mean = self._cells @ self.mean - self.mean @ self.mean / 2
            return np.asarray(sparse_gram(self._cells.T.tocsr()) - along_mean - along_mean[:, None])
        count, width = self.shape
        if count > TILED_WIDTH:
            products, _ = tiled_gram(lambda block, rows: self.columns(block, rows).T, width, count)
        else:
            products = self._sum(lambda block: (part := self.columns(block)) @ part.T, (count,) * 2)
        if self.is_centred and self._shift.dtype != float:
            # float32 cannot hold the whole mean; centring the products takes off what is left.
            means = products.mean(axis=0) - products.mean() / 2
            products -= means
            products -= means[:, None]
        return products

    @cached_property
    def _cells(self) -> Matrix:
        return self.X.astype(float, copy=False)

    def scatter_times(self, vectors: Array, total: float) -> Array:
        """Products with the scatter of the shorter side, over its trace `total`."""
        if self.shape[1] <= self.shape[0]:
            return self.combine(self.times(vectors)) / total
        return self.times(self.combine(vectors)) / total

    def _sum(self, work: Callable[[slice], Array], shape: tuple[int, ...]) -> Array:
        return sum_blocks(lambda block: [work(block)], self._column_blocks, [shape])[0]


def copied_scatter_times(rows: CentredRows, total: float) -> Callable[[Array], Array]:
    """`rows.scatter_times` by a float32 copy, for a dense matrix small enough to hold twice."""
    is_tall = rows.shape[1] <= rows.shape[0]

    def copy(block: slice) -> Array:
        cells = rows.columns(slice(None), block) if is_tall else rows.columns(block).T
        cells *= total**-0.5
        return cells.astype(np.float32)

    blocks = map_blocks(copy, row_blocks(max(rows.shape), _COPIED_BLOCK))

    def times(vectors: Array) -> Array:
        single = vectors.astype(np.float32)
        parts = map_blocks(lambda block: (block @ single.T).T @ block, blocks)
        return np.asarray(np.sum(parts, axis=0, dtype=float))

    return times


def sparse_products(X: Matrix, vectors: Array) -> Array:
    """`vectors @ X.T`. SciPy takes no less time for each vector when it is given many."""
    blocks = row_blocks(len(vectors), _SPARSE_VECTORS_PER_TASK)
    return np.vstack(map_blocks(lambda some: (X @ vectors[some].T).T, blocks))
