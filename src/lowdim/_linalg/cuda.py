"""Principal axes with the pass over the rows on a GPU, in float64."""

import numpy as np

from lowdim._blocks.cuda import DeviceArray, cupy, gpu_memory, require_gpu, unsupported
from lowdim._blocks.threads import row_blocks
from lowdim._core.matrices import dense
from lowdim._core.types import Matrix
from lowdim._linalg.lanczos import count_to_keep
from lowdim._linalg.moments import Moments, refuse_non_finite
from lowdim._linalg.principal import PrincipalAxes, axes_of_moments
from lowdim._linalg.signs import fix_signs

_BLOCK_CELLS = 1 << 26
# Beyond this many rows and columns alike, only the CPU's iteration is practical.
_LONGEST_SHORT_SIDE = 8192
_BYTES_PER_CELL_OF_MOMENTS, _BYTES_PER_CELL_OF_SVD = 24, 48


def principal_axes_on_gpu(X: Matrix, keep: int | float, *, seed: int) -> PrincipalAxes:
    """As `principal_axes`. The small eigenproblem of tall input is left to the CPU."""
    count, width = X.shape
    if min(count, width) > _LONGEST_SHORT_SIDE:
        raise unsupported(f"PCA of over {_LONGEST_SHORT_SIDE:,} rows and as many columns")
    if width <= count:
        return axes_of_moments(moments_on_gpu(X), keep, seed=seed)
    return _axes_of_wide(X, keep)


def moments_on_gpu(X: Matrix) -> Moments:
    """As `Moments.of`. Rows go over a block at a time, so X need not fit on the GPU."""
    require_gpu()
    width = X.shape[1]
    needed = _BYTES_PER_CELL_OF_MOMENTS * min(X.shape[0] * width, _BLOCK_CELLS) + 8 * width**2
    moments = Moments.of(X[:0])
    with gpu_memory(needed, "PCA"):
        for rows in row_blocks(X.shape[0], max(1, _BLOCK_CELLS // width)):
            block, mean = _centred(X[rows])
            scatter = (block.T @ block).get()
            if not np.isfinite(scatter.trace()):
                refuse_non_finite(X)
            moments = moments.merge(Moments(len(block), mean.get(), scatter))
    return moments


def _axes_of_wide(X: Matrix, keep: int | float) -> PrincipalAxes:
    require_gpu()
    with gpu_memory(_BYTES_PER_CELL_OF_SVD * X.shape[0] * X.shape[1], "PCA"):
        centred, mean = _centred(X)
        column_squares = (centred * centred).sum(axis=0).get()
        total = float(column_squares.sum())
        if not np.isfinite(total):
            refuse_non_finite(X)
        _, singular_values, axes = cupy().linalg.svd(centred, full_matrices=False)
        squares = singular_values.get() ** 2
        kept = count_to_keep(squares, total, keep)
        axes = fix_signs(axes[:kept].get())
        return PrincipalAxes(X.shape[0], mean.get(), axes, squares[:kept], column_squares)


def _centred(X: Matrix) -> tuple[DeviceArray, DeviceArray]:
    """X less its mean, and the mean. Taking a row off first leaves a constant column exactly 0."""
    cp = cupy()
    rows = cp.asarray(dense(X)).astype(cp.float64)
    first = rows[0].copy()
    rows -= first
    rest = rows.mean(axis=0)
    rows -= rest
    return rows, first + rest
