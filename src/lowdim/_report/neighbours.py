"""What the page needs to find any row's nearest rows in the original space.

The cheapest exact way is taken: the lists that the quality measures made, a search of the cells
that the page holds anyway, or a search of a copy of the prepared rows. A copy that would be too
large is cut down to its principal axes, and the search is then approximate.
"""

from typing import Any

import numpy as np

from lowdim._findings.neighbor_space import neighbor_space
from lowdim._findings.record import Reduction
from lowdim._report.excerpt import Excerpt
from lowdim._report.packing import Packer
from lowdim.plot._columns import Record

COPY_BYTES = 4_000_000
_NEIGHBOURS = 10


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
    same_columns = record.preparation.names == record.table.features
    if same_columns and len(cells.columns) == prepared.shape[1] and metric != "cosine":
        affine = record.preparation.affine()
        if affine and np.isfinite(cells.values.sum(dtype=float)):
            return {**search, "stretch": packer.array(1 / affine.divisor)}
    space = neighbor_space(prepared, rows, metric, COPY_BYTES)
    approximate = search["approximate"] or not space.is_exact
    return {**search, "copy": packer.array(space.points), "approximate": approximate}
