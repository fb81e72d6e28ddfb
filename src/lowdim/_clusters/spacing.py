"""What the lengths of the graph's edges say about a valley.

Where edges are short beside the two sides, as on a curve or a sheet, their lengths measure density
with no projection. Among many dimensions of noise they are all about as long, and say nothing.
"""

from dataclasses import dataclass

import numpy as np

from lowdim._clusters.gaps import Gap
from lowdim._core.types import Array

_FEWEST_IN_VALLEY, _VALLEY_SHARE = 6, 1 / 30


@dataclass(frozen=True)
class Spacing:
    """The edges that start in two sets of rows, seen along the line between the sets."""

    span: float
    """How far a row is from a near neighbour, over how far it is from any row of its set."""
    dimension: float
    """Over how many directions the edges spread."""
    stretch: float
    """How many times as long the edges are in the valley as in the sparser set's middle."""


def measure_spacing(points: Array, partners: Array, sides: list[Array], gap: Gap) -> Spacing:
    """`partners` holds a near and a far neighbour of each point, and `sides` two sets of rows."""
    rows = np.concatenate(sides)
    parts = np.split(np.arange(len(rows)), [len(sides[0])])
    here = points[rows].astype(float)
    near, far = (here - points[partners[rows, place]] for place in (0, 1))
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
