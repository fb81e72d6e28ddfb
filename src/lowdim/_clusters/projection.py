"""The few coordinates in which rows are clustered, whatever their width or metric."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks, threads
from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._linalg.moments import refuse_non_finite
from lowdim._linalg.project import project

# Tables up to this wide keep their columns, and wider ones their leading principal axes.
_WIDEST, _AXES = 64, 50
_SAMPLE_CELLS, _FEWEST_SAMPLE_ROWS = 20_000_000, 2_000
_SPARE_AXES, _POWER_STEPS = 14, 3
# A coordinate's square, summed over the columns, must still fit float32.
_FARTHEST = 1e15


@dataclass(frozen=True, eq=False)
class Projection:
    """Points are `(row − origin) @ axes.T / unit`. For the cosine, rows are first normalised."""

    cosine: bool
    origin: Array
    axes: Array | None
    """None where the columns are kept."""
    unit: float

    @classmethod
    def fit(cls, X: Matrix, *, metric: str = "euclidean", seed: int = 0) -> "Projection":
        """Every metric but the cosine is treated as Euclidean."""
        n_rows, width = X.shape
        row_cells = max(1, X.nnz // n_rows) if sparse.issparse(X) else width
        size = max(_FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS // max(row_cells, 4 * _WIDEST))
        sample = X[sample_rows(n_rows, size, seed)].astype(float)
        if not np.isfinite(sample.data if sparse.issparse(sample) else sample).all():
            refuse_non_finite(X)
        cosine = metric == "cosine"
        sample = _normalised(sample) if cosine else sample
        probe = dense(sample[sample_rows(sample.shape[0], 255, seed)])
        origin = np.median(probe, axis=0)
        sizes = np.abs(probe - origin).max(axis=1)
        typical = np.median(sizes[sizes > 0]) if sizes.any() else abs(sample).max() or 1.0
        # Dividing by a power of two rounds nothing.
        unit = float(2.0 ** np.floor(np.log2(typical)))
        if width <= _WIDEST:
            return cls(cosine, origin, None, unit)
        sample /= unit
        return cls(cosine, origin, _leading_axes(sample, seed), unit)

    def points(self, X: Matrix) -> Array:
        """The rows of X as float32 points, the same bit for bit in any batch."""
        width = len(self.origin)
        if X.shape[1] != width:
            raise InputError(f"The clusters were found in {width} columns, not {X.shape[1]}.")
        points = np.empty((X.shape[0], width if self.axes is None else len(self.axes)), np.float32)

        def convert(block: slice) -> None:
            rows = _normalised(X[block]) if self.cosine else X[block]
            if self.axes is None:
                rows = dense(rows) - self.origin
                if not np.isfinite(rows).all():
                    refuse_non_finite(X[block])
            else:
                rows = project(rows, self.origin, self.axes)
            points[block] = np.clip(rows / self.unit, -_FARTHEST, _FARTHEST)

        size = 4096 if sparse.issparse(X) else max(16, 500_000 // width)
        map_blocks(convert, row_blocks(X.shape[0], size))
        return points


def row_norms(X: Matrix) -> Array:
    """Each row's length, or 1 for a row of zeros."""
    rows = sparse.csr_array(X, dtype=float) if sparse.issparse(X) else np.array(X, float, order="C")
    norms = np.sqrt((rows * rows).sum(axis=1))
    return np.where(norms > 0, norms, 1.0)


def _normalised(X: Matrix) -> Matrix:
    if sparse.issparse(X):
        return sparse.diags_array(1 / row_norms(X)) @ X
    return X / row_norms(X)[:, None]


def _leading_axes(sample: Matrix, seed: int) -> Array:
    """Subspace iteration. Groups need only the span of the strong axes, which settles at once."""
    mean = np.asarray(sample.mean(axis=0)).ravel()
    count = min(_AXES + _SPARE_AXES, sample.shape[0])
    basis = np.random.default_rng(seed).normal(size=(sample.shape[1], count))
    with threads():
        for _ in range(_POWER_STEPS):
            scores = np.linalg.qr(sample @ basis - mean @ basis).Q
            products = sample.T @ scores - np.outer(mean, scores.sum(axis=0))
            basis = np.linalg.svd(products, full_matrices=False).U
    return np.ascontiguousarray(basis[:, :_AXES].T)
