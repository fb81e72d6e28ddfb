"""A ceiling on how far a cell may lie from its column's median, however long the column's tail.

A tail that is continued from a few rows can reach any distance, and would excuse a misplaced
decimal point. So a cell is also wild if it is many deviations out and no other cell of its column
comes near it.
"""

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix
from lowdim._findings.limits import MOST_UNUSUAL

# A wild cell lies this many deviations out, and this many times as far as its column's others.
LEAST_DEVIATIONS, _LEAST_LEAD = 20, 2.5
# In a long-tailed column it lies up to this many out.
_LONG_TAIL_DEVIATIONS = 28
# The cells of each column that show the tail which all share, and the chance of a cell beyond it.
_TAIL_CELLS, _TAIL_CHANCE = 5, 0.03
# It also lies twice as far as the ordinary cells of all columns but this many.
_LONGEST_TAILS = 3
# Values past a leap of this factor are not the column's own, unless chance could leave that gap.
_LEAP, _LEAP_CHANCE = 3, 3e-4
# With no values to give it a deviation, a column gets that of small counts.
_COUNT_DEVIATION = 5
_GIANT_LEAD = 10


def has_giant_count(counts: Matrix) -> bool:
    """Whether some cell dwarfs all of nearly every other column, in a table of one unit."""
    tops = np.sort(dense(counts.max(axis=0)).ravel())
    return bool(tops[-1] > _GIANT_LEAD * max(tops[-1 - min(_LONGEST_TAILS, len(tops) - 1)], 1))


def own_counts(gaps: Array) -> Array:
    """How many of each line's sorted distances from the median lie before its first leap."""
    size = gaps.shape[1]
    first = size - int(MOST_UNUSUAL * size)
    below, above = gaps[:, first - 1 : -1], gaps[:, first:]
    untied = np.maximum(np.arange(first, size) - (gaps == 0).sum(axis=1, keepdims=True), 1)
    # A few strays beside the median do not make the rest wild.
    outnumbered = np.maximum((size - np.arange(first, size)) / untied / 1.5, 1) ** 2
    least = np.maximum(_LEAP * outnumbered, _LEAP_CHANCE ** (-1 / untied))
    leaps = (below > 0) & (above > below * least)
    return np.asarray(first + np.column_stack([leaps, np.ones(len(gaps), bool)]).argmax(axis=1))


def deviations(offsets: Array, most: Array) -> Array:
    """The deviation of each line's offsets from its median, less those that are 0 or above `most`.

    Where they are all alike, as a flag's are, they lie three deviations from the median.
    """
    counted = (offsets != 0) & (np.abs(offsets) <= most[:, None])
    cells, count = offsets * counted, np.maximum(counted.sum(axis=1), 1)
    mean = cells.sum(axis=1) / count
    return np.asarray(np.sqrt((cells**2).sum(axis=1) / count - 8 / 9 * mean**2))


def lone_deviation(of_spiked: Array) -> float:
    """For a column that hardly ever varies, from the deviations of those that seldom do."""
    return _COUNT_DEVIATION * max(float(np.median(of_spiked)) if len(of_spiked) else 0, 1)


def ceilings(distances: Array, spiked: Array, n_rows: int) -> Array:
    """For each column, in deviations, as are the `distances` of a sample of the `n_rows`."""
    size, width = distances.shape
    whole, first = np.sort(distances.T, axis=1), size - int(MOST_UNUSUAL * size) - 1
    ordered, upper = whole[:, first:], whole[:, 99 * np.arange(first, size) // 100 - 1]
    least = np.clip(6 * upper, LEAST_DEVIATIONS, _LONG_TAIL_DEVIATIONS)
    limits = np.maximum(_LEAST_LEAD * ordered, least)
    passed = np.column_stack([ordered[:, 1:] > limits[:, :-1], np.ones(width, bool)])
    last = np.arange(width), passed.argmax(axis=1)
    # Among many long-tailed columns, some have a lone giant by chance.
    common = 2 * np.sort(ordered[last])[-1 - _LONGEST_TAILS] if width > _LONGEST_TAILS else 0
    behind = np.arange(np.clip(size // 12, 1, _TAIL_CELLS) + 1)
    tails = np.take_along_axis(whole, first + last[1][:, None] - behind, axis=1)
    # Columns that have their largest cell in one row have had one chance of a giant between them.
    chances = len(np.unique(distances.argmax(axis=0)[~spiked]))
    shared = _shared_reach(tails[~spiked], chances)
    # More rows reach farther: by this much in the heaviest tail that has a skewness.
    return np.asarray(np.maximum(limits[last], max(common, shared)) * np.cbrt(n_rows / size))


def _shared_reach(tails: Array, chances: int) -> float:
    """Where the middling column's tail ends, as a power law. Each line falls from its largest.

    It is far only if most columns are long-tailed, and a giant is then what the table is like.
    """
    tails = tails[tails[:, -1] > 0]
    if len(tails) <= _LONGEST_TAILS:
        return 0
    index = np.median(np.log(tails[:, :-1] / tails[:, -1:]).mean(axis=1))
    odds = (tails.shape[1] - 1) * chances / _TAIL_CHANCE
    return float(np.median(tails[:, -1]) * odds ** min(index, 1))
