"""Put the columns on a common scale, and take them back."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks
from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.state import POSITIVE, Saved, State
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._prepare.options import Scale
from lowdim._prepare.statistics import ColumnStats, cell_blocks
from lowdim._prepare.step import Affine, Step


def scaling_steps(scale: Scale, stats: ColumnStats, *, keep_sparse: bool) -> list[Step]:
    if scale == "none":
        return []
    if scale == "log":
        return [Logarithm(None)]
    if scale == "counts":
        return [Logarithm(float(stats.mean.sum()) or 1.0)]
    offset, divisor = stats.mean, stats.deviation
    if scale == "minmax":
        offset, divisor = np.nan_to_num(stats.minimum), stats.maximum - stats.minimum
    divisor = np.where(stats.varies & (divisor > 0), divisor, 1.0)
    return [Scaler(np.zeros_like(offset) if keep_sparse else offset, divisor)]


def category_weights(shares: Array, amounts: int, categories: int, *, keep_sparse: bool) -> Step:
    """For standardised `amounts` followed by indicators that are set in these `shares` of rows.

    Each indicator is divided by the root of its share, so that a category can give an axis as much
    as an amount can (FAMD). Without amounts, MCA's convention also averages over the categories.
    """
    divisor = np.sqrt(shares * (1 if amounts else categories))
    offset = np.zeros(len(shares)) if keep_sparse else shares
    return Scaler(np.pad(offset, (amounts, 0)), np.pad(divisor, (amounts, 0), constant_values=1))


@dataclass(frozen=True, eq=False)
class Scaler(Step):
    offset: Array
    divisor: Array

    state: ClassVar[State] = {
        "offset": Saved("columns"),
        "divisor": Saved("columns", least=POSITIVE),
    }
    keeps_units = False

    def apply(self, X: Matrix, table: Table) -> Matrix:
        if sparse.issparse(X) and not self.offset.any():
            return _with_cells(X, X.data / self.divisor[X.indices])
        return by_blocks(X, lambda rows: np.subtract(rows, self.offset, order="C") / self.divisor)

    def undo(self, X: Array, before: Matrix | None) -> Array:
        return np.asarray(X * self.divisor + self.offset)

    def affine(self, before: Affine) -> Affine:
        return Affine(before.offset + self.offset * before.divisor, before.divisor * self.divisor)

    def narrowed(self, columns: Array, wanted: Collection[str]) -> Self:
        return replace(self, offset=self.offset[columns], divisor=self.divisor[columns])


@dataclass(frozen=True, eq=False)
class Logarithm(Step):
    """ln(1 + x), mirrored at zero so that a negative cell has a place too."""

    row_total: float | None
    """For counts, the total that each row is brought to first."""

    state: ClassVar[State] = {"row_total": Saved(optional=True)}
    keeps_units = False

    def apply(self, X: Matrix, table: Table) -> Matrix:
        if sparse.issparse(X):
            return _with_cells(X, _log(X.data * np.repeat(self._factors(X), np.diff(X.indptr))))
        return by_blocks(X, lambda rows: _log(rows * self._factors(rows)[:, None]))

    def undo(self, X: Array, before: Matrix | None) -> Array:
        """Counts get their own rows' totals back, or else the mean total."""
        cells: Array = np.sign(X) * np.expm1(np.abs(X))
        return cells if before is None else cells / self._factors(before)[:, None]

    def affine(self, before: Affine) -> None:
        return None

    def narrowed(self, columns: Array, wanted: Collection[str]) -> Self | None:
        return self if self.row_total is None else None

    def evened(self, X: Matrix) -> Matrix:
        """The rows as they are just before the logarithm is taken."""
        if sparse.issparse(X):
            return _with_cells(X, X.data * np.repeat(self._factors(X), np.diff(X.indptr)))
        return by_blocks(X, lambda rows: rows * self._factors(rows)[:, None])

    def _factors(self, X: Matrix) -> Array:
        if self.row_total is None:
            return np.ones(X.shape[0])
        if X.min() < 0:
            raise InputError(
                "Scaling as counts needs cells of 0 or more, and some are negative. "
                "Reduce with --scale log or --scale standard."
            )
        # In one memory order, so that a row's total is rounded alike in any batch.
        totals = (X if sparse.issparse(X) else np.ascontiguousarray(X)).sum(axis=1, dtype=float)
        return np.asarray(self.row_total / np.where(totals > 0, totals, self.row_total))


def _log(cells: Array) -> Array:
    return np.asarray(np.copysign(np.log1p(np.abs(cells)), cells))


def _with_cells(X: Matrix, cells: Array) -> Matrix:
    dtype = np.result_type(X.dtype, np.float32)
    return sparse.csr_array((cells.astype(dtype), X.indices, X.indptr), shape=X.shape)


def by_blocks(X: Matrix, scale: Callable[[Array], Array]) -> Array:
    scaled = np.empty(X.shape, np.result_type(X.dtype, np.float32))

    def scale_block(rows: slice) -> None:
        scaled[rows] = scale(dense(X[rows]))

    map_blocks(scale_block, cell_blocks(X))
    return scaled
