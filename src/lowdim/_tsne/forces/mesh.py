"""Repulsion in 2-D from one convolution on a grid.

The push is −½ the gradient of the potential φ = Σ 1 / (1 + d²), and Z is Σφ less each point's own
term, so a single grid of charges gives both.
"""

import numpy as np
from scipy import fft

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array
from lowdim._tsne.forces.grid import Grid
from lowdim._tsne.forces.splines import interpolate, spread

_LINES_PER_BLOCK = 64
_POINTS_PER_BLOCK = 16_384


class MeshRepulsion:
    """Made for one `Grid`, and good for any map that fits on it."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        rows, columns = grid.shape
        spectrum = grid.spectrum()
        self._bands = [
            (band, spectrum[:, band].astype(np.complex64))
            for band in row_blocks(columns + 1, _LINES_PER_BLOCK)
        ]
        self._nodes = np.empty(grid.shape, np.float32)
        self._waves = np.empty((rows, columns + 1), np.complex64)

    def __call__(self, positions: Array, low: Array, push: Array) -> float:
        origin, scale = self.grid.origin(low), 1 / self.grid.step
        self._nodes.fill(0)
        spread(positions, origin, scale, self._nodes)
        self._convolve()
        potentials = map_blocks(
            lambda block: interpolate(positions[block], origin, scale, self._nodes, push[block]),
            row_blocks(len(positions), _POINTS_PER_BLOCK),
        )
        return sum(potentials) - len(positions)

    def _convolve(self) -> None:
        """Turn charges into potentials, one axis at a time, skipping rows that are only padding."""
        rows, columns = self.grid.shape
        nodes, waves = self._nodes, self._waves

        def transform_rows(block: slice) -> None:
            waves[block] = fft.rfft(nodes[block], 2 * columns)

        def filter_columns(part: tuple[slice, Array]) -> None:
            band, spectrum = part
            transformed = fft.fft(waves[:, band], 2 * rows, axis=0)
            transformed *= spectrum
            waves[:, band] = fft.ifft(transformed, axis=0, overwrite_x=True)[:rows]

        def restore_rows(block: slice) -> None:
            nodes[block] = fft.irfft(waves[block], 2 * columns)[:, :columns]

        map_blocks(transform_rows, row_blocks(rows, _LINES_PER_BLOCK))
        map_blocks(filter_columns, self._bands)
        map_blocks(restore_rows, row_blocks(rows, _LINES_PER_BLOCK))
