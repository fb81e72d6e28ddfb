"""Rows as float32 points, in units that lose no digits, and distances back in the user's units.

Dense rows have their median taken off, so a common offset costs no digits. Sparse rows do not, and
each cell keeps seven digits.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix

METRICS = {
    "euclidean": "euclidean",
    "l2": "euclidean",
    "cosine": "cosine",
    "manhattan": "manhattan",
    "cityblock": "manhattan",
    "l1": "manhattan",
}

_SAMPLE_ROWS = 255
# A coordinate's square, summed over any number of columns, must still fit float32.
_FARTHEST = 1e15
# The dense scan does about this many terms in the time that the sparse one does one.
_DENSE_ADVANTAGE = 24


@dataclass(frozen=True, eq=False)
class Space:
    """Points are `(row − origin) / unit`, with rows first made unit vectors for the cosine."""

    metric: str
    origin: Array | None
    """None where points stay sparse."""
    unit: float

    @classmethod
    def around(cls, X: Matrix, metric: str) -> "Space":
        """The space in which a typical row of X is of size 1. Medians ignore far outliers."""
        metric = METRICS[metric]
        stays_sparse = sparse.issparse(X) and not _faster_dense(X)
        if metric == "cosine":
            return cls(metric, None if stays_sparse else np.zeros(X.shape[1]), 1.0)
        sample = X[:: max(1, X.shape[0] // _SAMPLE_ROWS)].astype(np.float64)
        if stays_sparse:
            origin, sizes = None, np.abs(sample.data)
        else:
            sample = dense(sample)
            origin = np.sort(sample, axis=0)[len(sample) // 2].copy()
            sizes = np.abs(sample - origin).max(axis=1)
        typical = np.median(sizes[sizes > 0]) if sizes.any() else float(abs(X).max()) or 1.0
        # Dividing by a power of two rounds nothing.
        return cls(metric, origin, float(2.0 ** np.floor(np.log2(typical))))

    def points(self, X: Matrix) -> Matrix:
        """The rows of X, dense or sparse, as points of this space."""
        if self.origin is None:
            return self._sparse_points(X)
        points = np.empty((X.shape[0], X.shape[1] + (self.metric == "cosine")), np.float32)

        def convert(block: slice) -> None:
            rows = dense(X[block]) - self.origin
            rows = _directions(rows) if self.metric == "cosine" else rows / self.unit
            # Adding zero turns −0 into 0, so that equal rows have equal bytes.
            points[block] = np.clip(rows, -_FARTHEST, _FARTHEST) + 0.0

        map_blocks(convert, row_blocks(X.shape[0], max(1, 50_000 // X.shape[1])))
        return points

    def distances(self, measured: Array) -> Array:
        """What a scan measured, in place, as distances in multiples of `unit`."""
        if self.metric == "euclidean":
            np.sqrt(measured, out=measured)
        elif self.metric == "cosine":
            measured /= 2
        return measured

    def _sparse_points(self, X: Matrix) -> Matrix:
        rows = sparse.csr_array(X, dtype=np.float64, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        if self.metric == "cosine":
            counts = np.diff(rows.indptr)
            rows.data /= np.repeat(abs(rows).max(axis=1).toarray(), counts)
            rows.data /= np.repeat(np.sqrt(rows.power(2).sum(axis=1)), counts)
            rows = sparse.hstack([rows, sparse.csr_array((counts == 0)[:, None])], format="csr")
        rows.data = np.clip(rows.data / self.unit, -_FARTHEST, _FARTHEST)
        return rows.astype(np.float32)


def _directions(rows: Array) -> Array:
    """Unit vectors. Rows of zeros point along an extra axis, at right angles to all others."""
    largest = np.abs(rows).max(axis=1, keepdims=True)
    rows = np.hstack([rows / np.where(largest > 0, largest, 1), largest == 0])
    return np.asarray(rows / np.sqrt(np.square(rows).sum(axis=1, keepdims=True)))


def _faster_dense(X: Matrix) -> bool:
    shares = np.bincount(X.indices, minlength=X.shape[1]) / X.shape[0]
    return bool(np.mean(shares**2) * _DENSE_ADVANTAGE > 1)
