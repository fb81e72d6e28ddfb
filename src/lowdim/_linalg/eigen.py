"""The leading eigenpairs of a scatter matrix that has been formed."""

import numpy as np
from scipy import linalg

from lowdim._blocks.threads import map_blocks, row_blocks, threads
from lowdim._core.types import Array
from lowdim._linalg.counts import count_to_keep
from lowdim._linalg.lanczos import Eigenpairs, Operator, lanczos

# Iteration pays above this size, for up to an eighth of the pairs.
_DIRECT_SIZE, _ITERATED_PART = 500, 8
EXACT_RESIDUAL, SINGLE_RESIDUAL = 1e-10, 1e-6
# Each eigenvalue is found to 1e-16 of the largest, so those below this share lose digits.
_TRUSTED_SHARE = 1e-9


def leading_eigenpairs(
    scatter: Array, keep: int | float, seed: int, tolerance: float = EXACT_RESIDUAL
) -> Eigenpairs:
    """`keep` is a count, or a share of the trace if it is a float."""
    size, total = len(scatter), float(scatter.trace())
    if total <= 0:
        count = count_to_keep(np.zeros(0), total, keep)
        return np.zeros(count), np.eye(count, size)
    with threads():
        found = _iterated(scatter, total, keep, seed, tolerance)
        values, vectors = found or _direct_eigenpairs(scatter, total, keep)
        count = len(values)
        if values[-1] < _TRUSTED_SHARE * values[0] and _has_mixed_scales(scatter):
            values, vectors = _mixed_scale_eigenpairs(scatter)
    return values[:count], vectors[:count]


def most_iterated(size: int) -> int:
    """The most pairs that are found sooner by iteration than directly."""
    return size // _ITERATED_PART if size > _DIRECT_SIZE else 0


def _iterated(
    scatter: Array, total: float, keep: int | float, seed: int, tolerance: float
) -> Eigenpairs | None:
    size = len(scatter)
    if not (most := most_iterated(size)):
        return None
    blocks = row_blocks(size, max(128, (1 << 19) // size))

    def times(vectors: Array) -> Array:
        return np.hstack(map_blocks(lambda rows: vectors @ scatter[rows].T / total, blocks))

    block = 16 if size > 1500 else 8
    found = lanczos(Operator(size, times, 3 * size**2, block, tolerance), keep, most, seed)
    return found and (found[0] * total, found[1])


def _direct_eigenpairs(scatter: Array, total: float, keep: int | float) -> Eigenpairs:
    size = len(scatter)
    if not isinstance(keep, float) and 6 * keep <= size:
        wanted = size - keep, size - 1
        values, vectors = linalg.eigh(scatter, subset_by_index=wanted, check_finite=False)
        if len(values) == keep:  # LAPACK can come up short among equal eigenvalues.
            return _falling(values, vectors)
    values, vectors = _falling(*np.linalg.eigh(scatter))
    count = count_to_keep(values, total, keep)
    return values[:count], vectors[:count]


def _has_mixed_scales(scatter: Array) -> bool:
    squares = scatter.diagonal()
    return bool(squares[squares > 0].min() < 1e-4 * squares.max())


def _mixed_scale_eigenpairs(scatter: Array) -> Eigenpairs:
    """Take a root through the correlations, then its SVD: as exact as an SVD of the rows."""
    scale = np.sqrt(np.maximum(scatter.diagonal(), 0))
    # Squares that underflow no longer match their column's products, so that column is left out.
    scale[scale < 1e-150] = 0
    divisor = np.where(scale > 0, scale, np.inf)
    values, vectors = _falling(*np.linalg.eigh(scatter / np.outer(divisor, divisor)))
    _, singular_values, axes = np.linalg.svd(np.sqrt(values)[:, None] * vectors * scale)
    return singular_values**2, axes


def _falling(values: Array, vectors: Array) -> Eigenpairs:
    return np.maximum(values[::-1], 0), vectors.T[::-1]
