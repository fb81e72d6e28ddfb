"""Whether a reduction shows more than it would of noise. Both tests run on a sample."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lowdim._blocks.threads import map_blocks, threads
from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import plural
from lowdim._linalg.moments import column_scatter

# A component that beats all of 19 shuffles would do so by chance one time in 20.
_SHUFFLES = 19
_SHUFFLED_CELLS = 1_500_000
_SHUFFLED_ROWS = (700, 10_000)
_SHUFFLED_COLUMNS = 2000
_FEWEST_SHUFFLED_ROWS = 5

_NOISE_MAPS = (5, 19)
_NOISE_ROWS = 2500
_MAPPED_ROWS = 1000
_MAPPED_COLUMNS = 1000
_FEWEST_MAPPED_ROWS = 30
_MOST_PERPLEXITY = 50
_LEAST_MARGIN = 0.02
_MOST_MARGIN = 0.05
# Below this share of rows apart from the largest group, only some groups have been shown real.
_FEW_APART = 0.2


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
    """A map's groups beside those in maps of Gaussian noise of the same covariance and size."""

    test: ClassVar[str] = "groups"
    separation: float
    """The share of rows in dense groups apart from the largest: 0 for one cloud."""
    noise_separations: list[float]
    groups: int
    real: bool
    rows: int

    def verdict(self) -> str:
        if not self.real:
            return "Do not trust groups in this map: its gaps are no clearer than noise can make."
        if self.separation < _FEW_APART:
            # A sample hides narrow gaps, so this says nothing against the other groups.
            return (
                "Some groups are real, with clearer gaps than in noise; "
                "others lie too close together for the test to tell."
            )
        return "The groups in the map are real: the gaps between them are clearer than in noise."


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
    from sklearn.base import clone

    from lowdim._findings.separation import separation

    sample = X[sample_rows(X.shape[0], _MAPPED_ROWS, seed)]
    n_rows = sample.shape[0]
    if n_rows < _FEWEST_MAPPED_ROWS or not column_scatter(sample)[1].any():
        return None
    mapper = _for_sample(reducer, n_rows)
    # Small maps vary more by chance, and cost less.
    rngs = np.random.default_rng(seed).spawn(int(np.clip(_NOISE_ROWS // n_rows, *_NOISE_MAPS)))
    with threads():
        sample = _narrow(sample.astype(float))
        tables = [sample, *(_gaussian_like(sample, rng) for rng in rngs)]
        found = map_blocks(lambda table: separation(clone(mapper).fit_transform(table)), tables)
    (share, groups), noise = found[0], [share for share, _ in found[1:]]
    # The more readily noise breaks up, the less its few maps say about how far it can go.
    margin = min(_LEAST_MARGIN + 2 * float(np.mean(noise)), _MOST_MARGIN)
    return GroupTest(share, noise, groups, real=share > max(noise) + margin, rows=n_rows)


def _narrow(sample: Matrix) -> Array:
    """The rows as a dense table, very wide ones turned into the space that they span."""
    if sample.shape[1] <= _MAPPED_COLUMNS:
        return dense(sample)
    values, vectors = np.linalg.eigh(dense(sample @ sample.T))
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0)))


def _for_sample(reducer: Any, n_rows: int) -> Any:
    """The reducer as it was set up, but for the settings that suit only the whole table."""
    given = reducer.get_params()
    changes = {
        "callback": None,
        "device": "cpu",
        "n_jobs": None,
        "gamma": getattr(reducer, "gamma_", given.get("gamma")),
        "perplexity": min(given.get("perplexity", np.inf), _MOST_PERPLEXITY, (n_rows - 1) // 3),
    }
    return type(reducer)(**{name: changes.get(name, value) for name, value in given.items()})


def _gaussian_like(sample: Array, rng: np.random.Generator) -> Array:
    """As many rows from the Gaussian of the sample's mean and covariance."""
    mean, n_rows = sample.mean(axis=0), len(sample)
    mixing = rng.normal(size=(n_rows, n_rows)) / np.sqrt(n_rows - 1)
    return np.asarray(mean + mixing @ (sample - mean))
