"""Fourier transforms of sixteen lines at once, one to a lane, by Stockham's algorithm.

SciPy's transforms use the narrowest vectors, and take the interpreter's lock between calls.
A buffer has the shape (length, 2, lanes): each place's real parts, then its imaginary parts.
"""

from typing import Any

import numpy as np

from lowdim._core.compile import subroutine
from lowdim._core.lanes import LANES, load, splat, store
from lowdim._core.types import Array


def roots_of_unity(length: int) -> Array:
    """For a forward transform, and for an inverse one. `length` has no prime factor above 5."""
    angles = 2 * np.pi * np.arange(length) / length
    roots = [np.column_stack([np.cos(angles), sign * np.sin(angles)]) for sign in (-1, 1)]
    return np.array(roots, np.float32)


@subroutine
def transform(source: Array, spare: Array, roots: Array) -> tuple[Array, Array]:
    """The buffer that ends with the unscaled transform of `source`, and the other one."""
    stride = 1
    while stride < len(roots):
        left = len(roots) // stride
        radix = 4 if left % 4 == 0 else 2 if left % 2 == 0 else 3 if left % 3 == 0 else 5
        if radix == 4:
            _by_fours(source, spare, roots, stride)
        else:
            _by_any(source, spare, roots, stride, radix)
        source, spare, stride = spare, source, stride * radix
    return source, spare


@subroutine
def _by_fours(source: Array, target: Array, roots: Array, stride: int) -> None:
    quarter = len(roots) // 4
    # The direction decides only which of two outputs is which.
    early, late = (1, 3) if roots[quarter, 1] < 0 else (3, 1)
    for group in range(0, quarter, stride):
        for at in range(group, group + stride):
            (a, ai), (c, ci) = _get(source, at), _get(source, at + 2 * quarter)
            (b, bi), (d, di) = _get(source, at + quarter), _get(source, at + 3 * quarter)
            even, even_i, odd, odd_i = a + c, ai + ci, b + d, bi + di
            gap, gap_i, turn, turn_i = a - c, ai - ci, bi - di, d - b
            out = at + 3 * group
            _put(target, out, (even + odd, even_i + odd_i))
            _put(target, out + 2 * stride, _times(even - odd, even_i - odd_i, roots, 2 * group))
            _put(
                target,
                out + early * stride,
                _times(gap + turn, gap_i + turn_i, roots, early * group),
            )
            _put(
                target, out + late * stride, _times(gap - turn, gap_i - turn_i, roots, late * group)
            )


@subroutine
def _by_any(source: Array, target: Array, roots: Array, stride: int, radix: int) -> None:
    part = len(roots) // radix
    for group in range(0, part, stride):
        for output in range(radix):
            for at in range(group, group + stride):
                real, imaginary, power = splat(0.0), splat(0.0), output * group
                for term in range(radix):
                    a, ai = _get(source, at + term * part)
                    a, ai = _times(a, ai, roots, power)
                    real, imaginary, power = real + a, imaginary + ai, power + output * part
                    power -= len(roots) * (power >= len(roots))
                _put(target, at + (radix - 1) * group + output * stride, (real, imaginary))


@subroutine
def _get(buffer: Array, place: int) -> Any:
    return load(buffer, 2 * LANES * place), load(buffer, 2 * LANES * place + LANES)


@subroutine
def _put(buffer: Array, place: int, value: Any) -> None:
    store(buffer, 2 * LANES * place, value[0])
    store(buffer, 2 * LANES * place + LANES, value[1])


@subroutine
def _times(real: Any, imaginary: Any, roots: Array, power: int) -> Any:
    cosine, sine = splat(roots[np.uint64(power), 0]), splat(roots[np.uint64(power), 1])
    return real * cosine - imaginary * sine, real * sine + imaginary * cosine
