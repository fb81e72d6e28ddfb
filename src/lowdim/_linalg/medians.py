"""Column medians, several times as fast as NumPy's, which partitions across strides."""

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array

_BLOCK_CELLS = 2**18


def column_medians(X: Array, *, absolute: bool = False) -> Array:
    """In float64, of the cells or of their `absolute` values. NaN for a column that holds one."""
    dtype = np.result_type(X.dtype, np.float32)

    def medians(block: slice) -> Array:
        lines = np.array(X[:, block].T, dtype, order="C")
        if absolute:
            np.abs(lines, out=lines)
        lines.sort(axis=1)
        middle = lines[:, (len(X) - 1) // 2 : len(X) // 2 + 1].mean(axis=1, dtype=float)
        return np.where(np.isnan(lines[:, -1]), np.nan, middle)

    blocks = row_blocks(X.shape[1], max(1, _BLOCK_CELLS // len(X)))
    return np.concatenate([np.empty(0), *map_blocks(medians, blocks)])
