"""Carry points to a grid, and a potential back to them, by cubic B-splines.

A point touches four by four nodes, which is one set of lanes.
"""

from typing import Any

import numpy as np

from lowdim._core.compile import kernel, subroutine
from lowdim._core.lanes import LANES, load, load_tile, splat, store_tile, total
from lowdim._core.types import Array

# A point's weight on each of its four nodes, by power of its distance past the second node.
_WEIGHTS = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
_SLOPES = np.vstack([_WEIGHTS[1:] * [[1], [2], [3]], np.zeros(4)])
_CUBICS = np.array(
    [
        _WEIGHTS.repeat(4, axis=1),
        np.tile(_WEIGHTS, 4),
        _SLOPES.repeat(4, axis=1),
        np.tile(_SLOPES, 4),
    ],
    np.float32,
)
_X_WEIGHT, _Y_WEIGHT, _X_SLOPE, _Y_SLOPE = np.arange(4)


@kernel
def spread(positions: Array, origin: Array, scale: float, grid: Array) -> None:
    """Add each point's unit charge to a grid whose nodes are 1 / `scale` apart."""
    for row in range(len(positions)):
        i, x = _locate(positions[row, 0], origin[0], scale)
        j, y = _locate(positions[row, 1], origin[1], scale)
        charge = _cubic(_X_WEIGHT, x) * _cubic(_Y_WEIGHT, y)
        store_tile(grid, i, j, load_tile(grid, i, j) + charge)


@kernel
def interpolate(
    positions: Array, origin: Array, scale: float, potential: Array, push: Array
) -> float:
    """Write −½ the potential's gradient at each point, and return the sum of the potentials."""
    summed = 0.0
    factor = np.float32(-0.5 * scale)
    for row in range(len(positions)):
        i, x = _locate(positions[row, 0], origin[0], scale)
        j, y = _locate(positions[row, 1], origin[1], scale)
        tile = load_tile(potential, i, j)
        along_y = tile * _cubic(_Y_WEIGHT, y)
        x_weight = _cubic(_X_WEIGHT, x)
        summed += total(along_y * x_weight)
        push[row, 0] = factor * total(along_y * _cubic(_X_SLOPE, x))
        push[row, 1] = factor * total(tile * x_weight * _cubic(_Y_SLOPE, y))
    return summed


@subroutine
def _locate(value: float, origin: float, scale: float) -> tuple[int, Any]:
    """The first of a coordinate's four nodes, and its distance past the second."""
    coordinate = (value - origin) * np.float32(scale)
    node = int(coordinate)
    return node - 1, splat(coordinate - np.float32(node))


@subroutine
def _cubic(which: np.int64, t: Any) -> Any:
    first = which * 4 * LANES
    value = load(_CUBICS, first + 3 * LANES) * t + load(_CUBICS, first + 2 * LANES)
    return (value * t + load(_CUBICS, first + LANES)) * t + load(_CUBICS, first)
