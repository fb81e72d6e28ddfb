"""The products of all pairs of columns, where each thread takes a part of the result."""

from collections.abc import Callable
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array, Matrix

_CHUNK_ROWS, _TILE = 4096, 512
# Fewer products than this would not repay loading the compiled kernel.
_COMPILED_PAIRS = 5e6


def tiled_gram(
    part: Callable[[slice, slice], Array], length: int, width: int
) -> tuple[Array, Array]:
    """`A.T @ A` and A's column sums in float64, where `part(rows, columns)` cuts from A."""
    panels = row_blocks(width, -(-width // -(-width // _TILE)))
    pairs = list(combinations_with_replacement(range(len(panels)), 2))
    products, sums = np.zeros((width, width)), np.zeros(width)

    def cut(rows: slice, columns: slice) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            block = part(rows, columns)
            sums[columns] += np.ones(len(block), block.dtype) @ block
        return block

    def add_tile(blocks: list[Array], pair: Any) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            products[panels[pair[0]], panels[pair[1]]] += blocks[pair[0]].T @ blocks[pair[1]]

    def mirror(pair: Any) -> None:
        products[panels[pair[1]], panels[pair[0]]] = products[panels[pair[0]], panels[pair[1]]].T

    for rows in row_blocks(length, _CHUNK_ROWS):
        map_blocks(partial(add_tile, map_blocks(partial(cut, rows), panels)), pairs)
    map_blocks(mirror, [pair for pair in pairs if pair[0] != pair[1]])
    return products, sums


def sparse_gram(X: Matrix) -> Array:
    """`X.T @ X` as an array, for a float64 CSR matrix."""
    if np.square(np.diff(X.indptr), dtype=float).sum() < _COMPILED_PAIRS:
        return np.asarray((X.T @ X).toarray())
    from lowdim._linalg import kernels

    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    width = X.shape[1]
    upper = np.zeros((width, width))

    def fill(rows: slice) -> None:
        kernels.sparse_gram(X.indptr, X.indices, X.data, rows.start, upper[rows])

    map_blocks(fill, row_blocks(width, -(-width // 8)))
    upper += np.triu(upper, 1).T
    return upper
