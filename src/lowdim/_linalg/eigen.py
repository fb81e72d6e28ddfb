"""The leading eigenpairs of a scatter matrix, given as an array or as an operator."""

from typing import Any

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import eigsh

from lowdim._blocks.threads import threads
from lowdim._core.types import Array

_DIRECT_SIZE = 1500
_FIRST_GUESS = 64
# LAPACK finds each eigenvalue to 1e-16 of the largest, so those below this share lose digits.
_TRUSTED_SHARE = 1e-9


def suits_lanczos(size: int, count: int) -> bool:
    """Whether iterating for `count` eigenpairs costs less than decomposing the whole matrix."""
    return size > _DIRECT_SIZE and count * 10 <= size


def count_for_share(values: Array, total: float, share: float) -> int:
    """How many of the falling `values` it takes to pass this share of the total."""
    if total <= 0:
        return 1
    return int(np.searchsorted(np.cumsum(values), share * total, side="right")) + 1


def leading_eigenpairs(scatter: Array, keep: int | float, seed: int) -> tuple[Array, Array]:
    """Falling eigenvalues and their vectors, one to a row.

    `keep` is a count, or a share of the trace if it is a float.
    """
    total = float(scatter.trace())
    with threads():
        found = lanczos_eigenpairs(scatter, total, keep, seed)
        return found or _direct_eigenpairs(scatter, total, keep)


def lanczos_eigenpairs(
    scatter: Any, total: float, keep: int | float, seed: int
) -> tuple[Array, Array] | None:
    """`leading_eigenpairs` by products with `scatter` alone; None where it takes too many."""
    size = scatter.shape[0]
    count = _FIRST_GUESS if isinstance(keep, float) else keep
    while suits_lanczos(size, count):
        if total <= 0:
            count = 1 if isinstance(keep, float) else keep
            return np.zeros(count), np.eye(count, size)
        values, vectors = _falling(*eigsh(scatter / total, count, which="LA", tol=1e-11, rng=seed))
        needed = count_for_share(values, 1.0, keep) if isinstance(keep, float) else keep
        if needed <= count:
            return values[:needed] * total, vectors[:needed]
        # No later eigenvalue is above the last one found, which bounds how many are missing.
        missing = (keep - values.sum()) / max(values[-1], 1e-300)
        count = max(2 * count, count + int(min(missing, size)))
    return None


def _direct_eigenpairs(scatter: Array, total: float, keep: int | float) -> tuple[Array, Array]:
    size = len(scatter)
    if isinstance(keep, int) and keep * 5 <= size:
        values, vectors = _falling(*linalg.eigh(scatter, subset_by_index=(size - keep, size - 1)))
    # The solver for a subset can return too few pairs when many eigenvalues are equal.
    if isinstance(keep, float) or keep * 5 > size or len(values) < keep:
        values, vectors = _falling(*np.linalg.eigh(scatter))
    count = min(count_for_share(values, total, keep), size) if isinstance(keep, float) else keep
    if values[count - 1] < _TRUSTED_SHARE * values[0] and _has_mixed_scales(scatter):
        values, vectors = _mixed_scale_eigenpairs(scatter)
    return values[:count], vectors[:count]


def _has_mixed_scales(scatter: Array) -> bool:
    squares = scatter.diagonal()
    return bool(squares[squares > 0].min() < 1e-4 * squares.max())


def _mixed_scale_eigenpairs(scatter: Array) -> tuple[Array, Array]:
    """Take a root through the correlations, then its SVD: as exact as an SVD of the rows."""
    scale = np.sqrt(np.maximum(scatter.diagonal(), 0))
    divisor = np.where(scale > 0, scale, 1)
    values, vectors = _falling(*np.linalg.eigh(scatter / np.outer(divisor, divisor)))
    _, singular_values, axes = np.linalg.svd(np.sqrt(values)[:, None] * vectors * scale)
    return singular_values**2, axes


def _falling(values: Array, vectors: Array) -> tuple[Array, Array]:
    return np.maximum(values[::-1], 0), vectors.T[::-1]
