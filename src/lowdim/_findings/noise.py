"""Whether a reduction shows more than it would of noise."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lowdim._blocks.threads import map_blocks, threads
from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import plural
from lowdim._findings.clusters import ClusterFinding
from lowdim._linalg.moments import column_scatter

# A component that beats all of 19 shuffles would do so by chance one time in 20.
_SHUFFLES = 19
_SHUFFLED_CELLS = 1_500_000
_SHUFFLED_ROWS = (700, 10_000)
_SHUFFLED_COLUMNS = 2000
_FEWEST_SHUFFLED_ROWS = 5

_CONTROL_ROWS = 500


@dataclass(frozen=True, eq=False)
class ParallelAnalysis:
    """A PCA's components beside those of the same columns, each shuffled on its own."""

    test: ClassVar[str] = "parallel-analysis"
    shares: Array
    noise_shares: Array
    real_components: int
    rows: int

    def verdict(self) -> str:
        if self.real_components == 0:
            return "No component stands above noise: shuffled columns would look much the same."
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
        """The finding on clusters words it."""


def parallel_analysis(X: Matrix, *, seed: int = 0) -> ParallelAnalysis | None:
    """Count the leading components that stand above those of shuffled columns.

    None if there are too few rows, or nothing varies.
    """
    size = int(np.clip(_SHUFFLED_CELLS // X.shape[1], *_SHUFFLED_ROWS))
    sample = X[sample_rows(X.shape[0], size, seed)]
    mean, squares = column_scatter(sample)
    if sample.shape[0] < _FEWEST_SHUFFLED_ROWS or not squares.any():
        return None
    # Shuffling leaves each column's variance as it is, so choosing by it favours neither side.
    widest = np.argsort(-squares, kind="stable")[
        : min(_SHUFFLED_COLUMNS, np.count_nonzero(squares))
    ]
    centred = dense(sample[:, widest]) - mean[widest]
    columns = np.ascontiguousarray(centred.T / np.sqrt(squares.sum()))

    def shuffled_shares(rng: np.random.Generator) -> Array:
        return _shares(rng.permuted(columns, axis=1))

    with threads():
        shares = _shares(columns)
        noise = np.max(map_blocks(shuffled_shares, np.random.default_rng(seed).spawn(_SHUFFLES)), 0)
    above = np.append(shares > noise * (1 + 1e-9), False)
    return ParallelAnalysis(shares, noise, int(above.argmin()), rows=sample.shape[0])


def _shares(columns: Array) -> Array:
    """The falling eigenvalues of the cross-products of `columns`, which lie one to a line."""
    short = columns if len(columns) <= columns.shape[1] else columns.T
    return np.maximum(np.linalg.eigvalsh(short @ short.T)[::-1], 0)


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
