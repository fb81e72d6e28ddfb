"""Where a mesh lies over a 2-D map, and the kernel's spectrum on it."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from lowdim._core.types import Array

_FEWEST_NODES = 48
# The splines reach one node before a point and two after it.
_MARGIN_BEFORE, _MARGIN = 1.5, 5


@dataclass(frozen=True)
class Grid:
    """Nodes `step` apart. Transforms are twice `shape`, so that no force wraps around."""

    step: float
    shape: tuple[int, int]

    @classmethod
    def covering(cls, extent: Array, largest_step: float) -> "Grid":
        """Few sizes are allowed, so that one spectrum serves many steps of the descent."""
        halvings = np.ceil(np.log2(_FEWEST_NODES * largest_step / extent.max()))
        step = largest_step / 2 ** max(0, int(halvings))
        rows, columns = (
            fft.next_fast_len(-(-(int(side / step) + _MARGIN) // 16), real=True) * 16
            for side in extent
        )
        return cls(step, (rows, columns))

    def origin(self, low: Array) -> Array:
        """The first node's place, for a map whose lowest coordinates are `low`."""
        return np.asarray(low - _MARGIN_BEFORE * self.step, np.float32)

    def spectrum(self) -> Array:
        """The transform of 1 / (1 + d²), less the blur of the splines on the way in and out.

        Down the columns it has only the frequencies from zero up.
        """
        x, y = (np.square(np.arange(side + 1, dtype=np.float32) * self.step) for side in self.shape)
        x_blur, y_blur = (
            np.sinc(np.arange(side + 1, dtype=np.float32) / (2 * side)) ** 8 for side in self.shape
        )
        # The kernel is even, so its transform is a cosine transform of one quadrant.
        quadrant = fft.dctn(1 / (1 + x[:, None] + y), type=1) / (x_blur[:, None] * y_blur)
        return np.concatenate([quadrant, quadrant[:, -2:0:-1]], axis=1)
