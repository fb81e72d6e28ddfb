"""Exact search among sparse rows, through the list of rows that use each column."""

from typing import NamedTuple

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.compile import kernel
from lowdim._core.lanes import LANES, load
from lowdim._core.types import Array, Matrix
from lowdim._neighbors.shortlist import Shortlists, empty_shortlists, nearest_first, offer, trim

# What is left of two equal rows' sizes once their shared part is taken off, at most.
_ROUNDING = 1e-13
# Cells this many times a small one, such as dates among counts, would leave "sizes less what is
# shared" too few digits. Up to so many of their columns are measured by differences instead.
_HEAVY, _MOST_HEAVY = 1e4, 32


class _Compressed(NamedTuple):
    starts: Array
    positions: Array
    values: Array


class Postings:
    """A distance is both rows' sizes, less what they share. Sums are float64, as these cancel."""

    def __init__(self, points: Matrix, *, manhattan: bool) -> None:
        self._manhattan = manhattan
        self._heavy = _heavy_columns(points)
        points, self._heavy_cells = self._split(points)
        self._columns = _compressed(points.tocsc())
        padding = np.full(-points.shape[0] % LANES, np.inf)
        self._sizes = np.concatenate([self._row_sizes(points), padding])

    @property
    def terms_among_themselves(self) -> float:
        """The work of searching for every row: each pair, and each column that a pair shares."""
        return len(self._sizes) ** 2 + float(np.square(np.diff(self._columns.starts) * 1.0).sum())

    def search(self, queries: Matrix, k: int) -> tuple[Array, Array]:
        """Each query's k nearest rows, and their squared Euclidean or Manhattan distances."""
        rows = np.arange(len(self._sizes), dtype=np.int32)

        def search_block(block: slice) -> tuple[Array, Array]:
            part, heavy_cells = self._split(queries[block])
            lists = empty_shortlists(part.shape[0], k)
            scratch = np.zeros(len(rows)), np.empty(len(rows), np.float32), rows
            sizes = self._sizes, self._row_sizes(part)
            heavy = self._heavy_cells, heavy_cells
            _scan(self._columns, _compressed(part), sizes, heavy, self._manhattan, scratch, lists)
            return nearest_first(lists)

        found, distances = zip(
            *map_blocks(search_block, row_blocks(queries.shape[0], 128)), strict=True
        )
        return np.concatenate(found), np.concatenate(distances)

    def _split(self, points: Matrix) -> tuple[Matrix, Array]:
        """The rows without their heavy columns, and those columns, one to a row."""
        if not len(self._heavy):
            return points, np.empty((0, points.shape[0]), np.float32)
        light = points.copy()
        light.data[np.isin(light.indices, self._heavy)] = 0
        light.eliminate_zeros()
        return light, points[:, self._heavy].T.toarray(order="C")

    def _row_sizes(self, points: Matrix) -> Array:
        magnitudes = abs(points.astype(np.float64))
        return np.asarray(magnitudes.power(1 if self._manhattan else 2).sum(axis=1))


def _heavy_columns(points: Matrix) -> Array:
    sizes = np.abs(points.data)
    small = np.quantile(sizes, 0.25) if len(sizes) else 0.0
    counts = np.bincount(points.indices[sizes > _HEAVY * small])
    most_used = np.argsort(-counts, kind="stable")[:_MOST_HEAVY]
    return most_used[counts[most_used] > 1]


def _compressed(matrix: Matrix) -> _Compressed:
    return _Compressed(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data
    )


@kernel
def _scan(
    columns: _Compressed,
    queries: _Compressed,
    sizes: tuple[Array, Array],
    heavy: tuple[Array, Array],
    manhattan: bool,
    scratch: tuple[Array, Array, Array],
    lists: Shortlists,
) -> None:
    row_sizes, query_sizes = sizes
    heavy_rows, heavy_queries = heavy
    shared, distances, rows = scratch
    for query in range(len(query_sizes)):
        for entry in range(queries.starts[query], queries.starts[query + 1]):
            column, value = np.int64(queries.positions[entry]), np.float64(queries.values[entry])
            for posting in range(
                np.uint64(columns.starts[column]), np.uint64(columns.starts[column + 1])
            ):
                other = np.float64(columns.values[posting])
                overlap = (
                    abs(value) + abs(other) - abs(value - other) if manhattan else 2 * value * other
                )
                shared[columns.positions[posting]] += overlap
        for row in range(len(rows)):
            both = query_sizes[query] + row_sizes[row]
            distance = both - shared[row]
            distances[row] = distance if distance >= _ROUNDING * both else 0.0
            shared[row] = 0.0
        for line in range(len(heavy_rows)):
            own, cells = heavy_queries[line, query], heavy_rows[line]
            for row in range(len(cells)):
                gap = abs(own - cells[row])
                distances[row] += gap if manhattan else gap * gap
        for first in range(0, len(rows), LANES):
            offer(lists, query, load(distances, first), rows, first)
        trim(lists, query)
