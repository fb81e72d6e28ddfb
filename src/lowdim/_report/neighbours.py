"""What the page needs to find any row's nearest rows in the original space.

The cheapest exact way is taken: the lists that the quality measures made, a search of the cells
that the page holds anyway, or a search of a copy of the prepared rows. A copy that would be too
large is cut down to its principal axes, and the search is then approximate.
"""

from typing import Any

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._findings.record import Reduction
from lowdim._linalg.principal import principal_axes
from lowdim._linalg.project import project
from lowdim._report.excerpt import Excerpt
from lowdim._report.packing import Packer
from lowdim.plot._columns import Record

COPY_BYTES = 4_000_000
_NEIGHBOURS = 10
_MOST_AXES = 50
_AXIS_ROWS = 2_000


def neighbour_data(record: Record, cells: Excerpt, packer: Packer) -> dict[str, Any]:
    prepared, rows = record.prepared, cells.rows
    count, metric = _NEIGHBOURS, "euclidean"
    if isinstance(record, Reduction):
        quality = record.quality
        count, metric = quality.n_neighbors, quality.metric
        if len(quality.measured_rows) == len(rows) == prepared.shape[0]:
            return {"count": count, "listed": packer.array(quality.true_neighbors.astype(np.int32))}
    # Rows of a table of distances are alike when they are near, though not in exactly that order.
    search = {
        "count": min(count, len(rows) - 1),
        "metric": metric,
        "approximate": metric == "precomputed",
    }
    if len(cells.columns) == prepared.shape[1] and metric != "cosine":
        affine = record.preparation.affine()
        if affine and np.isfinite(cells.values.sum(dtype=float)):
            return {**search, "stretch": packer.array(1 / affine.divisor)}
    if 4 * len(rows) * prepared.shape[1] <= COPY_BYTES:
        return {**search, "copy": packer.array(dense(prepared[rows]).astype(np.float32))}
    copy = _compact_copy(prepared, rows, centre=metric != "cosine")
    return {**search, "copy": packer.array(copy), "approximate": True}


def _compact_copy(prepared: Matrix, rows: Array, *, centre: bool) -> Array:
    """The rows on their leading axes, as 16-bit integers on one common scale."""
    sample = prepared[sample_rows(prepared.shape[0], _AXIS_ROWS)]
    count = min(COPY_BYTES // 2 // len(rows), _MOST_AXES, *sample.shape)
    found = principal_axes(sample, count, centre=centre)
    shown = prepared if len(rows) == prepared.shape[0] else prepared[rows]
    scores = project(shown, found.mean if centre else np.zeros_like(found.mean), found.axes)
    return np.asarray(np.rint(scores * (32_000 / (np.abs(scores).max() or 1))), dtype=np.int16)
