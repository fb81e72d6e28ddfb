"""Least squares and ridge regression, and any other predictor that is a weighted sum."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.utils.extmath import safe_sparse_dot

from lowdim._core.state import Saved, SavedAs, State, check_state
from lowdim._core.types import Array, Matrix

# Powers of ten, in units of the columns' total variance. The simplest model comes first.
LOG_PENALTIES = range(3, -8, -1)


@dataclass(frozen=True, eq=False)
class Linear:
    """One sum for an amount, or one for each class, of which the largest wins."""

    coefficients: Array
    intercepts: Array
    sums_are_logits: bool = False

    state: ClassVar[State] = {
        "coefficients": Saved("dims columns"),
        "intercepts": Saved("dims"),
        "sums_are_logits": SavedAs(bool),
    }

    def __post_init__(self) -> None:
        check_state(self, self.state, {})

    @property
    def n_features(self) -> int:
        return int(self.coefficients.shape[1])

    @property
    def n_classes(self) -> int:
        return 0 if len(self.intercepts) == 1 else len(self.intercepts)

    def predict(self, X: Matrix) -> Array:
        return np.asarray(self._sums(X).argmax(axis=1)) if self.n_classes else self._sums(X)[:, 0]

    def probabilities(self, X: Matrix) -> Array | None:
        return np.asarray(softmax(self._sums(X), axis=1)) if self.sums_are_logits else None

    def _sums(self, X: Matrix) -> Array:
        return np.asarray(X @ self.coefficients.T + self.intercepts)


def fit_least_squares(X: Matrix, y: Array) -> Linear:
    X = X.astype(np.float64)
    # Columns of one size, so that the solver's cut-off drops none for its units.
    sizes = np.ones(X.shape[1]) if sparse.issparse(X) else np.ptp(X, axis=0)
    sizes[sizes == 0] = 1
    fit = LinearRegression().fit(X if sparse.issparse(X) else X / sizes, y)
    return Linear(np.atleast_2d(fit.coef_ / sizes), np.atleast_1d(fit.intercept_))


def fit_ridge(X: Matrix, y: Array, log_penalty: int) -> Linear:
    X = X.astype(np.float64)
    fit = Ridge(10.0**log_penalty * _total_variance(X), tol=1e-6).fit(X, y)
    return Linear(np.atleast_2d(fit.coef_), np.atleast_1d(fit.intercept_))


def predict_ridge(X: Matrix, y: Array, queries: Matrix, log_penalties: Sequence[int]) -> Array:
    """A line for each penalty, from one eigendecomposition on the shorter side of `X`."""
    X, centred_y = X.astype(np.float64), y - y.mean()
    penalties = 10.0 ** np.array(log_penalties) * _total_variance(X)
    mean = np.asarray(X.mean(axis=0))
    if not sparse.issparse(X):
        X, queries, mean = X - mean, queries - mean, np.zeros_like(mean)

    def solved(products: Array, right: Array) -> Array:
        values, vectors = np.linalg.eigh(products)
        return np.asarray(vectors @ ((right @ vectors)[:, None] / (values[:, None] + penalties)))

    if X.shape[1] <= X.shape[0]:
        scatter = safe_sparse_dot(X.T, X, dense_output=True) - len(y) * np.outer(mean, mean)
        weights = solved(scatter, X.T @ centred_y)
    else:
        gram, along_mean = safe_sparse_dot(X, X.T, dense_output=True), X @ mean
        duals = solved(gram - along_mean - along_mean[:, None] + mean @ mean, centred_y)
        weights = X.T @ duals - np.outer(mean, duals.sum(axis=0))
    return np.asarray((queries @ weights - mean @ weights + y.mean()).T)


def _total_variance(X: Matrix) -> float:
    if sparse.issparse(X):
        return float(np.sum(X.power(2).mean(axis=0) - X.mean(axis=0) ** 2)) or 1.0
    return float(X.var(axis=0).sum()) or 1.0
