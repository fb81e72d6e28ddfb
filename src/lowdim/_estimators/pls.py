"""Partial least squares, for amounts or for classes."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags

from lowdim._blocks.collections import empty_row, is_dask
from lowdim._blocks.threads import threads
from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.state import POSITIVE, Saved, SavedAs, State
from lowdim._core.types import Array, Matrix
from lowdim._estimators import _parameters as allow
from lowdim._estimators._base import (
    UNSCANNED,
    Precision,
    check_parameters,
    new_rows,
    precision_of,
    training_pairs,
)
from lowdim._estimators._from_moments import Summary, dask_summary
from lowdim._estimators._linear import LinearProjection, check_count
from lowdim._estimators._targets import holds_classes, plain_target, read_target
from lowdim._linalg.classes import ClassMoments
from lowdim._linalg.pls import (
    Components,
    Settings,
    importance_in_projection,
    pls_of_moments,
    pls_of_rows,
)
from lowdim._linalg.project import project


class PLS(LinearProjection):
    """The axes that covary most with a target, and the linear prediction made from them.

    For amounts it is scikit-learn's `PLSRegression`. For classes it is PLS-DA: the same on each
    class's indicator, and a row belongs to the class with the largest prediction.

    Parameters
    ----------
    n_components : int
        How many axes to keep. The first k of a larger fit are the fit at k.
    scale : bool
        Standardise the columns and the target. Spectra are usually left unscaled.
    task : str
        "classify" takes a numeric target for classes and "regress" for amounts. "auto" takes up to
        20 different whole numbers for classes, with a note. Several columns are always amounts.
    max_iter, tol
        Of the power method, which finds each axis when there are several amounts or classes.
    copy : bool
        Taken so that code written for scikit-learn runs unchanged. The input is never changed.

    Attributes
    ----------
    coef_, intercept_ : arrays of (targets, columns) and (targets,)
        The prediction is `X @ coef_.T + intercept_`.
    vip_ : array of (columns,)
        Variable importance in projection. Above 1, a column matters more than the average one.
    x_weights_, x_loadings_, x_rotations_, y_loadings_
        As in `PLSRegression`: a column to a component, in the scaled data.
    x_mean_, x_scale_, y_mean_, y_scale_
        `transform` is `(X - x_mean_) / x_scale_ @ x_rotations_`.
    explained_variance_ratio_, y_variance_ratio_
        Each component's share of the variance of scaled X, and of the scaled target.
    n_iter_ : int
        The most steps that the power method took for a component.
    classes_ : array
        Only after a fit to classes.
    notes_ : list of Note
        What was decided for you.
    """

    _allowed: ClassVar[allow.Allowed] = {
        "n_components": [allow.whole(1)],
        "scale": [allow.BOOLEAN],
        "task": [allow.TASK],
        "max_iter": [allow.whole(1)],
        "tol": [allow.number(0)],
        "copy": [allow.BOOLEAN],
    }
    _state: ClassVar[State] = {
        "x_mean_": Saved("columns"),
        "x_scale_": Saved("columns", least=POSITIVE),
        "y_mean_": Saved("targets"),
        "y_scale_": Saved("targets", least=POSITIVE),
        "x_weights_": Saved("columns dims"),
        "x_loadings_": Saved("columns dims"),
        "x_rotations_": Saved("columns dims"),
        "y_loadings_": Saved("targets dims"),
        "coef_": Saved("targets columns"),
        "intercept_": Saved("targets"),
        "vip_": Saved("columns", least=0),
        "explained_variance_ratio_": Saved("dims", least=0),
        "y_variance_ratio_": Saved("dims", least=0),
        "n_iter_": Saved(kinds="iu", least=0),
        "classes_": Saved("targets", "biufOUSMm", finite=False, optional=True),
        "_is_single": SavedAs(bool),
        "_target_is_flat": SavedAs(bool),
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        scale: bool = True,
        task: str = "auto",
        max_iter: int = 500,
        tol: float = 1e-6,
        copy: bool = True,
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.task = task
        self.max_iter = max_iter
        self.tol = tol
        self.copy = copy

    def fit(self, X: Any, y: Any) -> Self:
        """Find the axes. `y` holds classes of any type, an amount, or a column for each of several.

        With one column in `y`, `X` may be a Dask array or frame.
        """
        check_parameters(self)
        if is_dask(X) and y is not None:
            return self._fit_dask(X, y)
        rows = empty_row(X) if is_dask(X) else X
        X, y = training_pairs(self, rows, y, multi_output=True, ensure_min_samples=2, **UNSCANNED)
        Y, classes, notes = self._read_target(dense(y))
        check_count(self.n_components, *X.shape)
        with threads():
            found = pls_of_rows(X, Y, self._settings(precision_of(X)))
            self._adopt(found, classes, precision_of(X))
        self._target_is_flat = y.ndim == 1
        self.notes_ = [*notes, *self.notes_]
        return self

    def predict(self, X: Any) -> Array:
        """Each row's amounts, or its class."""
        X = new_rows(self, X, **UNSCANNED)
        amounts: Array = project(X, self.x_mean_, self.coef_) + self.y_mean_
        if hasattr(self, "classes_"):
            return np.asarray(self.classes_[amounts.argmax(axis=1)])
        return amounts[:, 0] if self._target_is_flat else amounts

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² for amounts, and accuracy for classes."""
        measure = accuracy_score if hasattr(self, "classes_") else r2_score
        return float(measure(y, self.predict(X), sample_weight=sample_weight))

    def _fit_dask(self, X: Any, y: Any) -> Self:
        """Only the target comes to the client, where it is judged as any other is."""
        target = plain_target(y)
        if target.size != len(target):
            raise InputError("PLS takes one target for a Dask collection. Fit each in turn.")
        _, classes, notes = self._read_target(target)
        self._fit_moments(*dask_summary(self, X, y, by_class=classes is not None))
        self.notes_ = [*notes, *self.notes_]
        return self

    def _fit_moments(
        self, moments: Summary, precision: Precision, names: Sequence[str] = ()
    ) -> Self:
        """An amount is the moments' last column."""
        check_parameters(self)
        if isinstance(moments, ClassMoments):
            classes, count, width = moments.classes, int(moments.counts.sum()), len(moments.within)
            varies = len(classes) > 1
        else:
            classes, count, width = None, moments.count, len(moments.mean) - 1
            varies = moments.scatter[-1, -1] > 0
        if not varies:
            raise InputError("The target has one class or value only. Give a target that varies.")
        self.n_features_in_, self._target_is_flat = width, True
        check_count(self.n_components, count, width)
        with threads():
            found = pls_of_moments(moments, width, self._settings(precision))
            return self._adopt(found, classes, precision)

    def _read_target(self, y: Array) -> tuple[Matrix, Array | None, list[Note]]:
        """Amounts as columns, or else sparse indicators and their classes."""
        if y.size > len(y):
            if self.task == "classify" or y.dtype.kind not in "iufb":
                raise InputError(
                    f"y has {y.shape[1]:,} columns, which must then be amounts. "
                    "Give classes as one column of labels."
                )
            return y.astype(float), None, []
        target, notes = read_target(y.ravel(), self.task)
        if not holds_classes(target):
            return target[:, None], None, notes
        indicators = sparse.csr_array((np.ones(len(y)), target, np.arange(len(y) + 1)))
        return indicators, np.unique(y), notes

    def _settings(self, precision: Precision) -> Settings:
        epsilon = float(np.finfo(precision).eps)
        return Settings(self.n_components, bool(self.scale), self.max_iter, self.tol, epsilon)

    def _adopt(self, found: Components, classes: Array | None, precision: Precision) -> Self:
        self.x_mean_, self.x_scale_ = found.x.mean, found.x_scale
        self.y_mean_, self.y_scale_ = found.y.mean, found.y_scale
        self.x_weights_, self.x_rotations_ = found.weights.T, found.rotations.T
        self.x_loadings_, self.y_loadings_ = found.x_loadings.T, found.y_loadings.T
        self.coef_ = self.y_loadings_ @ found.rotations * self.y_scale_[:, None] / self.x_scale_
        self.intercept_ = self.y_mean_ - self.coef_ @ self.x_mean_
        self.explained_variance_ratio_, self.y_variance_ratio_ = found.x_shares, found.y_shares
        self.vip_, self.n_iter_ = importance_in_projection(found), found.n_iter
        self._is_single = precision is np.float32
        self.__dict__.pop("classes_", None)
        if classes is not None:
            self.classes_ = classes
        self.notes_ = []
        if found.found < self.n_components:
            message = (
                f"PLS found {found.found:,} of the {self.n_components:,} components asked for, and "
                "the rest are zero: what is left of the columns and of the target is unrelated, "
                "or too faint to tell from rounding."
            )
            self.notes_ = [Note("pls-exhausted", message, "-k")]
        return self

    def _projection(self) -> tuple[Array, Array]:
        axes = self.x_rotations_.T / self.x_scale_
        return self.x_mean_, axes.astype(np.float32 if self._is_single else float)

    def _own_scores(self) -> dict[str, float]:
        """Both are of the training rows."""
        return {
            "variance_kept": min(1.0, float(self.explained_variance_ratio_.sum())),
            "target_variance_fitted": min(1.0, float(self.y_variance_ratio_.sum())),
        }

    @property
    def _n_features_out(self) -> int:
        return int(self.x_rotations_.shape[1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if self.task == "classify":
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
            tags.target_tags.multi_output = True
        return tags
