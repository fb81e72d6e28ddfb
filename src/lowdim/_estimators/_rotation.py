"""Rotate loadings towards simple structure, by gradient projection (Jennrich 2001, 2002)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lowdim._blocks.threads import threads
from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._linalg.signs import axis_signs

_MOST_STEPS, _HALVINGS = 2_000, 30
_TOLERANCE = 1e-7
# Both criteria have local minima. Further starts are tried while the loadings are this few.
_STARTS, _CHEAP_LOADINGS = 8, 4_000
_TIE = 1e-8

Criterion = Callable[[Array], tuple[float, Array]]
"""From a rotation to the criterion's value, and its gradient along the rotations allowed."""


class _Rotation(NamedTuple):
    matrix: Array
    has_converged: bool


def rotate(loadings: Array, method: str, flat: int) -> tuple[Array, list[Note]]:
    """What turns whitened scores into factors of falling variance, given columns by components.

    The last `flat` components have no variance, and stay as they are.
    """
    matrix, count = np.eye(loadings.shape[1]), loadings.shape[1] - flat
    with threads():
        matrix[:count, :count], has_converged = _best_rotation(loadings[:, :count], method)
    message = (
        f"The {method} rotation had not settled after {_MOST_STEPS:,} steps. Try fewer factors."
    )
    return matrix, [] if has_converged else [Note("rotation-unsettled", message, "-k")]


def _best_rotation(loadings: Array, method: str) -> _Rotation:
    """Rows are brought to one length first (Kaiser's normalisation), as SPSS does."""
    count, lengths = loadings.shape[1], np.linalg.norm(loadings, axis=1)
    if count < 2:
        return _Rotation(np.eye(count), True)
    loaded = lengths > 1e-8 * lengths.max()
    rows = loadings[loaded] / lengths[loaded, None]
    criterion, retract = (
        (_varimax(rows), _orthogonal) if method == "varimax" else (_quartimin(rows), _unit_columns)
    )
    random = np.random.default_rng(0)
    further = (_STARTS - 1) * (rows.size <= _CHEAP_LOADINGS)
    starts = [np.eye(count), *map(_orthogonal, random.normal(size=(further, count, count)))]
    found = [_descend(criterion, retract, start) for start in starts]
    least = min(value for value, _ in found)
    matrix, has_converged = next(one for value, one in found if value <= least + _TIE)
    pattern = pattern_of(loadings, matrix)
    order = np.argsort(-factor_variances(pattern, matrix), kind="stable")
    # A factor runs the way that most of its items do, as reversed items are usually the fewer.
    sums = pattern.sum(axis=0)
    is_even = np.abs(sums) < 1e-4 * np.abs(pattern).sum(axis=0)
    signs = np.where(is_even, axis_signs(pattern.T), np.sign(sums))
    return _Rotation((matrix * signs)[:, order], has_converged)


def pattern_of(loadings: Array, matrix: Array) -> Array:
    """Columns by factors: what each factor adds to each column."""
    return np.asarray(np.linalg.solve(matrix, loadings.T).T)


def factor_variances(pattern: Array, matrix: Array) -> Array:
    """They sum to the components' variance, also where the factors correlate."""
    return np.asarray(((matrix.T @ matrix) * (pattern.T @ pattern)).sum(axis=0))


def _varimax(rows: Array) -> Criterion:
    def criterion(matrix: Array) -> tuple[float, Array]:
        pattern = rows @ matrix
        excess = pattern**2 - (pattern**2).mean(axis=0)
        gradient = -rows.T @ (pattern * excess) / len(rows)
        along = matrix.T @ gradient
        return -float((excess**2).sum()) / 4 / len(rows), gradient - matrix @ (along + along.T) / 2

    return criterion


def _quartimin(rows: Array) -> Criterion:
    """Direct oblimin with γ = 0, the usual choice."""

    def criterion(matrix: Array) -> tuple[float, Array]:
        inverse = np.linalg.inv(matrix)
        pattern = rows @ inverse.T
        others = (pattern**2).sum(axis=1, keepdims=True) - pattern**2
        gradient = -(pattern.T @ (pattern * others) @ inverse).T / len(rows)
        value = float((pattern**2 * others).sum()) / 4 / len(rows)
        return value, gradient - matrix * (matrix * gradient).sum(axis=0)

    return criterion


def _orthogonal(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix)
    return np.asarray(left @ right)


def _unit_columns(matrix: Array) -> Array:
    return np.asarray(matrix / np.linalg.norm(matrix, axis=0))


def _descend(
    criterion: Criterion, retract: Callable[[Array], Array], matrix: Array
) -> tuple[float, _Rotation]:
    (value, gradient), step = criterion(matrix), 1.0
    for _ in range(_MOST_STEPS):
        if (slope := float((gradient**2).sum())) < _TOLERANCE**2:
            break
        step *= 2
        for _ in range(_HALVINGS):
            moved = retract(matrix - step * gradient)
            new_value, new_gradient = criterion(moved)
            if value - new_value > step * slope / 2:
                break
            step /= 2
        else:
            break
        matrix, value, gradient = moved, new_value, new_gradient
    # Loadings are read to two or three decimals, which a slower last stretch does not move.
    return value, _Rotation(matrix, bool(np.linalg.norm(gradient) < 100 * _TOLERANCE))
