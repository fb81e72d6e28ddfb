"""Shortlist each query's candidates by their codes, and measure only those exactly.

A query is unsure if its neighbours are closer together than codes can tell. Scan floats for it.
"""

from functools import cached_property

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.compile import kernel
from lowdim._core.lanes import LANES
from lowdim._core.types import Array, Progress
from lowdim._neighbors.codes import Codes, as_panels, centre_of, encode, rough_distances, tile_sums
from lowdim._neighbors.panels import (
    TILE,
    CellLayout,
    Visits,
    queries_per_block,
    sort_visits,
    tile_of,
)
from lowdim._neighbors.shortlist import (
    NO_ROW,
    Shortlists,
    by_distance,
    empty_shortlists,
    nearest_first,
    offer,
    offer_to_each,
    trim,
)

# The nearest rows, their squared distances, and whether each query is unsure.
Found = tuple[Array, Array, Array]

_RUN_BYTES = 16_000
_SPEED_OVER_FLOATS = 8
# Measuring one row from memory takes as long as this many in a scan of floats.
_MEASURING_COST = 8
_ROWS_PER_GROUP = 512


def spares_work(k: int, n_candidates: float) -> bool:
    """Whether so many candidates are enough to pay for measuring a shortlist."""
    return n_candidates > _MEASURING_COST * _shortlist_length(k)


class CodedRows:
    """Float32 `points` in the cells of a `layout`."""

    def __init__(self, points: Array, layout: CellLayout) -> None:
        self._points, self._layout = np.ascontiguousarray(points), layout
        self._centre = centre_of(points)
        self._run = max(1, _RUN_BYTES // (LANES * points.shape[1]))

    @cached_property
    def _panels(self) -> Codes:
        return as_panels(encode(self._points, self._centre, self._layout.rows))

    def scan(self, queries: Array, k: int, probes: Array) -> Found:
        """Each query's k nearest rows among its `probes`, whatever its batch."""
        found, panels = _unfilled(len(queries), k), self._panels

        def scan_block(block: slice) -> None:
            own = np.ascontiguousarray(queries[block])
            codes = encode(own, self._centre, np.arange(len(own), dtype=np.int32))
            lists = empty_shortlists(len(own), _shortlist_length(k))
            visits = sort_visits(self._layout, probes[block])
            _scan_cells(self._layout, panels, codes, visits, self._run, lists)
            self._measure(own, *nearest_first(lists), found, block)

        width = queries.shape[1] // _SPEED_OVER_FLOATS
        size = queries_per_block(self._layout, probes, width)
        map_blocks(scan_block, row_blocks(len(queries), size))
        return found

    def among_themselves(self, order: Array, k: int, progress: Progress) -> Found:
        """For the rows in this `order`, the k nearest of all rows. Each pair is compared once."""
        rows = np.pad(order.astype(np.int32), (0, -len(order) % LANES), constant_values=NO_ROW)
        codes = encode(self._points, self._centre, rows)
        panels, lists = as_panels(codes), empty_shortlists(len(rows), _shortlist_length(k))
        groups = [(group.start, group.stop) for group in row_blocks(len(rows), _ROWS_PER_GROUP)]

        def compare(pair: tuple[int, int]) -> None:
            own = lists._replace(scratch=lists.scratch.copy())
            _scan_pair(rows, panels, codes, groups[pair[0]], groups[pair[1]], self._run, own)

        rounds = _rounds(len(groups))
        for done, pairs in enumerate(rounds, 1):
            map_blocks(compare, pairs)
            progress("neighbours", done / len(rounds))
        found = _unfilled(len(order), k)

        def finish(block: slice) -> None:
            used = np.arange(lists.keys.shape[1]) < lists.counts[block, None]
            keys = np.where(used, lists.keys[block], np.iinfo(np.int64).max)
            listed = nearest_first(lists._replace(keys=np.sort(keys, axis=1)))
            self._measure(self._points[order[block]], *listed, found, block)

        map_blocks(finish, row_blocks(len(order), 256))
        return found

    def _measure(
        self, queries: Array, listed: Array, rough: Array, found: Found, block: slice
    ) -> None:
        rows, distances, unsure = found
        k, exact = rows.shape[1], np.empty_like(rough)
        _squared_distances(self._points, queries, listed, exact)
        rows[block], distances[block] = by_distance(listed, exact, k)
        # A row that was left off can matter only if the blur spans the list's spare places.
        blur = np.std(np.subtract(rough, exact, dtype=np.float64), axis=1)
        unsure[block] = ~(rough[:, -1] - rough[:, k - 1] > blur) | (listed[:, -1] == NO_ROW)


def _shortlist_length(k: int) -> int:
    """With too few spare places many queries come out unsure, and are scanned again in floats."""
    return k + max(min(max(k, 8), 22), k // 4)


def _unfilled(n_queries: int, k: int) -> Found:
    shape = n_queries, k
    return np.empty(shape, np.int32), np.empty(shape, np.float32), np.empty(n_queries, bool)


def _rounds(n_groups: int) -> list[list[tuple[int, int]]]:
    """Every pair of groups once, and no group twice in a round. Near groups come first."""
    rounds = (
        [(group, group ^ turn) for group in range(n_groups) if group <= group ^ turn < n_groups]
        for turn in range(2 ** (n_groups - 1).bit_length())
    )
    return [pairs for pairs in rounds if pairs]


@kernel
def _scan_cells(
    layout: CellLayout, panels: Codes, queries: Codes, visits: Visits, run: int, lists: Shortlists
) -> None:
    for turn in range(len(visits.cells)):
        cell, stop = visits.cells[turn], visits.starts[turn + 1]
        end = layout.cell_starts[cell + 1]
        for start in range(layout.cell_starts[cell], end, run):
            for first in range(visits.starts[turn], stop, TILE):
                count, tile = tile_of(visits, first, stop)
                for panel in range(start, start + run if start + run < end else end):
                    sums = tile_sums(panels, panel, queries, tile)
                    for slot in range(count):
                        distances = rough_distances(sums[slot], panels, panel, queries, tile[slot])
                        offer(lists, tile[slot], distances, layout.rows, panel * LANES)
    for query in range(len(queries.values)):
        trim(lists, query)


@kernel
def _scan_pair(
    rows: Array,
    panels: Codes,
    codes: Codes,
    queries: tuple[int, int],
    others: tuple[int, int],
    run: int,
    lists: Shortlists,
) -> None:
    end = others[1] // LANES
    for start in range(others[0] // LANES, end, run):
        for first in range(queries[0], queries[1], TILE):
            for panel in range(start, start + run if start + run < end else end):
                sums = tile_sums(panels, panel, codes, (first, first + 1, first + 2, first + 3))
                for slot in range(TILE):
                    distances = rough_distances(sums[slot], panels, panel, codes, first + slot)
                    offer(lists, first + slot, distances, rows, panel * LANES)
                    if queries[0] != others[0]:
                        offer_to_each(lists, panel * LANES, distances, rows[first + slot])


@kernel
def _squared_distances(points: Array, queries: Array, listed: Array, distances: Array) -> None:
    for query in range(len(queries)):
        own = queries[query]
        for place in range(listed.shape[1]):
            other, distance = points[listed[query, place]], np.float32(0)
            for column in range(len(own)):
                distance += (other[column] - own[column]) * (other[column] - own[column])
            distances[query, place] = distance
