"""Nearest neighbours of dense or sparse rows: exact where that is quick, else approximate."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array, Matrix, Progress, silent
from lowdim._neighbors.cells import CellIndex
from lowdim._neighbors.panels import pack, scan
from lowdim._neighbors.postings import Postings
from lowdim._neighbors.space import Space

# Exact search takes rows² × columns terms. Below either limit, building cells would not pay.
_EXACT_ROWS = 5_000
_EXACT_TERMS = 8_000_000_000


@dataclass(frozen=True, eq=False)
class Neighbors:
    """Each query's nearest rows, nearest first."""

    indices: Array
    distances: Array
    recall: float | None = None
    """For an approximate search, the share of true neighbours that it found in a trial."""
    order: Array | None = None
    """Where not None, line i belongs to row `order[i]`, and `indices` name lines, not rows."""

    @property
    def exact(self) -> bool:
        """Whether every row was considered."""
        return self.recall is None


class PointIndex:
    """Search among the points of a `Space`. Distances are float32, in multiples of its unit."""

    def __init__(
        self, space: Space, points: Matrix, *, exact: bool | None = None, seed: int = 0
    ) -> None:
        self._space, self._points = space, points
        manhattan = space.metric == "manhattan"
        if exact is None:
            n_rows, width = points.shape
            exact = n_rows <= _EXACT_ROWS or n_rows**2 * max(width, 32) <= _EXACT_TERMS
        self._cells: CellIndex | None = None
        self._postings: Postings | None = None
        if sparse.issparse(points):
            self._postings = Postings(points, manhattan=manhattan)
        elif exact:
            self._panels = pack(points, manhattan=manhattan)
        else:
            self._cells = CellIndex(points, manhattan=manhattan, seed=seed)

    def query(self, points: Matrix, k: int, progress: Progress = silent) -> Neighbors:
        """The k nearest indexed points to each of `points`, whatever their batch."""
        recall = None
        if self._postings:
            indices, measured = self._postings.search(points, k)
        elif self._cells:
            indices, measured = self._cells.search(points, k, progress)
            _, recall = self._cells.plan(k)
        else:
            indices, measured = scan(self._panels, points, k)
        return Neighbors(indices, self._space.distances(measured), recall)

    def among_themselves(self, k: int, progress: Progress = silent) -> Neighbors:
        """Each indexed point's k nearest others, in an order that keeps near points together."""
        n_rows = self._points.shape[0]
        order = np.argsort(self._cells.cells, kind="stable") if self._cells else np.arange(n_rows)
        found = self.query(self._points[order] if self._cells else self._points, k + 1, progress)
        lines = np.argsort(order).astype(np.int32)

        def drop_self(block: slice) -> None:
            indices = np.take(lines, found.indices[block])
            # A point is at distance zero, so the first place can go to whichever twin had it.
            is_self = indices == np.arange(block.start, block.stop, dtype=np.int32)[:, None]
            np.copyto(indices, indices[:, :1].copy(), where=is_self)
            found.indices[block] = indices

        map_blocks(drop_self, row_blocks(n_rows, 2048))
        return Neighbors(found.indices[:, 1:], found.distances[:, 1:], found.recall, order)


class NeighborIndex:
    """Search among a user's rows, with float64 distances in their units. Sparse ones are exact."""

    def __init__(
        self, X: Matrix, *, metric: str = "euclidean", exact: bool | None = None, seed: int = 0
    ) -> None:
        self._space = Space.around(X, metric)
        self._index = PointIndex(self._space, self._space.points(X), exact=exact, seed=seed)

    def query(self, rows: Matrix, k: int) -> Neighbors:
        """The k nearest indexed rows to each of `rows`, whatever their batch."""
        return self._in_users_units(self._index.query(self._space.points(rows), k))

    def among_themselves(self, k: int) -> Neighbors:
        """Each indexed row's k nearest others."""
        found = self._index.among_themselves(k)
        assert found.order is not None
        lines = np.argsort(found.order)
        indices = found.order.astype(np.int32)[found.indices[lines]]
        return self._in_users_units(Neighbors(indices, found.distances[lines], found.recall))

    def _in_users_units(self, found: Neighbors) -> Neighbors:
        return replace(found, distances=found.distances * np.float64(self._space.unit))
