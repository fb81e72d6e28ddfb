"""The push between all points, Σ q²·(yᵢ − yⱼ), by whichever method costs least at each step.

Few points are summed exactly. A large, well-filled 2-D map takes the mesh, and any other the tree,
as does one whose far outlier would make the grid dear.
"""

import numpy as np

from lowdim._core.types import Array
from lowdim._tsne.forces.grid import Grid
from lowdim._tsne.forces.mesh import MeshRepulsion
from lowdim._tsne.forces.tree import TreeRepulsion

_MOST_ROWS_SUMMED_EXACTLY = 400
# A cell's reach is to its far corner, which overstates its size more with each dimension.
_OPENING_PER_ANGLE = {1: 0.5, 2: 1.0, 3: 1.3}
_MESH_STEP_PER_ANGLE = 1.3
_LARGEST_MESH_STEP = 0.8
# On a smaller map the potential is too flat for float32, and the tree has few cells to open.
_SMALLEST_MESH_EXTENT = 1.0
_SIDE_BY_SIDE = 256

# Costs in nanoseconds. They are constants and not timings, so that one seed gives one map.
_MESH_FIXED, _MESH_PER_NODE, _MESH_PER_POINT = 600_000, 22, 15
_TREE_PER_POINT_AND_LEVEL = 14


class Repulsion:
    """Exact for few points or an `angle` of zero; otherwise from a tree or, in 2-D, a mesh."""

    def __init__(self, n_rows: int, dimensions: int, angle: float) -> None:
        opening = angle if n_rows > _MOST_ROWS_SUMMED_EXACTLY else 0.0
        self._tree = TreeRepulsion(opening * _OPENING_PER_ANGLE[dimensions])
        self._mesh: MeshRepulsion | None = None
        self._mesh_step = min(_MESH_STEP_PER_ANGLE * opening, _LARGEST_MESH_STEP)
        tree_cost = _TREE_PER_POINT_AND_LEVEL * n_rows * np.log2(n_rows)
        spare = tree_cost - _MESH_FIXED - _MESH_PER_POINT * n_rows
        self._most_nodes = spare / _MESH_PER_NODE if dimensions == 2 and opening > 0 else 0

    def method_for(self, positions: Array) -> MeshRepulsion | TreeRepulsion:
        """Call it to write the push on each point, and to get the normaliser Z = Σ q."""
        if self._most_nodes > 0:
            low, extent = _bounds(positions)
            if grid := self._affordable_grid(extent):
                if self._mesh is None or self._mesh.grid != grid:
                    self._mesh = MeshRepulsion(grid)
                self._mesh.low = low
                return self._mesh
        return self._tree

    def _affordable_grid(self, extent: Array) -> Grid | None:
        if not _SMALLEST_MESH_EXTENT < extent.max() < self._most_nodes * self._mesh_step:
            return None
        grid = Grid.covering(extent, self._mesh_step)
        return grid if grid.shape[0] * grid.shape[1] < self._most_nodes else None


def _bounds(positions: Array) -> tuple[Array, Array]:
    # NumPy is quick only along long lines, so many points are laid side by side.
    whole = len(positions) // _SIDE_BY_SIDE * _SIDE_BY_SIDE
    lines = positions[:whole].reshape(-1, 2 * _SIDE_BY_SIDE)
    ends = [lines.min(axis=0), lines.max(axis=0), positions[-_SIDE_BY_SIDE:].ravel()]
    axes = np.concatenate(ends).reshape(-1, 2).T.copy()
    low = axes.min(axis=1)
    return low, axes.max(axis=1) - low
