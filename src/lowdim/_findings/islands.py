"""Where a map draws apart rows that no gap parts in the data, and whether a column explains it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix

_ROWS, _CELLS = 2_500, 5_000_000
# A strait is this many times as wide as the distance to a near neighbour, and wide enough to see.
_NEIGHBOR, _STRAIT, _VISIBLE = 4, 2.5, 0.025
_FEWEST_ROWS, _LEAST_SHARE = 6, 0.004
# A cluster is broken if this share of its rows lies off its largest island.
_OFF_MAINLAND = 0.15
_MOST_LEVELS, _PURE, _EXPLAINED = 20, 0.97, 0.8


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
    """`groups` are the clusters that the data supports, and `labels` those that the user sees."""
    rows = sample_rows(len(places), _ROWS, seed)
    islands = _islands(places[rows, :3].astype(float))
    groups, broken = groups[rows], np.zeros(len(rows), bool)
    fewest = max(_FEWEST_ROWS, _LEAST_SHARE * len(rows))
    for group in np.unique(groups):
        own = groups == group
        sizes = np.bincount(islands[own], minlength=islands.max() + 1)
        # A few rows that strayed to another cluster's island do not make one of their own.
        sizes[(sizes < fewest) | (2 * sizes <= np.bincount(islands))] = 0
        if sizes.sum() - sizes.max() >= _OFF_MAINLAND * own.sum():
            broken |= own & (sizes[islands] > 0)
    if not broken.any():
        return None
    rows, islands, groups = rows[broken], islands[broken], groups[broken]
    sizes = np.bincount(labels[rows])
    clusters = np.flatnonzero(sizes >= min(fewest, sizes.max())) + 1
    columns = _explaining_columns(X[rows], islands, groups)
    return Islands(clusters.tolist(), len(np.unique(islands)), [names[at] for at in columns])


def _islands(places: Array) -> Array:
    """The connected parts of a map. A lone point is its own, and bridges nothing."""
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    spots, spot_of, copies = np.unique(places, axis=0, return_inverse=True, return_counts=True)
    radii = KDTree(places).query(spots, [min(_NEIGHBOR + 1, len(places))])[0][:, 0]
    extent = np.linalg.norm(np.subtract(*np.quantile(places, [0.99, 0.01], axis=0)))
    strait = max(_STRAIT * np.median(np.repeat(radii, copies)), _VISIBLE * extent)
    pairs = KDTree(spots).query_pairs(strait, output_type="ndarray")
    pairs = pairs[(radii[pairs] <= strait).all(axis=1)]
    links = sparse.coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (len(spots),) * 2)
    return np.asarray(connected_components(links, directed=False)[1][spot_of.ravel()])


def _explaining_columns(X: Matrix, islands: Array, groups: Array) -> list[int]:
    """The columns that have one value on each island, if together they tell the islands apart."""
    islands = np.unique(islands, return_inverse=True)[1]
    home = groups[np.unique(islands, return_index=True)[1]]
    width, values = _CELLS // len(islands), {}
    for start in range(0, X.shape[1], width):
        block = dense(X[:, start : start + width])
        # A column that has one value on an island has it as its median there.
        typical = np.array([np.median(block[islands == at], axis=0) for at in range(len(home))])
        for column in np.flatnonzero((block == typical[islands]).mean(axis=0) >= _PURE):
            kinds = len(np.unique(np.column_stack([home, typical[:, column]]), axis=0))
            if kinds > len(np.unique(home)) and len(np.unique(block[:, column])) <= _MOST_LEVELS:
                values[start + int(column)] = typical[:, column]
    told_apart = len(np.unique(np.column_stack([home, *values.values()]), axis=0))
    clusters = len(np.unique(home))
    return list(values) if told_apart - clusters >= _EXPLAINED * (len(home) - clusters) else []
