"""Axes that a far larger one hides, such as those of counts beside a column of timestamps.

Products of the rows hold each variance only to 1e-16 of the largest. So the strong axes are taken
out of the rows, and the rest are found again.
"""

from collections.abc import Callable

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.types import Array
from lowdim._linalg.centred import CentredRows
from lowdim._linalg.eigen import EXACT_RESIDUAL
from lowdim._linalg.lanczos import Eigenpairs, Operator, lanczos

# Below this share of the largest variance, products leave an axis too few digits.
HIDDEN_SHARE = 1e-10
# From this share up, an axis is exact enough to take out.
_STRONG_SHARE = 1e-6
# Below this share, even the rows themselves hold only rounding.
ROUNDING_SHARE = 1e-28
# For more than this part of their axes, sparse rows are made dense: the result is nearly as large.
_ITERATED_PART, _BLOCK = 8, 4


def with_hidden_axes(
    rows: CentredRows, found: Eigenpairs, solve: Callable[[Array, int], Eigenpairs], seed: int
) -> Eigenpairs:
    """`found`, with its faint pairs made right. `solve` finds so many of a dense matrix."""
    (squares, axes), done = found, 0
    while (
        squares[-1] < HIDDEN_SHARE * squares[done] and squares[done] > ROUNDING_SHARE * squares[0]
    ):
        scale = squares[done]
        done += int((squares[done:] >= _STRONG_SHARE * scale).sum())
        strong, count = axes[:done], len(axes) - done
        may_iterate = rows.is_sparse and _ITERATED_PART * count <= min(rows.shape)
        rest = lanczos(_operator(rows, strong, scale), count, count, seed) if may_iterate else None
        values, vectors = (rest[0] * scale, rest[1]) if rest else solve(_rest(rows, strong), count)
        # An axis without variance may point anywhere, even along a strong one.
        squares, axes = np.append(squares[:done], values), np.vstack([strong, vectors])
        axes = np.linalg.qr(axes.T).Q.T
    order = np.argsort(-squares, kind="stable")
    return squares[order], axes[order]


def _rest(rows: CentredRows, strong: Array) -> Array:
    return _without(strong, dense(rows.X) - rows.mean)


def _operator(rows: CentredRows, strong: Array, scale: float) -> Operator:
    def times(vectors: Array) -> Array:
        return _without(strong, rows.combine(rows.times(_without(strong, vectors)))) / scale

    return Operator(rows.shape[1], times, 60 * rows.X.nnz, _BLOCK, EXACT_RESIDUAL)


def _without(axes: Array, vectors: Array) -> Array:
    """The second pass takes off the rounding of the first, which can dwarf what is left."""
    vectors = vectors - (vectors @ axes.T) @ axes
    vectors -= (vectors @ axes.T) @ axes
    return np.asarray(vectors)
