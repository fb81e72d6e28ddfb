"""Clusters that gaps in the data part, under scikit-learn's contract."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import Tags

from lowdim._blocks.threads import threads
from lowdim._clusters.assigner import Assigner
from lowdim._clusters.find import Clustering, find_clusters
from lowdim._clusters.projection import Projection
from lowdim._core.options import ClusterCount
from lowdim._core.state import POSITIVE, Saved, State
from lowdim._core.types import Array
from lowdim._estimators import _parameters as allow
from lowdim._estimators._base import Estimator, check_parameters, new_rows, seed_of, training_rows


class Clusters(ClusterMixin, Estimator):
    """Groups of rows with real gaps between them, so that one cloud is one cluster.

    Parameters
    ----------
    n_clusters : "auto" gives as many as the data supports. A number gives that many segments,
        whether or not gaps part them.
    metric : "euclidean" or "cosine".
    n_jobs : Threads; None is every core. The clusters are the same for any number.

    Attributes
    ----------
    labels_ : Each row's cluster, from 0 for the largest.
    n_clusters_ : How many there are.
    n_supported_ : How many "auto" gives.
    boundaries_ : The pairs of clusters that are adjacent, one to a row.
    real_boundaries_ : For each of those, whether a real gap parts the two.
    """

    _allowed: ClassVar[allow.Allowed] = {
        "n_clusters": [allow.one_of("auto"), allow.whole(1)],
        "metric": [allow.one_of("euclidean", "cosine")],
        "random_state": [allow.SEED],
        "n_jobs": [allow.NONE, allow.whole()],
    }
    _state: ClassVar[State] = {
        "_origin": Saved("columns"),
        "_axes": Saved("dims columns", optional=True),
        "_unit": Saved(least=POSITIVE),
        "_centres": Saved("clusters dims"),
        "_centre_groups": Saved("clusters", "i", indexes="clusters"),
        "_prototypes": Saved("prototypes dims"),
        "_prototype_groups": Saved("prototypes", "i", indexes="clusters"),
        "n_clusters_": Saved(kinds="i", least=1, counts="clusters"),
        "n_supported_": Saved(kinds="i", least=1),
        "boundaries_": Saved("boundaries ends", "i", indexes="clusters"),
        "real_boundaries_": Saved("boundaries", "b"),
        "labels_": Saved("rows", "i", indexes="clusters", optional=True),
    }

    def __init__(
        self,
        n_clusters: ClusterCount = "auto",
        *,
        metric: str = "euclidean",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored.

        Give the columns themselves and not their principal components, which would hide that a
        column is discrete: its steps could then pass for gaps.
        """
        check_parameters(self)
        X, seed = training_rows(self, X), seed_of(self.random_state)
        with threads(self.n_jobs):
            found = find_clusters(X, count=self.n_clusters, metric=self.metric, seed=seed)
        self.labels_ = found.labels
        return self._keep(found)

    def predict(self, X: Any) -> Array:
        """The cluster of each row, whatever its batch. A training row gets its own label."""
        X = new_rows(self, X)
        projection = Projection(self.metric == "cosine", self._origin, self._axes, self._unit)
        parts = self._prototypes, self._prototype_groups, self._centres, self._centre_groups
        with threads(self.n_jobs):
            return Assigner(projection, *parts).assign(X)

    def _keep(self, found: Clustering) -> Self:
        """Hold all of a clustering that does not grow with the rows."""
        assigner, projection = found.assigner, found.assigner.projection
        self._origin, self._axes, self._unit = projection.origin, projection.axes, projection.unit
        self._centres, self._prototypes = assigner.centres, assigner.prototypes
        groups, self._centre_groups = np.unique(assigner.centre_groups, return_inverse=True)
        self._prototype_groups = np.searchsorted(groups, assigner.prototype_groups)
        self.n_features_in_ = len(self._origin)
        self.n_clusters_, self.n_supported_ = len(self._centres), found.supported
        self.boundaries_ = np.array([each.pair for each in found.boundaries], int).reshape(-1, 2)
        self.real_boundaries_ = np.array([each.real for each in found.boundaries], bool)
        return self

    def _check_state(self) -> None:
        super()._check_state()
        narrowed = self._axes is None and self._centres.shape[1] != self.n_features_in_
        if narrowed or set(self._prototype_groups) != set(self._centre_groups):
            raise ValueError("the parts of its clusters disagree")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
