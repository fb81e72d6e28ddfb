"""The pull of each row's neighbours: Σ p·q·(yᵢ − yⱼ), where q = 1 / (1 + d²)."""

from typing import Any

import numpy as np

from lowdim._core.compile import kernel, subroutine
from lowdim._core.lanes import LANES, gather_pairs, load, prefetch, splat, store
from lowdim._core.types import Array
from lowdim._maps.edges import Edges

# Among the gathers, the processor does not fetch the edges ahead by itself.
_AHEAD = 512


def edge_divergence(edges: Edges, positions: Array) -> float:
    """Σ w·log(w·(1 + d²)) over the edges."""
    ratios = np.empty_like(edges.weights)
    _weights_over_similarities(edges, positions, np.zeros((4, LANES), np.float32), ratios)
    np.log(np.maximum(ratios, np.float32(1e-30), out=ratios), out=ratios)
    return float(np.sum(np.multiply(ratios, edges.weights, out=ratios)))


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
