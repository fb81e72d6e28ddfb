"""A graph's edges, laid out so that sixteen rows sum theirs side by side."""

from typing import NamedTuple

import numpy as np

from lowdim._core.compile import kernel
from lowdim._core.lanes import LANES
from lowdim._core.types import Array, Matrix

# Rows are sorted by their number of edges only within a window, to stay near their neighbours.
_WINDOW = 512


class Edges(NamedTuple):
    """Some edges of a strip of rows, in bundles of sixteen rows with about as many edges each.

    A bundle stores its rows' first edges side by side, then their second edges, and so on; short
    rows are padded with edges of no weight. Each lane then sums one row.
    """

    rows: Array
    starts: Array
    offsets: Array
    """Where each edge's other end is in the flattened positions."""
    weights: Array


def split_edges(strip: Matrix, first_row: int, width: int, threshold: float) -> tuple[Edges, Edges]:
    """The edges of at least `threshold`, and the rest, for positions of `width` columns.

    Every row must have an edge.
    """
    starts, columns = strip.indptr.astype(np.int64), strip.indices.astype(np.int32, copy=False)
    is_light = strip.data < threshold
    light_counts = np.add.reduceat(is_light, starts[:-1], dtype=np.int64)
    *heavy, heavy_slots = _bundles(np.diff(starts) - light_counts, first_row)
    *light, light_slots = _bundles(light_counts, first_row)
    cut, size = heavy[1][-1], heavy[1][-1] + light[1][-1]
    offsets, weights = np.zeros(size, np.int32), np.zeros(size, np.float32)
    slots = np.stack([heavy_slots, cut + light_slots], axis=1)
    _deal(starts, columns * width, strip.data, is_light.view(np.uint8), slots, offsets, weights)
    return (
        Edges(heavy[0], heavy[1], offsets[:cut], weights[:cut]),
        Edges(light[0], light[1], offsets[cut:], weights[cut:]),
    )


def _bundles(counts: Array, first_row: int) -> tuple[Array, Array, Array]:
    """`Edges.rows` and `Edges.starts` for rows with so many edges, and each row's first slot."""
    order = np.lexsort((-counts, np.arange(len(counts)) // _WINDOW))
    starts = np.concatenate([[0], np.cumsum(LANES * counts[order[::LANES]])])
    rows = np.pad(order + first_row, (0, -len(order) % LANES), constant_values=-1)
    bundles, lanes = np.divmod(np.argsort(order), LANES)
    return rows, starts, starts[bundles] + lanes


@kernel
def _deal(
    starts: Array,
    ends: Array,
    values: Array,
    kinds: Array,
    slots: Array,
    offsets: Array,
    weights: Array,
) -> None:
    """Put each edge in its row's next slot among the edges of its kind, heavy or light."""
    for row in range(len(starts) - 1):
        for edge in range(starts[row], starts[row + 1]):
            slot = slots[row, kinds[edge]]
            slots[row, kinds[edge]] = slot + LANES
            offsets[slot], weights[slot] = ends[edge], values[edge]
