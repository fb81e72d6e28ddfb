"""UMAP, with umap-learn's arguments."""

import warnings
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import threads
from lowdim._core.errors import InputError, LowdimWarning
from lowdim._core.notes import Note
from lowdim._core.state import POSITIVE, Saved, State
from lowdim._core.types import Array, Matrix, Progress
from lowdim._estimators import _parameters as allow
from lowdim._estimators._base import check_parameters, seed_of
from lowdim._estimators._neighbor_map import MAP_STATE, NeighborMap, Placing
from lowdim._maps.limits import MOST_STEPS
from lowdim._maps.start import given_start, pca_start, random_start
from lowdim._neighbors.graph import search_notes
from lowdim._umap.classes import class_numbers, shared_by_copies
from lowdim._umap.curve import Curve
from lowdim._umap.fit import Settings, fit_map
from lowdim._umap.placement import place
from lowdim._umap.schedule import default_epochs, plan, start_size

_MOST_DIMENSIONS = 100
_SHARE = allow.number(0, 1)


class UMAP(NeighborMap):
    """A map in 1 to 100 dimensions that keeps each row beside its neighbours.

    It takes the common arguments of `umap.UMAP`; docs/umap.md lists what differs.

    Identical rows share one place, and one class, which is unknown if they disagree. At most
    `n_neighbors` / 2 copies take part in the fit; in `graph_`, the rest join the first alone.

    Parameters
    ----------
    n_neighbors : The size of a row's neighbourhood, itself included.
    metric : "euclidean", "cosine" and "manhattan" are fast; "precomputed" and scikit-learn's
        other metrics work too, with their `metric_kwds`.
    n_epochs : Steps in all. None is 200 to 500, by the number of rows.
    learning_rate : A share of the largest stable step, so 1 at most.
    init : "auto" or "pca", "spectral", "random", or an array of starting positions.
    min_dist : About how closely rows may pack on the map; at most `spread`.
    spread : The map's scale.
    low_memory : No effect.
    n_jobs : Threads; -1 is every core. The map is the same for any number.
    set_op_mix_ratio : At 1, rows are joined if either is the other's neighbour; at 0, if both are.
    local_connectivity : How many of a row's neighbours it is fully joined to.
    repulsion_strength, negative_sample_rate : Their product weighs the push between all rows.
    target_weight : How much the classes in `fit(X, y)` count. At 1, only copies join two classes.
    search : "exact" or "approximate" neighbours; "auto" is exact wherever that is quick.
    callback : Called as `callback(stage, share)`, with the share of the stage done, or None.
        The stages are "neighbours", "graph" and "UMAP".

    Attributes
    ----------
    embedding_ : The map, in float32.
    graph_ : The fuzzy graph, as a symmetric sparse matrix.
    a_, b_ : Places on the map are alike by 1 / (1 + a·d²ᵇ).
    n_neighbors_, n_epochs_ : The values that were used.
    notes_ : The choices made on the user's behalf.
    """

    _title = "UMAP"
    # Its layout is so quick that a thorough search of wide rows would be nearly all of the wait.
    _searches_briskly = True
    _allowed: ClassVar[allow.Allowed] = {
        "n_neighbors": [allow.whole(2)],
        "n_components": [allow.whole(1)],
        "metric": [allow.TEXT, allow.FUNCTION],
        "metric_kwds": [allow.DICT, allow.NONE],
        "n_epochs": [allow.NONE, allow.whole(0, MOST_STEPS)],
        "learning_rate": [allow.between(0)],
        "init": [allow.one_of("auto", "pca", "spectral", "tswspectral", "random"), allow.ARRAY],
        "min_dist": [allow.number(0)],
        "spread": [allow.number(1e-6, 1e6)],
        "low_memory": [allow.BOOLEAN],
        "n_jobs": [allow.NONE, allow.whole()],
        "set_op_mix_ratio": [_SHARE],
        "local_connectivity": [allow.number(0)],
        "repulsion_strength": [allow.number(0, 1e6)],
        "negative_sample_rate": [allow.number(0, 1e6)],
        "random_state": [allow.SEED],
        "target_weight": [_SHARE],
        "verbose": [allow.whole(0), allow.BOOLEAN],
        "search": [allow.one_of("auto", "exact", "approximate")],
        "callback": [allow.NONE, allow.FUNCTION],
    }
    _state: ClassVar[State] = {
        **MAP_STATE,
        "graph_": Saved("rows rows", may_be_sparse=True),
        **dict.fromkeys(("a_", "b_"), Saved(least=POSITIVE)),
        "n_neighbors_": Saved(kinds="iu", least=2),
        "n_epochs_": Saved(kinds="iu"),
    }

    def __init__(
        self,
        n_neighbors: int = 15,
        n_components: int = 2,
        metric: Any = "euclidean",
        *,
        metric_kwds: dict[str, Any] | None = None,
        n_epochs: int | None = None,
        learning_rate: float = 1.0,
        init: Any = "auto",
        min_dist: float = 0.1,
        spread: float = 1.0,
        low_memory: bool = True,
        n_jobs: int | None = -1,
        set_op_mix_ratio: float = 1.0,
        local_connectivity: float = 1.0,
        repulsion_strength: float = 1.0,
        negative_sample_rate: float = 5,
        random_state: Any = None,
        target_weight: float = 0.5,
        verbose: int = False,
        search: str = "auto",
        callback: Progress | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.metric = metric
        self.metric_kwds = metric_kwds
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.init = init
        self.min_dist = min_dist
        self.spread = spread
        self.low_memory = low_memory
        self.n_jobs = n_jobs
        self.set_op_mix_ratio = set_op_mix_ratio
        self.local_connectivity = local_connectivity
        self.repulsion_strength = repulsion_strength
        self.negative_sample_rate = negative_sample_rate
        self.random_state = random_state
        self.target_weight = target_weight
        self.verbose = verbose
        self.search = search
        self.callback = callback

    def fit(self, X: Any, y: Any = None) -> Self:
        """Map the rows of X. Classes in `y` are drawn apart; -1 or a missing one is unknown."""
        X, seed = self._checked(X), seed_of(self.random_state)
        classes, self.notes_ = class_numbers(y, X.shape[0])
        with threads(self.n_jobs):
            points = self._remember(X)
            # Every row keeps at least one neighbour that is not its copy.
            most_copies = max(1, self.n_neighbors // 2)
            kept, stand_ins = self._without_surplus_copies(points.values, most_copies)
            if len(kept) < 2:
                kept = np.arange(2)
            if len(kept) < X.shape[0]:
                points = points.take(kept)
            start, kind = self._start(points.values, kept, X.shape[0], seed)
            settings = self._settings(len(kept), kind, seed)
            index = self._index(points, seed=0)
            if classes is not None:
                classes, notes = shared_by_copies(classes, stand_ins)
                classes, self.notes_ = classes[kept], self.notes_ + notes
            fitted = fit_map(index, start, classes, settings, self._report)
        self.embedding_ = fitted.positions[stand_ins] * np.float32(self.spread)
        self.graph_ = sparse.csr_matrix(_with_surplus_copies(fitted.graph, kept, stand_ins))
        self.notes_ += search_notes(fitted.recall, "approximate-neighbours", "--search exact")
        self._cache_nearest = fitted.nearest if len(kept) == X.shape[0] else None
        if self._cache_nearest is not None:
            self._cache_placing.append((index, self._placing()))
        return self

    def _placing(self) -> Placing:
        k = min(self.n_neighbors_, len(self.embedding_))
        return k, partial(place, self.embedding_, Curve(self.a_, self.b_))

    @property
    def _metric_options(self) -> dict[str, Any] | None:
        return self.metric_kwds

    def _settled_parameters(self) -> dict[str, Any]:
        settled = {"n_neighbors": self.n_neighbors_, "n_epochs": self.n_epochs_}
        return super()._settled_parameters() | settled

    def _checked(self, X: Any) -> Matrix:
        check_parameters(self)
        if self.n_components > _MOST_DIMENSIONS:
            raise InputError(
                f"UMAP makes maps of up to {_MOST_DIMENSIONS} dimensions, not {self.n_components}. "
                "Lower n_components (-k), or use PCA."
            )
        if self.min_dist > self.spread:
            raise InputError(
                f"min_dist (--min-dist) is {self.min_dist:g}, and can be at most the map's "
                f"spread, which is {self.spread:g}."
            )
        return self._training_rows(X)

    def _settings(self, n_rows: int, start_kind: str, seed: int) -> Settings:
        self.n_neighbors_ = int(min(self.n_neighbors, max(2, n_rows - 1)))
        if self.n_neighbors_ < self.n_neighbors:
            message = (
                f"Lowered the neighbours from {self.n_neighbors:,} to {self.n_neighbors_:,}, "
                f"the most that the {n_rows:,} rows in the fit allow."
            )
            warnings.warn(message, LowdimWarning, stacklevel=3)
            self.notes_.append(Note("neighbors-lowered", message, "--neighbors"))
        if self.learning_rate > 1:
            message = f"Lowered the learning rate from {self.learning_rate:g} to 1, its limit."
            self.notes_.append(Note("learning-rate-lowered", message))
        self.n_epochs_ = default_epochs(n_rows) if self.n_epochs is None else int(self.n_epochs)
        # The map is laid out at a spread of 1, and scaled afterwards.
        curve = Curve.fitted(self.min_dist / self.spread)
        self.a_, self.b_ = curve.a / float(self.spread) ** (2 * curve.b), curve.b
        repulsion = self.repulsion_strength * self.negative_sample_rate
        rate, guided = min(self.learning_rate, 1), start_kind == "pca"
        steps = plan(self.n_epochs_, self.n_components, repulsion, rate, guided=guided)
        size = start_size(self.n_components, is_random=start_kind == "random")
        return Settings(
            self.n_neighbors_ - 1, self.local_connectivity, self.set_op_mix_ratio,
            self.target_weight, curve, steps, start_kind == "spectral", size, seed,
        )  # fmt: skip

    def _start(self, points: Matrix, kept: Array, n_rows: int, seed: int) -> tuple[Array, str]:
        """The starting places, and their kind. A spectral start is refined from these."""
        if not isinstance(self.init, str):
            return given_start(self.init, (n_rows, self.n_components))[kept], "given"
        if self.init == "random":
            return random_start(len(kept), self.n_components, seed), "random"
        if self.metric == "precomputed" and sparse.issparse(points):
            return random_start(len(kept), self.n_components, seed), "spectral"
        # Rows of distances serve as features too: near rows are alike in all their distances.
        kind = "spectral" if self.init.endswith("spectral") else "pca"
        return pca_start(points, self.n_components, seed), kind


def _with_surplus_copies(graph: Matrix, kept: Array, stand_ins: Array) -> Matrix:
    """Among all rows: a copy that took no part in the fit is joined to its first alone."""
    if len(kept) == len(stand_ins):
        return graph
    edges, surplus = graph.tocoo(), np.setdiff1d(np.arange(len(stand_ins)), kept)
    firsts = kept[stand_ins[surplus]]
    starts = np.concatenate([kept[edges.row], surplus, firsts])
    ends = np.concatenate([kept[edges.col], firsts, surplus])
    weights = np.pad(edges.data, (0, 2 * len(surplus)), constant_values=1)
    return sparse.csr_array((weights, (starts, ends)), shape=(len(stand_ins),) * 2)
