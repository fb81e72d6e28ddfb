"""Repulsion in 2-D from one convolution on a grid.

The push is −½ the gradient of the potential φ = Σ 1 / (1 + d²), and Z is Σφ less each point's own
term, so a single grid of charges gives both.
"""

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array
from lowdim._tsne.forces.convolution import Convolution
from lowdim._tsne.forces.grid import Grid
from lowdim._tsne.forces.splines import interpolate, spread

_POINTS_PER_BLOCK = 16_384


class MeshRepulsion:
    """Made for one `Grid`, and good for any map that fits on it from its corner at `low`."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.low = np.zeros(2, np.float32)
        self._convolve = Convolution(grid)
        self._nodes = np.empty(grid.shape, np.float32)

    def __call__(self, positions: Array, push: Array) -> float:
        origin, scale = self.grid.origin(self.low), 1 / self.grid.step
        self._nodes.fill(0)
        spread(positions, origin, scale, self._nodes)
        self._convolve(self._nodes)
        potentials = map_blocks(
            lambda block: interpolate(positions[block], origin, scale, self._nodes, push[block]),
            row_blocks(len(positions), _POINTS_PER_BLOCK),
        )
        return sum(potentials) - len(positions)
