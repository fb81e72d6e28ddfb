"""Place new rows on a finished map, each on its own, with the map held still."""

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array
from lowdim._neighbors.search import Neighbors
from lowdim._umap.curve import Curve
from lowdim._umap.graph import memberships

_STEPS = 6
_MOST_STARTS = 8
_BLOCK_CELLS = 2**16


def place(embedding: Array, curve: Curve, neighbors: Neighbors) -> Array:
    """Start on the most central neighbour, and move to where the pull of them all balances.

    A mean of the neighbours would put a row between two groups, where no row lies.
    """
    places = np.empty((len(neighbors.indices), embedding.shape[1]), np.float32)
    # In these units the curve is 1 / (1 + d²ᵇ).
    unit, b = np.float32(curve.a ** (-0.5 / curve.b)), np.float32(curve.b)

    def place_block(block: slice) -> None:
        distances, near = neighbors.distances[block], embedding[neighbors.indices[block]]
        weights = memberships(distances, 1, apart=True)
        axes = np.ascontiguousarray(near.transpose(2, 0, 1)) / unit
        squares = sum(np.square(axis[:, :_MOST_STARTS, None] - axis[:, None]) for axis in axes)
        starts = (np.log1p(squares**b) * weights[:, None]).sum(axis=2).argmin(axis=1)
        at = axes[:, np.arange(len(near)), starts]
        for _ in range(_STEPS):
            squares = sum(np.square(axes - at[:, :, None]))
            pulls = weights / (1 + squares**b)
            at = (axes * pulls).sum(axis=2) / pulls.sum(axis=1)
        places[block] = np.where(distances[:, :1] == 0, near[:, 0], at.T * unit)

    size = max(1, _BLOCK_CELLS // (neighbors.indices.shape[1] * embedding.shape[1]))
    map_blocks(place_block, row_blocks(len(places), size))
    return places
