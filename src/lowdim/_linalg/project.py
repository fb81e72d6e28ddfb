"""Project rows on axes so that no row's result depends on the rows around it."""

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array, Matrix
from lowdim._linalg.moments import refuse_non_finite

_BLOCK_CELLS = 1 << 18
# The axes that each row meets in one product stay in the processor's cache.
_PANEL_BYTES = 1 << 18


def project(X: Matrix, mean: Array | None, axes: Array) -> Array:
    """`(X - mean) @ axes.T` in the axes' precision, the same bit for bit in any batch.

    A matrix product rounds a row differently at each position in its batch, so every row gets a
    matrix-vector product of its own.
    """
    axes = np.ascontiguousarray(axes)
    mean = np.zeros(X.shape[1]) if mean is None else mean
    scores = _project_sparse(X, mean, axes) if sparse.issparse(X) else _project_dense(X, mean, axes)
    if not np.isfinite(scores).all():
        refuse_non_finite(X)
    return scores


def _project_dense(X: Array, mean: Array, axes: Array) -> Array:
    scores = np.empty((len(X), len(axes)), axes.dtype)
    # float32 cannot hold the whole mean; what is left of it is subtracted from the scores.
    shift = mean.astype(axes.dtype)
    remainder = np.einsum("ij,j->i", axes, mean - shift).astype(axes.dtype)
    panels = row_blocks(len(axes), max(8, _PANEL_BYTES // (axes.itemsize * X.shape[1])))

    def project_block(rows: slice) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            centred = np.subtract(X[rows], shift, order="C").astype(axes.dtype, copy=False)
            for panel in panels:
                np.matvec(axes[panel], centred, out=scores[rows, panel])
            scores[rows] -= remainder

    map_blocks(project_block, row_blocks(len(X), max(16, _BLOCK_CELLS // X.shape[1])))
    return scores


def _project_sparse(X: Matrix, mean: Array, axes: Array) -> Array:
    scores = np.empty((X.shape[0], len(axes)), axes.dtype)
    columns = np.ascontiguousarray(axes.T, dtype=float)
    offset = np.einsum("ij,i->j", columns, mean)

    def project_block(rows: slice) -> None:
        scores[rows] = X[rows] @ columns - offset

    map_blocks(project_block, row_blocks(X.shape[0], 2048))
    return scores
