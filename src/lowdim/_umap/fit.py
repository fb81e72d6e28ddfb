"""From the rows' neighbours to a map, stage by stage."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.lanes import LANES
from lowdim._core.types import Array, Matrix, Progress
from lowdim._maps.edges import split_edges
from lowdim._maps.limits import NEAREST_KEPT, refuse_beyond_memory
from lowdim._neighbors.graph import NeighborIndex
from lowdim._umap.classes import with_classes
from lowdim._umap.curve import Curve
from lowdim._umap.graph import directed_graph, joined, memberships
from lowdim._umap.layout import Epoch, Step, Strip, run_epoch
from lowdim._umap.start import spectral_start, standardised

_PEAK_BYTES_PER_NEIGHBOR = 64
_CURE = "Ask for fewer (--neighbors)"
_STRIP_CELLS = 8192
# The rows that an epoch draws its negative samples from. They fit the processor's cache.
_POOL_CELLS, _FEWEST_IN_POOL = 8192, 512


@dataclass(frozen=True)
class Settings:
    n_others: int
    local_connectivity: float
    union_share: float
    target_weight: float
    curve: Curve
    steps: list[Step]
    starts_spectrally: bool
    start_size: float
    seed: int


@dataclass(frozen=True, eq=False)
class FittedMap:
    positions: Array
    graph: Matrix
    recall: float | None
    nearest: Array | None
    """The first of each row's neighbours, where the rows were too many to search exactly."""


def fit_map(
    index: NeighborIndex,
    start: Array,
    classes: Array | None,
    settings: Settings,
    progress: Progress,
) -> FittedMap:
    """Neighbours, graph, layout. The work is done in the search's order of rows."""
    k = settings.n_others
    refuse_beyond_memory(len(start), k, _PEAK_BYTES_PER_NEIGHBOR, _CURE)
    progress("neighbours", 0.0)
    wanted = k if index.is_exact else min(max(k, NEAREST_KEPT), len(start) - 1)
    neighbors = index.graph(wanted, progress)
    order = np.arange(len(start)) if neighbors.order is None else neighbors.order

    progress("graph", None)
    weights = memberships(neighbors.distances[:, :k], settings.local_connectivity)
    directed = directed_graph(neighbors.indices[:, :k], weights)
    graph = joined(directed, settings.union_share)
    if classes is not None:
        graph = with_classes(graph, classes[order], settings.target_weight)
    linked = _with_lone_rows_linked(graph, neighbors.indices[:, 0])
    del directed, weights

    start = standardised(start[order], settings.seed)
    if settings.starts_spectrally:
        start = spectral_start(linked, start)
    positions = _lay_out(linked, start * settings.start_size, settings, progress)

    inverse, rows = np.argsort(order), order.astype(np.int32)
    graph = graph[inverse]
    graph = sparse.csr_array((graph.data, rows[graph.indices], graph.indptr), shape=graph.shape)
    nearest = None if neighbors.exact else rows[neighbors.indices[inverse, :NEAREST_KEPT]]
    return FittedMap(positions[inverse], graph, neighbors.recall, nearest)


def _with_lone_rows_linked(graph: Matrix, nearest: Array) -> Matrix:
    """A row with no edge would stay where it started. It follows its nearest row instead."""
    lone = np.flatnonzero(graph.sum(axis=1) < 1e-3)
    if not len(lone):
        return graph
    links = np.ones(len(lone), np.float32), (lone, nearest[lone])
    return graph + sparse.csr_array(links, shape=graph.shape)


def _lay_out(graph: Matrix, start: Array, settings: Settings, progress: Progress) -> Array:
    n_rows, dimensions = start.shape
    guide = np.ascontiguousarray(np.pad(start, ((0, 0), (0, dimensions % 2))), np.float32)
    before, after, width = guide.copy(), np.empty_like(guide), guide.shape[1]

    def strip_of(rows: slice) -> Strip:
        return Strip.at_rest(split_edges(graph[rows], rows.start, width, 0)[0], width)

    strips = map_blocks(strip_of, row_blocks(n_rows, LANES * -(-_STRIP_CELLS // LANES // width)))
    random = np.random.default_rng(settings.seed)
    shuffled = random.permutation(n_rows)
    size = min(n_rows, max(_FEWEST_IN_POOL, _POOL_CELLS // width))
    # The pool's end repeats its start, so that every row of it is drawn equally often.
    window = np.arange(size + LANES) % size

    guide_size = np.sqrt(start.var(axis=0).sum())

    def run_strip(epoch: Epoch, step: Step, at: int) -> None:
        run_epoch(strips[at], epoch, settings.curve, step, seeds[at])

    for done, step in enumerate(settings.steps):
        drawn = shuffled.take(done * size % n_rows + window, mode="wrap")
        pool = before.take(drawn, axis=0).T.copy()
        growth = float(np.sqrt(pool.var(axis=1).sum()) / guide_size)
        seeds = random.integers(2**62, size=len(strips)).tolist()
        epoch = Epoch(before, after, pool, guide, growth)
        map_blocks(partial(run_strip, epoch, step), range(len(strips)))
        before, after = after, before
        progress("UMAP", (done + 1) / len(settings.steps))
    positions = before[:, :dimensions]
    return np.asarray(positions - positions.mean(axis=0, dtype=float), np.float32)
