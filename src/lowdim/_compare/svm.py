"""Support vector machines. libsvm solves each one; the kernels and the votes are ours.

One matrix product then serves every kernel, and wide or sparse rows cost no more than narrow ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.svm import SVC
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from lowdim._core.types import Array, Matrix

KERNELS = ("linear", "rbf", "poly", "sigmoid")

_MOST_STEPS = 200_000


@dataclass(frozen=True, eq=False)
class _Machine:
    """For each pair of classes, `kernel(x, support) @ weights + intercept`: over 0 is the later."""

    classes: Array
    support: Array
    weights: Array
    intercepts: Array

    @classmethod
    def fit(cls, gram: Array, y: Array) -> "_Machine":
        counts = np.bincount(y)
        balance = len(y) / np.count_nonzero(counts) / counts[y]
        with config_context(assume_finite=True, skip_parameter_validation=True):
            fit = SVC(kernel="precomputed", max_iter=_MOST_STEPS, random_state=0)
            fit.fit(gram, y, sample_weight=balance)
        # libsvm lists a support vector's weights by opposing class; here they go by pair.
        owner = np.searchsorted(fit.classes_, y[fit.support_])[:, None]
        earlier, later = np.triu_indices(len(fit.classes_), 1)
        duals = fit.dual_coef_.T
        weights = duals[:, later - 1] * (owner == earlier) + duals[:, earlier] * (owner == later)
        # scikit-learn makes the later class positive only when there are two.
        sign = 1 if len(fit.classes_) == 2 else -1
        return cls(fit.classes_, fit.support_, sign * weights, sign * fit.intercept_)

    def predict(self, kernel_to_support: Array) -> Array:
        earlier, later = np.triu_indices(len(self.classes), 1)
        winners = np.where(kernel_to_support @ self.weights + self.intercepts >= 0, later, earlier)
        votes = np.zeros((len(winners), len(self.classes)))
        np.add.at(votes, (np.arange(len(winners))[:, None], winners), 1)
        return np.asarray(self.classes[votes.argmax(axis=1)])


def predict_svm(X: Matrix, y: Array, queries: Matrix, kernels: Sequence[str]) -> Array:
    """The queries' classes by each kernel."""
    if np.ptp(y) == 0:
        return np.full((len(kernels), queries.shape[0]), y[0])
    center, spread = _center_and_spread(X)
    X, queries = (_standardize(rows, center, spread) for rows in (X, queries))
    products = _products(X, X)
    predictions = []
    for kernel in kernels:
        machine = _Machine.fit(_kernel(kernel, products.copy(), X, X), y)
        support = X[machine.support]
        to_support = _kernel(kernel, _products(queries, support), queries, support)
        predictions.append(machine.predict(to_support))
    return np.array(predictions)


def fit_hyperplanes(X: Matrix, y: Array) -> tuple[Array, Array]:
    """The linear kernel's coefficients and intercept for each pair of classes."""
    center, spread = _center_and_spread(X)
    X = _standardize(X, center, spread)
    machine = _Machine.fit(_products(X, X), y)
    coefficients = (X[machine.support].T @ machine.weights).T / spread
    return coefficients, machine.intercepts - (0 if sparse.issparse(X) else coefficients @ center)


def _center_and_spread(X: Matrix) -> tuple[Array, float]:
    """Column means, and one spread for all columns, which keeps their relative sizes."""
    X = X.astype(np.float64)
    center = np.asarray(X.mean(axis=0))
    if sparse.issparse(X):
        variance = X.power(2).mean() - np.mean(center**2)
    else:
        variance = np.mean((X - center) ** 2)
    return center, float(np.sqrt(variance)) if variance > 0 else 1.0


def _standardize(X: Matrix, center: Array, spread: float) -> Matrix:
    return (X.astype(np.float64) if sparse.issparse(X) else X - center) / spread


def _products(down: Matrix, across: Matrix) -> Array:
    return np.ascontiguousarray(safe_sparse_dot(down, across.T, dense_output=True))


def _kernel(name: str, products: Array, down: Matrix, across: Matrix) -> Array:
    """Turn the rows' inner products into a kernel, in place."""
    if name == "linear":
        return products
    gamma = 1 / down.shape[1]
    if name == "rbf":
        products -= row_norms(down, squared=True)[:, None] / 2
        products -= row_norms(across, squared=True) / 2
        products *= 2 * gamma
        return np.exp(products, out=products)
    products *= gamma
    if name == "sigmoid":
        return np.tanh(products, out=products)
    products += 1
    products *= np.square(products)
    return products
