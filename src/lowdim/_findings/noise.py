"""Whether a reduction shows more than it would of noise."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import plural
from lowdim._findings.clusters import ClusterFinding

_CONTROL_ROWS = 500


@dataclass(frozen=True, eq=False)
class ParallelAnalysis:
    """A PCA's components beside those of the same columns, made independent of each other."""

    test: ClassVar[str] = "parallel-analysis"
    shares: Array
    noise_shares: Array
    real_components: int
    rows: int

    def verdict(self) -> str:
        if self.real_components == 0:
            return "No component stands above noise: unrelated columns would look much the same."
        verb = "stands" if self.real_components == 1 else "stand"
        return f"{plural(self.real_components, 'component')} {verb} above noise."


@dataclass(frozen=True)
class GroupTest:
    """The test for gaps between a map's groups, in the terms that summary.json promises."""

    test: ClassVar[str] = "groups"
    separation: float
    """The share of rows in real clusters other than the largest: 0 for one cloud."""
    noise_separations: list[float]
    groups: int
    real: bool
    rows: int

    def verdict(self) -> None:
        """None, as `ClusterFinding.verdict` already says it."""


def group_test(X: Matrix, finding: ClusterFinding, metric: str, seed: int) -> GroupTest:
    """The finding on `X`, beside the same test on Gaussian noise with a sample's covariance."""
    from lowdim._clusters.find import find_clusters
    from lowdim._clusters.projection import Projection

    rows = X[sample_rows(X.shape[0], _CONTROL_ROWS, seed)]
    sample = Projection.fit(rows, metric=metric, seed=seed).points(rows).astype(float)
    mixing = np.random.default_rng(seed).normal(size=(len(sample), len(sample)))
    noise = find_clusters(mixing @ (sample - sample.mean(axis=0)), seed=seed)
    control = float(np.mean(noise.labels > 0))
    real, tested = finding.supported > 1, len(finding.labels)
    return GroupTest(finding.apart, [control], finding.supported, real, tested)
