"""What the lengths of the graph's edges say about a valley.

Where edges are short beside the two sides, as on a curve or a sheet, their lengths measure density
with no projection. Among many dimensions of noise they are all about as long, and say nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lowdim._clusters.gaps import Gap
from lowdim._core.types import Array

_FEWEST_IN_VALLEY, _VALLEY_SHARE = 6, 1 / 30
_SHEET_DIMENSION = 3.2
_PROBED_ROWS = 300
# A side that is this many times denser than the other is no mere stretch of the same sheet.
_UNLIKE_DENSITIES = 3

# Gives 1 and −1 for the points of two sides, and 0 for any others.
Sides = Callable[[Array], Array]


@dataclass(frozen=True)
class Spacing:
    """The edges that start in two sets of rows, seen along the line between the sets."""

    span: float
    """How far a row is from a near neighbour, over how far it is from any row of its set."""
    dimension: float
    """Over how many directions the edges spread."""
    stretch: float
    """How many times as long the edges are in the valley as in the sparser set's middle."""


def measure_spacing(points: Array, neighbors: Array, sides: list[Array], gap: Gap) -> Spacing:
    """`neighbors` holds each point's nearest others, and `sides` two sets of rows."""
    rows = np.concatenate(sides)
    parts = np.split(np.arange(len(rows)), [len(sides[0])])
    here = points[rows].astype(float)
    near, far = (here - points[neighbors[rows, place]] for place in (1, -1))
    line = here[parts[1]].mean(axis=0) - here[parts[0]].mean(axis=0)
    line /= np.linalg.norm(line) or 1.0
    positions, steps = here @ line, np.abs(near @ line)
    spans = [
        steps[part].mean() / (np.abs(positions[part] - positions[part].mean()).mean() or np.inf)
        for part in parts
    ]
    lengths = np.maximum(np.linalg.norm(far, axis=1), 1e-30)
    scores = here @ gap.direction

    def length_around(score: float, among: Array, count: int) -> float:
        return float(np.median(lengths[among[np.argsort(np.abs(scores[among] - score))[:count]]]))

    usual = max(length_around(np.median(scores[p]), p, 1 + len(p) // 2) for p in parts)
    count = max(_FEWEST_IN_VALLEY, int(min(map(len, sides)) * _VALLEY_SHARE))
    return Spacing(
        span=float(np.mean(spans) / np.sqrt(2)),
        dimension=float(1 / max(np.mean((far @ line / lengths) ** 2), 1e-9)),
        stretch=length_around(gap.valley, np.arange(len(rows)), count) / usual,
    )


def seam_thinning(points: Array, neighbors: Array, sides: list[Array], side_of: Sides) -> float:
    """How many times thinner the rows are where the graph joins two sides than in the sparser one.

    It follows any fold. It is infinite off a curve or a sheet, where lengths cannot tell.
    """

    def radii(rows: Array, place: int = -1) -> Array:
        offsets = points[rows].astype(float) - points[neighbors[rows, place]]
        return np.asarray(np.maximum(np.linalg.norm(offsets, axis=1), 1e-30))

    probes = [side[:: 1 + len(side) // _PROBED_ROWS] for side in sides]
    probe = np.concatenate(probes)
    # In d dimensions, the log of the k-th neighbour's distance is 1 / (d (k − 1)) above the last's.
    steps = np.sum(1 / np.arange(2, neighbors.shape[1]))
    dimension = steps / max(np.log(radii(probe) / radii(probe, 1)).mean(), 1e-9)
    if not 0 < dimension <= _SHEET_DIMENSION:
        return np.inf
    rows = np.concatenate(sides)
    starts, places = np.nonzero(side_of(rows)[:, None] * side_of(neighbors[rows]) < 0)
    if len(starts) == 0:
        return np.inf
    reach = np.maximum(radii(rows[starts]), radii(neighbors[rows[starts], places]))
    thinnings = [(np.median(reach) / np.median(radii(one))) ** dimension for one in probes]
    return float(max(min(thinnings), max(thinnings) / _UNLIKE_DENSITIES))
