"""Who is nearest to a row, and where given rows rank by distance, with no n × n table."""

import math
from dataclasses import dataclass

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array
from lowdim.quality._distances import Distances, distances_to

_QUERY_ROWS = 1024
_QUERY_CELLS = 2**23
_TILE_ROWS = (16, 8192)
_TILE_CELLS = 2**21
_DISTANCES_AT_ONCE = 2**18
_GROUP_SIZE = 16


@dataclass(frozen=True, eq=False)
class NeighborRanks:
    """What one pass over a space found, a line for each row that was asked about."""

    nearest: Array
    """The nearest other rows, in order."""
    ranks: Array
    """The rank by distance of each given row; the nearest has rank 1."""
    equidistant: Array
    """Whether most of the table ties for a place among the row's nearest."""


def rank(
    space: Distances, rows: Array, *, k: int = 0, ranked: Array | None = None
) -> NeighborRanks:
    """Find each row's `k` nearest, and rank its line of `ranked`: its neighbours elsewhere.

    Rows at the same distance share their middle rank. If the tie reaches into the neighbourhood
    they all get its first rank, since any of them is as true a neighbour as the others. Not
    so if it spans most of the table, copies of the row aside: then none of them is near.
    """
    if ranked is None:
        ranked = np.empty((len(rows), 0), dtype=np.intp)
    query_rows = int(np.clip(_QUERY_CELLS // space.width, 1, _QUERY_ROWS))
    parts = [
        _rank_block(space, rows[block], k, ranked[block])
        for block in row_blocks(len(rows), query_rows)
    ]
    return NeighborRanks(
        np.vstack([part.nearest for part in parts]),
        np.vstack([part.ranks for part in parts]),
        np.concatenate([part.equidistant for part in parts]),
    )


def _rank_block(space: Distances, rows: Array, k: int, ranked: Array) -> NeighborRanks:
    found = _scan_block(space, rows, k, ranked)
    blurred = space.are_blurred(rows, np.hstack([found.nearest[:, -1:], ranked[:, :1]]))
    if blurred.any():
        again = _scan_block(space.sharpened(), rows[blurred], k, ranked[blurred])
        found.nearest[blurred], found.ranks[blurred] = again.nearest, again.ranks
        found.equidistant[blurred] = again.equidistant
    return found


def _scan_block(space: Distances, rows: Array, k: int, ranked: Array) -> NeighborRanks:
    points = space.points(rows)
    reach = distances_to(space, rows, ranked)
    slack = space.slack(points, reach)
    bounds = np.hstack([reach - slack, np.nextafter(reach + slack, np.inf)])

    def scan(tile: slice) -> list[Array]:
        measure, width = space.ruler(tile), tile.stop - tile.start
        buffer = np.empty((min(len(rows), _DISTANCES_AT_ONCE // width), width))
        parts = []
        for lines in row_blocks(len(rows), len(buffer)):
            distances = measure(points[lines], buffer[: lines.stop - lines.start])
            _hide_self(distances, rows[lines] - tile.start)
            closest = smallest(distances, k)
            found = np.take_along_axis(distances, closest, axis=1)
            parts.append((closest + tile.start, found, _count_below(distances, bounds[lines])))
        return [np.vstack(each) for each in zip(*parts, strict=True)]

    tiles = _tiles(space)
    candidates, distances, counts = zip(*map_blocks(scan, tiles), strict=True)
    order = np.argsort(np.hstack(distances), axis=1, kind="stable")[:, :k]
    closer, no_farther = np.hsplit(np.sum(counts, axis=0), 2)
    inside = closer < ranked.shape[1]
    wide = no_farther - closer >= max(space.n_rows / 2, 2 * ranked.shape[1])
    wide &= inside & (reach > slack)
    ranks = np.where(inside & ~wide, closer + 1, (closer + 1 + no_farther) / 2)
    nearest = np.take_along_axis(np.hstack(candidates), order, axis=1)
    return NeighborRanks(nearest, ranks, wide.any(axis=1))


def _tiles(space: Distances) -> list[slice]:
    """An even count of equal blocks of rows, so that two cores share even a small table."""
    largest = np.clip(_TILE_CELLS // space.width, *_TILE_ROWS)
    count = 2 * math.ceil(space.n_rows / (2 * largest))
    return row_blocks(space.n_rows, math.ceil(space.n_rows / count))


def _hide_self(distances: Array, own_places: Array) -> None:
    inside = np.flatnonzero((own_places >= 0) & (own_places < distances.shape[1]))
    distances[inside, own_places[inside]] = np.inf


def smallest(values: Array, k: int) -> Array:
    """Where each line's `k` smallest values lie, in no order."""
    lines, width = values.shape
    groups = width // _GROUP_SIZE
    if k == 0 or k >= width:
        return np.tile(np.arange(min(k, width)), (lines, 1))
    if groups < 4 * k:
        return np.argpartition(values, k - 1, axis=1)[:, :k]
    # Minima cost a tenth of a partition, and the k groups with the least hold the k smallest.
    grouped = groups * _GROUP_SIZE
    minima = values[:, :grouped].reshape(lines, _GROUP_SIZE, groups).min(axis=1)
    best = np.argpartition(minima, k - 1, axis=1)[:, :k, None] + np.arange(0, grouped, groups)
    places = np.hstack([best.reshape(lines, -1), np.tile(np.arange(grouped, width), (lines, 1))])
    chosen = np.argpartition(np.take_along_axis(values, places, axis=1), k - 1, axis=1)[:, :k]
    return np.take_along_axis(places, chosen, axis=1)


def _count_below(values: Array, bounds: Array) -> Array:
    """How many of each line's values lie below each of its bounds."""
    counts = np.zeros(bounds.shape, dtype=np.intp)
    if bounds.size:
        # Sorting is the main cost, and the better the reduction, the fewer values need it.
        within = values < bounds.max(axis=1, keepdims=True)
        for line in np.flatnonzero(within.any(axis=1)):
            near = values[line].compress(within[line])
            near.sort()
            counts[line] = near.searchsorted(bounds[line])
    return counts
