"""Linear discriminant analysis."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import log_softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from lowdim._blocks.collections import empty_row, is_dask
from lowdim._blocks.threads import threads
from lowdim._core.errors import InputError
from lowdim._core.state import Saved, State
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
from lowdim._estimators._class_covariance import weighted_covariance
from lowdim._estimators._from_moments import dask_summary
from lowdim._estimators._lda_checks import (
    check_classes,
    check_sizes,
    faint_column_notes,
    shrinkage_note,
    singularity_notes,
)
from lowdim._estimators._linear import LinearProjection, shares_of
from lowdim._linalg.classes import ClassMoments, pairs_fit_in_memory, refuse_many_classes
from lowdim._linalg.discriminant import (
    Discriminants,
    WithinClasses,
    discriminants,
    within_from_moments,
    within_from_rows,
)
from lowdim._linalg.project import project
from lowdim._linalg.sparse_discriminant import SparseWithin

# With more sparse rows and columns than this, their Gram matrix takes minutes and gigabytes.
_FORMED_SPARSE = 4000
# Up to this many it is formed all the same if iteration does not converge.
_FORMED_AT_NEED = 8000
# Iteration cannot leave directions out, which matters with a larger `tol` than this.
_ITERATED_TOL = 1e-4
# The covariance of more columns is kept only if `store_covariance` asks for it.
_KEPT_UNASKED = 4000


class LDA(ClassifierMixin, LinearProjection):
    """The axes that best separate classes, and the linear classifier that goes with them.

    Sparse input of over 4,000 rows and as many columns is solved by conjugate gradients, which
    leave out constant and copied columns without a note. The products of the shorter side are
    formed all the same with a larger `tol`, with `store_covariance`, if the covariance is singular
    at the given `shrinkage`, or if iteration does not converge. In that last case, with over 8,000
    on the shorter side and no `shrinkage` given, it is shrunk instead.

    Parameters
    ----------
    n_components : int or None
        How many axes to keep: at most, and by default, one fewer than the classes.
    shrinkage : float, "auto" or None
        How far, from 0 to 1, to pull the covariance within classes toward a sphere. "auto" takes
        the oracle approximating shrinkage of the standardised columns. None does the same, with a
        note, only where the plain solution would lose a difference between classes, as it does
        with more columns than rows.
    priors : array or None
        The classes' probabilities; by default their shares of the rows.
    store_covariance : bool
        Keep the covariance within classes that the fit used, after any shrinkage, as `covariance_`.
    tol : float
        A standardised direction that deviates less than this within classes counts as not varying.
    solver : str
        With "lsqr" or "eigen" and up to 4,000 columns, `covariance_` is kept. For a dense array
        it is then scikit-learn's: the classes' own, weighted by `priors`, with Ledoit and Wolf's
        shrinkage for "auto". Axes are always centred and scaled as by its "svd" solver.
    covariance_estimator : estimator or None
        Estimates each class's covariance in place of `shrinkage`, as `sklearn.covariance.OAS()`.
        It needs the rows in memory, and makes each class's rows dense.

    Attributes
    ----------
    scalings_, xbar_, means_, priors_, classes_, coef_, intercept_, explained_variance_ratio_
        As in scikit-learn's `LinearDiscriminantAnalysis`.
    notes_ : list of Note
        What was decided for you.
    """

    _allowed: ClassVar[allow.Allowed] = {
        "solver": [allow.one_of("svd", "lsqr", "eigen")],
        "shrinkage": [allow.one_of("auto"), allow.number(0, 1), allow.NONE],
        "n_components": [allow.whole(1), allow.NONE],
        "priors": [allow.ARRAY, allow.NONE],
        "store_covariance": [allow.BOOLEAN],
        "tol": [allow.number(0)],
        "covariance_estimator": [allow.ESTIMATOR, allow.NONE],
    }
    _state: ClassVar[State] = {
        "classes_": Saved("classes", "biufOUSMm", finite=False),
        "priors_": Saved("classes", least=0),
        "means_": Saved("classes columns"),
        "xbar_": Saved("columns"),
        "scalings_": Saved("columns axes"),
        "explained_variance_ratio_": Saved("dims"),
        "coef_": Saved("scores columns"),
        "intercept_": Saved("scores"),
        "_centre_scores": Saved("scores"),
        "covariance_": Saved("columns columns", optional=True),
    }

    def __init__(
        self,
        n_components: int | None = None,
        *,
        solver: str = "svd",
        shrinkage: float | str | None = None,
        priors: Any = None,
        store_covariance: bool = False,
        tol: float = 1e-4,
        covariance_estimator: Any = None,
    ) -> None:
        self.n_components = n_components
        self.solver = solver
        self.shrinkage = shrinkage
        self.priors = priors
        self.store_covariance = store_covariance
        self.tol = tol
        self.covariance_estimator = covariance_estimator

    def fit(self, X: Any, y: Any) -> Self:
        """Find the axes that best separate the classes in y."""
        check_parameters(self)
        self.__dict__.pop("covariance_", None)
        if self.covariance_estimator is not None and (self.shrinkage or is_dask(X)):
            raise InputError(
                "covariance_estimator takes the place of shrinkage, and needs the rows in memory. "
                "Give only one of the two, and for a Dask collection only shrinkage."
            )
        if is_dask(X) and y is not None:
            moments, precision = dask_summary(self, X, y, by_class=True)
            check_classes(moments.classes)
            return self._fit_moments(moments, precision)
        X, y = training_pairs(self, empty_row(X) if is_dask(X) else X, y, **UNSCANNED)
        check_classes(y)
        # With these solvers, scikit-learn averages the classes' own covariances.
        averages = self.solver != "svd" and self._keeps_covariance and not sparse.issparse(X)
        differs_from_pooled = self.shrinkage == "auto" or self.priors is not None
        if self.covariance_estimator is not None or (averages and differs_from_pooled):
            return self._fit_by_class(X, y)
        is_large = sparse.issparse(X) and min(X.shape) > _FORMED_SPARSE
        may_iterate = is_large and not self.store_covariance and self.tol <= _ITERATED_TOL
        if may_iterate and self._fit_by_iteration(X, y):
            return self
        if self._keeps_covariance or X.shape[1] <= X.shape[0]:
            return self._fit_moments(ClassMoments.of(X, y), precision_of(X))
        classes, codes = self._encode(X, y)
        with threads():
            within = within_from_rows(X, codes, self.tol, standardise=self._standardises)
            self._fit_within(classes, within, self.shrinkage, precision_of(X))
        return self

    def decision_function(self, X: Any) -> Array:
        """Each class's score; for two classes, the log odds of the second."""
        X = new_rows(self, X, **UNSCANNED)
        scores = project(X, self.xbar_, self.coef_) + self._centre_scores
        return np.asarray(scores[:, 0] if len(self.classes_) == 2 else scores)

    def predict(self, X: Any) -> Array:
        """Each row's likeliest class."""
        likeliest = self.predict_log_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def predict_proba(self, X: Any) -> Array:
        """Each class's probability, for each row."""
        return np.asarray(np.exp(self.predict_log_proba(X)))

    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`."""
        scores = self.decision_function(X)
        if scores.ndim == 1:
            scores = np.column_stack([np.zeros_like(scores), scores])
        return np.asarray(log_softmax(scores, axis=1))

    def _fit_moments(
        self, moments: ClassMoments, precision: Precision, names: Sequence[str] = ()
    ) -> Self:
        self.n_features_in_ = len(moments.within)
        check_sizes(self.n_components, moments.counts, self.n_features_in_)
        with threads():
            within = within_from_moments(moments, self.tol, standardise=self._standardises)
            shrunk_by = self._fit_within(moments.classes, within, self.shrinkage, precision)
        self._keep_covariance(moments, within, shrunk_by)
        return self

    def _fit_by_class(self, X: Matrix, y: Array) -> Self:
        """From each class's own covariance, which is shrunk already."""
        classes, codes = self._encode(X, y)
        counts = np.bincount(codes)
        with threads():
            means, covariance = weighted_covariance(
                X, codes, self._priors(counts), self.shrinkage, self.covariance_estimator
            )
            moments = ClassMoments(classes, counts, means, covariance * len(y))
            within = within_from_moments(moments, self.tol, standardise=True)
            shrunk_by = self._fit_within(classes, within, None, precision_of(X))
        self._keep_covariance(moments, within, shrunk_by)
        return self

    def _keep_covariance(
        self, moments: ClassMoments, within: WithinClasses, shrunk_by: float
    ) -> None:
        if self._keeps_covariance:
            self.covariance_ = moments.within * ((1 - shrunk_by) / moments.counts.sum())
            self.covariance_ += np.diag(shrunk_by * within.scale**2)

    def _fit_within(
        self, classes: Array, within: WithinClasses, shrinkage: Any, precision: Precision
    ) -> float:
        """Returns the shrinkage that was settled on."""
        found = discriminants(within, self._priors(within.counts), shrinkage)
        self.notes_ = [] if shrinkage else singularity_notes(within, found.shrinkage)
        self._adopt(classes, within, found, precision)
        return found.shrinkage

    def _fit_by_iteration(self, X: Matrix, y: Array) -> bool:
        """False if the products of the shorter side must be formed after all."""
        classes, codes = self._encode(X, y)
        shrinkage: Any = self.shrinkage
        cause, can_form = "do not vary in every direction", pairs_fit_in_memory(min(X.shape))
        with threads():
            within = SparseWithin(X, codes, self.tol, standardise=self._standardises)
            priors = self._priors(within.counts)
            found = within.discriminants(priors, shrinkage)
            will_form = can_form and min(X.shape) <= _FORMED_AT_NEED
            if not found and shrinkage is None and not will_form:
                cause = "vary so unevenly that iteration solved only some directions"
                found = within.discriminants(priors, "auto")
            if found:
                note = shrinkage_note(X.shape[1], cause, found.shrinkage)
                self.notes_ = [note] if shrinkage is None and found.shrinkage > 0 else []
                self._adopt(classes, within, found, precision_of(X))
        if not (found or can_form):
            raise InputError(
                "LDA cannot invert the covariance of these sparse columns. Give a larger "
                "shrinkage, or reduce them by a truncated SVD first."
            )
        return found is not None

    def _encode(self, X: Matrix, y: Array) -> tuple[Array, Array]:
        classes, codes = np.unique(y, return_inverse=True)
        check_sizes(self.n_components, np.bincount(codes), X.shape[1])
        refuse_many_classes(len(classes), X.shape[1])
        return classes, codes

    def _adopt(
        self,
        classes: Array,
        within: WithinClasses | SparseWithin,
        found: Discriminants,
        precision: Precision,
    ) -> None:
        self.classes_, self.means_ = classes, within.means
        self.priors_ = self._priors(within.counts)
        self.xbar_, self.scalings_ = found.centre, found.axes.T.astype(precision)
        shares = shares_of(found.separations, found.separations.sum())
        self.explained_variance_ratio_ = shares[: self.n_components]
        self._adopt_classifier(found.axes)
        self.notes_ = [*self.notes_, *faint_column_notes(found.axes)]

    def _adopt_classifier(self, axes: Array) -> None:
        positions = (self.means_ - self.xbar_) @ axes.T
        log_priors = np.log(np.maximum(self.priors_, np.finfo(float).tiny))
        weights, scores = positions @ axes, log_priors - (positions**2).sum(axis=1) / 2
        if len(self.classes_) == 2:
            weights, scores = np.diff(weights, axis=0), np.diff(scores)
        self.coef_, self._centre_scores = weights, scores
        self.intercept_ = scores - weights @ self.xbar_

    def _priors(self, counts: Array) -> Array:
        weights = counts if self.priors is None else np.asarray(self.priors, dtype=float)
        if weights.shape != counts.shape or (weights < 0).any() or not weights.sum() > 0:
            raise InputError(f"priors must be {len(counts)} non-negative numbers, one to a class.")
        return np.asarray(weights / weights.sum())

    def _check_state(self) -> None:
        super()._check_state()
        scores = 1 if len(self.classes_) == 2 else len(self.classes_)
        dims = self.scalings_[:, : self.n_components].shape[1]
        if len(self.coef_) != scores or self._n_features_out != dims:
            raise ValueError("the shapes of its axes and its classes disagree")

    def _projection(self) -> tuple[Array, Array]:
        return self.xbar_, self.scalings_.T[: self._n_features_out]

    @property
    def _keeps_covariance(self) -> bool:
        is_expected = self.solver != "svd" or self.covariance_estimator is not None
        return self.store_covariance or (is_expected and self.n_features_in_ <= _KEPT_UNASKED)

    @property
    def _standardises(self) -> bool:
        """A given shrinkage pulls toward a sphere in the columns' own units, as in scikit-learn."""
        return self.shrinkage in (None, "auto", 0)

    @property
    def _n_features_out(self) -> int:
        check_is_fitted(self)
        return len(self.explained_variance_ratio_)


LinearDiscriminantAnalysis = LDA
