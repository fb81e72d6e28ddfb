"""Put the columns on a common scale, and take them back."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks
from lowdim._core.errors import InputError
from lowdim._core.types import Array, Matrix
from lowdim._prepare.options import Scale
from lowdim._prepare.statistics import ColumnStats, cell_blocks


@dataclass(frozen=True, eq=False)
class Scaler:
    """`(x − offset) / divisor`, or a logarithm for the kinds `log` and `counts`."""

    kind: str
    offset: Array
    divisor: Array
    row_total: float = 1.0
    """The total that `counts` brings each row to."""

    @classmethod
    def fit(cls, kind: Scale, stats: ColumnStats, *, keep_sparse: bool) -> Scaler:
        offset, divisor = np.zeros(len(stats.mean)), np.ones(len(stats.mean))
        if kind == "counts":
            return cls(kind, offset, divisor, float(stats.mean.sum()) or 1.0)
        if kind == "standard":
            offset, divisor = stats.mean, stats.deviation
        if kind == "minmax":
            offset, divisor = np.nan_to_num(stats.minimum), stats.maximum - stats.minimum
        if keep_sparse:
            offset = np.zeros_like(offset)
        return cls(kind, offset, np.where(stats.varies & (divisor > 0), divisor, 1.0))

    @property
    def is_affine(self) -> bool:
        return self.kind not in ("log", "counts")

    def scale(self, X: Matrix) -> Matrix:
        """`X` scaled, sparse if it can stay so; `X` itself for the kind `none`."""
        if self.kind == "none":
            return X
        dtype = np.result_type(X.dtype, np.float32)
        if sparse.issparse(X) and not self.offset.any():
            factors = np.repeat(self._row_factors(X), np.diff(X.indptr))
            cells = self._curved(X.data * factors / self.divisor[X.indices]).astype(dtype)
            return sparse.csr_array((cells, X.indices, X.indptr), shape=X.shape)
        scaled = np.empty(X.shape, dtype)

        def scale_block(rows: slice) -> None:
            block = X[rows].toarray() if sparse.issparse(X) else X[rows]
            cells = np.subtract(block, self.offset, order="C") / self.divisor
            scaled[rows] = self._curved(cells * self._row_factors(cells)[:, None])

        map_blocks(scale_block, cell_blocks(X))
        return scaled

    def unscale(self, scaled: Array, original: Matrix | None = None) -> Array:
        """Back to the user's units. Counts get their `original` rows' totals, or the mean total."""
        if self.is_affine:
            return np.asarray(scaled * self.divisor + self.offset)
        cells: Array = np.sign(scaled) * np.expm1(np.abs(scaled))
        return cells if original is None else cells / self._row_factors(original)[:, None]

    def _row_factors(self, X: Matrix) -> Array:
        if self.kind != "counts":
            return np.ones(X.shape[0])
        if X.min() < 0:
            raise InputError(
                "Scaling as counts needs cells of 0 or more, and some are negative. "
                "Reduce with --scale log or --scale standard."
            )
        totals = np.asarray(X.sum(axis=1, dtype=np.float64))
        return self.row_total / np.where(totals > 0, totals, self.row_total)

    def _curved(self, cells: Array) -> Array:
        # The logarithm is mirrored at zero, so that a negative cell has a place too.
        return cells if self.is_affine else np.copysign(np.log1p(np.abs(cells)), cells)
