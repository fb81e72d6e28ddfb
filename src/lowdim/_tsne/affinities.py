"""The symmetric affinities P that a map should reproduce."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks, thread_count
from lowdim._core.compile import kernel
from lowdim._core.types import Array, Matrix
from lowdim._neighbors.search import Neighbors
from lowdim._tsne.calibration import calibrate

_CALIBRATION_CELLS = 100_000
_STRIP_ROWS = 4096
_MOST_STRIPS_PER_GROUP = 32


@dataclass(frozen=True, eq=False)
class Affinities:
    """Weights between rows, about 1 in all for each row, as CSR strips of consecutive rows.

    Strips let each later stage work, and give back memory, one strip at a time.
    """

    strips: list[Matrix]
    sigmas: Array
    perplexity: float


def conditional_affinities(neighbors: Neighbors, perplexity: float) -> Affinities:
    """p(j|i) over each row's neighbours, in one strip."""
    n_rows, k = neighbors.indices.shape
    weights, sigmas = np.empty((n_rows, k), np.float32), np.empty(n_rows)

    def calibrate_block(block: slice) -> None:
        weights[block], sigmas[block] = calibrate(neighbors.distances[block], perplexity)

    map_blocks(calibrate_block, row_blocks(n_rows, max(1, _CALIBRATION_CELLS // k)))
    starts = np.arange(n_rows + 1, dtype=sparse.get_index_dtype(maxval=n_rows * k)) * k
    matrix = sparse.csr_array(
        (weights.ravel(), neighbors.indices.ravel(), starts), shape=(n_rows, n_rows)
    )
    return Affinities([matrix], sigmas, perplexity)


def joint_affinities(conditional: Affinities) -> Affinities:
    """n·P: the average of p(j|i) and p(i|j)."""
    (forward,) = conditional.strips
    n_rows = forward.shape[0]
    starts, columns = forward.indptr.astype(np.int64), forward.indices.astype(np.int32, copy=False)
    outgoing = _Lines(starts, columns, forward.data)

    def average(strips: list[slice]) -> list[Matrix]:
        first = strips[0].start
        incoming = _incoming(outgoing, first, strips[-1].stop)
        places = np.full(n_rows, -1, np.int32)
        return [_averaged(outgoing, incoming, first, rows, places) for rows in strips]

    # Each group reads every edge to find its own, so groups are few. They change no result.
    strips = row_blocks(n_rows, _STRIP_ROWS)
    size = min(-(-len(strips) // thread_count()), _MOST_STRIPS_PER_GROUP)
    groups = map_blocks(average, [strips[group] for group in row_blocks(len(strips), size)])
    return replace(conditional, strips=[strip for group in groups for strip in group])


class _Lines(NamedTuple):
    """Edges as the three arrays of a CSR matrix."""

    starts: Array
    ends: Array
    weights: Array


def _unfilled(starts: Array, size: int) -> _Lines:
    return _Lines(starts, np.empty(size, np.int32), np.empty(size, np.float32))


def _incoming(outgoing: _Lines, first: int, stop: int) -> _Lines:
    """The edges that end in these rows: a part of the transpose."""
    counts = np.zeros(stop - first + 2, np.int64)
    _deal_incoming(outgoing, first, _unfilled(counts[1:], 0))
    incoming = _unfilled(np.cumsum(counts), counts.sum())
    _deal_incoming(outgoing, first, incoming._replace(starts=incoming.starts[:-1]))
    return incoming


def _averaged(outgoing: _Lines, incoming: _Lines, first: int, rows: slice, places: Array) -> Matrix:
    own = outgoing._replace(starts=outgoing.starts[rows.start : rows.stop + 1])
    others = incoming._replace(starts=incoming.starts[rows.start - first : rows.stop - first + 1])
    most = int(np.ptp(own.starts) + np.ptp(others.starts))
    starts, ends, weights = joint = _unfilled(np.zeros(len(own.starts), np.int32), most)
    _add_halves((own, others), places, joint)
    cells = weights[: starts[-1]].copy(), ends[: starts[-1]].copy(), starts
    return sparse.csr_array(cells, shape=(len(starts) - 1, len(places)))


@kernel
def _deal_incoming(outgoing: _Lines, first: int, incoming: _Lines) -> None:
    """Move each row's next start past its edges, which are stored too if there is room."""
    n_rows = np.uint64(len(incoming.starts) - 1)
    for row in range(len(outgoing.starts) - 1):
        for edge in range(np.uint64(outgoing.starts[row]), np.uint64(outgoing.starts[row + 1])):
            end = np.uint64(outgoing.ends[edge] - first)
            if end < n_rows:
                slot = np.uint64(incoming.starts[1:][end])
                incoming.starts[1:][end] += 1
                if len(incoming.ends):
                    incoming.ends[slot], incoming.weights[slot] = row, outgoing.weights[edge]


@kernel
def _add_halves(both: tuple[_Lines, _Lines], places: Array, joint: _Lines) -> None:
    """`places` has the slot of each end in the present row, and −1 for any other."""
    size = 0
    for row in range(len(joint.starts) - 1):
        for lines in both:
            for edge in range(np.uint64(lines.starts[row]), np.uint64(lines.starts[row + 1])):
                end = np.uint32(lines.ends[edge])
                # No branch: whether an edge is mutual cannot be predicted.
                is_new = places[end] < 0
                slot = places[end] + is_new * (size + 1)
                joint.ends[np.uint64(size)], joint.weights[np.uint64(size)] = end, 0
                joint.weights[np.uint64(slot)] += lines.weights[edge] * np.float32(0.5)
                places[end] = slot
                size += is_new
        for slot in range(np.uint64(joint.starts[row]), np.uint64(size)):
            places[np.uint32(joint.ends[slot])] = -1
        joint.starts[row + 1] = size
