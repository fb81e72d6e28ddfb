"""The pull of each row's neighbours: Σ p·q·(yᵢ − yⱼ), where q = 1 / (1 + d²)."""

from typing import Any, NamedTuple

import numpy as np

from lowdim._core.compile import kernel, subroutine
from lowdim._core.lanes import LANES, gather_pairs, load, prefetch, splat, store
from lowdim._core.types import Array, Matrix

# Rows are sorted by their number of edges only within a window, to stay near their neighbours.
_WINDOW = 512
# Among the gathers, the processor does not fetch the edges ahead by itself.
_AHEAD = 512


class Edges(NamedTuple):
    """Some edges of a strip of rows, in bundles of sixteen rows with about as many edges each.

    A bundle stores its rows' first edges side by side, then their second edges, and so on; short
    rows are padded with edges of no weight. Each lane then sums one row.
    """

    rows: Array
    starts: Array
    offsets: Array
    """Where each edge's other end is in the flattened positions."""
    weights: Array


def split_edges(strip: Matrix, first_row: int, width: int, threshold: float) -> tuple[Edges, Edges]:
    """The edges of at least `threshold`, and the rest, for positions of `width` columns."""
    starts, columns = strip.indptr.astype(np.int64), strip.indices.astype(np.int32, copy=False)
    is_light = strip.data < threshold
    light_counts = np.add.reduceat(is_light, starts[:-1], dtype=np.int64)
    *heavy, heavy_slots = _bundles(np.diff(starts) - light_counts, first_row)
    *light, light_slots = _bundles(light_counts, first_row)
    cut, size = heavy[1][-1], heavy[1][-1] + light[1][-1]
    offsets, weights = np.zeros(size, np.int32), np.zeros(size, np.float32)
    slots = np.stack([heavy_slots, cut + light_slots], axis=1)
    _deal(starts, columns * width, strip.data, is_light.view(np.uint8), slots, offsets, weights)
    return (
        Edges(heavy[0], heavy[1], offsets[:cut], weights[:cut]),
        Edges(light[0], light[1], offsets[cut:], weights[cut:]),
    )


def _bundles(counts: Array, first_row: int) -> tuple[Array, Array, Array]:
    """`Edges.rows` and `Edges.starts` for rows with so many edges, and each row's first slot."""
    order = np.lexsort((-counts, np.arange(len(counts)) // _WINDOW))
    starts = np.concatenate([[0], np.cumsum(LANES * counts[order[::LANES]])])
    rows = np.pad(order + first_row, (0, -len(order) % LANES), constant_values=-1)
    bundles, lanes = np.divmod(np.argsort(order), LANES)
    return rows, starts, starts[bundles] + lanes


def edge_divergence(edges: Edges, positions: Array) -> float:
    """Σ w·log(w·(1 + d²)) over the edges."""
    ratios = np.empty_like(edges.weights)
    _weights_over_similarities(edges, positions, np.zeros((4, LANES), np.float32), ratios)
    np.log(np.maximum(ratios, np.float32(1e-30), out=ratios), out=ratios)
    return float(np.sum(np.multiply(ratios, edges.weights, out=ratios)))


@kernel
def _deal(
    starts: Array,
    ends: Array,
    values: Array,
    kinds: Array,
    slots: Array,
    offsets: Array,
    weights: Array,
) -> None:
    for row in range(len(starts) - 1):
        for edge in range(starts[row], starts[row + 1]):
            slot = slots[row, kinds[edge]]
            slots[row, kinds[edge]] = slot + LANES
            offsets[slot], weights[slot] = ends[edge], values[edge]


@kernel
def attract(edges: Edges, positions: Array, scratch: Array, pull: Array, stiffness: Array) -> None:
    """Write the pull on the rows of `edges`, and their Σ p·q. `scratch` is four sets of lanes."""
    for bundle in range(len(edges.starts) - 1):
        own = _own_positions(edges, bundle, positions, scratch)
        # Two copies of the loop, as one that allowed for depth would run out of registers.
        if positions.shape[1] == 2:
            _sum_bundle(edges, bundle, positions, own, False, scratch)
        else:
            _sum_bundle(edges, bundle, positions, own, True, scratch)
        for lane in range(LANES):
            row = edges.rows[bundle * LANES + lane]
            if row >= 0:
                pull[row, 0], pull[row, 1], stiffness[row] = (
                    scratch[0, lane],
                    scratch[1, lane],
                    scratch[3, lane],
                )
                if positions.shape[1] > 2:
                    pull[row, 2] = scratch[2, lane]


@kernel
def _weights_over_similarities(
    edges: Edges, positions: Array, scratch: Array, ratios: Array
) -> None:
    for bundle in range(len(edges.starts) - 1):
        own = _own_positions(edges, bundle, positions, scratch)
        for first in range(edges.starts[bundle], edges.starts[bundle + 1], LANES):
            softened = _separations(own, edges, first, positions, positions.shape[1] > 2)[3]
            store(ratios, first, load(edges.weights, first) * softened)


@subroutine
def _sum_bundle(
    edges: Edges, bundle: int, positions: Array, own: Any, has_depth: bool, sums: Array
) -> None:
    pull_x = pull_y = pull_z = strengths = splat(0.0)
    for first in range(edges.starts[bundle], edges.starts[bundle + 1], LANES):
        prefetch(edges.offsets, first + _AHEAD)
        prefetch(edges.weights, first + _AHEAD)
        dx, dy, dz, softened = _separations(own, edges, first, positions, has_depth)
        strength = load(edges.weights, first) / softened
        pull_x, pull_y = pull_x + strength * dx, pull_y + strength * dy
        if has_depth:
            pull_z = pull_z + strength * dz
        strengths = strengths + strength
    store(sums, 0, pull_x)
    store(sums, LANES, pull_y)
    store(sums, 2 * LANES, pull_z)
    store(sums, 3 * LANES, strengths)


@subroutine
def _own_positions(edges: Edges, bundle: int, positions: Array, scratch: Array) -> Any:
    for lane in range(LANES):
        row = edges.rows[bundle * LANES + lane]
        scratch[0, lane], scratch[1, lane] = positions[row, 0], positions[row, 1]
        if positions.shape[1] > 2:
            scratch[2, lane] = positions[row, 2]
    return load(scratch, 0), load(scratch, LANES), load(scratch, 2 * LANES)


@subroutine
def _separations(own: Any, edges: Edges, first: int, positions: Array, has_depth: bool) -> Any:
    """dx, dy, dz and 1 + d² along sixteen edges."""
    x, y = gather_pairs(positions, 0, edges.offsets, first)
    dx, dy = own[0] - x, own[1] - y
    softened = splat(1.0) + dx * dx + dy * dy
    if not has_depth:
        return dx, dy, splat(0.0), softened
    dz = own[2] - gather_pairs(positions, 2, edges.offsets, first)[0]
    return dx, dy, dz, softened + dz * dz
