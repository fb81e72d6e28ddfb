"""Discriminant axes of sparse rows whose covariance is too large to form."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy import sparse

from lowdim._core.errors import InputError
from lowdim._core.types import Array, Matrix
from lowdim._linalg.centred import sparse_products
from lowdim._linalg.discriminant import Discriminants, class_spread, oracle_shrinkage
from lowdim._linalg.moments import shift_full_columns
from lowdim._linalg.signs import fix_signs

_RESIDUAL, _MOST_STEPS = 1e-7, 2000
_PROBES = 64


class SparseWithin:
    """Class means, and products with the covariance within classes of the scaled columns."""

    def __init__(self, X: Matrix, codes: Array, *, standardise: bool) -> None:
        self.counts, self._codes = np.bincount(codes), codes
        self.means, variances, self.scale = class_spread(X, codes, standardise)
        self._variances = variances / self.scale**2
        self._rows = shift_full_columns(X)[0] @ sparse.diags_array(1 / self.scale)
        self._averages = sparse.csr_array((1 / self.counts[codes], (codes, range(len(codes)))))

    def discriminants(
        self, priors: Array, shrinkage: float | Literal["auto"] | None
    ) -> Discriminants:
        """With `shrinkage` None, shrink only if the plain solution would lose a difference."""
        centre = priors @ self.means
        offsets = (self.means - centre) / self.scale * np.sqrt(priors)[:, None]
        solved = None
        if shrinkage is None and self._may_be_regular(offsets):
            solved = _conjugate_gradients(self._times, offsets)
        if solved is not None:
            weight = 0.0
        else:
            weight = self._oracle() if shrinkage in (None, "auto") else float(shrinkage or 0)
            solved = _conjugate_gradients(
                lambda V: (1 - weight) * self._times(V) + weight * V, offsets
            )
        if solved is None:
            raise InputError(
                "LDA cannot invert the covariance of these sparse columns. Give a larger "
                "shrinkage, or reduce them by a truncated SVD first."
            )
        separations, mixes = np.linalg.eigh(offsets @ solved.T)
        leading = slice(-1, -len(priors), -1)
        separations, axes = np.maximum(separations[leading], 0), mixes.T[leading] @ solved
        # Where class means lie on a line, the later axes separate nothing and are left at zero.
        lengths = np.where(separations > 1e-10 * separations[0], np.sqrt(separations), np.inf)
        axes = fix_signs(axes / lengths[:, None] / self.scale)
        return Discriminants(centre, axes, separations, weight)

    def _times(self, vectors: Array) -> Array:
        scores = sparse_products(self._rows, vectors)
        scores -= (self._averages @ scores.T)[self._codes].T
        return sparse_products(self._rows.T, scores) / len(self._codes)

    def _may_be_regular(self, offsets: Array) -> bool:
        varies = self._variances > 0
        has_freedom = len(self._codes) - len(self.counts) >= varies.sum()
        return bool(has_freedom and np.abs(offsets[:, ~varies]).max(initial=0) < 1e-9)

    def _oracle(self) -> float:
        """The sum of squared eigenvalues is estimated from random signs, after Hutchinson."""
        width, trace = len(self.scale), float(self._variances.sum())
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (_PROBES, width))
        uneven = np.square(self._times(signs) - trace / width * signs).sum() / _PROBES
        return oracle_shrinkage(trace, uneven + trace**2 / width, self.counts, width)


def _conjugate_gradients(times: Callable[[Array], Array], targets: Array) -> Array | None:
    """The solution for each row of `targets`, or None if one of them has none."""
    solutions, residuals, directions = np.zeros_like(targets), targets.copy(), targets.copy()
    squares = np.vecdot(residuals, residuals)
    largest = squares.max()
    for _ in range(_MOST_STEPS):
        if not len(active := np.flatnonzero(squares > _RESIDUAL**2 * largest)):
            return solutions
        along = directions[active]
        products = times(along)
        curvatures = np.vecdot(along, products)
        # A direction in which nothing varies, and yet the class means differ.
        if (curvatures <= 1e-10 * np.vecdot(along, along)).any():
            return None
        steps = (squares[active] / curvatures)[:, None]
        solutions[active] += steps * along
        residuals[active] -= steps * products
        before, squares = squares, np.vecdot(residuals, residuals)
        directions[active] = residuals[active] + (squares[active] / before[active])[:, None] * along
    return None
