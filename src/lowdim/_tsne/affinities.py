"""The symmetric affinities P that a map should reproduce."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array, Matrix
from lowdim._neighbors.search import Neighbors
from lowdim._tsne.calibration import calibrate

_CALIBRATION_CELLS = 100_000
_STRIP_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Affinities:
    """Weights between rows, about 1 in all for each row, as CSR strips of consecutive rows.

    Strips let each later stage work, and give back memory, one strip at a time.
    """

    strips: list[Matrix]
    sigmas: Array
    perplexity: float


def conditional_affinities(neighbors: Neighbors, perplexity: float) -> Affinities:
    """p(j|i) over each row's neighbours, in one strip."""
    n_rows, k = neighbors.indices.shape
    weights, sigmas = np.empty((n_rows, k), np.float32), np.empty(n_rows)

    def calibrate_block(block: slice) -> None:
        weights[block], sigmas[block] = calibrate(neighbors.distances[block], perplexity)

    map_blocks(calibrate_block, row_blocks(n_rows, max(1, _CALIBRATION_CELLS // k)))
    starts = np.arange(n_rows + 1, dtype=sparse.get_index_dtype(maxval=n_rows * k)) * k
    matrix = sparse.csr_array(
        (weights.ravel(), neighbors.indices.ravel(), starts), shape=(n_rows, n_rows)
    )
    return Affinities([matrix], sigmas, perplexity)


def joint_affinities(conditional: Affinities) -> Affinities:
    """n·P: the average of p(j|i) and p(i|j)."""
    (forward,) = conditional.strips
    backward = forward.T.tocsr()

    def average(rows: slice) -> Matrix:
        return (forward[rows] + backward[rows]) * np.float32(0.5)

    strips = map_blocks(average, row_blocks(forward.shape[0], _STRIP_ROWS))
    return Affinities(strips, conditional.sigmas, conditional.perplexity)
