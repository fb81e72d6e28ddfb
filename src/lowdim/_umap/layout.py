"""One epoch of the layout, for sixteen rows at a time.

Every row moves at once, from the places of the epoch before, so threads cannot race. A row is
pulled along all its edges by their weights, and pushed by a sample of other rows.
"""

from typing import Any, NamedTuple

import numpy as np

from lowdim._core.compile import kernel, subroutine
from lowdim._core.lane_math import larger, power, square_root
from lowdim._core.lanes import LANES, gather_pairs, load, splat, store
from lowdim._core.types import Array
from lowdim._maps.edges import Edges
from lowdim._umap.curve import Curve

# No one sample pushes harder than this, as in the paper's implementation.
_HARDEST_PUSH = 4.0
_LEAST_SQUARE = 1e-6
# A step is the force over the stiffness of the row's springs. Far springs are slack, so each unit
# of weight counts as at least this stiff, and no step is longer than this along an axis.
_LEAST_STIFFNESS, _LONGEST_STEP = 0.1, 0.5
# Rows look this far ahead along their change of velocity, which damps neighbours' swinging.
_LOOK_AHEAD = 0.25
_OWN, _GAP, _PULL, _PUSH = range(4)


class Step(NamedTuple):
    repulsion: float
    """The negative samples that each unit of a row's edge weight stands for."""
    momentum: float
    rate: float
    guidance: float
    """The share of the way that a row is drawn to its place in the guide."""
    n_samples: int


class Epoch(NamedTuple):
    before: Array
    after: Array
    pool: Array
    """Random rows' places, an axis to a line. Lanes take consecutive ones."""
    guide: Array
    growth: float
    """How much larger the map is than its guide."""


class Strip(NamedTuple):
    """Some rows' edges, and their velocities by bundle, axis and lane."""

    edges: Edges
    velocities: Array
    scratch: Array

    @classmethod
    def at_rest(cls, edges: Edges, width: int) -> "Strip":
        velocities = np.zeros((len(edges.starts) - 1, width, LANES), np.float32)
        return cls(edges, velocities, np.zeros((width, 4, LANES), np.float32))


@kernel
def run_epoch(strip: Strip, epoch: Epoch, curve: Curve, step: Step, seed: int) -> None:
    before, after, pool, guide, growth = epoch
    edges, scratch, width = strip.edges, strip.scratch, before.shape[1]
    state, guidance = np.uint64(seed), np.float32(step.guidance)
    for bundle in range(len(edges.starts) - 1):
        rows = edges.rows[bundle * LANES :]
        for axis in range(width):
            for lane in range(LANES):
                scratch[axis, _OWN, lane] = before[rows[lane], axis]
            _put(scratch, axis, _PULL, splat(0.0))
            _put(scratch, axis, _PUSH, splat(0.0))
        if width == 2:
            degree, stiffness = _attract_in_a_plane(edges, bundle, before, curve, scratch)
            state = _repel_in_a_plane(pool, state, step.n_samples, curve, scratch)
        else:
            degree, stiffness = _attract(edges, bundle, before, curve, scratch)
            state = _repel(pool, state, step.n_samples, curve, scratch)

        weight = degree * splat(step.repulsion / step.n_samples)
        stiffness = stiffness + degree * splat(_LEAST_STIFFNESS) + splat(_LEAST_SQUARE)
        rate = splat(step.rate) / stiffness
        for axis in range(width):
            force = weight * _get(scratch, axis, _PUSH) - _get(scratch, axis, _PULL)
            at = (bundle * width + axis) * LANES
            old = load(strip.velocities, at)
            new = _clipped(old * splat(step.momentum) + rate * force, _LONGEST_STEP)
            store(strip.velocities, at, new)
            _put(scratch, axis, _GAP, new + splat(_LOOK_AHEAD) * (new - old))
            for lane in range(LANES):
                row, own = rows[lane], scratch[axis, _OWN, lane]
                if row >= 0:
                    drawn = guidance * (np.float32(growth) * guide[row, axis] - own)
                    after[row, axis] = own + scratch[axis, _GAP, lane] + drawn


@subroutine
def _attract(edges: Edges, bundle: int, positions: Array, curve: Curve, scratch: Array) -> Any:
    """Sum the pull. Return the rows' sums of weights, and of their springs' strengths."""
    degree = stiffness = splat(0.0)
    for first in range(edges.starts[bundle], edges.starts[bundle + 1], LANES):
        square = splat(_LEAST_SQUARE)
        for pair in range(len(scratch) // 2):
            x, y = gather_pairs(positions, 2 * pair, edges.offsets, first)
            square = square + _gap_squared(scratch, 2 * pair, x)
            square = square + _gap_squared(scratch, 2 * pair + 1, y)
        weight = load(edges.weights, first)
        strength = weight * _pull(square, curve)
        _add_along_gaps(scratch, _PULL, strength)
        degree, stiffness = degree + weight, stiffness + strength
    return degree, stiffness


@subroutine
def _repel(pool: Array, state: Any, n_samples: int, curve: Curve, scratch: Array) -> Any:
    for _ in range(n_samples):
        state, first = _draw(state, pool)
        square = splat(_LEAST_SQUARE)
        for axis in range(len(scratch)):
            square = square + _gap_squared(scratch, axis, load(pool, axis * pool.shape[1] + first))
        _add_along_gaps(scratch, _PUSH, _push(square, curve))
    return state


@subroutine
def _attract_in_a_plane(
    edges: Edges, bundle: int, positions: Array, curve: Curve, scratch: Array
) -> Any:
    """`_attract` with its sums in registers, as two axes allow."""
    own_x, own_y = _get(scratch, 0, _OWN), _get(scratch, 1, _OWN)
    degree = stiffness = pull_x = pull_y = splat(0.0)
    for first in range(edges.starts[bundle], edges.starts[bundle + 1], LANES):
        x, y = gather_pairs(positions, 0, edges.offsets, first)
        x, y, weight = own_x - x, own_y - y, load(edges.weights, first)
        strength = weight * _pull(splat(_LEAST_SQUARE) + x * x + y * y, curve)
        pull_x, pull_y = pull_x + strength * x, pull_y + strength * y
        degree, stiffness = degree + weight, stiffness + strength
    _put(scratch, 0, _PULL, pull_x)
    _put(scratch, 1, _PULL, pull_y)
    return degree, stiffness


@subroutine
def _repel_in_a_plane(pool: Array, state: Any, n_samples: int, curve: Curve, scratch: Array) -> Any:
    own_x, own_y = _get(scratch, 0, _OWN), _get(scratch, 1, _OWN)
    push_x = push_y = splat(0.0)
    for _ in range(n_samples):
        state, first = _draw(state, pool)
        x, y = own_x - load(pool, first), own_y - load(pool, pool.shape[1] + first)
        strength = _push(splat(_LEAST_SQUARE) + x * x + y * y, curve)
        push_x, push_y = push_x + strength * x, push_y + strength * y
    _put(scratch, 0, _PUSH, push_x)
    _put(scratch, 1, _PUSH, push_y)
    return state


@subroutine
def _pull(square: Any, curve: Curve) -> Any:
    """The gradient of −log q, over the gap."""
    odds = splat(curve.a) * power(square, curve.b)
    return splat(2 * curve.b) * odds / (square + square * odds)


@subroutine
def _push(square: Any, curve: Curve) -> Any:
    """The gradient of log(1 − q), over the gap."""
    softness = square * (splat(1.0) + splat(curve.a) * power(square, curve.b))
    least = square_root(square) * splat(2 * curve.b / _HARDEST_PUSH)
    return splat(2 * curve.b) / larger(softness, least)


@subroutine
def _draw(state: Any, pool: Array) -> Any:
    """The next state of Knuth's linear congruential generator, and a place in the pool."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    first = (state >> np.uint64(32)) * np.uint64(pool.shape[1] - LANES) >> np.uint64(32)
    return state, np.int64(first)


@subroutine
def _gap_squared(scratch: Array, axis: int, others: Any) -> Any:
    gap = _get(scratch, axis, _OWN) - others
    _put(scratch, axis, _GAP, gap)
    return gap * gap


@subroutine
def _add_along_gaps(scratch: Array, part: int, strength: Any) -> None:
    for axis in range(len(scratch)):
        _put(scratch, axis, part, _get(scratch, axis, part) + strength * _get(scratch, axis, _GAP))


@subroutine
def _clipped(value: Any, limit: float) -> Any:
    floor = splat(-limit)
    return splat(0.0) - larger(splat(0.0) - larger(value, floor), floor)


@subroutine
def _get(scratch: Array, axis: int, part: int) -> Any:
    return load(scratch, (4 * axis + part) * LANES)


@subroutine
def _put(scratch: Array, axis: int, part: int, value: Any) -> None:
    store(scratch, (4 * axis + part) * LANES, value)
