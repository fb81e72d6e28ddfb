"""The covariance within classes as scikit-learn's "lsqr" and "eigen" solvers estimate it."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.covariance import empirical_covariance, ledoit_wolf, shrunk_covariance
from sklearn.preprocessing import StandardScaler

from lowdim._core.errors import InputError, input_errors
from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix
from lowdim._linalg.classes import class_rows, refuse_beyond_memory
from lowdim._linalg.moments import column_scatter


def weighted_covariance(
    X: Matrix, codes: Array, priors: Array, shrinkage: Any, estimator: Any
) -> tuple[Array, Array]:
    """The class means, and the mean of the classes' own covariances, weighted by `priors`."""
    refuse_beyond_memory(X.shape[1], "columns")
    means, covariance = [], np.zeros((X.shape[1],) * 2)
    for prior, rows in zip(priors, class_rows(codes), strict=True):
        cells = dense(X[rows]).astype(float)
        means.append(column_scatter(cells)[0])
        with input_errors():
            covariance += prior * _covariance(cells, shrinkage, estimator)
    return np.array(means), covariance


def _covariance(X: Array, shrinkage: Any, estimator: Any) -> Any:
    if estimator is not None:
        estimator = clone(estimator, safe=False)
        estimator.fit(X)
        if not hasattr(estimator, "covariance_"):
            raise InputError(
                f"{type(estimator).__name__} has no covariance_ after fitting. For "
                "covariance_estimator, give one from sklearn.covariance, such as OAS()."
            )
        return estimator.covariance_
    if shrinkage == "auto":
        scaler = StandardScaler()
        correlations = ledoit_wolf(scaler.fit_transform(X))[0]
        return correlations * np.outer(scaler.scale_, scaler.scale_)
    return shrunk_covariance(empirical_covariance(X), shrinkage or 0)
