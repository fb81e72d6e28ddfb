"""Column statistics that merge block by block, so that scaling needs no whole table."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array, Matrix

_CELLS_PER_BLOCK = 1 << 18
_ROUNDING = 16 * np.finfo(np.float64).eps


@np.errstate(invalid="ignore", over="ignore")
def exceeds(larger: Array, smaller: Array) -> Array:
    """Greater by more than rounding, which scaling would blow up: shares sum to 1 ± 2e-16."""
    return np.asarray(larger - smaller > _ROUNDING * np.abs(smaller))


def cell_blocks(X: Matrix) -> list[slice]:
    """Blocks of rows that fit a processor's cache as float64."""
    return row_blocks(X.shape[0], max(16, _CELLS_PER_BLOCK // max(1, X.shape[1])))


@dataclass(frozen=True, eq=False)
class ColumnStats:
    """Count, mean, spread and range of each column's cells, leaving out the missing ones."""

    rows: int
    count: Array
    mean: Array
    squares: Array
    """The sum of squared deviations from the mean."""
    minimum: Array
    maximum: Array

    @classmethod
    def of(cls, X: Matrix) -> ColumnStats:
        if sparse.issparse(X):
            return _sparse_stats(X)
        return reduce(cls.merge, map_blocks(lambda rows: _dense_stats(X[rows]), cell_blocks(X)))

    @classmethod
    def repeated(cls, values: Array, count: Array) -> ColumnStats:
        """Of cells that add no rows: `count` copies of each column's value."""
        bound = np.where(count > 0, values, np.nan)
        return cls(0, count, values, np.zeros(len(values)), bound, bound)

    @np.errstate(invalid="ignore", over="ignore")
    def merge(self, other: ColumnStats) -> ColumnStats:
        count = self.count + other.count
        weight = other.count / np.maximum(count, 1)
        gap = other.mean - self.mean
        return ColumnStats(
            rows=self.rows + other.rows,
            count=count,
            mean=self.mean + gap * weight,
            squares=self.squares + other.squares + gap * gap * self.count * weight,
            minimum=np.fmin(self.minimum, other.minimum),
            maximum=np.fmax(self.maximum, other.maximum),
        )

    @property
    def missing(self) -> Array:
        return self.rows - self.count

    @property
    def varies(self) -> Array:
        return exceeds(self.maximum, self.minimum)

    @property
    def deviation(self) -> Array:
        """The standard deviation; exactly 0 for a constant column, whatever the rounding."""
        return np.where(self.varies, np.sqrt(self.squares / np.maximum(self.count, 1)), 0.0)


@np.errstate(invalid="ignore", over="ignore")
def _dense_stats(block: Array) -> ColumnStats:
    cells = block.astype(np.float64, order="C")
    missing = np.isnan(cells)
    count = len(cells) - missing.sum(axis=0)
    cells[missing] = 0
    mean = cells.sum(axis=0) / np.maximum(count, 1)
    cells -= mean
    cells[missing] = 0
    squares = np.einsum("ij,ij->j", cells, cells)
    minimum, maximum = np.fmin.reduce(block).astype(float), np.fmax.reduce(block).astype(float)
    return ColumnStats(len(cells), count, mean, squares, minimum, maximum)


@np.errstate(invalid="ignore", over="ignore")
def _sparse_stats(X: Matrix) -> ColumnStats:
    n_rows, width = X.shape
    present = ~np.isnan(X.data)
    values, columns = X.data[present].astype(np.float64), X.indices[present]
    count = np.bincount(columns, minlength=width)
    mean = np.bincount(columns, values, width) / np.maximum(count, 1)
    squares = np.bincount(columns, (values - mean[columns]) ** 2, width)
    minimum, maximum = np.full(width, np.nan), np.full(width, np.nan)
    np.fmin.at(minimum, columns, values)
    np.fmax.at(maximum, columns, values)
    zeros = n_rows - np.bincount(X.indices, minlength=width)
    stored = ColumnStats(n_rows, count, mean, squares, minimum, maximum)
    return stored.merge(ColumnStats.repeated(np.zeros(width), zeros))
