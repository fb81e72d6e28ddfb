"""Project rows on axes so that no row's result depends on the rows around it."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array, Matrix
from lowdim._linalg.moments import refuse_non_finite, repeated_rows

# A batch stays in the processor's cache, and its rows are a multiple of those a BLAS takes at once.
_BATCH_CELLS, _BATCH_UNIT, _PANEL = 1 << 17, 96, 1024
_BATCHES_PER_TASK, _PROBED_SCORES = 8, 32
# So many axes and weights repay a compiled kernel. The rows have no say, as a batch must not.
_COMPILED_AXES, _COMPILED_WEIGHTS = 6, 20_000


def project(X: Matrix, mean: Array | None, axes: Array) -> Array:
    """`(X - mean) @ axes.T` in the axes' precision, the same bit for bit in any batch.

    A matrix product rounds a row differently in batches of other sizes, so every batch is padded
    to one size.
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
    panels = row_blocks(X.shape[1], _PANEL)
    size = _BATCH_UNIT * int(np.clip(_BATCH_CELLS // (_BATCH_UNIT * panels[0].stop), 1, 16))
    shifts = [repeated_rows(shift[panel], size) for panel in panels]
    weights = [np.ascontiguousarray(axes[:, panel].T) for panel in panels]

    def project_batches(task: slice) -> None:
        cells, out = X[task], scores[task]
        batches = [np.zeros((size, len(weights[end])), axes.dtype) for end in (0, -1)]
        out[:] = -remainder
        for rows in row_blocks(len(cells), size):
            count = rows.stop - rows.start
            for panel, own_shifts, own_weights in zip(panels, shifts, weights, strict=True):
                batch = batches[panel is panels[-1]]
                np.subtract(cells[rows, panel], own_shifts[:count], out=batch[:count])
                out[rows] += _multiply(batch, own_weights, count)

    def quietly(task: slice) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            project_batches(task)

    map_blocks(quietly, row_blocks(len(X), size * max(1, _BATCHES_PER_TASK // len(panels))))
    return scores


def _multiply(batch: Array, weights: Array, count: int) -> Array:
    """The first `count` rows of the product."""
    if _rounds_alike(len(batch), *weights.shape, batch.dtype):
        return np.asarray((batch @ weights)[:count])
    return np.asarray(np.vecmat(batch[:count], weights))


@lru_cache(maxsize=256)
def _rounds_alike(rows: int, columns: int, scores: int, dtype: Any) -> bool:
    """Whether this BLAS rounds a row the same at every position in a batch. None promises it."""
    rng = np.random.default_rng(0)
    weights = rng.standard_normal((columns, scores), dtype)
    probes = rng.standard_normal((max(2, _PROBED_SCORES // max(scores, 1)), columns), dtype)
    products = (np.tile(probe, (rows, 1)) @ weights for probe in probes)
    return all((product == product[0]).all() for product in products)


def _project_sparse(X: Matrix, mean: Array, axes: Array) -> Array:
    scores = np.empty((X.shape[0], len(axes)), axes.dtype)
    offset = np.einsum("ij,j->i", axes, mean)
    if len(axes) >= _COMPILED_AXES and axes.size >= _COMPILED_WEIGHTS:
        _project_compiled(X, offset, axes, scores)
        return scores
    columns = np.ascontiguousarray(axes.T, dtype=float)

    def project_block(rows: slice) -> None:
        scores[rows] = X[rows] @ columns - offset

    map_blocks(project_block, row_blocks(X.shape[0], 8192))
    return scores


def _project_compiled(X: Matrix, offset: Array, axes: Array, scores: Array) -> None:
    """Sixteen axes at a time, so that their weights stay in the cache."""
    from lowdim._core.lanes import LANES
    from lowdim._linalg.kernels import sparse_scores

    values = X.data if X.dtype == np.float32 else X.data.astype(float, copy=False)
    for some in row_blocks(len(axes), LANES):
        weights = np.zeros((X.shape[1], LANES), axes.dtype)
        weights[:, : some.stop - some.start] = axes[some].T

        def project_block(rows: slice, some: slice = some, weights: Array = weights) -> None:
            sums = np.zeros((rows.stop - rows.start, LANES))
            sparse_scores(X.indptr[rows.start : rows.stop + 1], X.indices, values, weights, sums)
            scores[rows, some] = sums[:, : some.stop - some.start] - offset[some]

        map_blocks(project_block, row_blocks(X.shape[0], 2048))
