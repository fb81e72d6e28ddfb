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
from lowdim._neighbors.shortlist import (
    NO_ROW,
    Shortlists,
    empty_shortlists,
    nearest_first,
    offer,
    trim,
)

_CACHE_BYTES = 160_000
_TERMS_PER_BLOCK = 2_000_000_000
TILE = 4


class CellLayout(NamedTuple):
    """Rows grouped into cells, and a cell's rows into panels of sixteen, padded with `NO_ROW`."""

    rows: Array
    cell_starts: Array

    @property
    def n_cells(self) -> int:
        return len(self.cell_starts) - 1


class Panels(NamedTuple):
    """The values of each panel, column by column."""

    values: Array
    layout: CellLayout
    manhattan: bool


class Visits(NamedTuple):
    """Which queries probe which cells. A turn is one cell, with a run of `queries` to scan it."""

    cells: Array
    starts: Array
    queries: Array


def lay_out(n_rows: int, cells: Array | None = None) -> CellLayout:
    """By the rows' `cells`, or else as one cell."""
    cells = np.zeros(n_rows, np.intp) if cells is None else cells
    sizes = np.bincount(cells)
    cell_starts = np.concatenate([[0], np.cumsum(-(-sizes // LANES))])
    padding_before = LANES * cell_starts[:-1] - (np.cumsum(sizes) - sizes)
    rows = np.full(LANES * cell_starts[-1], NO_ROW, np.int32)
    rows[np.arange(n_rows) + np.repeat(padding_before, sizes)] = np.argsort(cells, kind="stable")
    return CellLayout(rows, cell_starts)


def pack(points: Array, *, manhattan: bool, layout: CellLayout | None = None) -> Panels:
    """Float32 `points`, ready for `scan`."""
    layout, width = layout or lay_out(len(points)), points.shape[1]
    values = np.empty((layout.cell_starts[-1], width, LANES), np.float32)

    def fill(block: slice) -> None:
        members = layout.rows.reshape(-1, LANES)[block]
        gathered = points[members]
        gathered[members < 0] = np.inf
        values[block] = gathered.transpose(0, 2, 1)

    map_blocks(fill, row_blocks(len(values), max(1, 20_000 // width)))
    return Panels(values, layout, manhattan)


def scan(
    panels: Panels, queries: Array, k: int, probes: Array | None = None
) -> tuple[Array, Array]:
    """Each query's k nearest rows among its `probes` (cells, nearest first), or among all.

    Returns the rows and their squared Euclidean or plain Manhattan distances.
    """
    layout, width = panels.layout, queries.shape[1]
    probes = every_cell(layout, len(queries)) if probes is None else probes
    rows = np.empty((len(queries), k), np.int32)
    distances = np.empty((len(queries), k), np.float32)
    run = max(1, _CACHE_BYTES // (4 * LANES * width))

    def scan_block(block: slice) -> None:
        lists = empty_shortlists(block.stop - block.start, k)
        _scan_cells(panels, queries[block], sort_visits(layout, probes[block]), run, lists)
        rows[block], distances[block] = nearest_first(lists)

    map_blocks(scan_block, row_blocks(len(queries), queries_per_block(layout, probes, width)))
    return rows, distances


def every_cell(layout: CellLayout, n_queries: int) -> Array:
    """The probes of an exact search."""
    return np.broadcast_to(np.arange(layout.n_cells, dtype=np.int32), (n_queries, layout.n_cells))


def queries_per_block(layout: CellLayout, probes: Array, width: int) -> int:
    """Enough to share the reading of a cell, and few enough for Ctrl-C to be heard."""
    terms_per_query = len(layout.rows) * width * probes.shape[1] // layout.n_cells
    return int(np.clip(_TERMS_PER_BLOCK // terms_per_query, 32, 256))


def sort_visits(layout: CellLayout, probes: Array) -> Visits:
    """Each query's nearest cell comes in a round before the others: it tightens the bound most."""
    n_cells = layout.n_cells
    starts, queries = np.zeros(2 * n_cells + 2, np.int64), np.empty(probes.size, np.int64)
    _count_out(
        np.add(probes, n_cells * (np.arange(probes.shape[1]) > 0), order="C"), starts, queries
    )
    turns = np.flatnonzero(np.diff(starts[:-1]))
    return Visits(turns % n_cells, np.append(starts[turns], probes.size), queries)


@kernel
def _count_out(turns: Array, starts: Array, queries: Array) -> None:
    """A counting sort of the queries by their turns."""
    for query in range(len(turns)):
        for turn in turns[query]:
            starts[turn + 2] += 1
    for turn in range(len(starts) - 1):
        starts[turn + 1] += starts[turn]
    for query in range(len(turns)):
        for turn in turns[query]:
            queries[starts[turn + 1]] = query
            starts[turn + 1] += 1


@subroutine
def tile_of(visits: Visits, first: int, stop: int) -> tuple[int, tuple[int, ...]]:
    """Up to four of a turn's queries: how many, and those, repeated to fill four places."""
    count, queries = stop - first if stop - first < TILE else TILE, visits.queries
    second, third = first + (count > 1), first + 2 * (count > 2)
    return count, (queries[first], queries[second], queries[third], queries[first + count - 1])


@kernel
def _scan_cells(
    panels: Panels, queries: Array, visits: Visits, run: int, lists: Shortlists
) -> None:
    """A `run` of panels stays in the processor's cache for all the queries that probe its cell."""
    rows, cell_starts = panels.layout
    for turn in range(len(visits.cells)):
        cell, stop = visits.cells[turn], visits.starts[turn + 1]
        end = cell_starts[cell + 1]
        for start in range(cell_starts[cell], end, run):
            for first in range(visits.starts[turn], stop, TILE):
                count, tile = tile_of(visits, first, stop)
                for panel in range(start, start + run if start + run < end else end):
                    distances = _tile_distances(panels, panel, queries, tile)
                    for slot in range(count):
                        offer(lists, tile[slot], distances[slot], rows, panel * LANES)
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
