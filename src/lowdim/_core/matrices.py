"""Small steps on matrices that every layer takes."""

import numpy as np

from lowdim._core.types import Array, Matrix


def dense(matrix: Matrix) -> Array:
    """A dense or sparse matrix as an array."""
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


def row_dots(left: Matrix, right: Matrix) -> Array:
    """The dot product of each row with its counterpart."""
    if hasattr(left, "multiply"):
        return np.asarray(left.multiply(right).sum(axis=1)).ravel()
    return np.asarray(np.einsum("ij,ij->i", left, right))


def squared_norms(matrix: Matrix) -> Array:
    """Each row's sum of squares."""
    return row_dots(matrix, matrix)
