"""t-SNE, with scikit-learn's arguments."""

import warnings
from typing import Any, ClassVar, Self

from lowdim._blocks.cuda import require_gpu, unsupported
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
from lowdim._neighbors.graph import has_kernels, search_notes
from lowdim._tsne.cuda.fit import fit_map_on_gpu
from lowdim._tsne.fit import FittedMap, fit_map
from lowdim._tsne.optimiser import Stopping
from lowdim._tsne.placement import ANCHORS, Placer
from lowdim._tsne.schedule import default_steps, plan
from lowdim._tsne.settings import Settings, neighbor_count, usable_perplexity, usable_rate


class TSNE(NeighborMap):
    """A map in one, two or three dimensions that keeps each row beside its neighbours.

    It takes the arguments of `sklearn.manifold.TSNE`; docs/tsne.md lists what differs.

    Identical rows share one place. At most perplexity / 2 copies of a row take part in the fit,
    since more would leave it no neighbours but its own copies.

    Parameters
    ----------
    perplexity : About how many neighbours each row attends to. It shrinks, with a warning, to a
        third of the rows.
    early_exaggeration : The factor on attraction while groups form. It holds for 15% of the
        steps, 250 at most, and falls over the next 12%.
    exaggeration : The factor on attraction after that. Above 1, groups are tighter.
    learning_rate : In scikit-learn's units. "auto" is also the largest that is used.
    max_iter : Steps in all. "auto" or None is 200 to 500, by the number of rows.
    metric : "euclidean", "cosine" and "manhattan" are fast; "precomputed" and scikit-learn's
        other metrics work too.
    init : "pca", "random", or an array of starting positions.
    method : "exact" takes all pairs for attraction and repulsion alike.
    angle : A hint of the accuracy of repulsion: lower is closer and slower, and 0 is exact.
    search : "exact" or "approximate" neighbours; "auto" is exact wherever that is quick.
    n_jobs : Threads; None is every core. The map is the same for any number.
    callback : Called as `callback(stage, share)`, with the share of the stage done, or None.
        The stages are "neighbours", "affinities" and "t-SNE". An exception in it ends the fit.
    n_iter_without_progress, min_grad_norm : Checked every 50 steps, once the map has spread. The
        first applies only where at least 150 steps would be saved.
    device : "cpu", or "cuda", which has not yet run on a GPU; see docs/gpu.md.

    Attributes
    ----------
    embedding_ : The map, in float32.
    kl_divergence_ : KL(P‖Q) of the map, against the affinities of the neighbours that were found.
    kl_divergence_exaggerated_ : The same at the end of early exaggeration.
    sigmas_ : Each row's σ in p(j|i) ∝ exp(−d² / 2σ²), in the units of X. The "mean sigma"
        that scikit-learn prints is √(n / Σβ), where β = 1 / 2σ².
    perplexity_, learning_rate_, n_iter_ : The values that were used.
    notes_ : The choices made on the user's behalf.
    """

    _title = "t-SNE"
    _allowed: ClassVar[allow.Allowed] = {
        "n_components": [allow.whole(1)],
        "perplexity": [allow.between(0)],
        "early_exaggeration": [allow.number(1)],
        "exaggeration": [allow.number(0.5)],
        "learning_rate": [allow.one_of("auto"), allow.between(0)],
        "max_iter": [allow.one_of("auto"), allow.NONE, allow.whole(1, MOST_STEPS)],
        "n_iter_without_progress": [allow.whole(-1)],
        "min_grad_norm": [allow.number(0)],
        "metric": [allow.TEXT, allow.FUNCTION],
        "metric_params": [allow.DICT, allow.NONE],
        "init": [allow.one_of("pca", "random"), allow.ARRAY],
        "verbose": [allow.whole(0), allow.BOOLEAN],
        "random_state": [allow.SEED],
        "method": [allow.one_of("barnes_hut", "exact")],
        "angle": [allow.number(0, 1)],
        "search": [allow.one_of("auto", "exact", "approximate")],
        "n_jobs": [allow.NONE, allow.whole()],
        "callback": [allow.NONE, allow.FUNCTION],
        "device": [allow.DEVICE],
    }
    _state: ClassVar[State] = {
        **MAP_STATE,
        "sigmas_": Saved("rows", finite=False),
        "perplexity_": Saved(least=POSITIVE),
        **dict.fromkeys(("learning_rate_", "n_iter_"), Saved(kinds="iuf")),
        **dict.fromkeys(("kl_divergence_", "kl_divergence_exaggerated_"), Saved(finite=False)),
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        perplexity: float = 30.0,
        early_exaggeration: float = 12.0,
        exaggeration: float = 1.0,
        learning_rate: float | str = "auto",
        max_iter: int | str | None = "auto",
        n_iter_without_progress: int = 300,
        min_grad_norm: float = 1e-7,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        init: Any = "pca",
        verbose: int = 0,
        random_state: Any = None,
        method: str = "barnes_hut",
        angle: float = 0.5,
        search: str = "auto",
        n_jobs: int | None = None,
        callback: Progress | None = None,
        device: str = "cpu",
    ) -> None:
        self.n_components = n_components
        self.perplexity = perplexity
        self.early_exaggeration = early_exaggeration
        self.exaggeration = exaggeration
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.n_iter_without_progress = n_iter_without_progress
        self.min_grad_norm = min_grad_norm
        self.metric = metric
        self.metric_params = metric_params
        self.init = init
        self.verbose = verbose
        self.random_state = random_state
        self.method = method
        self.angle = angle
        self.search = search
        self.n_jobs = n_jobs
        self.callback = callback
        self.device = device

    def fit(self, X: Any, y: Any = None) -> Self:
        """Map the rows of X. `y` is ignored."""
        X = self._checked(X)
        seed = seed_of(self.random_state)
        self.notes_ = []
        with threads(self.n_jobs):
            points = self._remember(X)
            most_copies = max(2, int(self.perplexity / 2))
            kept, stand_ins = self._without_surplus_copies(points.values, most_copies)
            if len(kept) < X.shape[0]:
                points = points.take(kept)
            settings = self._settings(len(kept))
            start = self._start(points.values, kept, X.shape[0], seed)[stand_ins[kept]]
            if self.device == "cuda" and points.space:
                fitted = fit_map_on_gpu(
                    points.space,
                    points.values,
                    start,
                    settings,
                    self._report,
                    exact=self._is_exact,
                    seed=seed,
                )
            else:
                fitted = fit_map(self._index(points, seed), start, settings, self._report)
        self._record(fitted, stand_ins)
        return self

    def _placing(self) -> Placing:
        k = min(ANCHORS, neighbor_count(self.perplexity_, len(self.embedding_)))
        return k, Placer(self.embedding_, self.exaggeration).place

    @property
    def _metric_options(self) -> dict[str, Any] | None:
        return self.metric_params

    def _own_scores(self) -> dict[str, float]:
        return {"kl_divergence": float(self.kl_divergence_)}

    def _settled_parameters(self) -> dict[str, Any]:
        return super()._settled_parameters() | {"perplexity": self.perplexity_}

    def _check_state(self) -> None:
        super()._check_state()
        if self.n_components > 3:
            raise ValueError("the shapes of its map and its points disagree")

    def _checked(self, X: Any) -> Matrix:
        check_parameters(self)
        if self.n_components > 3:
            raise InputError(
                f"t-SNE makes maps of 1, 2 or 3 dimensions, not {self.n_components}. "
                "Lower n_components (-k), or use PCA or Isomap."
            )
        if self.device == "cuda":
            if not has_kernels(self.metric, self.metric_params):
                raise unsupported("metrics other than plain euclidean, cosine and manhattan")
            require_gpu()
        return self._training_rows(X)

    @property
    def _is_exact(self) -> bool | None:
        return self.method == "exact" or super()._is_exact

    def _settings(self, n_rows: int) -> Settings:
        self.perplexity_, shrunk = usable_perplexity(self.perplexity, n_rows)
        for note in shrunk:
            warnings.warn(note.message, LowdimWarning, stacklevel=3)
        self.learning_rate_, pace, lowered = usable_rate(
            self.learning_rate, n_rows, self.early_exaggeration
        )
        self.notes_ += shrunk + lowered
        asked = self.max_iter or "auto"
        n_steps = default_steps(n_rows, pace) if isinstance(asked, str) else asked
        exact = self.method == "exact"
        return Settings(
            self.perplexity_,
            n_rows - 1 if exact else neighbor_count(self.perplexity_, n_rows),
            plan(n_steps, early=self.early_exaggeration, late=self.exaggeration, pace=pace),
            Stopping(self.min_grad_norm, self.n_iter_without_progress),
            0.0 if exact else float(self.angle),
        )

    def _start(self, points: Matrix, kept: Array, n_rows: int, seed: int) -> Array:
        if not isinstance(self.init, str):
            return given_start(self.init, (n_rows, self.n_components))[kept]
        if self.init == "pca" and self.metric != "precomputed":
            return pca_start(points, self.n_components, seed)
        if self.init == "pca":
            message = "Started from random positions: distances alone have no principal components."
            self.notes_.append(Note("random-start", message))
        return random_start(len(kept), self.n_components, seed)

    def _record(self, fitted: FittedMap, stand_ins: Array) -> None:
        self.embedding_ = fitted.descent.positions[stand_ins]
        self.sigmas_ = fitted.sigmas[stand_ins] * self._unit
        self._cache_nearest = fitted.nearest if len(fitted.sigmas) == len(stand_ins) else None
        self.kl_divergence_ = fitted.descent.divergence
        self.kl_divergence_exaggerated_ = fitted.descent.exaggerated_divergence
        self.n_iter_ = fitted.descent.n_steps
        recall = fitted.neighbor_recall
        self.notes_ += search_notes(recall, "approximate-neighbours", "--search exact")
        if self.verbose:
            print(f"[t-SNE] KL divergence after {self.n_iter_} steps: {self.kl_divergence_:.6f}")
