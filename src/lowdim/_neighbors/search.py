"""Nearest neighbours of dense or sparse rows: exact where that is quick, else approximate."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.errors import InputError
from lowdim._core.types import Array, Matrix, Progress, silent
from lowdim._neighbors.inverted_file import InvertedFile
from lowdim._neighbors.panels import pack, scan
from lowdim._neighbors.postings import Postings
from lowdim._neighbors.space import Space

# Exact search takes rows² × columns terms. Below either limit, building cells would not pay.
_EXACT_ROWS = 5_000
_EXACT_TERMS = 8_000_000_000
# The sparse search has no approximate form. This much work takes two cores about ten minutes.
_MOST_SPARSE_TERMS, _SPARSE_MINUTES = 1e12, 10


@dataclass(frozen=True, eq=False)
class Neighbors:
    """Each query's nearest rows, nearest first."""

    indices: Array
    distances: Array
    recall: float | None = None
    """For an approximate search, the share of true neighbours that it found in a trial."""
    order: Array | None = None
    """Where not None, the rows are permuted: the i-th here, in `indices` too, is row `order[i]`."""
    unit: float = 1.0
    """What `distances` are multiples of."""

    @property
    def exact(self) -> bool:
        """Whether every row was considered."""
        return self.recall is None

    def as_given(self) -> "Neighbors":
        """In the order and the units of the user's rows."""
        indices, distances = self.indices, self.distances * np.float64(self.unit)
        if self.order is not None:
            inverse = np.argsort(self.order)
            indices, distances = self.order.astype(np.int32)[indices[inverse]], distances[inverse]
        return Neighbors(indices, distances, self.recall)


class PointIndex:
    """Search among the points of a `Space`. Distances are float32, in multiples of its unit."""

    def __init__(
        self,
        space: Space,
        points: Matrix,
        *,
        exact: bool | None = None,
        seed: int = 0,
        brisk: bool = False,
    ) -> None:
        self._space, self._points = space, points
        manhattan = space.metric == "manhattan"
        self._insists = bool(exact)
        if exact is None:
            n_rows, width = points.shape
            exact = n_rows <= _EXACT_ROWS or n_rows**2 * max(width, 32) <= _EXACT_TERMS
        self._cells: InvertedFile | None = None
        self._postings: Postings | None = None
        if sparse.issparse(points):
            self._postings = Postings(points, manhattan=manhattan)
        elif exact:
            self._panels = pack(points, manhattan=manhattan)
        else:
            self._cells = InvertedFile(points, manhattan=manhattan, seed=seed, brisk=brisk)

    @property
    def is_exact(self) -> bool:
        return self._cells is None

    def query(self, points: Matrix, k: int, progress: Progress = silent) -> Neighbors:
        """The k nearest indexed points to each of `points`, whatever their batch."""
        recall = None
        if self._postings:
            indices, measured = self._postings.search(points, k)
        elif self._cells:
            indices, measured, recall = self._cells.search(points, k, progress)
        else:
            indices, measured = scan(self._panels, points, k)
        return Neighbors(indices, self._space.distances(measured), recall)

    def among_themselves(self, k: int, progress: Progress = silent) -> Neighbors:
        """Each indexed point's k nearest others, in an order that keeps near points together."""
        n_rows = self._points.shape[0]
        if self._postings and not self._insists:
            _refuse_long_search(n_rows, self._postings.terms_among_themselves)
        if self._cells:
            order = self._cells.order
            indices, measured, recall = self._cells.among_themselves(k + 1, progress)
            found = Neighbors(indices, self._space.distances(measured), recall)
        else:
            order, found = np.arange(n_rows), self.query(self._points, k + 1, progress)
        inverse = np.argsort(order).astype(np.int32)

        def drop_self(block: slice) -> None:
            indices = np.take(inverse, found.indices[block])
            # A point is at distance zero, so the first place can go to whichever twin had it.
            is_self = indices == np.arange(block.start, block.stop, dtype=np.int32)[:, None]
            np.copyto(indices, indices[:, :1].copy(), where=is_self)
            found.indices[block] = indices

        map_blocks(drop_self, row_blocks(n_rows, 2048))
        return Neighbors(found.indices[:, 1:], found.distances[:, 1:], found.recall, order)


def _refuse_long_search(n_rows: int, terms: float) -> None:
    if terms > _MOST_SPARSE_TERMS:
        raise InputError(
            f"Comparing every pair of these {n_rows:,} sparse rows would take two cores about "
            f"{_SPARSE_MINUTES * terms / _MOST_SPARSE_TERMS:,.0f} minutes. Reduce them first, for "
            'example with lowdim.TruncatedSVD(50). To wait instead, pass search="exact" '
            "(--search exact)."
        )
