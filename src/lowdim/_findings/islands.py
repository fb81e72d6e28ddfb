"""Where a map draws apart rows that no gap parts in the data, and whether a column explains it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._findings.markers import cross_counts

_ROWS = 2_500
# A gap is this many times as wide as the distance to a near neighbour, and wide enough to see.
_NEIGHBOR, _GAP, _VISIBLE = 4, 2.5, 0.025
# A core point has its near neighbours within this share of a gap.
_CORE = 0.7
_FEWEST_ROWS, _LEAST_SHARE = 6, 0.004
# A cluster is broken if this share of its rows lies off its largest island.
_OFF_LARGEST = 0.15
# A column is discrete if so few values cover this share of the rows. Filled cells are the rest.
_MOST_LEVELS, _COVERED = 12, 0.95
# It parts two islands if its values overlap less than this on them (Bhattacharyya's coefficient).
_OVERLAP = 0.2
_CANDIDATES, _EXPLAINED = 100, 0.9


@dataclass(frozen=True)
class Islands:
    clusters: list[int]
    """Those that the map breaks up, from 1."""
    count: int
    """The islands that they are drawn as."""
    columns: list[str]
    """The discrete columns whose values the islands are, if they are."""


def false_islands(
    places: Array, groups: Array, labels: Array, X: Matrix, names: list[str], seed: int
) -> Islands | None:
    """`groups` are the clusters that the data supports, and `labels` those that the user sees.

    `names` gives the user's column behind each column of X.
    """
    rows = sample_rows(len(places), _ROWS, seed)
    islands = _islands(places[rows, :3].astype(float))
    groups, broken = groups[rows], np.zeros(len(rows), bool)
    fewest = max(_FEWEST_ROWS, _LEAST_SHARE * len(rows))
    for group in np.unique(groups):
        own = groups == group
        sizes = np.bincount(islands[own], minlength=islands.max() + 1)
        # A few rows that strayed to another cluster's island do not make one of their own.
        sizes[(sizes < fewest) | (2 * sizes <= np.bincount(islands))] = 0
        if sizes.sum() - sizes.max() >= _OFF_LARGEST * own.sum():
            broken |= own & (sizes[islands] > 0)
    if not broken.any():
        return None
    rows, islands, groups = rows[broken], islands[broken], groups[broken]
    sizes = np.bincount(labels[rows])
    clusters = np.flatnonzero(sizes >= min(fewest, sizes.max())) + 1
    columns = dict.fromkeys(names[at] for at in _explaining_columns(X[rows], islands, groups))
    return Islands(clusters.tolist(), len(np.unique(islands)), list(columns))


def _islands(places: Array) -> Array:
    """The connected components of a map's core points, as in DBSCAN. Any other point is its own."""
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    spots, spot_of, copies = np.unique(places, axis=0, return_inverse=True, return_counts=True)
    radii = KDTree(places).query(spots, [min(_NEIGHBOR + 1, len(places))])[0][:, 0]
    extent = np.linalg.norm(np.subtract(*np.quantile(places, [0.99, 0.01], axis=0)))
    gap = max(_GAP * np.median(np.repeat(radii, copies)), _VISIBLE * extent)
    pairs = KDTree(spots).query_pairs(gap, output_type="ndarray")
    pairs = pairs[(radii[pairs] <= _CORE * gap).all(axis=1)]
    links = sparse.coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (len(spots),) * 2)
    return np.asarray(connected_components(links, directed=False)[1][spot_of.ravel()])


def _explaining_columns(X: Matrix, islands: Array, groups: Array) -> list[int]:
    """The fewest discrete columns that tell each cluster's islands apart, if any do."""
    _, firsts, islands = np.unique(islands, return_index=True, return_inverse=True)
    pairs = np.triu(groups[firsts, None] == groups[firsts], 1)
    sizes = np.bincount(islands)
    means = dense(sparse.csr_array((1 / sizes[islands], (islands, np.arange(len(islands))))) @ X)
    parted = {}
    for column in np.argsort(-means.var(axis=0), kind="stable")[:_CANDIDATES].tolist():
        values = dense(X[:, [column]])[:, 0]
        _, codes, ties = np.unique(values, return_inverse=True, return_counts=True)
        common = np.sort(ties)[-_MOST_LEVELS:]
        if common[common > 1].sum() >= _COVERED * len(codes):
            roots = np.sqrt(cross_counts(islands, codes, len(ties)) / sizes[:, None])
            parted[column] = (roots @ roots.T < _OVERLAP)[pairs]
    chosen, left = [], np.ones(np.count_nonzero(pairs), bool)
    while gains := {column: n for column, own in parted.items() if (n := np.sum(own & left))}:
        chosen.append(max(gains, key=gains.__getitem__))
        left &= ~parted[chosen[-1]]
    return sorted(chosen) if left.mean() <= 1 - _EXPLAINED else []
