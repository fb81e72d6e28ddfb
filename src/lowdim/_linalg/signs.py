"""The one sign rule for axes, whichever solver found them."""

import numpy as np

from lowdim._core.types import Array

# Two standardised columns give entries of ±0.707, and rounding must not choose between them.
_TIE = 1e-5


def axis_signs(axes: Array) -> Array:
    """For each row, the sign of its largest entry; of entries that tie, the first."""
    sizes = np.abs(axes, order="C")
    leading = np.argmax(sizes >= (1 - _TIE) * sizes.max(axis=1, keepdims=True), axis=1)
    return np.where(axes[np.arange(len(axes)), leading] < 0, -1, 1).astype(axes.dtype)


def fix_signs(axes: Array) -> Array:
    """The axes, one to a row, each turned so that its largest entry is positive."""
    return np.ascontiguousarray(axes * axis_signs(axes)[:, None])
