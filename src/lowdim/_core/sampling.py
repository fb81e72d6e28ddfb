"""How rows are sampled: by position where their count is known, or else by the lowest keys.

A row's key depends on the seed and its position alone, so no sample depends on how the rows are cut
into pieces.
"""

import numpy as np

from lowdim._core.types import Array, Matrix

_SAMPLE_CELLS = 4_000_000


def sampling_keys(start: int, count: int, seed: int | list[int]) -> Array:
    """The keys, uniform from 0 to 1, of `count` rows from position `start` on."""
    return np.random.Generator(np.random.PCG64(seed).advance(int(start))).random(count)


def lowest(keys: Array, size: int) -> Array:
    """The positions of the `size` lowest keys in order, or of all if there are no more."""
    if size >= len(keys):
        return np.arange(len(keys))
    return np.sort(np.argpartition(keys, size)[:size])


def sample_rows(n_rows: int, size: int, seed: int = 0) -> Array:
    """The positions of `size` random rows in order, or of all rows if there are no more."""
    if size >= n_rows:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, size, replace=False))


def affordable_rows(X: Matrix) -> Array:
    """A sample of rows that is cheap to make dense, however wide the matrix."""
    return sample_rows(X.shape[0], int(np.clip(_SAMPLE_CELLS // max(X.shape[1], 1), 20, 2000)))
