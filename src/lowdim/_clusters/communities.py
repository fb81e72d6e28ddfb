"""Louvain communities of the shared-neighbour graph, each of them connected."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.compile import kernel
from lowdim._core.types import Array, Matrix

# A single cloud is cut up at any resolution near 1, and merging undoes that. Higher ones also
# cut along shallow valleys inside tightly linked groups. Small graphs can afford the finer cuts.
_RESOLUTION, _SMALL_RESOLUTION, _SMALL_NODES = 0.6, 1.0, 1_000
# Modularity alone lets a large community swallow a small one that it barely touches.
_LEAST_CONDUCTANCE = 0.01
# Rounding could otherwise pass a node back and forth for ever.
_MOST_VISITS = 50


def neighbor_graph(indices: Array, copies: Array) -> Matrix:
    """A symmetric graph whose edges weigh more the more neighbours their ends share.

    `copies` is the number of observations that each node stands for.
    """
    n_rows, k = indices.shape
    indices = np.ascontiguousarray(indices, np.int32)
    weights = np.empty(indices.shape, np.float32)
    map_blocks(
        lambda rows: _count_shared(indices, rows.start, np.zeros(n_rows, np.uint8), weights[rows]),
        row_blocks(n_rows, 32_768),
    )
    if copies.max() > 1:
        weights *= np.sqrt(copies[:, None] * copies[indices].astype(float))
    starts = np.arange(0, n_rows * k + 1, k, dtype=np.int32)
    directed = sparse.csr_array((weights.ravel(), indices.ravel(), starts), (n_rows, n_rows))
    return directed + directed.T


def find_communities(graph: Matrix, seed: int) -> Array:
    """Each node's community, numbered from 0."""
    random = np.random.default_rng(seed)
    resolution = _RESOLUTION if graph.shape[0] > _SMALL_NODES else _SMALL_RESOLUTION
    levels = []
    while True:
        labels = _improve(graph, np.arange(graph.shape[0]), resolution, random)
        if labels.max() + 1 == len(labels):
            break
        levels.append((graph, labels))
        graph = contract(graph, labels)
    # Nodes that an early level grouped wrongly get to move again on the way back down.
    for graph, coarser in reversed(levels):
        labels = _improve(graph, labels[coarser], resolution, random)
    return _connected_parts(graph, labels)


def contract(graph: Matrix, labels: Array) -> Matrix:
    """The graph with one node for each label, and the edges between them summed."""
    nodes = np.arange(len(labels), dtype=np.int32)
    members = sparse.csr_array((np.ones(len(nodes), np.float32), (labels.astype(np.int32), nodes)))
    return sparse.csr_array(members @ graph @ members.T)


def _connected_parts(graph: Matrix, labels: Array) -> Array:
    inside = graph.copy()
    inside.data *= labels[graph.indices] == np.repeat(labels, np.diff(graph.indptr))
    inside.eliminate_zeros()
    # In a symmetric graph the strong components are the same, and need no transpose.
    return np.asarray(connected_components(inside, connection="strong")[1])


def _improve(graph: Matrix, labels: Array, resolution: float, random: np.random.Generator) -> Array:
    n_nodes = len(labels)
    labels = labels.astype(np.int32)
    degrees = graph.sum(axis=1).astype(float)
    _move_nodes(
        graph.indptr.astype(np.int64),
        graph.indices.astype(np.int32, copy=False),
        graph.data,
        degrees,
        resolution / degrees.sum(),
        labels,
        np.bincount(labels, degrees, n_nodes),
        random.permutation(n_nodes),
        np.ones(n_nodes, np.uint8),
        np.zeros(n_nodes),
        np.empty(n_nodes, np.int32),
    )
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)


@kernel
def _count_shared(indices: Array, first: int, marks: Array, weights: Array) -> None:
    k = indices.shape[1]
    for offset in range(len(weights)):
        row = first + offset
        for place in range(k):
            marks[indices[row, place]] = 1
        for place in range(k):
            shared = 1
            for other in range(k):
                shared += marks[indices[indices[row, place], other]]
            weights[offset, place] = shared
        for place in range(k):
            marks[indices[row, place]] = 0


@kernel
def _move_nodes(
    starts: Array,
    ends: Array,
    weights: Array,
    degrees: Array,
    penalty: float,
    labels: Array,
    volumes: Array,
    queue: Array,
    queued: Array,
    links: Array,
    linked: Array,
) -> None:
    """Move nodes to the community that raises modularity most, revisiting those next to a move."""
    n_nodes = len(labels)
    head, tail = 0, n_nodes
    while head < tail and head < _MOST_VISITS * n_nodes:
        node = queue[head % n_nodes]
        head += 1
        queued[node] = 0
        count = 0
        for edge in range(starts[node], starts[node + 1]):
            if ends[edge] != node:
                label = labels[ends[edge]]
                if links[label] == 0:
                    linked[count] = label
                    count += 1
                links[label] += weights[edge]

        own = best = labels[node]
        volumes[own] -= degrees[node]
        best_gain = links[own] - penalty * degrees[node] * volumes[own]
        for place in range(count):
            label = linked[place]
            gain = links[label] - penalty * degrees[node] * volumes[label]
            touches = links[label] > _LEAST_CONDUCTANCE * min(degrees[node], volumes[label])
            links[label] = 0
            if label != own and touches and gain > best_gain:
                best, best_gain = label, gain
        volumes[best] += degrees[node]
        if best == own:
            continue

        labels[node] = best
        for edge in range(starts[node], starts[node + 1]):
            other = ends[edge]
            if queued[other] == 0 and labels[other] != best:
                queued[other] = 1
                queue[tail % n_nodes] = other
                tail += 1
