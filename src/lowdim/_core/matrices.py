"""Small steps on matrices that every layer takes."""

import numpy as np

from lowdim._core.types import Array, Matrix


def dense(matrix: Matrix) -> Array:
    """A dense or sparse matrix as an array."""
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


def sample_rows(n_rows: int, size: int, seed: int) -> Array:
    """The positions of `size` random rows in order, or of all rows if there are no more."""
    if size >= n_rows:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, size, replace=False))
