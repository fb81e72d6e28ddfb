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
        if values[-1] < _TRUSTED_SHARE * values[0]:
            if _has_mixed_scales(scatter):
                values, vectors = _of_root(_root(scatter))
            elif not (scatter.diagonal() > 0).all():
                values, vectors = _with_constants_apart(scatter, count, seed, tolerance)
    return values[:count], vectors[:count]


def uncentred_eigenpairs(
    scatter: Array, offset: Array, keep: int | float, seed: int, tolerance: float
) -> Eigenpairs:
    """Of `scatter + outer(offset, offset)`, a sum in which a large offset drowns the scatter."""
    values, vectors = leading_eigenpairs(scatter + np.outer(offset, offset), keep, seed, tolerance)
    if values[-1] >= _TRUSTED_SHARE * values[0] or offset @ offset <= 10 * scatter.trace():
        return values, vectors
    with threads():
        squares, axes = _of_root(np.vstack([offset, _root(scatter)]))
    return squares[: len(values)], axes[: len(values)]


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


def _with_constants_apart(scatter: Array, count: int, seed: int, tolerance: float) -> Eigenpairs:
    """Solved with the others, a constant column takes their rounding for a variance of its own."""
    varies = scatter.diagonal() > 0
    solved = min(count, int(varies.sum()))
    values, vectors = np.zeros(count), np.zeros((count, len(scatter)))
    values[:solved], vectors[:solved, varies] = leading_eigenpairs(
        scatter[np.ix_(varies, varies)], solved, seed, tolerance
    )
    vectors[np.arange(solved, count), np.flatnonzero(~varies)[: count - solved]] = 1
    return values, vectors


def _root(scatter: Array) -> Array:
    """Taken through the correlations, so that its SVD is as exact as that of the rows."""
    scale = np.sqrt(np.maximum(scatter.diagonal(), 0))
    # Squares that underflow no longer match their column's products, so that column is left out.
    scale[scale < 1e-150] = 0
    divisor = np.where(scale > 0, scale, np.inf)
    values, vectors = _falling(*np.linalg.eigh(scatter / np.outer(divisor, divisor)))
    return np.asarray(np.sqrt(values)[:, None] * vectors * scale)


def _of_root(root: Array) -> Eigenpairs:
    _, singular_values, axes = np.linalg.svd(root, full_matrices=False)
    return singular_values**2, axes


def _falling(values: Array, vectors: Array) -> Eigenpairs:
    return np.maximum(values[::-1], 0), vectors.T[::-1]
