"""Whether a reduction shows more than it would of noise. Both tests run on a sample."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.base import clone

from lowdim._blocks.threads import map_blocks, threads
from lowdim._core.errors import LowdimWarning
from lowdim._core.findings import GroupTest, ParallelAnalysis
from lowdim._core.matrices import dense, sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._linalg.moments import column_scatter

# A component that beats all of 19 shuffles would do so by chance one time in 20.
_SHUFFLES = 19
_SHUFFLED_CELLS = 1_500_000
_SHUFFLED_ROWS = (700, 10_000)
_SHUFFLED_COLUMNS = 2000
_FEWEST_SHUFFLED_ROWS = 5

_NOISE_MAPS = 5
_MAPPED_ROWS = 400
_MAPPED_COLUMNS = 1000
_FEWEST_MAPPED_ROWS = 30
_MOST_GROUPS = 20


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


def group_test(X: Matrix, reducer: Any, *, seed: int = 0) -> GroupTest | None:
    """Map a sample, and Gaussian noise of its covariance, and compare the groups in the maps.

    None if there are too few rows, or nothing varies.
    """
    sample = _narrow(X[sample_rows(X.shape[0], _MAPPED_ROWS, seed)])
    if len(sample) < _FEWEST_MAPPED_ROWS or not np.ptp(sample, axis=0).any():
        return None
    mapper = _quiet_copy(reducer)
    with threads(), warnings.catch_warnings(action="ignore", category=LowdimWarning):
        tables = [
            sample,
            *(
                _gaussian_like(sample, rng)
                for rng in np.random.default_rng(seed).spawn(_NOISE_MAPS)
            ),
        ]
        found = map_blocks(lambda table: _separation(clone(mapper).fit_transform(table)), tables)
    separation, groups = found[0]
    noise = [value for value, _ in found[1:]]
    return GroupTest(
        separation, noise, groups, real=_stands_out(separation, noise), rows=len(sample)
    )


def _narrow(sample: Matrix) -> Array:
    """The rows as a dense table, very wide ones turned into the space that they span."""
    sample = sample.astype(float)
    if sample.shape[1] <= _MAPPED_COLUMNS:
        return dense(sample)
    with threads():
        if not sparse.issparse(sample):
            return np.linalg.qr(sample.T, mode="r").T
        values, vectors = np.linalg.eigh(dense(sample @ sample.T))
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0)))


def _quiet_copy(reducer: Any) -> Any:
    """The reducer as it was set up, but for what suits only the whole table."""
    wanted = {
        "callback": None,
        "device": "cpu",
        "n_jobs": None,
        "gamma": getattr(reducer, "gamma_", None),
    }
    known = reducer.get_params()
    return clone(reducer).set_params(**{name: wanted[name] for name in wanted if name in known})


def _gaussian_like(sample: Array, rng: np.random.Generator) -> Array:
    """As many rows from the Gaussian of the sample's mean and covariance."""
    mean, n_rows = sample.mean(axis=0), len(sample)
    mixing = rng.normal(size=(n_rows, n_rows)) / np.sqrt(n_rows - 1)
    return np.asarray(mean + mixing @ (sample - mean))


def _separation(places: Array) -> tuple[float, int]:
    """The best mean silhouette of Ward's groups in a map, and how many groups give it."""
    distances = cdist(places, places)
    tree = hierarchy.ward(places)
    groupings = [hierarchy.fcluster(tree, k, "maxclust") - 1 for k in range(2, _MOST_GROUPS + 1)]
    return max((_silhouette(distances, labels), int(labels.max()) + 1) for labels in groupings)


def _silhouette(distances: Array, labels: Array) -> float:
    members = np.eye(labels.max() + 1, dtype=bool)[labels]
    sizes, sums = members.sum(axis=0), distances @ members
    if len(sizes) == 1:
        return 0.0
    own = sums[members] / np.maximum(sizes[labels] - 1, 1)
    other = np.where(members, np.inf, sums / sizes).min(axis=1)
    return float(np.where(sizes[labels] > 1, 1 - np.minimum(own / other, 1), 0).mean())


def _stands_out(separation: float, noise: list[float]) -> bool:
    return bool(separation > np.mean(noise) + max(0.05, 4 * np.std(noise, ddof=1)))
