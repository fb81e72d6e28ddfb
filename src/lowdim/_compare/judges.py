"""The predictors that judge a reduction: k-NN and SVM for classes, least squares for numbers.

The classifiers weigh every class alike, as the balanced accuracy that scores them does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LinearRegression

from lowdim._compare.svm import KERNELS, predict_svm
from lowdim._core.types import Array, Matrix
from lowdim._neighbors.graph import NeighborIndex, Points

SVM_ROWS = 2_000
_SVM_SEARCH_ROWS = 600


@dataclass(frozen=True, eq=False)
class Judge:
    """A way to predict, with the settings that the search tries, the simplest first."""

    name: str
    predict: Callable[[Matrix, Array, Matrix, Sequence[Any]], Array]
    """From training rows, their targets, queries and settings: one line for each setting."""
    parameter: str = ""
    settings: Sequence[Any] = (None,)
    most_rows: int | None = None
    most_search_rows: int | None = None


def _predict_knn(X: Matrix, y: Array, queries: Matrix, sizes: Sequence[int]) -> Array:
    """One search for neighbours serves every k."""
    neighbors = NeighborIndex(Points.of(X)).query(queries, min(max(sizes), len(y))).indices
    counts = np.bincount(y)
    votes = np.zeros((queries.shape[0], len(counts)))
    winners = []
    for voters in y[neighbors].T:
        votes[np.arange(len(voters)), voters] += 1 / counts[voters]
        winners.append(votes.argmax(axis=1))
    return np.array([winners[min(size, len(winners)) - 1] for size in sizes])


def _predict_ols(X: Matrix, y: Array, queries: Matrix, _: Sequence[None]) -> Array:
    coefficients, intercepts = fit_least_squares(X, y)
    return np.asarray(queries @ coefficients.T + intercepts).T


def fit_least_squares(X: Matrix, y: Array) -> tuple[Array, Array]:
    """One line of coefficients, and its intercept."""
    X = X.astype(np.float64)
    # Columns of one size, so that the solver's cut-off drops none for its units.
    sizes = np.ones(X.shape[1]) if sparse.issparse(X) else np.ptp(X, axis=0)
    sizes[sizes == 0] = 1
    fit = LinearRegression().fit(X if sparse.issparse(X) else X / sizes, y)
    return np.atleast_2d(fit.coef_ / sizes), np.atleast_1d(fit.intercept_)


KNN = Judge("knn", _predict_knn, "k", range(1, 21))
SVM = Judge("svm", predict_svm, "kernel", KERNELS, SVM_ROWS, _SVM_SEARCH_ROWS)
OLS = Judge("ols", _predict_ols)
