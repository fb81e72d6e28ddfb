"""The two searches that clustering needs, as plain arrays of positions."""

import numpy as np

from lowdim._core.types import Array
from lowdim._neighbors.graph import NeighborIndex, Points

_NEAR_CENTRES = 3


def nearest_others(points: Array, k: int, seed: int = 0) -> Array:
    """Each point's k nearest others, nearest first."""
    return NeighborIndex(Points.of(points), seed=seed).graph(k).as_given().indices


def nearest(targets: Array, points: Array) -> Array:
    """The nearest target to each point, whatever its batch."""
    if len(targets) == 1 or len(points) == 0:
        return np.zeros(len(points), int)
    return NeighborIndex(Points.of(targets), exact=True).query(points, 1).indices[:, 0]


def near_pairs(centres: Array) -> Array:
    """Each centre paired with each of its few nearest."""
    if len(centres) < 2:
        return np.empty((0, 2), int)
    k = min(_NEAR_CENTRES, len(centres) - 1)
    ends = nearest_others(centres, k).ravel()
    return np.column_stack([np.repeat(np.arange(len(centres)), k), ends])
