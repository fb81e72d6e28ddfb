"""Repulsion from a tree that is walked once for each leaf. It serves any dimension."""

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.compile import kernel
from lowdim._core.lanes import LANES, load, splat, store
from lowdim._core.types import Array
from lowdim._tsne.forces.kd_tree import LEAF, Tree, build_tree, empty_sources, gather_sources, refit

_LOOSEST = 1.15
_NODES_PER_BLOCK = 64


class TreeRepulsion:
    """With an `opening` of zero no cell is taken whole, and the sum is exact."""

    def __init__(self, opening: float) -> None:
        self._opening = opening
        self._tree: Tree | None = None
        self._spread_when_built = 0.0

    def __call__(self, positions: Array, push: Array) -> float:
        tree = self._tree_for(positions)

        def repel_block(nodes: slice) -> float:
            sums = np.empty((4, LANES), np.float32)
            return _repel(
                tree, nodes.start, nodes.stop, self._opening, empty_sources(tree), sums, push
            )

        return sum(map_blocks(repel_block, row_blocks(len(tree.spans), _NODES_PER_BLOCK)))

    def _tree_for(self, positions: Array) -> Tree:
        """The last tree, refitted, unless its cells have come to overlap too much."""
        if self._tree is not None:
            refit(positions, self._tree)
            if _spread(self._tree) <= _LOOSEST * self._spread_when_built:
                return self._tree
        self._tree = build_tree(positions)
        self._spread_when_built = _spread(self._tree)
        return self._tree


def _spread(tree: Tree) -> float:
    """The cells' mean reach, as a share of the whole map's."""
    reaches = np.sqrt(tree.cells[:, 4])
    return float(reaches.mean() / (reaches[0] or 1))


@kernel
def _repel(
    tree: Tree,
    first_node: int,
    last_node: int,
    opening: float,
    sources: Array,
    sums: Array,
    push: Array,
) -> float:
    """Write the push on the points of the leaves among these nodes, and return their part of Z."""
    normaliser = 0.0
    one, line = splat(1.0), tree.points.shape[1]
    n_axes = 2 if push.shape[1] == 2 else 3
    for node in range(first_node, last_node):
        leaf = tree.spans[node, 0]
        if tree.spans[node, 1] - leaf > 1:
            continue
        count = gather_sources(tree, tree.boxes[node], opening, sources)
        for first in range(leaf * LEAF, (leaf + 1) * LEAF, LANES):
            x, y, z = (
                load(tree.points, first),
                load(tree.points, line + first),
                load(tree.points, 2 * line + first),
            )
            push_x = push_y = push_z = potential = splat(0.0)
            for source in range(count):
                dx, dy = x - splat(sources[0, source]), y - splat(sources[1, source])
                if n_axes == 3:
                    dz = z - splat(sources[2, source])
                    similarity = one / (one + dx * dx + dy * dy + dz * dz)
                else:
                    similarity = one / (one + dx * dx + dy * dy)
                weighted = similarity * splat(sources[3, source])
                strength = weighted * similarity
                potential = potential + weighted
                push_x, push_y = push_x + strength * dx, push_y + strength * dy
                if n_axes == 3:
                    push_z = push_z + strength * dz
            store(sums, 0, push_x)
            store(sums, LANES, push_y)
            store(sums, 2 * LANES, push_z)
            store(sums, 3 * LANES, potential)
            for lane in range(LANES):
                if first + lane < len(tree.order):
                    for axis in range(n_axes):
                        push[tree.order[first + lane], axis] = sums[axis, lane]
                    normaliser += sums[3, lane] - 1.0
    return normaliser
