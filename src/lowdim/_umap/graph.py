"""The fuzzy graph: how surely each pair of near rows is joined."""

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.compile import kernel
from lowdim._core.types import Array, Matrix

_TOLERANCE, _MOST_ROUNDS = 1e-7, 100
# The narrowest fall of a row's memberships, as a share of its neighbours' mean distance.
_LEAST_SIGMA = 1e-3
_BLOCK_CELLS = 100_000


def memberships(distances: Array, local_connectivity: float, *, apart: bool = False) -> Array:
    """exp(−(d − ρ) / σ) of each row's sorted neighbours.

    ρ is the distance that `local_connectivity` of them lie within, copies aside. σ makes the sum
    log₂ of the neighbourhood's size, in which the row itself counts. Rows that are taken `apart`
    do not depend on one another.
    """
    n_rows, k = distances.shape
    weights = np.empty((n_rows, k), np.float32)
    # A row with no ρ has only the table's scale to go by.
    usual = 0.0 if apart else distances.mean(dtype=float)

    def fill(block: slice) -> None:
        own = distances[block].astype(float)
        rho = _nearest_reach(own, local_connectivity)
        scale = np.where((rho > 0) | (usual == 0), own.mean(axis=1), usual) * k / (k + 1)
        gaps = np.maximum(own - rho[:, None], 0) / np.where(scale > 0, scale, 1)[:, None]
        _calibrate(gaps, np.log2(k + 1), weights[block])

    map_blocks(fill, row_blocks(n_rows, max(1, _BLOCK_CELLS // k)))
    return weights


def _nearest_reach(distances: Array, count: float) -> Array:
    rows, k = np.arange(len(distances)), distances.shape[1]
    copies = np.count_nonzero(distances == 0, axis=1)
    whole, part = divmod(min(count, k), 1)
    within, beyond = (distances[rows, (copies + int(whole) + at).clip(0, k - 1)] for at in (-1, 0))
    within = within * (whole > 0)
    return np.asarray(within + part * (beyond - within))


@kernel
def _calibrate(gaps: Array, target: float, weights: Array) -> None:
    """The log of the sum is convex in 1 / σ, so Newton's method rises to it from zero."""
    for row in range(len(gaps)):
        sharpness = 0.0
        for _ in range(_MOST_ROUNDS):
            total = slope = 0.0
            for at in range(gaps.shape[1]):
                weight = np.exp(-sharpness * gaps[row, at])
                weights[row, at] = weight
                total, slope = total + weight, slope + weight * gaps[row, at]
            if total - target < _TOLERANCE or slope == 0 or sharpness == 1 / _LEAST_SIGMA:
                break
            sharpness += np.log(total / target) * total / slope
            sharpness = sharpness if sharpness < 1 / _LEAST_SIGMA else 1 / _LEAST_SIGMA


def directed_graph(indices: Array, weights: Array) -> Matrix:
    n_rows, k = indices.shape
    starts = np.arange(n_rows + 1, dtype=sparse.get_index_dtype(maxval=2 * n_rows * k)) * k
    return sparse.csr_array((weights.ravel(), indices.ravel(), starts), shape=(n_rows, n_rows))


def joined(directed: Matrix, union_share: float = 1.0) -> Matrix:
    """A mixture of the fuzzy union of both directions and their intersection."""
    backward = directed.T.tocsr()
    share, overlap = np.float32(union_share), np.float32(1 - 2 * union_share)
    return share * (directed + backward) + overlap * directed.multiply(backward)
