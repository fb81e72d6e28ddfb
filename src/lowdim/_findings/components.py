"""The axes of a PCA or a truncated SVD."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lowdim._core.types import Array, Matrix

if TYPE_CHECKING:
    from lowdim._estimators._linear import PrincipalProjection


@dataclass(frozen=True, eq=False)
class Decomposition:
    variance_shares: Array
    """Each component's share of the variance; goes on past the kept ones where that is cheap."""
    axes: Array
    """Kept components by prepared columns, each of unit length."""
    loadings: Array
    """`axes` scaled by each component's standard deviation."""
    mean: Array

    @classmethod
    def of(cls, fitted: PrincipalProjection, X: Matrix) -> Decomposition:
        axes, origin = np.asarray(fitted.components_, dtype=float), fitted._projection()[0]
        loadings = axes * np.sqrt(fitted.explained_variance_)[:, None]
        mean = np.zeros(X.shape[1]) if origin is None else origin
        return cls(fitted._variance_shares(X), axes, loadings, mean)

    def heaviest(self, component: int) -> Array:
        """Positions of the columns by their weight in one component, the heaviest first."""
        return np.argsort(-np.abs(self.axes[component]), kind="stable")
