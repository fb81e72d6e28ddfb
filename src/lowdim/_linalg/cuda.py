"""Principal axes with the pass over the rows on a GPU, in float64."""

import numpy as np

from lowdim._blocks.cuda import DeviceArray, cupy, gpu_memory, require_gpu, unsupported
from lowdim._blocks.threads import row_blocks, threads
from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix
from lowdim._linalg.eigen import leading_eigenpairs
from lowdim._linalg.moments import Moments, refuse_non_finite
from lowdim._linalg.principal import PrincipalAxes, axes_of_moments, singular_pairs
from lowdim._linalg.signs import fix_signs

_BLOCK_CELLS = 1 << 26
# Beyond this many rows and columns alike, only the CPU's iteration is practical.
_LONGEST_SHORT_SIDE = 8192
_BYTES_PER_CELL = 24


def principal_axes_on_gpu(X: Matrix, keep: int | float, *, seed: int) -> PrincipalAxes:
    """As `principal_axes`. The eigenproblem of the shorter side is left to the CPU."""
    count, width = X.shape
    if min(count, width) > _LONGEST_SHORT_SIDE:
        raise unsupported(f"PCA of over {_LONGEST_SHORT_SIDE:,} rows and as many columns")
    if width <= count:
        return axes_of_moments(moments_on_gpu(X), keep, seed=seed)
    return _axes_of_wide(X, keep, seed)


def moments_on_gpu(X: Matrix) -> Moments:
    """As `Moments.of`. Rows go over a block at a time, so X need not fit on the GPU."""
    require_gpu()
    width = X.shape[1]
    moments = Moments.of(X[:0])
    with gpu_memory(_bytes_needed(X), "PCA"):
        for rows in row_blocks(X.shape[0], max(1, _BLOCK_CELLS // width)):
            moments = moments.merge(_block_moments(X[rows]))
    return moments


def _axes_of_wide(X: Matrix, keep: int | float, seed: int) -> PrincipalAxes:
    """The axes are combinations of rows, found from the rows' products."""
    require_gpu()
    count, width = X.shape
    blocks = row_blocks(width, max(1, _BLOCK_CELLS // count))
    products, mean, column_squares = np.zeros((count, count)), np.empty(width), np.empty(width)
    with gpu_memory(_bytes_needed(X), "PCA"):
        for block in blocks:
            part, mean[block], column_squares[block] = _row_products(X[:, block])
            products += part
        if not np.isfinite(products.trace()):
            refuse_non_finite(X)
        _, weights = leading_eigenpairs(products, keep, seed)
        combined = np.hstack([_combined(X[:, block], weights) for block in blocks])
    with threads():
        squares, axes = singular_pairs(combined)
    return PrincipalAxes(count, mean, fix_signs(axes), squares, column_squares)


def _bytes_needed(X: Matrix) -> int:
    count, width = X.shape
    return int(_BYTES_PER_CELL * min(count * width, _BLOCK_CELLS) + 16 * min(count, width) ** 2)


def _block_moments(X: Matrix) -> Moments:
    block, mean = _centred(X)
    scatter = (block.T @ block).get()
    if not np.isfinite(scatter.trace()):
        refuse_non_finite(X)
    return Moments(len(block), mean.get(), scatter)


def _row_products(X: Matrix) -> tuple[Array, Array, Array]:
    """The products of the centred rows, the mean, and each column's squares."""
    block, mean = _centred(X)
    return (block @ block.T).get(), mean.get(), (block * block).sum(axis=0).get()


def _combined(X: Matrix, weights: Array) -> Array:
    return np.asarray((cupy().asarray(np.ascontiguousarray(weights)) @ _centred(X)[0]).get())


def _centred(X: Matrix) -> tuple[DeviceArray, DeviceArray]:
    """X less its mean, and the mean. Taking a row off first leaves a constant column exactly 0."""
    cp = cupy()
    rows = cp.asarray(dense(X)).astype(cp.float64)
    first = rows[0].copy()
    rows -= first
    rest = rows.mean(axis=0)
    rows -= rest
    return rows, first + rest
