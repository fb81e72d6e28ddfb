"""A balanced tree over a map, from which far points are taken cell by cell."""

from typing import NamedTuple

import numpy as np

from lowdim._core.compile import kernel, subroutine
from lowdim._core.lanes import LANES, load, store
from lowdim._core.types import Array
from lowdim._neighbors.shortlist import select

LEAF = 2 * LANES
# The square of the reach of a map that is about five units across.
_SMALL_MAP = 10


class Tree(NamedTuple):
    """Nodes in depth-first order. Every leaf but the last holds `LEAF` points."""

    order: Array
    """The rows, leaf by leaf."""
    spans: Array
    """Each node's first leaf and the one after its last. Its subtree has 2·leaves − 1 nodes."""
    points: Array
    """x, y, z and mass, each a line, in `order`. Padding has no mass."""
    cells: Array
    """Each node's centre of mass (x, y, z), its mass, and the square of its reach."""
    boxes: Array
    """Each node's lowest x, y, z and its highest."""


def padded(positions: Array) -> Array:
    """Positions as kernels take them: float32, with columns of zeros up to two or four."""
    dimensions = positions.shape[1]
    return np.ascontiguousarray(np.pad(positions, ((0, 0), (0, dimensions % 2))), np.float32)


def build_tree(positions: Array) -> Tree:
    """Halve the points along their widest axis, again and again."""
    n_leaves = -(-len(positions) // LEAF)
    n_nodes = 2 * n_leaves - 1
    tree = Tree(
        np.arange(len(positions)),
        np.full((n_nodes, 2), [0, n_leaves]),
        np.zeros((4, n_leaves * LEAF), np.float32),
        np.zeros((n_nodes, 5), np.float32),
        np.zeros((n_nodes, 2, 3), np.float32),
    )
    _split(positions, tree)
    refit(positions, tree)
    return tree


def empty_sources(tree: Tree) -> Array:
    """Room for whatever `gather_sources` may find, padded to whole lanes."""
    return np.empty((4, tree.points.shape[1] + LANES), np.float32)


@kernel
def _split(positions: Array, tree: Tree) -> None:
    keys = tree.order
    for node in range(len(tree.spans)):
        first, last = tree.spans[node, 0], tree.spans[node, 1]
        if last - first == 1:
            continue
        middle = (first + last) // 2
        start, stop = first * LEAF, last * LEAF if last * LEAF < len(keys) else len(keys)
        widest, widest_extent = 0, np.float32(-1)
        for axis in range(positions.shape[1]):
            low = high = positions[keys[start], axis]
            for at in range(start, stop, 3):
                value = positions[keys[at], axis]
                low, high = value if value < low else low, value if value > high else high
            if high - low > widest_extent:
                widest, widest_extent = axis, high - low
        for at in range(start, stop):
            bits = np.int64(np.float32(positions[keys[at], widest]).view(np.int32))
            # Negative floats sort backwards as integers, until all but their sign is flipped.
            keys[at] |= (bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32
        select(keys, start, stop, middle * LEAF)
        for at in range(start, stop):
            keys[at] &= 0xFFFFFFFF
        right = node + 2 * (middle - first)
        tree.spans[node + 1, 0], tree.spans[node + 1, 1] = first, middle
        tree.spans[right, 0], tree.spans[right, 1] = middle, last


@kernel
def refit(positions: Array, tree: Tree) -> None:
    """Follow points that have moved. The tree stays right, and only slowly gets less tight."""
    points, cells, boxes = tree.points, tree.cells, tree.boxes
    n_axes = 2 if positions.shape[1] == 2 else 3
    for at in range(len(tree.order)):
        for axis in range(n_axes):
            points[axis, at] = positions[tree.order[at], axis]
        points[3, at] = 1
    for node in range(len(cells) - 1, -1, -1):
        first, last = tree.spans[node, 0], tree.spans[node, 1]
        start = first * LEAF
        stop = last * LEAF if last * LEAF < len(tree.order) else len(tree.order)
        left, right = node + 1, node + 2 * ((last - first) // 2)
        reach = np.float32(0)
        for axis in range(n_axes):
            if last - first == 1:
                low = high = points[axis, start]
                moment = np.float32(0)
                for at in range(start, stop):
                    value = points[axis, at]
                    low, high = value if value < low else low, value if value > high else high
                    moment += value
            else:
                a, b = boxes[left, 0, axis], boxes[right, 0, axis]
                c, d = boxes[left, 1, axis], boxes[right, 1, axis]
                low, high = a if a < b else b, c if c > d else d
                moment = cells[left, axis] * cells[left, 3] + cells[right, axis] * cells[right, 3]
            centre = moment / np.float32(stop - start)
            boxes[node, 0, axis], boxes[node, 1, axis], cells[node, axis] = low, high, centre
            farthest = high - centre if high - centre > centre - low else centre - low
            reach += farthest * farthest
        cells[node, 3], cells[node, 4] = stop - start, reach


@subroutine
def gather_sources(tree: Tree, box: Array, opening: float, sources: Array) -> int:
    """List the masses that act on points inside `box`, and count them.

    The kernel 1 / (1 + d²) is smooth even at d = 0, so a cell is taken whole when its reach is
    under `opening` times √(1 + d²), and not only when it is small against d. The 1 fades in a
    small map, whose forces are so weak that a few whole cells would give them too roughly.
    """
    count, node = 0, 0
    limit = np.float32(opening * opening)
    softening = tree.cells[0, 4] / (tree.cells[0, 4] + np.float32(_SMALL_MAP))
    while node < len(tree.cells):
        softened = softening
        for axis in range(3):
            below, above = (
                box[0, axis] - tree.cells[node, axis],
                tree.cells[node, axis] - box[1, axis],
            )
            gap = below if below > above else above
            gap = (gap + abs(gap)) * np.float32(0.5)
            softened += gap * gap
        first, last = tree.spans[node, 0], tree.spans[node, 1]
        if tree.cells[node, 4] < limit * softened:
            for line in range(4):
                sources[line, count] = tree.cells[node, line]
            count += 1
            node += 2 * (last - first) - 1
            continue
        if last - first == 1:
            for line in range(4):
                for part in range(0, LEAF, LANES):
                    values = load(tree.points, line * tree.points.shape[1] + first * LEAF + part)
                    store(sources, line * sources.shape[1] + count + part, values)
            count += LEAF
        node += 1
    return count
