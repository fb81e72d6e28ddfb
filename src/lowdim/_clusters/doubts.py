"""The reasons not to be sure of a count of clusters."""

from dataclasses import dataclass

import numpy as np

from lowdim._clusters.judge import REAL
from lowdim._clusters.merging import Merged
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array

# Another sample of the rows would move a strength by about this much.
_MARGIN = 1.0
# Most curves and sheets have some crack that comes within that of passing.
_THIN_MARGIN = 0.5
_PROBED_ROWS = 2_000
# In a series, a row is this many times nearer to the next than to another of its cluster.
_SERIES = 2


@dataclass(frozen=True)
class Doubts:
    narrow_gap: bool
    """A real boundary only just passed the test."""
    near_miss: bool
    """A boundary only just failed it."""
    series: bool
    """There are several clusters, but the rows are not independent as the test takes them to be."""

    @classmethod
    def of(cls, points: Array, groups: Array, merged: Merged, seed: int) -> "Doubts":
        """`groups` holds each point's cluster."""
        margin = _THIN_MARGIN if merged.is_thin else _MARGIN
        return cls(
            narrow_gap=bool(merged.weakest < REAL + _MARGIN),
            near_miss=bool(merged.nearest_miss > REAL - margin),
            series=bool(np.ptp(groups)) and _is_series(points, groups, seed),
        )


def _is_series(points: Array, groups: Array, seed: int) -> bool:
    rows = sample_rows(len(points) - 1, _PROBED_ROWS, seed)
    rows = np.random.default_rng(seed).permutation(rows)
    rows = rows[np.argsort(groups[rows], kind="stable")]
    steps, spans = (
        np.linalg.norm(points[rows] - points[others], axis=1)
        for others in (rows + 1, np.roll(rows, 1))
    )
    # Copies lie together in many a table, and are no sign of a series.
    differ = (steps > 0) & (spans > 0)
    return bool(differ.any() and _SERIES * np.median(steps[differ]) < np.median(spans[differ]))
