"""Fisher's discriminant axes: whiten the spread within classes, then take the means' own axes."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from lowdim._core.types import Array, Matrix
from lowdim._linalg.classes import ClassMoments, class_rows, refuse_beyond_memory
from lowdim._linalg.moments import column_scatter
from lowdim._linalg.signs import fix_signs

_LEAST_SHRINKAGE = 1e-6


@dataclass(frozen=True, eq=False)
class WithinClasses:
    """Class means, and the covariance within classes of the columns divided by `scale`."""

    counts: Array
    means: Array
    scale: Array
    variances: Array
    """The covariance's eigenvalues, without those that are as good as zero."""
    basis: Any
    """Their vectors, one to a column: an array or, for wide rows, an operator."""


@dataclass(frozen=True, eq=False)
class Discriminants:
    """Axes along which the spread within classes is 1, the best separating first."""

    centre: Array
    axes: Array
    separations: Array
    """The variance of the class means along each axis."""
    shrinkage: float


def within_from_moments(moments: ClassMoments, tol: float, *, standardise: bool) -> WithinClasses:
    """Directions whose deviation is at most `tol` count as not varying."""
    covariance = moments.within / moments.counts.sum()
    scale = _scale(covariance.diagonal(), moments.means, standardise)
    variances, basis = np.linalg.eigh(covariance / scale / scale[:, None])
    kept = _varying(variances, tol)
    return WithinClasses(moments.counts, moments.means, scale, variances[kept], basis[:, kept])


def class_spread(X: Matrix, codes: Array, standardise: bool) -> tuple[Array, Array, Array]:
    """The class means, each column's variance within classes, and the scale to divide it by."""
    spreads = (column_scatter(X[rows]) for rows in class_rows(codes))
    means, squares = map(np.array, zip(*spreads, strict=True))
    variances = squares.sum(axis=0) / len(codes)
    return means, variances, _scale(variances, means, standardise)


def scaled_sparse_rows(
    X: Matrix, codes: Array, means: Array, variances: Array, scale: Array
) -> Matrix:
    """`X / scale`, less those class means that would cost digits if they were taken off later.

    A column has next to no zeros in a class whose mean dwarfs its spread, so the rows stay sparse.
    """
    large = sparse.csr_array(np.where(np.abs(means) > 100 * np.sqrt(variances), means, 0))
    return (sparse.csr_array(X) - large[codes]) @ sparse.diags_array(1 / scale)


def within_from_rows(X: Matrix, codes: Array, tol: float, *, standardise: bool) -> WithinClasses:
    """The same for more columns than rows, from the rows' products with each other."""
    refuse_beyond_memory(len(codes), "rows")
    groups, counts = class_rows(codes), np.bincount(codes)
    means, spread, scale = class_spread(X, codes, standardise)
    if sparse.issparse(X):
        scaled = scaled_sparse_rows(X, codes, means, spread, scale)
        products = (scaled @ scaled.T).toarray()
        for rows in groups:
            products[rows] -= products[rows].mean(axis=0)
            products[:, rows] -= products[:, rows].mean(axis=1, keepdims=True)
    else:
        scaled = (X - means[codes]) / scale
        products = scaled @ scaled.T
    variances, weights = np.linalg.eigh(products / len(codes))
    kept = _varying(variances, tol)
    weights = weights[:, kept] / np.sqrt(variances[kept] * len(codes))
    basis = aslinearoperator(scaled.T) @ aslinearoperator(weights)
    return WithinClasses(counts, means, scale, variances[kept], basis)


def discriminants(
    within: WithinClasses, priors: Array, shrinkage: float | Literal["auto"] | None
) -> Discriminants:
    """With `shrinkage` None, shrink only if the plain solution would lose a difference of means."""
    centre = priors @ within.means
    offsets = ((within.means - centre) / within.scale * np.sqrt(priors)[:, None]).T
    if shrinkage is None:
        unseen = offsets - within.basis @ (within.basis.T @ offsets)
        loses_difference = np.linalg.norm(unseen) > 1e-3 * np.linalg.norm(offsets)
        shrinkage = "auto" if loses_difference else 0.0
    if shrinkage == "auto":
        trace, squares = within.variances.sum(), (within.variances**2).sum()
        shrinkage = oracle_shrinkage(trace, squares, within.counts, len(centre))
    directions, deviations, _ = np.linalg.svd(
        _whiten(within, offsets, shrinkage), full_matrices=False
    )
    count = min(len(priors) - 1, len(centre))
    axes = _whiten(within, directions[:, :count], shrinkage).T / within.scale
    return Discriminants(centre, fix_signs(axes), deviations[:count] ** 2, shrinkage)


def oracle_shrinkage(trace: float, squares: float, counts: Array, width: int) -> float:
    """The oracle approximating shrinkage of Chen, Wiesel, Eldar and Hero, which needs no rows.

    `trace` and `squares` are the sums of the covariance's eigenvalues and of their squares.
    """
    freedom = counts.sum() - len(counts)
    unevenness = (freedom + 1) * (squares - trace**2 / width)
    if unevenness <= 0:
        return 1.0
    return float(np.clip((squares + trace**2) / unevenness, _LEAST_SHRINKAGE, 1))


def _whiten(within: WithinClasses, vectors: Array, shrinkage: float) -> Array:
    """Multiply by the inverse root of the shrunk covariance; unshrunk, by its pseudo-inverse."""
    elsewhere = shrinkage**-0.5 if shrinkage else 0.0
    factors = ((1 - shrinkage) * within.variances + shrinkage) ** -0.5 - elsewhere
    along = within.basis @ (factors[:, None] * (within.basis.T @ vectors))
    return np.asarray(along + elsewhere * vectors)


def _varying(variances: Array, tol: float) -> Array:
    return np.asarray(variances > max(tol**2, 1e-13 * variances.max()))


def _scale(variances: Array, means: Array, standardise: bool) -> Array:
    """Each column's deviation within classes, or one for all; failing that, its means' range."""
    if not standardise:
        return np.full(len(variances), np.sqrt(variances.mean()) or 1.0)
    ranges = np.ptp(means, axis=0)
    return np.where(variances > 0, np.sqrt(variances), np.where(ranges > 0, ranges, 1))
