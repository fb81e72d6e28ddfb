"""Exact medians of rows that come in pieces.

A sample's middle values cut each column into bins. One pass counts the cells in each bin, and a
second gathers the bin that holds the median, which is a tiny part of the column.
"""

from functools import partial

import numpy as np

from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._tables.pieces.passes import Passes

# How many standard errors of the sample's median the bins reach to each side. A median beyond
# them is still found, at the cost of gathering an outer bin.
_REACH = 6

# The distinct values of some cells, rising, and how often each occurs.
Tally = tuple[Array, Array]


def exact_medians(passes: Passes, sample: Table, columns: Array) -> list[float]:
    edges = [_bin_edges(sample.X[:, column]) for column in columns]
    counts = passes.merged("Counting for medians", partial(_count_bins, columns, edges), _add)
    bounds, ranks = zip(*map(_locate_middle, edges, counts), strict=True)
    gather = partial(_gather_between, columns, bounds)
    tallies = passes.merged("Finding medians", gather, _merge_tallies)
    return [
        float(np.median(values[np.searchsorted(np.cumsum(repeats), middle, side="right")]))
        for (values, repeats), middle in zip(tallies, ranks, strict=True)
    ]


def _bin_edges(cells: Array) -> Array:
    """Bin i is `edges[i] <= cell < edges[i + 1]`. The outer bins run to infinity."""
    present = np.sort(cells[~np.isnan(cells)])
    middle, reach = len(present) // 2, int(_REACH * np.sqrt(len(present)) / 2) + 1
    inner = present[max(0, middle - reach) : middle + reach]
    # The value just above closes the last bin even where that is all one repeated value.
    above = np.nextafter(inner[-1:], np.inf)
    return np.unique(np.concatenate([[-np.inf], inner, above, [np.inf]]))


def _count_bins(columns: Array, edges: list[Array], table: Table) -> list[Array]:
    return [_histogram(table.X[:, column], own) for column, own in zip(columns, edges, strict=True)]


def _histogram(cells: Array, edges: Array) -> Array:
    return np.diff(np.searchsorted(np.sort(cells), edges))


def _locate_middle(edges: Array, counts: Array) -> tuple[tuple[float, float], Array]:
    """The bounds of the bins that hold the two middle cells, and those cells' ranks in them."""
    before = np.concatenate([[0], np.cumsum(counts)])
    middle = np.array([(before[-1] - 1) // 2, before[-1] // 2])
    first, last = np.searchsorted(before, middle, side="right") - 1
    return (edges[first], edges[last + 1]), middle - before[first]


def _gather_between(
    columns: Array, bounds: tuple[tuple[float, float], ...], table: Table
) -> list[Tally]:
    return [
        np.unique(cells[(cells >= low) & (cells < high)], return_counts=True)
        for cells, (low, high) in zip((table.X[:, i] for i in columns), bounds, strict=True)
    ]


def _add(first: list[Array], second: list[Array]) -> list[Array]:
    return list(map(np.add, first, second))


def _merge_tallies(first: list[Tally], second: list[Tally]) -> list[Tally]:
    merged = []
    for one, other in zip(first, second, strict=True):
        values, codes = np.unique(np.concatenate([one[0], other[0]]), return_inverse=True)
        merged.append((values, np.bincount(codes, np.concatenate([one[1], other[1]]))))
    return merged
