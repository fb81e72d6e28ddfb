"""What t-SNE and UMAP share as estimators: they keep their rows, and place new ones among them."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from lowdim._blocks.threads import row_blocks, threads
from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.state import POSITIVE, Saved, State
from lowdim._core.types import Array, Matrix, Progress
from lowdim._estimators._base import Embedder, new_rows, training_rows
from lowdim._maps.copies import copy_notes, first_copies, thin_copies
from lowdim._neighbors.graph import NeighborIndex, Points, has_kernels
from lowdim._neighbors.search import Neighbors
from lowdim._neighbors.space import METRICS, Space

MAP_STATE: State = {
    "embedding_": Saved("rows dims"),
    "_points": Saved("rows width", "biuf", may_be_sparse=True),
    "_origin": Saved("columns", optional=True),
    "_unit": Saved(least=POSITIVE),
}
# How many neighbours a new row needs, and what places it among them.
Placing = tuple[int, Callable[[Neighbors], Array]]

_ROWS_PLACED_AT_ONCE = 65_536


class NeighborMap(Embedder):
    _title: ClassVar[str]
    _searches_briskly: ClassVar[bool] = False
    n_components: int
    metric: Any
    search: str
    n_jobs: int | None
    verbose: int
    callback: Progress | None
    embedding_: Array
    notes_: list[Note]

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Map the rows of X, and return the map."""
        return np.array(self.fit(X, y).embedding_)

    def transform(self, X: Any) -> Array:
        """Place new rows on the map, which stays as it is.

        A row's place does not depend on its batch, and a training row lands on its own place. With
        precomputed distances, X holds each new row's distance to every training row.
        """
        X = new_rows(self, X)
        with threads(self.n_jobs):
            index, (k, place) = self._cached_placing()
            blocks = row_blocks(X.shape[0], _ROWS_PLACED_AT_ONCE)
            return np.concatenate([place(index.query(X[block], k)) for block in blocks])

    def _placing(self) -> Placing:
        raise NotImplementedError

    @property
    def _metric_options(self) -> dict[str, Any] | None:
        raise NotImplementedError

    def _cached_placing(self) -> tuple[NeighborIndex, Placing]:
        """Built on first use, inside a list, since `transform` may not rebind an attribute."""
        cache: list[tuple[NeighborIndex, Placing]] = self.__dict__.setdefault("_cache_placing", [])
        if not cache:
            own = has_kernels(self.metric, self._metric_options)
            space = Space(METRICS[self.metric], self._origin, self._unit) if own else None
            points = Points(self._points, space, self.metric, self._metric_options)
            cache.append((self._index(points, seed=0), self._placing()))
        return cache[0]

    def _fit_rows(
        self, X: Matrix, y: Array | None, names: Sequence[str], progress: Progress
    ) -> Array:
        self.callback = progress
        try:
            return self.fit_transform(X)
        finally:
            self.callback = None

    def _nearest_rows(self) -> Array | None:
        return getattr(self, "_cache_nearest", None)

    def _check_state(self) -> None:
        super()._check_state()
        (n_rows, dims), width = self.embedding_.shape, self.n_features_in_
        if has_kernels(self.metric, self._metric_options):
            width += METRICS[self.metric] == "cosine"
            stays_sparse = self._origin is None
            if self._points.dtype != np.float32 or sparse.issparse(self._points) != stays_sparse:
                raise ValueError("its points are of the wrong type")
        if n_rows < 2 or dims != self.n_components or self._points.shape[1] != width:
            raise ValueError("the shapes of its map and its points disagree")

    def _training_rows(self, X: Any) -> Matrix:
        X = training_rows(self, X, ensure_min_samples=2)
        if self.metric == "precomputed" and X.shape[0] != X.shape[1]:
            raise InputError(f"Precomputed distances must be a square matrix, not {X.shape}.")
        return X

    def _remember(self, X: Matrix) -> Points:
        """Keep what `transform` will need of the training rows, and return them as searched."""
        self._cache_placing: list[tuple[NeighborIndex, Placing]] = []
        points = Points.of(X, self.metric, self._metric_options)
        self._origin, self._unit = points.space.origin if points.space else None, points.unit
        if self.metric == "precomputed":
            # New rows bring their own distances, so only the shape matters.
            self._points = sparse.eye_array(X.shape[0], format="csr")
        else:
            self._points = points.values if points.space else X.copy()
        return points

    @property
    def _is_exact(self) -> bool | None:
        """None leaves it to the search."""
        return {"exact": True, "approximate": False}.get(self.search)

    def _index(self, points: Points, seed: int) -> NeighborIndex:
        return NeighborIndex(points, exact=self._is_exact, seed=seed, brisk=self._searches_briskly)

    def _without_surplus_copies(self, points: Matrix, most: int) -> tuple[Array, Array]:
        """The rows to map, and for every row the one among them whose place it takes."""
        is_graph = self.metric == "precomputed" and sparse.issparse(points)
        firsts = np.arange(points.shape[0]) if is_graph else first_copies(points)
        self.notes_ += copy_notes(firsts, most)
        kept = thin_copies(firsts, most)
        return kept, np.searchsorted(kept, firsts)

    def _report(self, stage: str, share: float | None) -> None:
        if self.callback is not None:
            self.callback(stage, share)
        if self.verbose and share in (None, 1.0):
            print(f"[{self._title}] {stage}{' done' if share else ''}")

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
