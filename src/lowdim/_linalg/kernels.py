"""Products of a large matrix: with sixteen vectors at once in float32, and with itself.

A BLAS spends most of so thin a product on repacking the matrix, and SciPy's sparse products are
not vectorised. The vectors lie one to a lane.
"""

from typing import Any

import numpy as np

from lowdim._core.compile import kernel, subroutine
from lowdim._core.lanes import LANES, add_scaled, load, multiply_add, prefetch, splat, store
from lowdim._core.types import Array

# Six rows of sums fill the registers of AVX2, and a strip of them stays in the first cache.
_ROWS, _STRIP = 6, 512
SPARE_ROWS = _ROWS
# Equal terms all round the same way, so a float32 sum moves to float64 after so many.
RUN = 512


def scratch() -> Array:
    """Room for a dense kernel to centre its rows in."""
    return np.zeros(_ROWS * _STRIP, np.float32)


@subroutine
def _centre(
    X: Array, row_shift: Array, shift: Array, row: int, left: int, right: int, strip: Array
) -> None:
    for r in range(min(_ROWS, len(row_shift) - row)):
        cells, shifts, out = X[row + r, left:right], shift[left:right], strip[r * _STRIP :]
        own = row_shift[row + r]
        for j in range(right - left):
            # One of the two shifts is zero, so their order cannot matter.
            out[j] = cells[j] - (shifts[j] + own)
    strip[min(_ROWS, len(row_shift) - row) * _STRIP :] = 0


@subroutine
def _fetch_ahead(X: Array, row: int, column: int) -> None:
    """Fetch a line of each of the next rows while these are multiplied."""
    for below in range(row + _ROWS, row + 2 * _ROWS):
        prefetch(X, below * X.shape[1] + column)


@subroutine
def _cell(strip: Array, row: int, column: int) -> Any:
    return splat(strip[np.uint64(row * _STRIP + column)])


@subroutine
def _add(array: Array, row: int, value: Any) -> None:
    store(array, row * LANES, load(array, row * LANES) + value)


@kernel
def dense_times(
    X: Array, row_shift: Array, shift: Array, span: Array, vectors: Array, strip: Array, out: Array
) -> None:
    """Add `(X - shifts)[:, span] @ vectors[span]` to `out`, which has rows to spare."""
    for row in range(0, len(row_shift), _ROWS):
        a = b = c = d = e = f = splat(0)
        for left in range(span[0], span[1], _STRIP):
            right = min(left + _STRIP, span[1])
            _centre(X, row_shift, shift, row, left, right, strip)
            for j in range(right - left):
                if j % 16 == 0:
                    _fetch_ahead(X, row, left + j)
                lanes = load(vectors, (left + j) * LANES)
                a = multiply_add(_cell(strip, 0, j), lanes, a)
                b = multiply_add(_cell(strip, 1, j), lanes, b)
                c = multiply_add(_cell(strip, 2, j), lanes, c)
                d = multiply_add(_cell(strip, 3, j), lanes, d)
                e = multiply_add(_cell(strip, 4, j), lanes, e)
                f = multiply_add(_cell(strip, 5, j), lanes, f)
        _add(out, row, a)
        _add(out, row + 1, b)
        _add(out, row + 2, c)
        _add(out, row + 3, d)
        _add(out, row + 4, e)
        _add(out, row + 5, f)


@kernel
def dense_combine(
    X: Array, row_shift: Array, shift: Array, span: Array, weights: Array, strip: Array, out: Array
) -> None:
    """Add `(X - shifts)[:, span].T @ weights` to `out`. `weights` has rows to spare."""
    for row in range(0, len(row_shift), _ROWS):
        at = row * LANES
        a, b, c = load(weights, at), load(weights, at + LANES), load(weights, at + 2 * LANES)
        at += 3 * LANES
        d, e, f = load(weights, at), load(weights, at + LANES), load(weights, at + 2 * LANES)
        for left in range(span[0], span[1], _STRIP):
            right = min(left + _STRIP, span[1])
            _centre(X, row_shift, shift, row, left, right, strip)
            for j in range(right - left):
                if j % 16 == 0:
                    _fetch_ahead(X, row, left + j)
                at = (left - span[0] + j) * LANES
                sums = multiply_add(_cell(strip, 0, j), a, load(out, at))
                sums = multiply_add(_cell(strip, 1, j), b, sums)
                sums = multiply_add(_cell(strip, 2, j), c, sums)
                sums = multiply_add(_cell(strip, 3, j), d, sums)
                sums = multiply_add(_cell(strip, 4, j), e, sums)
                store(out, at, multiply_add(_cell(strip, 5, j), f, sums))


@kernel
def sparse_times(
    starts: Array, columns: Array, values: Array, vectors: Array, total: Array, out: Array
) -> None:
    """`out = X @ vectors`, for the rows of a CSR matrix that `starts` bounds."""
    for row in range(len(starts) - 1):
        cell, stop = np.uint64(starts[row]), np.uint64(starts[row + 1])
        is_long = stop - cell > RUN
        if is_long:
            total[:] = 0
        while True:
            sums, end = splat(0), min(cell + np.uint64(RUN), stop)
            for at in range(cell, end):
                lanes = load(vectors, np.int64(columns[at]) * LANES)
                sums = multiply_add(splat(values[at]), lanes, sums)
            store(out, row * LANES, sums)
            if is_long:
                add_scaled(total, 0, 1.0, out, row * LANES)
            if (cell := end) == stop:
                break
        if is_long:
            for lane in range(LANES):
                out[row, lane] = total[lane]


@kernel
def sparse_combine(
    starts: Array,
    columns: Array,
    values: Array,
    weights: Array,
    busy: Array,
    totals: Array,
    out: Array,
) -> None:
    """Add `X.T @ weights` to `out`, for the same rows.

    The sums of the `busy` columns move to their rows of `totals` after each whole run of rows.
    """
    for row in range(len(starts) - 1):
        lanes = load(weights, row * LANES)
        for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            at = np.int64(columns[cell]) * LANES
            store(out, at, multiply_add(splat(values[cell]), lanes, load(out, at)))
        if (row + 1) % RUN == 0:
            for place in range(len(busy)):
                add_scaled(totals, place * LANES, 1.0, out, busy[place] * LANES)
                store(out, busy[place] * LANES, splat(0))


@kernel
def sparse_gram(starts: Array, columns: Array, values: Array, first: int, out: Array) -> None:
    """Add to `out` the rows from `first` on of the upper half of `X.T @ X`. Columns are sorted."""
    for row in range(len(starts) - 1):
        stop = np.uint64(starts[row + 1])
        for cell in range(np.uint64(starts[row]), stop):
            if columns[cell] >= first + len(out):
                break
            if columns[cell] >= first:
                value, sums = values[cell], out[columns[cell] - first]
                for other in range(cell, stop):
                    sums[np.uint64(columns[other])] += value * values[other]


@kernel
def sparse_scores(starts: Array, columns: Array, values: Array, weights: Array, out: Array) -> None:
    """As `sparse_times`, but added to `out` in float64, as a mean is yet to be taken off."""
    for row in range(len(starts) - 1):
        for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            add_scaled(out, row * LANES, values[cell], weights, np.int64(columns[cell]) * LANES)
