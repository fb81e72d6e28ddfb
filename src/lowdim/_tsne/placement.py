"""Place new rows on a finished map, each on its own, with the map held still."""

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.compile import kernel
from lowdim._core.lanes import LANES, load, splat, store, total
from lowdim._core.types import Array
from lowdim._neighbors.search import Neighbors
from lowdim._tsne.calibration import calibrate
from lowdim._tsne.forces.kd_tree import Tree, build_tree, empty_sources, gather_sources, padded

# A narrow Gaussian keeps a row with its nearest neighbours, not halfway between two groups.
ANCHORS, _PERPLEXITY = LANES, 5.0
_STEPS = 25
# How far a row may move from the neighbour that it starts on.
_REACH = 1.5
_OPENING = 0.5
_ROWS_PER_BLOCK = 1024


class Placer:
    """Minimises a new row's own KL: Σ p·log(1 + d²) to its neighbours, plus log Σ q to all."""

    def __init__(self, embedding: Array, exaggeration: float) -> None:
        self._dimensions = embedding.shape[1]
        self._positions = np.pad(embedding.astype(np.float32), ((0, 0), (0, 3 - self._dimensions)))
        self._tree = build_tree(padded(embedding))
        self._push_scale = 1 / exaggeration

    def place(self, neighbors: Neighbors) -> Array:
        """Where rows with these training rows for neighbours belong."""
        places = np.empty((len(neighbors.indices), 3), np.float32)
        n_neighbors = neighbors.indices.shape[1]
        perplexity = min(_PERPLEXITY, max(1.0, n_neighbors / 3))

        def place_block(block: slice) -> None:
            weights, _ = calibrate(neighbors.distances[block], perplexity)
            near = self._positions[neighbors.indices[block]]
            anchors = np.zeros((len(near), 4, LANES), np.float32)
            anchors[:, :3, :n_neighbors] = near.transpose(0, 2, 1)
            anchors[:, 3, :n_neighbors] = weights
            start = _best_anchors(near, weights)
            boxes = np.stack([start - np.float32(_REACH), start + np.float32(_REACH)], axis=1)
            _settle(self._tree, anchors, boxes, self._push_scale, empty_sources(self._tree), start)
            is_training_row = neighbors.distances[block, :1] == 0
            places[block] = np.where(is_training_row, near[:, 0], start)

        map_blocks(place_block, row_blocks(len(places), _ROWS_PER_BLOCK))
        return places[:, : self._dimensions].copy()


def _best_anchors(near: Array, weights: Array) -> Array:
    """Of each row's neighbours, the place of the one from which the others are least far."""
    squared = sum(np.square(near[:, :, None, axis] - near[:, None, :, axis]) for axis in range(3))
    costs = (np.log(1 + squared) * weights[:, None, :]).sum(axis=2)
    return np.asarray(near[np.arange(len(near)), costs.argmin(axis=1)])


@kernel
def _settle(
    tree: Tree, anchors: Array, boxes: Array, push_scale: float, sources: Array, places: Array
) -> None:
    one, line = splat(1.0), sources.shape[1]
    for row in range(len(places)):
        count = gather_sources(tree, boxes[row], _OPENING, sources)
        for part in range(4):
            store(sources, part * line + count, splat(0.0))
        own = anchors[row]
        for _ in range(_STEPS):
            x, y, z = splat(places[row, 0]), splat(places[row, 1]), splat(places[row, 2])
            push_x = push_y = push_z = potential = splat(0.0)
            for first in range(0, count, LANES):
                dx, dy = x - load(sources, first), y - load(sources, line + first)
                dz = z - load(sources, 2 * line + first)
                similarity = one / (one + dx * dx + dy * dy + dz * dz)
                weighted = similarity * load(sources, 3 * line + first)
                strength = weighted * similarity
                potential = potential + weighted
                push_x, push_y, push_z = (
                    push_x + strength * dx,
                    push_y + strength * dy,
                    push_z + strength * dz,
                )

            dx, dy, dz = x - load(own, 0), y - load(own, LANES), z - load(own, 2 * LANES)
            strength = load(own, 3 * LANES) / (one + dx * dx + dy * dy + dz * dz)
            pull = total(strength * dx), total(strength * dy), total(strength * dz)
            push = total(push_x), total(push_y), total(push_z)
            for axis in range(3):
                gradient = pull[axis] - push_scale * push[axis] / total(potential)
                value = places[row, axis] - gradient / total(strength)
                low, high = boxes[row, 0, axis], boxes[row, 1, axis]
                places[row, axis] = low if value < low else high if value > high else value
