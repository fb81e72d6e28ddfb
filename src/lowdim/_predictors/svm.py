"""Support vector machines. libsvm solves each one; the kernels and the votes are ours.

One matrix product then serves every kernel, and wide or sparse rows cost no more than narrow ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.svm import SVC
from sklearn.utils.extmath import safe_sparse_dot

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.matrices import squared_norms
from lowdim._core.state import POSITIVE, Saved, State, check_state
from lowdim._core.types import Array, Matrix

KERNELS = ("linear", "rbf", "poly", "sigmoid")

_MOST_STEPS = 200_000
_BLOCK_ROWS = 1_024


@dataclass(frozen=True, eq=False)
class SupportVectors:
    """For each pair of `classes`, `kernel(x, support) @ weights + intercept`: over 0 is the later.

    The support vectors are standardised, as a query is by `center` and `spread`.
    """

    kernel: str
    center: Array
    spread: float
    n_classes: int
    classes: Array
    """Those that had a training row."""
    support: Matrix
    weights: Array
    intercepts: Array

    state: ClassVar[State] = {
        "center": Saved("dims"),
        "spread": Saved(least=POSITIVE),
        "n_classes": Saved(kinds="iu"),
        "classes": Saved("seen", "iu", indexes="classes"),
        "support": Saved("vectors dims", may_be_sparse=True),
        "weights": Saved("vectors pairs"),
        "intercepts": Saved("pairs"),
    }

    def __post_init__(self) -> None:
        seen = len(self.classes)
        check_state(self, self.state, {"classes": self.n_classes, "pairs": seen * (seen - 1) // 2})
        if self.kernel not in KERNELS or not seen:
            raise ValueError(f"a support vector machine of {seen} classes and {self.kernel!r}")

    @property
    def n_features(self) -> int:
        return len(self.center)

    def predict(self, X: Matrix) -> Array:
        blocks = row_blocks(X.shape[0], _BLOCK_ROWS)
        return np.concatenate(map_blocks(lambda block: self._vote(X[block]), blocks))

    def probabilities(self, X: Matrix) -> None:
        return None

    def hyperplanes(self) -> tuple[Array, Array]:
        """Of a linear kernel: the coefficients and the intercept for each pair of classes."""
        coefficients = (self.support.T @ self.weights).T / self.spread
        return coefficients, self.intercepts - coefficients @ self.center

    def _vote(self, X: Matrix) -> Array:
        X = _standardize(X, self.center, self.spread)
        kernel = _kernel(self.kernel, _products(X, self.support), X, self.support)
        earlier, later = np.triu_indices(len(self.classes), 1)
        winners = np.where(kernel @ self.weights + self.intercepts >= 0, later, earlier)
        votes = np.zeros((len(winners), len(self.classes)))
        np.add.at(votes, (np.arange(len(winners))[:, None], winners), 1)
        return np.asarray(self.classes[votes.argmax(axis=1)])


def fit_svms(X: Matrix, y: Array, n_classes: int, kernels: Sequence[str]) -> list[SupportVectors]:
    """A machine for each kernel."""
    center, spread = _center_and_spread(X)
    X, classes, machines = _standardize(X, center, spread), np.unique(y), []
    products = _products(X, X)
    for kernel in kernels:
        rows, weights, intercepts = _solve(_kernel(kernel, products.copy(), X, X), y, classes)
        machines.append(
            SupportVectors(kernel, center, spread, n_classes, classes, X[rows], weights, intercepts)
        )
    return machines


def _solve(gram: Array, y: Array, classes: Array) -> tuple[Array, Array, Array]:
    """The support vectors' rows, their weights by pair of classes, and each pair's intercept."""
    if len(classes) == 1:
        return np.zeros(1, np.intp), np.zeros((1, 0)), np.zeros(0)
    balance = len(y) / len(classes) / np.bincount(y)[y]
    with config_context(assume_finite=True, skip_parameter_validation=True):
        fit = SVC(kernel="precomputed", max_iter=_MOST_STEPS, random_state=0)
        fit.fit(gram, y, sample_weight=balance)
    # libsvm lists a support vector's weights by opposing class; here they go by pair.
    owner = np.searchsorted(classes, y[fit.support_])[:, None]
    earlier, later = np.triu_indices(len(classes), 1)
    duals = fit.dual_coef_.T
    weights = duals[:, later - 1] * (owner == earlier) + duals[:, earlier] * (owner == later)
    # scikit-learn makes the later class positive only when there are two.
    sign = 1 if len(classes) == 2 else -1
    return fit.support_, sign * weights, sign * fit.intercept_


def _center_and_spread(X: Matrix) -> tuple[Array, float]:
    """Column means, and one spread for all columns, which keeps their relative sizes.

    Sparse rows stay sparse, so their centre is 0.
    """
    X = X.astype(np.float64)
    center = np.asarray(X.mean(axis=0))
    if sparse.issparse(X):
        variance, center = X.power(2).mean() - np.mean(center**2), np.zeros_like(center)
    else:
        variance = np.mean((X - center) ** 2)
    return center, float(np.sqrt(variance)) if variance > 0 else 1.0


def _standardize(X: Matrix, center: Array, spread: float) -> Matrix:
    return (
        X.astype(np.float64) if sparse.issparse(X) and not center.any() else X - center
    ) / spread


def _products(down: Matrix, across: Matrix) -> Array:
    return np.ascontiguousarray(safe_sparse_dot(down, across.T, dense_output=True))


def _kernel(name: str, products: Array, down: Matrix, across: Matrix) -> Array:
    """Turn the rows' inner products into a kernel, in place."""
    if name == "linear":
        return products
    gamma = 1 / down.shape[1]
    if name == "rbf":
        products -= squared_norms(down)[:, None] / 2
        products -= squared_norms(across) / 2
        products *= 2 * gamma
        return np.exp(products, out=products)
    products *= gamma
    if name == "sigmoid":
        return np.tanh(products, out=products)
    products += 1
    products *= np.square(products)
    return products
