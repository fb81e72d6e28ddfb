"""What every estimator shares: input checks, and the mixins of a transformer."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from lowdim._core.errors import input_errors
from lowdim._core.types import Array, Matrix
from lowdim._estimators._targets import plain_target

# Moments and projections find NaN and infinity in their own sums, which saves a pass over X.
UNSCANNED: dict[str, Any] = {"ensure_all_finite": False}


class Reducer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A transformer that makes new columns. Subclasses supply `_n_features_out`."""


def check_parameters(estimator: Any) -> None:
    """Hold the estimator's parameters to its `_parameter_constraints`."""
    with input_errors():
        estimator._validate_params()


def training_rows(estimator: Any, X: Any, **checks: Any) -> Matrix:
    """X as an array or a CSR array, with its width and column names recorded on the estimator.

    `checks` are those of scikit-learn's `check_array`; `accept_sparse=False` refuses sparse input.
    """
    with input_errors():
        return _as_matrix(validate_data(estimator, X, **{"accept_sparse": "csr", **checks}))


def training_pairs(estimator: Any, X: Any, y: Any, **checks: Any) -> tuple[Matrix, Array]:
    """`training_rows` and a target of the same length."""
    with input_errors():
        y = None if y is None else plain_target(y)
        X, y = validate_data(estimator, X, y, **{"accept_sparse": "csr", **checks})
    return _as_matrix(X), y


def new_rows(estimator: Any, X: Any, **checks: Any) -> Matrix:
    """X as an array or a CSR array, with the columns that the estimator was fitted on."""
    check_is_fitted(estimator)
    return training_rows(estimator, X, reset=False, **checks)


def precision_of(X: Matrix) -> Any:
    """float32 for float32 input, else float64."""
    return np.float32 if X.dtype == np.float32 else np.float64


def seed_of(random_state: Any) -> int:
    """One whole number from any `random_state` that scikit-learn takes."""
    if isinstance(random_state, Integral):
        return int(random_state)
    with input_errors():
        return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))


def _as_matrix(X: Any) -> Matrix:
    if not sparse.issparse(X):
        return X
    X = sparse.csr_array(X)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X
