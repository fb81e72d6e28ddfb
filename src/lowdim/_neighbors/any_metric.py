"""Search by precomputed distances, or by a metric that has no kernel here, through scikit-learn."""

from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from lowdim._core.errors import InputError, input_errors
from lowdim._core.types import Matrix, Progress, silent
from lowdim._neighbors.search import Neighbors


class AnyMetricIndex:
    """Exact search with the methods of a `PointIndex`, on rows as the user gave them."""

    def __init__(self, X: Matrix, metric: Any, metric_params: dict[str, Any] | None) -> None:
        with input_errors():
            self._search = NearestNeighbors(metric=metric, metric_params=metric_params).fit(X)

    def query(self, rows: Matrix, k: int) -> Neighbors:
        with input_errors():
            distances, indices = self._search.kneighbors(rows, k)
        if not np.isfinite(distances).all():
            raise InputError("This metric gives NaN or infinite distances here. Choose another.")
        return Neighbors(indices.astype(np.int32), distances)

    def among_themselves(self, k: int, progress: Progress = silent) -> Neighbors:
        return self.query(None, k)
