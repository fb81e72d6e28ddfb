"""Wide rows in one byte to a cell: rough distances, which shortlist the rows worth measuring.

A row's code is its offset from the table's centre, scaled to a length of 181 and rounded. That
blurs a cosine by at most about 0.002, at any width.
"""

from typing import Any, NamedTuple

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.byte_lanes import COLUMNS_AT_ONCE, add_products, dot_products, multiply_adds
from lowdim._core.compile import kernel, subroutine
from lowdim._core.lanes import LANES, load, splat
from lowdim._core.types import Array

_FEWEST_COLUMNS = 96
# Any dot product of two codes must fit 16 bits, and so must a sum of two products with the offset.
_LARGEST_SQUARE, _LARGEST_CODE, _OFFSET = 2**15 - 1, 63, 64
_CENTRE_ROWS, _CENTRE_TRIM = 255, 0.05
_CELLS_PER_BLOCK = 300_000


class Codes(NamedTuple):
    values: Array
    """A line for each row, or for each panel of sixteen."""
    steps: Array
    """What one unit of each row's code stands for."""
    halves: Array
    """Half of each code's squared length, less what rounding adds to its distances."""
    excess: Array
    """What the offset of a panel's codes adds to each row's dot products."""


def can_code(width: int, *, manhattan: bool) -> bool:
    """Whether codes would be faster than floats for these rows, on this processor."""
    return width >= _FEWEST_COLUMNS and not manhattan and bool(multiply_adds())


def centre_of(points: Array) -> Array:
    """A trimmed mean, as one far row would otherwise make all others' codes alike."""
    sample = np.sort(points[:: max(1, len(points) // _CENTRE_ROWS)], axis=0)
    cut = int(_CENTRE_TRIM * len(sample))
    return np.asarray(sample[cut : len(sample) - cut].mean(axis=0))


def encode(points: Array, centre: Array, rows: Array) -> Codes:
    """The codes of these `rows` of C-ordered `points`. Row −1 is padding, and is near nothing."""
    width = -(-points.shape[1] // COLUMNS_AT_ONCE) * COLUMNS_AT_ONCE
    steps, halves = np.empty((2, len(rows)), np.float32)
    codes = Codes(np.zeros((len(rows), width), np.int8), steps, halves, np.empty_like(rows))

    def encode_block(block: slice) -> None:
        _encode(points, centre, rows[block], Codes(*(part[block] for part in codes)))

    map_blocks(encode_block, row_blocks(len(rows), max(1, _CELLS_PER_BLOCK // width)))
    halves[rows < 0] = np.inf
    return codes


def as_panels(codes: Codes) -> Codes:
    """Unsigned, and with sixteen rows side by side, four columns at a time."""
    words = (codes.values + np.int8(_OFFSET)).view(np.int32)
    panels = words.reshape(-1, LANES, words.shape[1]).transpose(0, 2, 1).copy()
    return codes._replace(values=panels.view(np.int8).reshape(len(panels), -1))


@kernel
def _encode(points: Array, centre: Array, rows: Array, codes: Codes) -> None:
    for at in range(len(rows)):
        row, code = points[rows[at]], codes.values[at]
        square, largest = np.float32(0), np.int32(0)
        for column in range(len(row)):
            offset = row[column] - centre[column]
            square += offset * offset
            # The bits of floats order as they do, and their maximum vectorises.
            bits = np.float32(abs(offset)).view(np.int32)
            largest = bits if bits > largest else largest
        step = np.int32(largest).view(np.float32) / _LARGEST_CODE + 1e-30
        if step * step * _LARGEST_SQUARE < square:
            step = np.sqrt(square / _LARGEST_SQUARE)
        coded_square, total, overlap = np.int32(_LARGEST_SQUARE + 1), np.int32(0), np.float32(0)
        while coded_square > _LARGEST_SQUARE:
            step *= 1.015
            scale = np.float32(1 / step)
            coded_square, total, overlap = np.int32(0), np.int32(0), np.float32(0)
            for column in range(len(row)):
                offset = row[column] - centre[column]
                value = np.int32(np.rint(offset * scale))
                code[column] = value
                coded_square = np.int32(coded_square + value * value)
                total = np.int32(total + value)
                overlap += offset * np.float32(value)
        codes.steps[at], codes.excess[at] = step, _OFFSET * total
        codes.halves[at] = step * overlap - square / 2


@subroutine
def tile_sums(panels: Codes, panel: int, queries: Codes, tile: tuple[int, ...]) -> Any:
    """The products of four queries with a panel, for `rough_distances`."""
    width = queries.values.shape[1]
    a = b = c = d = splat(0.0)
    for step in range(width // COLUMNS_AT_ONCE):
        column = step * COLUMNS_AT_ONCE
        offset = (panel * width + column) * LANES
        a = add_products(a, panels.values, offset, queries.values, tile[0] * width + column)
        b = add_products(b, panels.values, offset, queries.values, tile[1] * width + column)
        c = add_products(c, panels.values, offset, queries.values, tile[2] * width + column)
        d = add_products(d, panels.values, offset, queries.values, tile[3] * width + column)
    return a, b, c, d


@subroutine
def rough_distances(sums: Any, panels: Codes, panel: int, queries: Codes, query: int) -> Any:
    """Squared, and never below zero."""
    dots = dot_products(sums, queries.excess[query]) * load(panels.steps, panel * LANES)
    both = load(panels.halves, panel * LANES) + splat(queries.halves[query])
    half = both - dots * splat(queries.steps[query])
    return half + abs(half)
