"""Small steps on matrices that every layer takes."""

import numpy as np

from lowdim._core.types import Array, Matrix


def dense(matrix: Matrix) -> Array:
    """A dense or sparse matrix as an array."""
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)
