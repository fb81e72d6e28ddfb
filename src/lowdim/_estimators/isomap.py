"""A map that keeps the distances along the data's own surface."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import VALID_METRICS, NearestNeighbors
from sklearn.preprocessing import KernelCenterer
from sklearn.utils.validation import check_is_fitted

from lowdim._blocks.threads import threads
from lowdim._core.errors import InputError, input_errors
from lowdim._core.notes import Note
from lowdim._core.state import Saved, State
from lowdim._core.types import Array, Matrix
from lowdim._estimators import _parameters as allow
from lowdim._estimators._base import (
    FLOATS,
    Embedder,
    check_parameters,
    new_rows,
    solver_seed,
    training_rows,
)
from lowdim._estimators._geodesics import connected_graph, geodesics, through_neighbors
from lowdim._estimators._kernel_axes import choose_landmarks, empty_axes_note, fit_axes, place
from lowdim._estimators.kernel_pca import KernelPCA
from lowdim._neighbors.graph import NeighborIndex, Points, as_links, search_notes

_LANDMARKS = (50, 500)
_MOST_GEODESICS = 10**8


class Isomap(Embedder):
    """Isomap: exact up to 3,000 rows, and by landmarks beyond.

    The parameters and fitted attributes are those of `sklearn.manifold.Isomap`. Paths are found by
    Dijkstra's method and the eigensolver runs to full precision, so `path_method`, `eigen_solver`,
    `tol` and `max_iter` have no effect. A graph in several pieces is joined, with a note.

    With landmarks, paths take rows × landmarks of memory, so their default number falls from 500 to
    50 between 200,000 and 2,000,000 rows. Too large an `n_neighbors` is lowered, with a note.

    Parameters
    ----------
    n_neighbors : How many nearest rows each row is linked to; None to link by `radius`.
    n_components : Dimensions to keep.
    n_landmarks : How many random rows the paths are measured to. None is every row of up to 3,000
        and else up to 500; the row count gives the exact result.
    random_state : Chooses the landmarks, and seeds the approximate search of a large table.

    Attributes
    ----------
    embedding_ : The training rows' places.
    notes_ : The choices that were made.
    """

    _allowed: ClassVar[allow.Allowed] = {
        "n_neighbors": [allow.whole(1), allow.NONE],
        "radius": [allow.number(0, np.inf), allow.NONE],
        "n_components": [allow.whole(1)],
        "eigen_solver": [allow.one_of("auto", "arpack", "dense")],
        "tol": [allow.number(0)],
        "max_iter": [allow.whole(1), allow.NONE],
        "path_method": [allow.one_of("auto", "FW", "D")],
        "neighbors_algorithm": [allow.one_of("auto", "brute", "kd_tree", "ball_tree")],
        "n_jobs": [allow.NONE, allow.whole()],
        "metric": [allow.one_of(*VALID_METRICS["brute"]), allow.FUNCTION],
        "p": [allow.number(1)],
        "metric_params": [allow.DICT, allow.NONE],
        "n_landmarks": [allow.whole(2), allow.NONE],
        "random_state": [allow.SEED],
    }
    _state: ClassVar[State] = {
        "_rows": Saved("rows columns", may_be_sparse=True),
        "_graph": Saved("rows rows", least=0, may_be_sparse=True),
        "_k": Saved(kinds="iu", least=1, indexes="rows", optional=True),
        "_seed": Saved(kinds="iu", least=0),
        "embedding_": Saved("rows dims"),
        "_landmarks": Saved("landmarks", "iu", indexes="rows"),
        "_offset": Saved("landmarks"),
        "_weights": Saved("dims landmarks"),
    }
    notes_: list[Note]

    def __init__(
        self,
        *,
        n_neighbors: int | None = 5,
        radius: float | None = None,
        n_components: int = 2,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        path_method: str = "auto",
        neighbors_algorithm: str = "auto",
        n_jobs: int | None = None,
        metric: str | Callable[..., float] = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_landmarks: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.n_components = n_components
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.path_method = path_method
        self.neighbors_algorithm = neighbors_algorithm
        self.n_jobs = n_jobs
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Map the rows of `X`. `y` is ignored."""
        check_parameters(self)
        if (self.n_neighbors is None) == (self.radius is None):
            raise InputError("Give one of n_neighbors and radius, and set the other to None.")
        self._rows = training_rows(self, X, dtype=FLOATS, ensure_min_samples=2, copy=True)
        self._seed = solver_seed(self)
        for cache in ("_cache_nbrs", "_cache_index", "_cache_geodesics"):
            self.__dict__.pop(cache, None)
        with threads(self.n_jobs), input_errors():
            self._link_rows()
            self._embed()
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Map the rows of `X`, and return their places."""
        return self.fit(X).embedding_

    def transform(self, X: Any) -> Array:
        """Place new rows by their paths through the training rows to the landmarks."""
        X = new_rows(self, X, dtype=FLOATS)
        with threads(self.n_jobs), input_errors():
            links, lengths = self._links(X), self.dist_matrix_
            places = place(
                lambda rows: _kernel(through_neighbors(links[rows], lengths)),
                X.shape[0],
                self._offset,
                self._weights,
            )
        return places.astype(X.dtype, copy=False)

    def reconstruction_error(self) -> float:
        """How far the map's inner products lie from those of the paths, among the landmarks."""
        kernel = KernelCenterer().set_output(transform="default").fit_transform(self._path_kernel())
        places = self.embedding_[self._landmarks].astype(float)
        places -= places.mean(axis=0)
        return float(np.linalg.norm(kernel - places @ places.T) / len(places))

    @property
    def dist_matrix_(self) -> Array:
        """The shortest paths' lengths, from each training row (down) to each landmark (across)."""
        check_is_fitted(self)
        return self._cache_geodesics

    @property
    def nbrs_(self) -> NearestNeighbors:
        """scikit-learn's neighbour search among the training rows."""
        check_is_fitted(self)
        return self._cache_nbrs

    @property
    def kernel_pca_(self) -> KernelPCA:
        """The kernel PCA of the paths among the landmarks, fitted on each access."""
        kernel = self._path_kernel()
        exact = KernelPCA(self.n_components, kernel="precomputed", n_landmarks=len(kernel))
        return exact.fit(kernel)

    def _check_state(self) -> None:
        super()._check_state()
        if connected_components(self._graph, directed=False)[0] > 1:
            raise ValueError("its graph is in pieces")

    def _link_rows(self) -> None:
        n_rows, self.notes_ = self._rows.shape[0], []
        self._k = self.n_neighbors and min(self.n_neighbors, n_rows - 1)
        if self._k != self.n_neighbors:
            message = f"Linked each row to all {self._k} others; {self.n_neighbors} were asked for."
            self.notes_.append(Note("fewer-neighbors", message, "--neighbors"))
        search = self.nbrs_
        self._graph, notes = connected_graph(
            self._links(None), self._rows, search.effective_metric_, search.effective_metric_params_
        )
        self.notes_ += notes

    def _embed(self) -> None:
        n_rows = self._rows.shape[0]
        affordable = int(np.clip(_MOST_GEODESICS // n_rows, *_LANDMARKS))
        self._landmarks, notes = choose_landmarks(
            n_rows, self.n_landmarks, max(affordable, 2 * self.n_components), self._seed
        )
        lengths, count = self.dist_matrix_, min(self.n_components, n_rows)
        axes = fit_axes(
            self._path_kernel(), lambda rows: _kernel(lengths[rows]), n_rows, count, basis=count
        )
        self.embedding_ = axes.scores.astype(self._rows.dtype)
        self._offset, self._weights = axes.offset, axes.weights
        self.notes_ += [*notes, *empty_axes_note(axes.eigenvalues)]

    def _links(self, X: Matrix | None) -> Matrix:
        """A graph from the rows of `X`, or the training rows themselves, to their neighbours."""
        if self._k is None:
            return self._radius_links(X)
        if self.neighbors_algorithm != "auto":
            return sparse.csr_array(self.nbrs_.kneighbors_graph(X, mode="distance"))
        index = self._cache_index
        found = index.graph(self._k) if X is None else index.query(X, self._k)
        if X is None:
            self.notes_ += search_notes(found.recall, "approximate-neighbors")
        return as_links(found, self._rows.shape[0])

    def _radius_links(self, X: Matrix | None) -> Matrix:
        links = sparse.csr_array(self.nbrs_.radius_neighbors_graph(X, mode="distance"))
        if X is not None and (alone := np.diff(links.indptr) == 0).any():
            raise InputError(
                f"{alone.sum():,} of the new rows have no training row within the radius of "
                f"{self.radius}. Use a larger radius, or n_neighbors."
            )
        return links

    def _path_kernel(self) -> Array:
        return _kernel(self.dist_matrix_[self._landmarks])

    # These three follow from the rows and the graph, and are far larger or cannot be stored.
    @cached_property
    def _cache_nbrs(self) -> NearestNeighbors:
        return NearestNeighbors(
            n_neighbors=self._k,
            radius=self.radius,
            algorithm=self.neighbors_algorithm,
            metric=self.metric,
            p=self.p,
            metric_params=self.metric_params,
        ).fit(self._rows)

    @cached_property
    def _cache_index(self) -> NeighborIndex:
        search = self.nbrs_
        points = Points.of(self._rows, search.effective_metric_, search.effective_metric_params_)
        return NeighborIndex(points, seed=self._seed)

    @cached_property
    def _cache_geodesics(self) -> Array:
        return geodesics(self._graph, self._landmarks)

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])


def _kernel(lengths: Array) -> Array:
    return np.asarray(-0.5 * lengths**2)
