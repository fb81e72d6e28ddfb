"""A copy of some prepared rows, small enough to ship, in which to search for their neighbours."""

from dataclasses import dataclass

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._linalg.principal import principal_axes
from lowdim._linalg.project import project

_MOST_AXES = 50
_AXIS_ROWS = 2_000
_LARGEST_CODE = 32_000


@dataclass(frozen=True, eq=False)
class NeighborSpace:
    points: Array
    is_exact: bool


def neighbor_space(prepared: Matrix, rows: Array, metric: str, most_bytes: int) -> NeighborSpace:
    """The rows in float32 if they fit; else on their leading axes, as 16-bit integers."""
    if 4 * len(rows) * prepared.shape[1] <= most_bytes:
        return NeighborSpace(dense(prepared[rows]).astype(np.float32), is_exact=True)
    sample = prepared[sample_rows(prepared.shape[0], _AXIS_ROWS)]
    count = min(most_bytes // 2 // len(rows), _MOST_AXES, *sample.shape)
    centre = metric != "cosine"  # Centring would change the angles between rows.
    found = principal_axes(sample, count, centre=centre)
    shown = prepared if len(rows) == prepared.shape[0] else prepared[rows]
    scores = project(shown, found.mean if centre else None, found.axes)
    codes = np.rint(scores * (_LARGEST_CODE / (np.abs(scores).max() or 1)))
    return NeighborSpace(codes.astype(np.int16), is_exact=False)
