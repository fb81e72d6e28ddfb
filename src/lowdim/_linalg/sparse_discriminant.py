"""Discriminant axes of sparse rows whose covariance is too large to form."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

import numpy as np
from scipy import sparse

from lowdim._core.types import Array, Matrix
from lowdim._linalg.centred import sparse_products
from lowdim._linalg.discriminant import (
    Discriminants,
    class_spread,
    oracle_shrinkage,
    scaled_sparse_rows,
)
from lowdim._linalg.signs import fix_signs

_RESIDUAL, _MOST_STEPS = 1e-7, 2000
_PROBES = 64


class _SingularError(Exception):
    """The class means differ in a direction in which nothing varies."""


class SparseWithin:
    """Class means, and products with the covariance within classes of the scaled columns."""

    def __init__(self, X: Matrix, codes: Array, tol: float, *, standardise: bool) -> None:
        self.counts, self._codes = np.bincount(codes), codes
        self.means, variances, self.scale = class_spread(X, codes, standardise)
        self._variances = variances / self.scale**2
        self._rows = scaled_sparse_rows(X, codes, self.means, variances, self.scale)
        self._flat = max(tol**2, 1e-10)
        self._averages = sparse.csr_array((1 / self.counts[codes], (codes, range(len(codes)))))

    def discriminants(
        self, priors: Array, shrinkage: float | Literal["auto"] | None
    ) -> Discriminants | None:
        """With `shrinkage` None, shrink only if the plain solution would lose a difference.

        None if iteration does not converge, or the covariance is singular at the given shrinkage.
        """
        for weight in (0.0, "auto") if shrinkage is None else (shrinkage,):
            with suppress(_SingularError):
                return self._solve(priors, self._oracle() if weight == "auto" else float(weight))
        return None

    def _solve(self, priors: Array, shrinkage: float) -> Discriminants | None:
        centre = priors @ self.means
        offsets = (self.means - centre) / self.scale * np.sqrt(priors)[:, None]
        if not shrinkage and not self._may_be_regular(offsets):
            raise _SingularError
        times = partial(self._shrunk_times, shrinkage)
        # One column can part a class so far that the offsets all but coincide, and a solution for
        # each would miss the rest. An orthonormal basis of them weighs every direction alike.
        mixes, lengths, _ = np.linalg.svd(offsets, full_matrices=False)
        count = min(len(priors) - 1, len(centre))
        rank = int((lengths[:count] > 1e-13 * lengths[0]).sum())
        # Where class means lie on a line, the later axes separate nothing and are left at zero.
        axes, separations = np.zeros((count, len(centre))), np.zeros(count)
        if rank:
            targets = (mixes[:, :rank] / lengths[:rank]).T @ offsets
            if (span := _conjugate_gradients(times, targets, self._flat)) is None:
                return None
            whitened = np.linalg.solve(np.linalg.cholesky(span @ times(span).T), span)
            _, deviations, turns = np.linalg.svd(offsets @ whitened.T, full_matrices=False)
            axes[:rank], separations[:rank] = turns @ whitened / self.scale, deviations**2
        return Discriminants(centre, fix_signs(axes), separations, shrinkage)

    def _shrunk_times(self, shrinkage: float, vectors: Array) -> Array:
        return (1 - shrinkage) * self._times(vectors) + shrinkage * vectors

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


def _conjugate_gradients(
    times: Callable[[Array], Array], targets: Array, flat: float
) -> Array | None:
    """The solution for each row of `targets`, of length 1; None if the steps run out.

    A variance up to `flat` counts as none.
    """
    solutions, residuals, directions = np.zeros_like(targets), targets.copy(), targets.copy()
    squares = np.vecdot(residuals, residuals)
    for _ in range(_MOST_STEPS):
        if not len(active := np.flatnonzero(squares > _RESIDUAL**2)):
            return solutions
        along = directions[active]
        products = times(along)
        curvatures = np.vecdot(along, products)
        if (curvatures <= flat * np.vecdot(along, along)).any():
            raise _SingularError
        steps = (squares[active] / curvatures)[:, None]
        solutions[active] += steps * along
        residuals[active] -= steps * products
        before, squares = squares, np.vecdot(residuals, residuals)
        directions[active] = residuals[active] + (squares[active] / before[active])[:, None] * along
    return None
