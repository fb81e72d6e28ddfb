"""Dense rows laid out for a vectorised scan, and the scan.

Distances come from differences, never from |a|² + |b|² − 2ab. So they keep their digits far from
the origin, equal rows are at exactly zero, and no distance depends on its batch.
"""

from typing import Any, NamedTuple

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.compile import kernel, subroutine
from lowdim._core.lanes import LANES, load, multiply_add, splat
from lowdim._core.types import Array
from lowdim._neighbors.shortlist import Shortlists, empty_shortlists, nearest_first, offer, trim

_CACHE_BYTES = 160_000
_TERMS_PER_BLOCK = 2_000_000_000
_QUERIES_AT_ONCE = 4


class Panels(NamedTuple):
    """Rows grouped into cells. A panel holds sixteen rows of one cell, column by column."""

    values: Array
    rows: Array
    cell_starts: Array
    manhattan: bool


def pack(points: Array, *, manhattan: bool, cells: Array | None = None) -> Panels:
    """Lay out float32 `points` by their `cells`, or else in runs that fit the processor's cache."""
    n_rows, width = points.shape
    if cells is None:
        cells = np.arange(n_rows) // (LANES * max(1, _CACHE_BYTES // (4 * LANES * width)))
    sizes = np.bincount(cells)
    cell_starts = np.concatenate([[0], np.cumsum(-(-sizes // LANES))])
    padding_before = LANES * cell_starts[:-1] - (np.cumsum(sizes) - sizes)
    rows = np.full(LANES * cell_starts[-1], -1, np.int32)
    rows[np.arange(n_rows) + np.repeat(padding_before, sizes)] = np.argsort(cells, kind="stable")
    values = np.empty((cell_starts[-1], width, LANES), np.float32)

    def fill(block: slice) -> None:
        members = rows.reshape(-1, LANES)[block]
        gathered = points[members]
        gathered[members < 0] = np.inf
        values[block] = gathered.transpose(0, 2, 1)

    map_blocks(fill, row_blocks(len(values), max(1, 20_000 // width)))
    return Panels(values, rows, cell_starts, manhattan)


def scan(
    panels: Panels, queries: Array, k: int, probes: Array | None = None
) -> tuple[Array, Array]:
    """Each query's k nearest rows among its `probes` (cells, nearest first), or among all.

    Returns the rows and their squared Euclidean or plain Manhattan distances.
    """
    n_cells = len(panels.cell_starts) - 1
    if probes is None:
        probes = np.broadcast_to(np.arange(n_cells, dtype=np.int32), (len(queries), n_cells))
    rows = np.empty((len(queries), k), np.int32)
    distances = np.empty((len(queries), k), np.float32)

    def scan_block(block: slice) -> None:
        visits = np.array(probes[block], np.int32, order="C")
        lists = empty_shortlists(len(visits), k)
        visitors = np.empty(visits.size, np.int64)
        ends = np.zeros(2 * n_cells + 1, np.int64)
        _scan_cells(panels, queries[block], visits, visitors, ends, lists)
        rows[block], distances[block] = nearest_first(lists)

    terms_per_query = panels.values.size * probes.shape[1] // n_cells
    block_rows = int(np.clip(_TERMS_PER_BLOCK // terms_per_query, 32, 256))
    map_blocks(scan_block, row_blocks(len(queries), block_rows))
    return rows, distances


@kernel
def _scan_cells(
    panels: Panels, queries: Array, probes: Array, visitors: Array, ends: Array, lists: Shortlists
) -> None:
    """Visit cell by cell, so that a cell is read once for all the queries that probe it."""
    n_cells = len(panels.cell_starts) - 1
    # A counting sort of the visits. Each query's nearest cell comes in a round of its own, before
    # the others, since it tightens the bound the most.
    for query in range(len(queries)):
        for rank in range(probes.shape[1]):
            ends[probes[query, rank] + n_cells * (rank > 0) + 1] += 1
    for turn in range(2 * n_cells):
        ends[turn + 1] += ends[turn]
    for query in range(len(queries)):
        for rank in range(probes.shape[1]):
            turn = probes[query, rank] + n_cells * (rank > 0)
            visitors[ends[turn]] = query
            ends[turn] += 1

    start = 0
    for turn in range(2 * n_cells):
        cell, stop = turn % n_cells, ends[turn]
        for first in range(start, stop, _QUERIES_AT_ONCE):
            count = stop - first if stop - first < _QUERIES_AT_ONCE else _QUERIES_AT_ONCE
            tile = (
                visitors[first],
                visitors[first + 1 % count],
                visitors[first + 2 % count],
                visitors[first + 3 % count],
            )
            for panel in range(panels.cell_starts[cell], panels.cell_starts[cell + 1]):
                distances = _tile_distances(panels, panel, queries, tile)
                for slot in range(count):
                    offer(lists, tile[slot], distances[slot], panels.rows, panel * LANES)
        start = stop
    for query in range(len(queries)):
        trim(lists, query)


@subroutine
def _tile_distances(panels: Panels, panel: int, queries: Array, tile: tuple[int, ...]) -> Any:
    """From four queries to a panel's sixteen rows, with every sum held in registers."""
    width = queries.shape[1]
    first, second, third, fourth = (
        queries[tile[0]],
        queries[tile[1]],
        queries[tile[2]],
        queries[tile[3]],
    )
    a = b = c = d = splat(0.0)
    for column in range(width):
        values = load(panels.values, (panel * width + column) * LANES)
        a = _add_term(a, values - splat(first[column]), panels.manhattan)
        b = _add_term(b, values - splat(second[column]), panels.manhattan)
        c = _add_term(c, values - splat(third[column]), panels.manhattan)
        d = _add_term(d, values - splat(fourth[column]), panels.manhattan)
    return a, b, c, d


@subroutine
def _add_term(partial: Any, difference: Any, manhattan: bool) -> Any:
    if manhattan:
        return partial + abs(difference)
    return multiply_add(difference, difference, partial)
