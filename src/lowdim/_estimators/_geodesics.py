"""Distances along the neighbour graph, once its pieces are joined."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from sklearn.metrics import pairwise_distances

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix

# A sparse graph takes a length of zero for no link, so identical rows are this far apart.
_SHORTEST_LINK = 1e-300
_MOST_PIECES = 2000
_MOST_PIECES_ALL_JOINED = 20
_BRIDGE_ROWS = 3000
_LINKS_PER_BLOCK = 2_000_000


def connected_graph(
    links: Matrix, X: Matrix, metric: Any, options: dict[str, Any]
) -> tuple[Matrix, list[Note]]:
    """The links in both directions, with any separate pieces bridged at their closest rows."""
    graph = sparse.csr_array(links, dtype=float)
    graph.data = np.maximum(graph.data, _SHORTEST_LINK)
    count, pieces = csgraph.connected_components(graph, directed=False)
    if count == 1:
        return _both_ways(graph), []
    if count > _MOST_PIECES or (metric == "precomputed" and sparse.issparse(X)):
        raise InputError(
            f"The neighbour graph falls into {count:,} pieces, which Isomap cannot join. "
            "Use more neighbours (--neighbors) or a larger radius, and remove any repeated rows."
        )
    message = (
        f"The neighbour graph fell into {count:,} pieces. Joined them by straight lines, so "
        "distances between the pieces do not follow the data."
    )
    graph = graph + _bridges(X, pieces, metric, options)
    return _both_ways(graph), [Note("graph-disconnected", message, "--neighbors")]


def geodesics(graph: Matrix, landmarks: Array) -> Array:
    """The length of the shortest path from each row (down) to each landmark (across)."""
    lengths = np.empty((graph.shape[0], len(landmarks)))

    def fill(block: slice) -> None:
        lengths[:, block] = csgraph.dijkstra(graph, indices=landmarks[block]).T

    map_blocks(fill, row_blocks(len(landmarks), max(1, _LINKS_PER_BLOCK // graph.nnz)))
    return lengths


def through_neighbors(links: Matrix, lengths: Array) -> Array:
    """`geodesics` for new rows: each steps to one of its linked rows and goes on from there."""
    ends = links.indptr[1:-1]
    steps = zip(np.split(links.indices, ends), np.split(links.data, ends), strict=True)
    return np.array([(lengths[rows] + first[:, None]).min(axis=0) for rows, first in steps])


def _both_ways(graph: Matrix) -> Matrix:
    graph = sparse.csr_array(graph.maximum(graph.T))
    graph.indices, graph.indptr = sparse.safely_cast_index_arrays(graph)
    return graph


def _bridges(X: Matrix, pieces: Array, metric: Any, options: dict[str, Any]) -> Matrix:
    """Links between the closest rows of each two pieces; among many, a spanning tree of those."""
    first_of_each = np.unique(pieces, return_index=True)[1]
    rows = np.union1d(first_of_each, sample_rows(len(pieces), _BRIDGE_ROWS, seed=0))
    rows = rows[np.argsort(pieces[rows], kind="stable")]
    distances = np.maximum(_distances_among(X, rows, metric, options), _SHORTEST_LINK)
    edges = np.searchsorted(pieces[rows], np.arange(len(first_of_each) + 1))
    gaps = np.minimum.reduceat(np.minimum.reduceat(distances, edges[:-1], axis=1), edges[:-1])
    joined = sparse.csr_array(np.triu(gaps, 1))
    if len(gaps) > _MOST_PIECES_ALL_JOINED:
        joined = csgraph.minimum_spanning_tree(joined)

    def closest(one: int, other: int) -> Array:
        between = distances[edges[one] : edges[one + 1], edges[other] : edges[other + 1]]
        return np.asarray(edges[[one, other]] + np.unravel_index(between.argmin(), between.shape))

    start, end = np.array([closest(*pair) for pair in zip(*joined.nonzero(), strict=True)]).T
    return sparse.csr_array((distances[start, end], (rows[start], rows[end])), (len(pieces),) * 2)


def _distances_among(X: Matrix, rows: Array, metric: Any, options: dict[str, Any]) -> Array:
    if metric == "precomputed":
        return np.asarray(X[np.ix_(rows, rows)], dtype=float)
    points = X[rows].astype(float)
    if metric == "euclidean" and not sparse.issparse(X):
        points -= np.median(points, axis=0)
    return np.asarray(pairwise_distances(points, metric=metric, **options))
