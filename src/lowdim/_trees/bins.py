"""Columns cut at their quantiles, in the two layouts that growing a tree reads."""

from typing import NamedTuple

import numpy as np

from lowdim._core.lanes import LANES
from lowdim._core.types import Array

MOST_BINS = 256
# A node scans every bin of a column, which on a small table costs more than its rows do.
_SMALL_TABLE_ROWS, _SMALL_TABLE_BINS = 2_000, 128


class Bins(NamedTuple):
    """Each cell's bin. A cut `c` parts the bins up to `c` from those above."""

    by_column: Array
    """uint8, columns by rows."""
    by_block: Array
    """float32, blocks of sixteen columns by rows by sixteen; the last block is padded with 0."""
    last_cuts: Array
    """Each column's highest cut."""
    median_cuts: Array
    """The cut that parts each column most evenly."""


def bin_columns(X: Array) -> tuple[Bins, Array]:
    """The bins, and for each column and cut the highest value that falls on its lower side."""
    n_rows, n_columns = X.shape
    n_bins = _SMALL_TABLE_BINS if n_rows <= _SMALL_TABLE_ROWS else MOST_BINS
    width = -(-n_columns // LANES) * LANES
    codes = np.zeros((width, n_rows), np.uint8)
    thresholds = np.zeros((n_columns, n_bins - 1))
    last_cuts, median_cuts = np.zeros((2, width), np.float32)
    for column in range(n_columns):
        values = X[:, column].astype(np.float64)
        edges, rows_below = _edges(np.sort(values), n_bins)
        if len(edges):
            codes[column] = np.searchsorted(edges, values)
            thresholds[column, : len(edges)] = edges
            last_cuts[column] = len(edges) - 1
            median_cuts[column] = abs(rows_below - n_rows / 2).argmin()
    by_block = codes.reshape(-1, LANES, n_rows).transpose(0, 2, 1).astype(np.float32, order="C")
    return Bins(codes, by_block, last_cuts, median_cuts), thresholds


def _edges(ordered: Array, n_bins: int) -> tuple[Array, Array]:
    """Values halfway between neighbours, near the quantiles, and the rows below each."""
    steps = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    if len(steps) >= n_bins:
        quantiles = np.arange(1, n_bins) * (len(ordered) / n_bins)
        steps = steps[np.unique(np.searchsorted(steps, quantiles).clip(max=len(steps) - 1))]
    lower, upper = ordered[steps - 1], ordered[steps]
    halfway = lower / 2 + upper / 2
    return np.where(halfway < upper, halfway, lower), steps
