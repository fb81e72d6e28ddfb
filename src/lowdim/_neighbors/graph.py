"""The neighbour graph of a user's rows under any metric, and the links of new rows to it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from lowdim._blocks.memory import memory_limit
from lowdim._core.errors import InputError, input_errors
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.types import Array, Matrix, Progress, silent
from lowdim._neighbors.search import Neighbors, PointIndex
from lowdim._neighbors.space import METRICS, Space

_ROUNDING = 1e-10


def has_kernels(metric: Any, params: dict[str, Any] | None) -> bool:
    """Whether lowdim's own search knows the metric. Any other goes through scikit-learn's."""
    return isinstance(metric, str) and metric in METRICS and not params


@dataclass(frozen=True, eq=False)
class Points:
    """Rows as they are searched: points of a `space` or, without one, just as they were given."""

    values: Matrix
    space: Space | None
    metric: Any
    params: dict[str, Any] | None = None

    @classmethod
    def of(
        cls, X: Matrix, metric: Any = "euclidean", params: dict[str, Any] | None = None
    ) -> Points:
        space = Space.around(X, metric) if has_kernels(metric, params) else None
        return cls(space.points(X) if space else X, space, metric, params)

    @property
    def unit(self) -> float:
        """The user's units in one unit of distance between points."""
        return self.space.unit if self.space else 1.0

    def take(self, rows: Array) -> Points:
        values = self.values[rows]
        return replace(self, values=values[:, rows] if self.metric == "precomputed" else values)


class NeighborIndex:
    """Finds `Neighbors` among points. Sparse points and other metrics are searched exactly."""

    def __init__(
        self, points: Points, *, exact: bool | None = None, seed: int = 0, brisk: bool = False
    ) -> None:
        self._points = points
        self._search: PointIndex | _AnyMetricIndex = (
            PointIndex(points.space, points.values, exact=exact, seed=seed, brisk=brisk)
            if points.space
            else _AnyMetricIndex(points)
        )

    @property
    def is_exact(self) -> bool:
        return not isinstance(self._search, PointIndex) or self._search.is_exact

    def graph(self, k: int, progress: Progress = silent) -> Neighbors:
        """Each point's k nearest others."""
        return replace(self._search.among_themselves(k, progress), unit=self._points.unit)

    def query(self, rows: Matrix, k: int) -> Neighbors:
        """The k nearest points to each of the user's `rows`, whatever their batch."""
        space = self._points.space
        found = self._search.query(space.points(rows) if space else rows, k)
        return replace(found, unit=self._points.unit)


def as_links(neighbors: Neighbors, n_points: int) -> Matrix:
    """The neighbours as a sparse matrix of distances, from each row to `n_points` points."""
    found = neighbors.as_given()
    starts = np.arange(0, found.indices.size + 1, found.indices.shape[1])
    cells = found.distances.ravel(), found.indices.ravel(), starts
    return sparse.csr_array(cells, (len(found.indices), n_points))


def search_notes(recall: float | None, code: str, option: str | None = None) -> list[Note]:
    """Say so if the search was approximate."""
    message = (
        "Searched for neighbours approximately, which is much faster at this size; in a trial "
        f"that found {recall or 0:.0%} of the true ones."
    )
    return [] if recall is None else [Note(code, message, option)]


class _AnyMetricIndex:
    def __init__(self, points: Points) -> None:
        from sklearn.neighbors import VALID_METRICS_SPARSE, NearestNeighbors

        params, values = dict(points.params or {}), points.values
        self._is_distances = points.metric == "precomputed"
        self._needs_dense = isinstance(points.metric, str) and (
            points.metric not in VALID_METRICS_SPARSE["brute"]
        )
        values = self._searchable(values)
        if points.metric == "seuclidean" and "V" not in params:
            variances = values.var(axis=0, ddof=1, dtype=float)
            params["V"] = np.where(variances > 0, variances, 1)
        if points.metric == "mahalanobis" and not params:
            params["VI"] = np.linalg.pinv(np.atleast_2d(np.cov(values.T)), hermitian=True)
        search = NearestNeighbors(metric=points.metric, metric_params=params)
        with input_errors():
            self._search = search.set_params(p=None if "p" in params else 2).fit(values)

    def _searchable(self, rows: Matrix) -> Matrix:
        if not (self._needs_dense and sparse.issparse(rows)):
            return rows
        if 16 * rows.shape[0] * rows.shape[1] > memory_limit():
            raise InputError(
                "This metric needs dense rows, and these would not fit in memory. Euclidean, "
                "cosine and Manhattan distances take sparse ones."
            )
        return dense(rows)

    def query(self, rows: Matrix, k: int) -> Neighbors:
        with input_errors():
            distances, indices = self._search.kneighbors(self._searchable(rows), k)
        # The row at fault has no distance at all. The others lack only the one to it.
        if (undefined := (~np.isfinite(distances)).sum(axis=1)).any():
            raise InputError(
                f"This metric gives NaN or infinite distances for row {undefined.argmax() + 1:,}, "
                "as correlation does where all cells are equal. Leave it out, or choose another."
            )
        if not self._is_distances:
            # A row must be at no distance from its copy, whatever the metric's rounding.
            distances[distances < _ROUNDING * distances[:, -1:]] = 0
        return Neighbors(indices.astype(np.int32), distances)

    def among_themselves(self, k: int, progress: Progress) -> Neighbors:
        return self.query(None, k)
