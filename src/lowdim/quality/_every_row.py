"""The recall of every row of a table that is too large to rank: lists of neighbours suffice."""

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks, thread_count
from lowdim._core.matrices import row_dots
from lowdim._core.types import Array
from lowdim.quality._distances import TIE, Distances, distances_to
from lowdim.quality._ranks import rank, smallest

# In the nominal nanoseconds of `Distances.pair_cost`.
_BUDGET = 2e9
_SELECTION_COST = 2.5
_SINGLE_PRECISION_GAIN = 2.5
_INDEXED_CELLS = 60_000_000
_TREE_WIDTH = 4
_QUERY_ROWS = 256


def is_affordable(original: Distances, reduced: Distances, *, is_map: bool) -> bool:
    if _uses_index(original, is_map):
        is_narrow = reduced.width <= _TREE_WIDTH
        return original.n_rows * original.width <= _INDEXED_CELLS and is_narrow
    return original.n_rows**2 * (_pair_cost(original) + _pair_cost(reduced)) <= _BUDGET


def every_rows_recall(
    original: Distances, reduced: Distances, k: int, metric: str, *, is_map: bool
) -> Array:
    """By searches that are in float32 or approximate, so check it against a sample."""
    rows = np.arange(original.n_rows)
    if _uses_index(original, is_map):
        from lowdim._neighbors.graph import NeighborIndex, Points

        true = NeighborIndex(Points.of(original.X, metric)).graph(k + 1).as_given().indices
    else:
        true = _nearest(original, k + 1)
    kept = _nearest(reduced, k)
    recall = (kept[:, :, None] == true[:, None, :k]).any(axis=2).mean(axis=1)
    # A list holds only some of the rows that tie for its last place.
    last, following = distances_to(original, rows, true[:, k - 1 :]).T
    tied = np.flatnonzero(np.isclose(last, following, rtol=TIE, atol=0))
    recall[tied] = recall_of(original, tied, kept[tied], true[tied, k - 1])
    return np.asarray(recall)


def recall_of(space: Distances, rows: Array, others: Array, last: Array) -> Array:
    """The share of each row's line of `others` that is no farther than its `last` neighbour."""
    distances = distances_to(space, rows, np.column_stack([last, others]))
    reach = distances[:, :1]
    return np.asarray((distances[:, 1:] <= reach + TIE * np.abs(reach)).mean(axis=1))


def _uses_index(original: Distances, is_map: bool) -> bool:
    """The index is compiled, which costs a map nothing more and would slow a PCA's start."""
    return is_map and not sparse.issparse(original.X) and original.width > _TREE_WIDTH


def _pair_cost(space: Distances) -> float:
    if not space.is_dense_euclidean:
        return _SELECTION_COST + space.pair_cost
    if space.width <= _TREE_WIDTH:
        return 0.0  # A k-d tree compares few pairs.
    return _SELECTION_COST + space.pair_cost / _SINGLE_PRECISION_GAIN


def _nearest(space: Distances, k: int) -> Array:
    """Each row's `k` nearest others, nearest first."""
    from scipy.spatial import KDTree

    if not space.is_dense_euclidean:
        return rank(space, np.arange(space.n_rows), k=k).nearest
    points = space.points(slice(None))
    if space.width > _TREE_WIDTH:
        return _nearest_by_products((points / (np.abs(points).max() or 1)).astype(np.float32), k)
    found = KDTree(points).query(points, k + 1, workers=thread_count())[1]
    # A row's copy may come before the row itself.
    is_self = found == np.arange(len(found))[:, None]
    return np.asarray(np.where(is_self, found[:, :1], found)[:, 1:])


def _nearest_by_products(points: Array, k: int) -> Array:
    half_squares = row_dots(points, points) / 2

    def search(block: slice) -> Array:
        distances = points[block] @ points.T
        np.subtract(half_squares, distances, out=distances)
        np.fill_diagonal(distances[:, block], np.inf)
        found = smallest(distances, k)
        order = np.argsort(np.take_along_axis(distances, found, axis=1), axis=1, kind="stable")
        return np.take_along_axis(found, order, axis=1)

    return np.vstack(map_blocks(search, row_blocks(len(points), _QUERY_ROWS)))
