"""What PCA, the truncated SVD and LDA share: a projection, of arrays and of Dask collections."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from lowdim._blocks.collections import empty_row, is_dask, map_rows, summarise_blocks
from lowdim._core.errors import InputError
from lowdim._core.types import Array, Matrix
from lowdim._estimators._base import Reducer, input_errors, new_rows, training_rows
from lowdim._linalg.moments import Moments
from lowdim._linalg.project import project

# Moments and projections find NaN and infinity in their own sums, which saves a pass over X.
UNSCANNED: dict[str, Any] = {"ensure_all_finite": False}


class LinearReducer(Reducer):
    """A reducer whose `transform` is `(X - origin) @ axes.T`."""

    def _projection(self) -> tuple[Array | None, Array]:
        """The origin, and the axes one to a row."""
        raise NotImplementedError

    def transform(self, X: Any) -> Any:
        """Project rows. No row's result depends on its batch; a Dask collection stays lazy."""
        rows = new_rows(self, empty_row(X) if is_dask(X) else X, **UNSCANNED)
        origin, axes = self._projection()
        if is_dask(X):
            return map_rows(partial(_project_block, origin, axes), X, len(axes), axes.dtype)
        return project(rows, origin, axes)

    def _scores(self, X: Any) -> Array:
        """Reduced rows handed to `inverse_transform`, checked."""
        check_is_fitted(self)
        with input_errors():
            scores: Array = check_array(X, dtype=[np.float64, np.float32], ensure_min_features=0)
        if scores.shape[1] != self._n_features_out:
            raise InputError(
                f"X has {scores.shape[1]} columns, but {type(self).__name__} made "
                f"{self._n_features_out}. Give it rows as transform returned them."
            )
        return scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def precision_of(X: Matrix) -> Any:
    """float32 for float32 input, else float64."""
    return np.float32 if X.dtype == np.float32 else np.float64


def dask_moments(estimator: Any, X: Any) -> tuple[Moments, Any]:
    """The moments and precision of a Dask collection, whose columns the estimator records."""
    precision = precision_of(training_rows(estimator, empty_row(X)))
    return summarise_blocks(_block_moments, Moments.merge, X), precision


def block_rows(block: Any) -> Matrix:
    """One block of a Dask collection as numbers. It may have no rows."""
    with input_errors():
        return check_array(block, accept_sparse="csr", ensure_min_samples=0, **UNSCANNED)


def check_count(count: int, n_rows: int, n_columns: int) -> None:
    """Refuse more components than the data has directions."""
    if count > min(n_rows, n_columns):
        raise InputError(
            f"Cannot keep {count:,} components of {n_rows:,} rows and {n_columns:,} columns "
            f"(n_samples = {n_rows}, n_features = {n_columns}). "
            f"Set n_components (-k) to {min(n_rows, n_columns):,} or fewer."
        )


def shares_of(parts: Array, total: float) -> Array:
    """`parts / total`, or zeros where nothing varies."""
    return parts / total if total > 0 else np.zeros_like(parts)


def _block_moments(block: Any) -> Moments:
    return Moments.of(block_rows(block))


def _project_block(origin: Array | None, axes: Array, block: Any) -> Array:
    return project(block_rows(block), origin, axes)
