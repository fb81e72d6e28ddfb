"""The truncated singular value decomposition."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from lowdim._blocks.collections import is_dask
from lowdim._blocks.threads import threads
from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._estimators import _parameters as allow
from lowdim._estimators._base import (
    UNSCANNED,
    Precision,
    check_parameters,
    precision_of,
    solver_seed,
    training_rows,
)
from lowdim._estimators._from_moments import dask_summary
from lowdim._estimators._linear import PrincipalProjection, check_count, shares_of
from lowdim._linalg.moments import Moments, column_scatter
from lowdim._linalg.principal import PrincipalAxes, axes_of_moments, principal_axes
from lowdim._linalg.project import project


class TruncatedSVD(PrincipalProjection):
    """The best linear reduction that does not centre the columns, as in latent semantic analysis.

    Parameters
    ----------
    n_components : int
        How many components to keep.
    random_state : int, RandomState or None
        Starts the iteration used for very large input. It moves results only in their last digits.
    algorithm, n_iter, n_oversamples, power_iteration_normalizer, tol
        Taken so that code written for scikit-learn runs unchanged. They have no effect: the shape
        of X chooses among solvers that all run to convergence.

    Attributes
    ----------
    components_, explained_variance_, explained_variance_ratio_, singular_values_
        As in scikit-learn.
    notes_ : list of Note
        What was decided for you.
    """

    _allowed: ClassVar[allow.Allowed] = {
        "n_components": [allow.whole(1)],
        "algorithm": [allow.one_of("arpack", "randomized")],
        "n_iter": [allow.whole(0)],
        "n_oversamples": [allow.whole(1)],
        "power_iteration_normalizer": [allow.one_of("auto", "QR", "LU", "none")],
        "random_state": [allow.SEED],
        "tol": [allow.number(0)],
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        algorithm: str = "randomized",
        n_iter: int = 5,
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
        tol: float = 0.0,
    ) -> None:
        self.n_components = n_components
        self.algorithm = algorithm
        self.n_iter = n_iter
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.tol = tol

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the leading right singular vectors of X."""
        check_parameters(self)
        if is_dask(X):
            return self._fit_moments(*dask_summary(self, X))
        X = training_rows(self, X, **UNSCANNED)
        found = principal_axes(X, self._count(*X.shape), seed=solver_seed(self), centre=False)
        _, score_squares = column_scatter(project(X, None, found.axes))
        return self._adopt(found, score_squares, precision_of(X))

    def inverse_transform(self, X: Any) -> Array:
        """The rows in their original columns, without what the dropped components held."""
        scores = self._scores(X)
        with threads():
            return np.asarray(scores @ self.components_)

    def _fit_moments(
        self, moments: Moments, precision: Precision, names: Sequence[str] = ()
    ) -> Self:
        self.n_features_in_ = len(moments.mean)
        count = self._count(moments.count, self.n_features_in_)
        found = axes_of_moments(moments, count, seed=solver_seed(self), centre=False)
        with threads():
            score_squares = ((found.axes @ moments.scatter) * found.axes).sum(axis=1)
        return self._adopt(found, np.maximum(score_squares, 0), precision)

    def _count(self, n_rows: int, n_columns: int) -> int:
        """As in scikit-learn, too few rows lower the count, and too few columns are an error."""
        if self.n_components > n_columns:
            check_count(self.n_components, n_rows, n_columns)
        return int(min(self.n_components, n_rows))

    def _adopt(self, found: PrincipalAxes, score_squares: Array, precision: Precision) -> Self:
        self.components_ = found.axes.astype(precision)
        self.singular_values_ = np.sqrt(found.squares)
        self.explained_variance_ = score_squares / found.count
        self.explained_variance_ratio_ = shares_of(score_squares, found.total_squares)
        message = f"Kept {len(found.axes):,} components, since there are only so many rows."
        is_short = len(found.axes) < self.n_components
        self.notes_ = [Note("fewer-components", message, "-k")] if is_short else []
        return self

    def _projection(self) -> tuple[None, Array]:
        return None, self.components_
