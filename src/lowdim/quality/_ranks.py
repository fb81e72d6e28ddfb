"""Who is nearest to a row, and where given rows rank by distance, with no n × n table."""

from dataclasses import dataclass

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array
from lowdim.quality._space import Space

_QUERY_ROWS = 512
_TILE_ROWS = 2048
_TILE_CELLS = 2**21


@dataclass(frozen=True, eq=False)
class Survey:
    """What one pass over a space found, a line for each row that was asked about."""

    nearest: Array
    """The nearest other rows, in order."""
    ranks: Array
    """The rank by distance of each given row; the nearest has rank 1."""


def survey(space: Space, rows: Array, *, k: int = 0, ranked: Array | None = None) -> Survey:
    """Find each row's `k` nearest, and rank its line of `ranked`: its neighbours elsewhere.

    Rows at the same distance share their middle rank. If the tie reaches into the neighbourhood
    they all get its first rank, since any of them is as true a neighbour as the others.
    """
    if ranked is None:
        ranked = np.empty((len(rows), 0), dtype=np.intp)
    parts = [
        _survey_block(space, rows[block], k, ranked[block])
        for block in row_blocks(len(rows), min(_QUERY_ROWS, _tile_rows(space)))
    ]
    return Survey(
        np.vstack([part.nearest for part in parts]), np.vstack([part.ranks for part in parts])
    )


def _tile_rows(space: Space) -> int:
    return int(np.clip(_TILE_CELLS // space.width, 16, _TILE_ROWS))


def _survey_block(space: Space, rows: Array, k: int, ranked: Array) -> Survey:
    points = space.points(rows)
    reach = np.empty(ranked.shape)
    for column, others in enumerate(ranked.T):
        reach[:, column] = space.paired(rows, others)
    slack = space.slack(points, reach)
    bounds = np.hstack([reach - slack, np.nextafter(reach + slack, np.inf)])

    def scan(tile: slice) -> tuple[Array, Array, Array]:
        distances = space.cross(points, tile)
        own = np.flatnonzero((rows >= tile.start) & (rows < tile.stop))
        distances[own, rows[own] - tile.start] = np.inf
        closest = _smallest(distances, k)
        found = np.take_along_axis(distances, closest, axis=1)
        return closest + tile.start, found, _count_below(distances, bounds)

    tiles = row_blocks(space.n_rows, _tile_rows(space))
    candidates, distances, counts = zip(*map_blocks(scan, tiles), strict=True)
    order = np.argsort(np.hstack(distances), axis=1, kind="stable")[:, :k]
    closer, no_farther = np.hsplit(np.sum(counts, axis=0), 2)
    ranks = np.where(closer < ranked.shape[1], closer + 1, (closer + 1 + no_farther) / 2)
    return Survey(np.take_along_axis(np.hstack(candidates), order, axis=1), ranks)


def _smallest(values: Array, k: int) -> Array:
    """Where each line's `k` smallest values lie, in no order."""
    k = min(k, values.shape[1])
    if k == 0:
        return np.empty((len(values), 0), dtype=np.intp)
    return np.argpartition(values, k - 1, axis=1)[:, :k]


def _count_below(values: Array, bounds: Array) -> Array:
    """How many of each line's values lie below each of its bounds. Sorts `values` in place."""
    counts = np.zeros(bounds.shape, dtype=np.intp)
    if bounds.size == 0:
        return counts
    values.sort(axis=1)
    width = values.shape[1]
    before_line = width * np.arange(len(values))[:, None] - 1
    # A binary search of all lines at once: NumPy's own takes one line at a time.
    for power in reversed(range(width.bit_length())):
        trial = np.minimum(counts + (1 << power), width)
        counts = np.where(values.take(before_line + trial) < bounds, trial, counts)
    return counts
