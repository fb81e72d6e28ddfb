"""The leading eigenpairs of a scatter matrix, given as an array or as an operator."""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse.linalg import aslinearoperator, eigsh

from lowdim._blocks.threads import threads
from lowdim._core.types import Array

# Falling eigenvalues, and their vectors one to a row.
Eigenpairs = tuple[Array, Array]

_DIRECT_SIZE = 500
_FIRST_GUESS = 64
# Each eigenvalue is found to 1e-16 of the largest, so those below this share lose digits.
_TRUSTED_SHARE = 1e-9


def count_to_keep(values: Array, total: float, keep: int | float) -> int:
    """A count as it is; for a share, how many of the falling `values` pass that of the total."""
    if not isinstance(keep, float):
        return keep
    if total <= 0:
        return 1
    return int(np.searchsorted(np.cumsum(values), keep * total, side="right")) + 1


def leading_eigenpairs(scatter: Array, keep: int | float, seed: int) -> Eigenpairs:
    """`keep` is a count, or a share of the trace if it is a float."""
    total = float(scatter.trace())
    with threads():
        found = lanczos_eigenpairs(scatter, total, keep, seed)
        values, vectors = found or _direct_eigenpairs(scatter, total, keep)
        count = len(values)
        if values[-1] < _TRUSTED_SHARE * values[0] and _has_mixed_scales(scatter):
            values, vectors = _mixed_scale_eigenpairs(scatter)
    return values[:count], vectors[:count]


def lanczos_eigenpairs(
    scatter: Any, total: float, keep: int | float, seed: int
) -> Eigenpairs | None:
    """`leading_eigenpairs` by products with `scatter` alone; None where it takes too many."""
    size = scatter.shape[0]
    count = _FIRST_GUESS if isinstance(keep, float) else keep
    while size > _DIRECT_SIZE and count * 10 <= size:
        if total <= 0:
            count = 1 if isinstance(keep, float) else keep
            return np.zeros(count), np.eye(count, size)
        values, vectors = _lanczos(aslinearoperator(scatter) / total, count, seed)
        needed = count_to_keep(values, 1.0, keep)
        if needed <= count:
            return values[:needed] * total, vectors[:needed]
        # No later eigenvalue is above the last one found, which bounds how many are missing.
        missing = (keep - values.sum()) / max(values[-1], 1e-300)
        count = max(2 * count, count + int(min(missing, size)))
    return None


def _lanczos(scatter: Any, count: int, seed: int) -> Eigenpairs:
    """Of a scatter whose trace is 1.

    One run can miss copies of a repeated eigenvalue, as balanced categories give. So it is run
    again on what is left, until that holds nothing larger than what was kept.
    """
    solve = partial(eigsh, which="LA", tol=1e-11, rng=np.random.default_rng(seed))
    values, vectors = _falling(*solve(scatter, count))
    while 1 - values.sum() > (bar := values[-1] * (1 + 1e-8) + 1e-13):
        rest = scatter - aslinearoperator(vectors.T * values) @ aslinearoperator(vectors)
        if solve(rest, 1, tol=1e-3)[0][0] <= bar:
            break
        more_values, more_vectors = _falling(*solve(rest, count))
        values, vectors = np.concatenate([values, more_values]), np.vstack([vectors, more_vectors])
        largest = np.argsort(-values, kind="stable")[:count]
        values, vectors = values[largest], vectors[largest]
    return values, vectors


def _direct_eigenpairs(scatter: Array, total: float, keep: int | float) -> Eigenpairs:
    values, vectors = _falling(*np.linalg.eigh(scatter))
    count = count_to_keep(values, total, keep)
    return values[:count], vectors[:count]


def _has_mixed_scales(scatter: Array) -> bool:
    squares = scatter.diagonal()
    return bool(squares[squares > 0].min() < 1e-4 * squares.max())


def _mixed_scale_eigenpairs(scatter: Array) -> Eigenpairs:
    """Take a root through the correlations, then its SVD: as exact as an SVD of the rows."""
    scale = np.sqrt(np.maximum(scatter.diagonal(), 0))
    divisor = np.where(scale > 0, scale, 1)
    values, vectors = _falling(*np.linalg.eigh(scatter / np.outer(divisor, divisor)))
    _, singular_values, axes = np.linalg.svd(np.sqrt(values)[:, None] * vectors * scale)
    return singular_values**2, axes


def _falling(values: Array, vectors: Array) -> Eigenpairs:
    return np.maximum(values[::-1], 0), vectors.T[::-1]
