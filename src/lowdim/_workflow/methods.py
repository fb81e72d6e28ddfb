"""From a method's name and options to the estimators that carry it out, one after the other."""

from __future__ import annotations

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.types import Array, Matrix, Progress
from lowdim._prepare.statistics import ColumnStats
from lowdim._workflow.options import MethodOptions

SELECTORS = ("corr", "chi2")

_PCA_DIMS = 50


@dataclass(frozen=True)
class _Recipe:
    module: str
    estimator: str
    column_prefix: str = ""
    defaults: dict[str, Any] = field(default_factory=dict)
    """Where the command's default is not the estimator's."""


# A method's name also stands for its estimator in a model file, so none may ever change.
_RECIPES = {
    "pca": _Recipe("pca", "PCA", "pc", {"n_components": 0.9}),
    "tsne": _Recipe("tsne", "TSNE", "tsne"),
    "corr": _Recipe("correlation", "CorrelationSelector"),
    "chi2": _Recipe("chi2", "Chi2Selector"),
    "lda": _Recipe("lda", "LDA", "lda"),
    "isomap": _Recipe("isomap", "Isomap", "isomap"),
    "kpca": _Recipe("kernel_pca", "KernelPCA", "kpca", {"n_components": 2, "kernel": "rbf"}),
    "svd": _Recipe("svd", "TruncatedSVD", "svd"),
}
_PARAMETER_NAMES = {"corr_method": "method", "neighbors": "n_neighbors", "landmarks": "n_landmarks"}


def estimator_class(method: str) -> Any:
    recipe = _RECIPES[method]
    return getattr(import_module(f"lowdim._estimators.{recipe.module}"), recipe.estimator)


def method_of(estimator: object) -> str | None:
    """The name of the method whose estimator this is; None for any other object."""
    for method, recipe in _RECIPES.items():
        if type(estimator).__name__ == recipe.estimator:
            return method if type(estimator) is estimator_class(method) else None
    return None


def make_estimator(options: MethodOptions, *, seed: int, task: str | None = None) -> Any:
    """The method's estimator, not yet fitted."""
    estimator = estimator_class(options.method)(**_RECIPES[options.method].defaults)
    wanted = {
        _PARAMETER_NAMES.get(name, name): value
        for name, value in vars(options).items()
        if name != "method"
    }
    wanted |= {"n_components": options.k, "random_state": seed, "task": task}
    known = [name for name in estimator.get_params() if wanted.get(name) is not None]
    return estimator.set_params(**{name: wanted[name] for name in known})


@dataclass(frozen=True, eq=False)
class Reducer:
    """A method's estimator, after any that lead up to it."""

    steps: list[Any]

    @classmethod
    def plan(
        cls, options: MethodOptions, shape: tuple[int, int], *, seed: int, task: str | None = None
    ) -> Reducer:
        """The estimators for a prepared matrix of this shape, not yet fitted."""
        steps = [make_estimator(options, seed=seed, task=task)]
        if dims := _pca_dims(options, shape):
            lead = MethodOptions("pca", dims, device=options.device)
            if options.metric == "cosine":
                # Centring would change the angles between rows.
                lead = MethodOptions("svd", dims)
            steps.insert(0, make_estimator(lead, seed=seed))
        return cls(steps)

    @property
    def estimator(self) -> Any:
        return self.steps[-1]

    @property
    def method(self) -> str:
        return str(method_of(self.estimator))

    @property
    def notes(self) -> list[Note]:
        """The automatic choices made in fitting."""
        notes = [_lead_note(step) for step in self.steps[:-1]]
        return notes + [note for step in self.steps for note in step.notes_]

    def fit_transform(
        self,
        X: Matrix,
        y: Array | None = None,
        *,
        names: list[str] | None = None,
        progress: Progress | None = None,
    ) -> Array:
        """Fit and reduce. A selector uses the columns' `names` in its notes and to break ties."""
        for step in self.steps[:-1]:
            X = step.fit(X).transform(X)
        if self.method in SELECTORS and names is not None:
            self.estimator._fit_named(X, y, names)
            return self.transform(X)
        if self.method != "tsne":
            notes = _suit_kernel(self.estimator, X) if self.method == "kpca" else []
            self.estimator.fit(X, y).notes_ += notes
            return dense(self.estimator.transform(X))
        self.estimator.set_params(callback=progress)
        try:
            return dense(self.estimator.fit_transform(X))
        finally:
            self.estimator.set_params(callback=None)

    def transform(self, X: Matrix) -> Array:
        return dense(self.estimator.transform(self.lead_up(X)))

    def lead_up(self, X: Matrix) -> Matrix:
        """`X` as the method's own estimator sees it."""
        for step in self.steps[:-1]:
            X = step.transform(X)
        return X

    def column_names(self, prepared_names: list[str]) -> list[str]:
        """`pc1`, `pc2`, … or, for a selector, the names of the columns it keeps."""
        if self.method in SELECTORS:
            return [prepared_names[column] for column in self.estimator.get_support(indices=True)]
        count = len(self.estimator.get_feature_names_out())
        return [f"{_RECIPES[self.method].column_prefix}{number + 1}" for number in range(count)]


def _suit_kernel(estimator: Any, X: Matrix) -> list[Note]:
    """Set a `gamma` that was left open. The estimator's own, 1 / columns, suits variance 1 only."""
    if estimator.gamma is not None or estimator.kernel in ("linear", "cosine"):
        return []
    stats = ColumnStats.of(X)
    # The rbf kernel sees differences between rows; the others see the rows' products.
    size = np.sum(stats.deviation**2) + (0 if estimator.kernel == "rbf" else np.sum(stats.mean**2))
    if not size or np.isclose(size, X.shape[1]):
        return []
    estimator.set_params(gamma=float(1 / size))
    message = f"Set the kernel's gamma to {estimator.gamma:.3g}, to suit the scale of the columns."
    return [Note("kernel-gamma", message, "--gamma")]


def _pca_dims(options: MethodOptions, shape: tuple[int, int]) -> int:
    """The columns that PCA leaves for t-SNE, or 0 for no PCA."""
    dims = options.pca_dims
    if dims is None:
        # A rotation keeps Euclidean distances and angles, but not Manhattan distances.
        dims = _PCA_DIMS if options.method == "tsne" and options.metric != "manhattan" else 0
    return dims if dims < min(shape) else 0


def _lead_note(step: Any) -> Note:
    name = "PCA" if method_of(step) == "pca" else "a truncated SVD"
    message = (
        f"Took {step.n_features_in_:,} columns to {len(step.components_)} by {name} before t-SNE, "
        f"which is faster and sheds noise; they keep "
        f"{step.explained_variance_ratio_.sum():.0%} of the variance."
    )
    return Note("pca-before-tsne", message, "--pca-dims")
