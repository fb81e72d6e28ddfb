"""Partial least squares by the kernel algorithm of Dayal and MacGregor, which deflates only XᵀY.

It gives the components of NIPALS, and needs of X only its products with one vector at a time.
Those come from the moments, or from the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import row_blocks
from lowdim._core.types import Array, Matrix
from lowdim._linalg.centred import CentredRows
from lowdim._linalg.classes import ClassMoments
from lowdim._linalg.moments import Moments, column_scatter, sum_blocks
from lowdim._linalg.signs import axis_signs

# A block stays in the processor's cache between its two products.
_BLOCK_CELLS, _LEAST_BLOCK_ROWS = 1 << 17, 16
# A correlation with what is left of the target that is only rounding.
_NO_CORRELATION = 1e-14
# The share of its terms' size that a variance must keep, or it is lost in their rounding.
_RESOLVED_BY_MOMENTS, _RESOLVED_BY_ROWS = 1e-13, 1e-26
# Below this share, predictions from the moments have fewer than about eight digits.
_EXACT_BY_MOMENTS = 1e-8
# One component from the rows costs about as much as the moments of so many columns.
_COLUMNS_PER_COMPONENT = 150
# For fewer components, centring each block again is cheaper than a centred copy of a large table.
_COMPONENTS_PER_COPY = 4


@dataclass(frozen=True, eq=False)
class Spread:
    """The columns' means, and their sums of squares about them."""

    mean: Array
    squares: Array

    def scale(self, count: int, standardise: bool) -> Array:
        return np.where(standardise & (self.squares > 0), np.sqrt(self.squares / (count - 1)), 1)


@dataclass(frozen=True, eq=False)
class Regression:
    """What PLS needs to know of centred X and Y."""

    count: int
    x: Spread
    y: Spread
    cross: Array
    """YᵀX."""
    products: Callable[[Array], tuple[float, Array]]
    """For a direction r, the sum of squares of t = Xr, and Xᵀt."""
    resolution: float


@dataclass(frozen=True)
class Settings:
    n_components: int
    standardise: bool
    max_iter: int
    tol: float
    epsilon: float
    """The relative spacing of the numbers that X came in."""


@dataclass(frozen=True, eq=False)
class Components:
    """One to a row, in the scaled columns. Those beyond the first `found` are zero."""

    x: Spread
    y: Spread
    x_scale: Array
    y_scale: Array
    weights: Array
    rotations: Array
    x_loadings: Array
    y_loadings: Array
    x_shares: Array
    y_shares: Array
    n_iter: int
    found: int
    cancellation: float
    """The least share of its terms' size that a component's variance kept."""


def pls_of_rows(X: Matrix, Y: Matrix, settings: Settings) -> Components:
    """`Y` holds amounts or, if sparse, the indicators of classes."""
    if sparse.issparse(X):
        return _components(_by_sparse_rows(X, Y), settings)
    if X.shape[1] <= min(len(X), _COLUMNS_PER_COMPONENT * (settings.n_components - 1)):
        found = _components(_by_moments(X, Y), settings)
        # Moments square the condition number, which the late components of smooth spectra feel.
        if found.cancellation >= _EXACT_BY_MOMENTS:
            return found
    return _components(_by_rows(X, Y, settings.n_components), settings)


def pls_of_moments(moments: Moments | ClassMoments, width: int, settings: Settings) -> Components:
    """`Moments` hold the amounts after the `width` columns of X."""
    if isinstance(moments, ClassMoments):
        x, y = moments.pooled(), _class_spread(moments.counts)
        cross = (moments.means - x.mean) * moments.counts[:, None]
    else:
        x = Moments(moments.count, moments.mean[:width], moments.scatter[:width, :width])
        y = Spread(moments.mean[width:], moments.scatter.diagonal()[width:])
        cross = moments.scatter[width:, :width]
    return _components(_of_moments(x, y, cross), settings)


def importance_in_projection(found: Components) -> Array:
    """Wold's VIP: squared weights, averaged by what each component explains of Y. Its RMS is 1."""
    explained = found.y_shares / (found.y_shares.sum() or 1)
    return np.asarray(np.sqrt(found.weights.shape[1] * explained @ found.weights**2))


def _components(problem: Regression, settings: Settings) -> Components:
    x, y, size = problem.x, problem.y, settings.n_components
    x_scale, y_scale = (side.scale(problem.count, settings.standardise) for side in (x, y))
    x_norms, y_norms = np.sqrt(x.squares) / x_scale, np.sqrt(y.squares) / y_scale
    rounding = settings.epsilon * np.hypot(x_norms, problem.count**0.5 * x.mean / x_scale)
    cross = problem.cross / x_scale / y_scale[:, None]
    weights, rotations, x_loadings = np.zeros((3, size, len(x_scale)))
    y_loadings, squares = np.zeros((size, len(y_scale))), np.zeros(size)
    n_iter, found, cancellation = 0, 0, 1.0
    for k in range(size):
        related = (np.abs(cross) > _NO_CORRELATION * np.outer(y_norms, x_norms)).any(axis=1)
        if not related.any():
            break
        weight, steps = _leading_direction(cross, cross[related.argmax()], settings)
        rotation = weight - (x_loadings[:k] @ weight) @ rotations[:k]
        own_squares, products = problem.products(rotation / x_scale)
        kept = own_squares / float(np.abs(rotation) @ x_norms) ** 2
        cancellation = min(cancellation, kept)
        if kept <= problem.resolution or own_squares <= np.sum((rotation * rounding) ** 2):
            break
        weights[k], rotations[k], squares[k] = weight, rotation, own_squares
        x_loadings[k], y_loadings[k] = products / x_scale / squares[k], cross @ weight / squares[k]
        cross -= np.outer(y_loadings[k] * squares[k], x_loadings[k])
        found, n_iter = k + 1, max(n_iter, steps)
        # Rounding leaves traces of the earlier weights, which would soon outweigh what is left.
        cross -= (cross @ weights[:found].T) @ weights[:found]
    x_shares, y_shares = (
        squares * (loadings**2).sum(axis=1) / (norms @ norms or 1)
        for loadings, norms in ((x_loadings, x_norms), (y_loadings, y_norms))
    )
    axes = weights, rotations, x_loadings, y_loadings
    return Components(
        x, y, x_scale, y_scale, *axes, x_shares, y_shares, n_iter, found, cancellation
    )


def _leading_direction(cross: Array, start: Array, settings: Settings) -> tuple[Array, int]:
    """By the power method, started and stopped as in scikit-learn so that results agree."""
    weight, steps = _unit(start), 1
    while len(cross) > 1 and steps < settings.max_iter:
        previous, weight, steps = weight, _unit(_unit(cross @ weight) @ cross), steps + 1
        if np.sum((weight - previous) ** 2) <= settings.tol:
            break
    return weight * axis_signs(weight[None]), steps


def _unit(vector: Array) -> Array:
    vector = vector / np.abs(vector).max()  # Its squares could overflow.
    return np.asarray(vector / np.sqrt(vector @ vector))


def _of_moments(x: Moments, y: Spread, cross: Array) -> Regression:
    def products(direction: Array) -> tuple[float, Array]:
        along = x.scatter @ direction
        return direction @ along, along

    spread = Spread(x.mean, np.maximum(x.scatter.diagonal(), 0))
    return Regression(x.count, spread, y, cross, products, _RESOLVED_BY_MOMENTS)


def _by_moments(X: Array, Y: Matrix) -> Regression:
    x, (y, Y) = Moments.of(X), _targets(Y)
    return _of_moments(x, y, _cross(Y, X.shape[1], lambda rows: X[rows] - x.mean))


def _by_rows(X: Array, Y: Matrix, n_components: int) -> Regression:
    x, (y, Y) = Spread(*column_scatter(X)), _targets(Y)
    blocks = row_blocks(len(X), max(_BLOCK_CELLS // X.shape[1], _LEAST_BLOCK_ROWS))
    is_copied = len(blocks) == 1 or n_components >= _COMPONENTS_PER_COPY
    copy = np.subtract(X, x.mean, order="C") if is_copied else None

    def centred(rows: slice) -> Array:
        return X[rows] - x.mean if copy is None else copy[rows]

    def products(direction: Array) -> tuple[float, Array]:
        def of_block(rows: slice) -> list[Array]:
            block = centred(rows)
            scores = block @ direction
            return [scores @ scores, scores @ block]

        squares, along = sum_blocks(of_block, blocks, [(1,), direction.shape])
        return squares[0], along

    return Regression(len(X), x, y, _cross(Y, X.shape[1], centred), products, _RESOLVED_BY_ROWS)


def _cross(Y: Matrix, width: int, centred: Callable[[slice], Array]) -> Array:
    count, n_targets = Y.shape
    blocks = row_blocks(count, max(_BLOCK_CELLS // width, n_targets, _LEAST_BLOCK_ROWS))
    return sum_blocks(lambda rows: [Y[rows].T @ centred(rows)], blocks, [(n_targets, width)])[0]


def _by_sparse_rows(X: Matrix, Y: Matrix) -> Regression:
    x, (y, Y) = Spread(*column_scatter(X)), _targets(Y)
    rows = CentredRows(X, x.mean)

    def products(direction: Array) -> tuple[float, Array]:
        scores = rows.times(direction[None])
        return scores[0] @ scores[0], rows.combine(scores)[0]

    cross = Y.T @ rows.X - np.outer(Y.sum(axis=0), rows.mean)
    return Regression(X.shape[0], x, y, cross, products, _RESOLVED_BY_ROWS)


def _targets(Y: Matrix) -> tuple[Spread, Matrix]:
    """Amounts are centred. Indicators stay sparse: their products with centred X are the same."""
    if sparse.issparse(Y):
        return _class_spread(Y.sum(axis=0)), Y
    spread = Spread(*column_scatter(Y))
    return spread, Y - spread.mean


def _class_spread(counts: Array) -> Spread:
    shares = counts / counts.sum()
    return Spread(shares, counts * (1 - shares))
