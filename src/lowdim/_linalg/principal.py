"""Principal axes of tall, wide and sparse matrices.

Large input is multiplied in float32, unless a kept axis is too faint for that. A sample foretells
the clear cases. In near ones the error is measured on the rows, and the work is done again in
float64 only if it is too large.

The products of the shorter side are formed where that side is short or many axes are kept.
Otherwise block Lanczos iterates on the rows, which are neither centred nor made dense.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks, threads
from lowdim._core.types import Array, Matrix
from lowdim._linalg.centred import CentredRows, copied_scatter_times
from lowdim._linalg.counts import count_to_keep
from lowdim._linalg.deflation import HIDDEN_SHARE, ROUNDING_SHARE, with_hidden_axes
from lowdim._linalg.eigen import (
    EXACT_RESIDUAL,
    SINGLE_RESIDUAL,
    leading_eigenpairs,
    most_iterated,
    uncentred_eigenpairs,
)
from lowdim._linalg.lanczos import Eigenpairs, Operator, TooFaintError, lanczos
from lowdim._linalg.moments import Moments, column_scatter, suits_single
from lowdim._linalg.pilot import FAINTEST_FORMED, faintest_by_column, looks_faint, reaches_noise
from lowdim._linalg.project import project
from lowdim._linalg.signs import fix_signs

# The products of this many columns are formed rather than iterated on in float64.
_FORMED_DENSE = 4096
_FORMED_SPARSE = 1500
# Iteration costs as much as forming the products of so many rows, and more for each axis.
_FORMED_ROWS, _ROWS_PER_AXIS = 700, 24
# It takes about three times the steps to tell apart the eigenvalues of noise.
_FORMED_NOISY_ROWS = 2000
_ITERATED_RESIDUAL = 1e-5
_SMALL_SVD_WORK = 2e7
# Below this many cells the compiled kernels would not repay their loading.
_COMPILED_DENSE, _COMPILED_SPARSE = 1e7, 3e5
# float32 leaves five digits of a variance this far below the largest.
_FAINTEST_ITERATED = 1e-4
# The floors of formed products allow for the worst rounding. Down to this share of them, float32
# is kept if the rows' own scores give the same squares, to within the tolerance.
_CHECKED_SHARE, _CHECKED_TOLERANCE = 0.25, 5e-6


@dataclass(frozen=True, eq=False)
class PrincipalAxes:
    """The leading axes of some rows, in float64."""

    count: int
    mean: Array
    axes: Array
    """One to a row, of unit length, under the sign rule."""
    squares: Array
    """The sum of the rows' squared scores on each axis."""
    column_squares: Array
    """The sum of each column's squared distances from its mean."""
    moments: Moments | None = None
    """The rows' moments, where the solver formed them."""

    @property
    def variances(self) -> Array:
        return self.squares / max(self.count - 1, 1)

    @property
    def total_squares(self) -> float:
        return float(self.column_squares.sum())

    def count_flat(self) -> int:
        """How many of the last axes hold nothing but rounding error.

        Each is judged against the columns it is made of, so a column in small units still counts.
        """
        scale = self.axes**2 @ self.column_squares
        # Many correlated columns add up their rounding, as they do their variance.
        shared = 4e-15 * np.minimum(len(self.mean) * scale, self.squares[0])
        rounding = np.maximum(1e-13 * scale, shared)
        varies = self.squares > np.maximum(rounding, ROUNDING_SHARE * self.squares[0])
        return len(varies) - int(np.max(np.flatnonzero(varies), initial=-1)) - 1


def is_narrow(X: Matrix) -> bool:
    """Whether X is tall, with so few columns that its moments are always affordable."""
    count, width = X.shape
    return bool(width <= min(count, _FORMED_SPARSE if sparse.issparse(X) else _FORMED_DENSE))


def principal_axes(
    X: Matrix, keep: int | float, *, seed: int = 0, centre: bool = True, form_moments: bool = False
) -> PrincipalAxes:
    """`keep` axes of a dense or CSR matrix or, if it is a float, enough for that share of variance.

    Without `centre` the axes pass through the origin, as in a truncated SVD. With `form_moments`
    a narrow matrix yields its moments, even where iteration would cost less.
    """
    found = _from_products(X, keep, seed, centre, form_moments)
    varying = found.squares[: len(found.squares) - found.count_flat()]
    # Moments keep each column's digits, whatever its scale.
    if found.moments is not None or (varying >= HIDDEN_SHARE * found.squares[0]).all():
        return found

    def solve(rest: Array, count: int) -> Eigenpairs:
        again = _from_products(rest, count, seed, False, False)
        return again.squares, again.axes

    with threads():
        rows = CentredRows(X, found.mean if centre else None)
        squares, axes = with_hidden_axes(rows, (found.squares, found.axes), solve, seed)
    return replace(found, axes=fix_signs(axes), squares=squares)


def _from_products(
    X: Matrix, keep: int | float, seed: int, centre: bool, form_moments: bool
) -> PrincipalAxes:
    count, width = X.shape
    is_tall = width <= count
    # A share may take more axes than iteration repays, which shows only once its cost is paid.
    may_iterate = not (form_moments or sparse.issparse(X) or isinstance(keep, float))
    if is_narrow(X) and not (may_iterate and keep <= _most_iterated(X)):
        return _through_moments(X, keep, seed, centre)
    with threads():
        mean, column_squares = column_scatter(X)
        spread = float(column_squares.sum())
        total = spread if centre else spread + count * float(mean @ mean)
        origin = mean if centre else None
        found = _iterate(CentredRows(X, origin), total, keep, seed)
        if found is None and is_tall:
            return _through_moments(X, keep, seed, centre)
        squares, axes = found or _through_row_products(X, origin, total, keep, seed)
    return PrincipalAxes(count, mean, fix_signs(axes), squares, column_squares)


def axes_of_moments(
    moments: Moments,
    keep: int | float,
    *,
    seed: int = 0,
    centre: bool = True,
    tolerance: float = EXACT_RESIDUAL,
) -> PrincipalAxes:
    """`principal_axes` of rows that are known only by their moments."""
    if centre:
        squares, axes = leading_eigenpairs(moments.scatter, keep, seed, tolerance)
    else:
        offset = np.sqrt(moments.count) * moments.mean
        squares, axes = uncentred_eigenpairs(moments.scatter, offset, keep, seed, tolerance)
    spread = moments.scatter.diagonal()
    return PrincipalAxes(moments.count, moments.mean, fix_signs(axes), squares, spread, moments)


def all_squares(X: Matrix, mean: Array) -> Array:
    """The falling squares of every axis of a wide matrix, without the axes."""
    with threads():
        for precision in (np.float32, float) if suits_single(X) else (float,):
            products = CentredRows(X, mean, precision).row_products()
            if np.isfinite(products).all():
                break
        return np.asarray(np.maximum(np.linalg.eigvalsh(products)[::-1], 0))


def _through_moments(X: Matrix, keep: int | float, seed: int, centre: bool) -> PrincipalAxes:
    if suits_single(X):
        faintest = faintest_by_column(X)
        if not looks_faint(X, keep, float(np.median(faintest)), centre=True):
            moments = Moments.of(X, allow_single=True)
            found = axes_of_moments(
                moments, keep, seed=seed, centre=centre, tolerance=SINGLE_RESIDUAL
            )
            floors = faintest * found.column_squares
            if _outlast_rounding(found.squares, found.axes, floors) or (
                _outlast_rounding(found.squares, found.axes, _CHECKED_SHARE * floors)
                and _scores_confirm(X, found, centre)
            ):
                return found
    return axes_of_moments(Moments.of(X), keep, seed=seed, centre=centre)


def _outlast_rounding(values: Array, vectors: Array, floors: Array) -> bool:
    """Whether eigenvalues of products formed in float32 reach the floors of their own columns."""
    return bool((values >= vectors**2 @ floors - 1e-14 * values[0]).all())


def _scores_confirm(X: Array, found: PrincipalAxes, centre: bool) -> bool:
    """Whether the rows' scores bear out the squares; not tried where float64 would cost no more."""
    if 4 * len(found.axes) > X.shape[1]:
        return False
    scores = project(X, found.mean if centre else None, found.axes.astype(np.float32))
    return _agree(found.squares, np.einsum("ij,ij->j", scores, scores, dtype=float))


def _agree(formed: Array, measured: Array) -> bool:
    return np.allclose(formed, measured, rtol=_CHECKED_TOLERANCE, atol=0)


def _most_iterated(X: Matrix) -> int:
    """The most axes that are found sooner by iteration than by forming products."""
    size: int = min(X.shape)
    most = most_iterated(size)
    return most if sparse.issparse(X) else min(most, (size - _FORMED_ROWS) // _ROWS_PER_AXIS)


def _iterate(rows: CentredRows, total: float, keep: int | float, seed: int) -> Eigenpairs | None:
    """Lanczos iteration on the shorter side; None where forming its products costs less."""
    count, width = rows.shape
    size, least = min(rows.shape), 1 if isinstance(keep, float) else keep
    if (most := _most_iterated(rows.X)) < least:
        return None
    if total <= 0:
        return np.zeros(least), np.eye(least, width)
    is_short = not rows.is_sparse and size <= _FORMED_NOISY_ROWS
    if is_short and reaches_noise(rows.X, keep, centre=rows.is_centred):
        return None

    def solve(operator: Operator, combine: Callable[[Array], Array]) -> Eigenpairs | None:
        if (found := lanczos(operator, keep, most, seed)) is None:
            return None
        values, vectors = found
        return (values * total, vectors) if width <= count else singular_pairs(combine(vectors))

    cells = rows.X.nnz if rows.is_sparse else rows.X.size
    fits_float32 = 1e-30 < total < 1e60
    if fits_float32 and cells >= (_COMPILED_SPARSE if rows.is_sparse else _COMPILED_DENSE):
        from lowdim._core.lanes import LANES
        from lowdim._linalg.single import SingleRows

        single = SingleRows(rows.X, rows.mean, total, is_centred=rows.is_centred)
        # Centring after a sparse product costs the digits by which the mean exceeds the spread.
        offset = count * float(rows.mean @ rows.mean) / total if rows.is_sparse else 0.0
        work, faintest = cells * (12 if rows.is_sparse else 3), _FAINTEST_ITERATED * (1 + offset)
        operator = Operator(size, single.scatter_times, work, LANES, _ITERATED_RESIDUAL, faintest)
        with suppress(TooFaintError):
            return solve(operator, single.combine)
    elif fits_float32 and not rows.is_sparse:
        copied = copied_scatter_times(rows, total)
        operator = Operator(size, copied, 4 * cells, 16, _ITERATED_RESIDUAL, _FAINTEST_ITERATED)
        with suppress(TooFaintError):
            return solve(operator, rows.combine)
    if size <= (_FORMED_SPARSE if rows.is_sparse else _FORMED_DENSE):
        return None
    work, block = (60 * cells, 4) if rows.is_sparse else (8 * cells, 32)
    times = partial(rows.scatter_times, total=total)
    return solve(Operator(size, times, work, block, EXACT_RESIDUAL), rows.combine)


def _through_row_products(
    X: Matrix, origin: Array | None, total: float, keep: int | float, seed: int
) -> Eigenpairs:
    """For wide matrices: the axes are combinations of rows, found from the rows' products."""
    count, width = X.shape
    if not sparse.issparse(X) and count**2 * width <= _SMALL_SVD_WORK:
        squares, axes = singular_pairs(CentredRows(X, origin).columns(slice(None)))
        kept = count_to_keep(squares, total, keep)
        return squares[:kept], axes[:kept]
    # Centred rows span one dimension fewer than their count, so the last axis would be too faint.
    may_be_single = suits_single(X) and keep != count and total < 1e36
    if may_be_single and not looks_faint(X, keep, FAINTEST_FORMED, centre=origin is not None):
        rows = CentredRows(X, origin, np.float32)
        products = rows.row_products()
        values, weights = leading_eigenpairs(products, keep, seed, SINGLE_RESIDUAL)
        floors = FAINTEST_FORMED * products.diagonal()
        if _outlast_rounding(values, weights, _CHECKED_SHARE * floors):
            squares, axes = singular_pairs(rows.combine(weights))
            if _outlast_rounding(values, weights, floors) or _agree(values, squares):
                return squares, axes
    rows = CentredRows(X, origin)
    _, weights = leading_eigenpairs(rows.row_products(), keep, seed)
    return singular_pairs(rows.combine(np.ascontiguousarray(weights)))


def singular_pairs(matrix: Array) -> Eigenpairs:
    """The squared singular values and right vectors of a wide matrix."""
    parts = row_blocks(matrix.shape[1], max(2048, 4 * len(matrix)))
    products = sum(map_blocks(lambda part: matrix[:, part] @ matrix[:, part].T, parts))
    squares, mixes = np.linalg.eigh(products)
    if squares[0] > 1e-5 * squares[-1]:
        mixes = np.ascontiguousarray((mixes / np.sqrt(squares)).T[::-1])
        return squares[::-1], np.hstack(map_blocks(lambda part: mixes @ matrix[:, part], parts))
    # An SVD keeps the axes at right angles even where they carry no variance.
    axes, singular_values, _ = np.linalg.svd(matrix.T, full_matrices=False)
    return singular_values**2, axes.T
