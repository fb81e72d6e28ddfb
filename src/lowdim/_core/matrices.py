"""Small steps on matrices that every layer takes."""

import numpy as np

from lowdim._core.types import Array, Matrix


def dense(matrix: Matrix) -> Array:
    """A dense or sparse matrix as an array."""
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


def squared_norms(matrix: Matrix) -> Array:
    """Each row's sum of squares."""
    if hasattr(matrix, "multiply"):
        return np.asarray(matrix.multiply(matrix).sum(axis=1)).ravel()
    return np.asarray(np.einsum("ij,ij->i", matrix, matrix))
