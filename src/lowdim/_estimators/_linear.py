"""What PCA, the truncated SVD and LDA share: a projection, of arrays and of Dask collections."""

from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from lowdim._blocks.collections import empty_row, is_dask, map_rows
from lowdim._core.errors import InputError, input_errors
from lowdim._core.state import Saved, State
from lowdim._core.types import Array, Matrix
from lowdim._estimators._base import FLOATS, UNSCANNED, Embedder, new_rows, unmasked
from lowdim._estimators._from_moments import block_rows
from lowdim._linalg.project import project


class LinearProjection(Embedder):
    """An estimator whose `transform` is `(X - origin) @ axes.T`."""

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

    def _linear_axes(self) -> Array:
        return self._projection()[1].T

    def _scores(self, X: Any) -> Array:
        """Reduced rows handed to `inverse_transform`, checked."""
        check_is_fitted(self)
        with input_errors():
            scores: Array = check_array(unmasked(X), dtype=FLOATS, ensure_min_features=0)
        if scores.shape[1] != self._n_features_out:
            raise InputError(
                f"X has {scores.shape[1]} columns, but {type(self).__name__} made "
                f"{self._n_features_out}. Give it rows as transform returned them."
            )
        return scores


class PrincipalProjection(LinearProjection):
    """A projection on axes of falling variance, which the findings describe as components."""

    _state: ClassVar[State] = {
        "components_": Saved("dims columns"),
        "singular_values_": Saved("dims", least=0),
        "explained_variance_": Saved("dims", least=0),
        "explained_variance_ratio_": Saved("dims", least=0),
    }

    def _own_scores(self) -> dict[str, float]:
        return {"variance_kept": min(1.0, float(self.explained_variance_ratio_.sum()))}

    def _variance_shares(self, X: Matrix) -> Array:
        """Each component's share of the variance of the training rows `X`."""
        return np.asarray(self.explained_variance_ratio_, dtype=float)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)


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


def _project_block(origin: Array | None, axes: Array, block: Any) -> Array:
    return project(block_rows(block), origin, axes)
