"""Turn a grid's charges into potentials, one axis at a time, skipping lines of mere padding.

Charges are real, so only the non-negative frequencies down the columns are kept, in bands of
sixteen. `waves` has the shape (bands, columns, 2, lanes).
"""

import numpy as np

from lowdim._blocks.threads import map_blocks, thread_count
from lowdim._core.compile import kernel, subroutine
from lowdim._core.lanes import LANES, load, splat, store
from lowdim._core.types import Array
from lowdim._tsne.forces.fourier import roots_of_unity, transform
from lowdim._tsne.forces.grid import Grid

_DOWN, _ACROSS, _UP = range(3)
# Waking a thread takes as long as a stage of this many nodes.
_NODES_PER_THREAD = 40_000


class Convolution:
    """With the kernel 1 / (1 + d²), on one `Grid`."""

    def __init__(self, grid: Grid) -> None:
        rows, columns = grid.shape
        n_bands = rows // LANES + 1
        spectrum = grid.spectrum() / np.float32(4 * rows * columns)
        # Each of these frequencies stands for its negative too.
        spectrum[1:-1] *= 2
        bands = np.pad(spectrum, ((0, LANES - 1), (0, 0))).reshape(n_bands, LANES, -1)
        self._spectrum = np.ascontiguousarray(bands.transpose(0, 2, 1), np.float32)
        self._waves = np.empty((n_bands, columns, 2, LANES), np.float32)
        self._roots = roots_of_unity(2 * rows), roots_of_unity(2 * columns)

    def __call__(self, nodes: Array) -> None:
        """In place. No line's result depends on how lines are shared out."""
        shares = max(1, min(thread_count(), nodes.size // _NODES_PER_THREAD))
        buffers = np.empty((shares, 2, 2 * max(nodes.shape), 2, LANES), np.float32)

        def run(job: tuple[int, int]) -> None:
            stage, share = job
            roots = self._roots[stage == _ACROSS]
            _run(stage, share, shares, nodes, self._waves, self._spectrum, roots, *buffers[share])

        for stage in (_DOWN, _ACROSS, _UP):
            map_blocks(run, [(stage, share) for share in range(shares)])


@kernel
def _run(
    stage: int,
    share: int,
    shares: int,
    nodes: Array,
    waves: Array,
    spectrum: Array,
    roots: Array,
    lines: Array,
    spare: Array,
) -> None:
    """One loop serves every stage, so that the transform is compiled once."""
    rows, columns = nodes.shape
    count, length = len(waves) if stage == _ACROSS else columns // LANES, roots.shape[1]
    for block in range(count * share // shares, count * (share + 1) // shares):
        for at in range(0, 2 * LANES * length, LANES):
            store(lines, at, splat(0.0))
        if stage == _DOWN:
            _copy(nodes, block * LANES, columns, lines, 0, 2 * LANES, rows)
        elif stage == _ACROSS:
            _copy(waves[block], 0, LANES, lines, 0, LANES, 2 * columns)
        else:
            _exchange(waves, block, lines, True)
        for is_inverse in range(stage == _UP, 1 + (stage != _DOWN)):
            lines, spare = transform(lines, spare, roots[is_inverse])
            if stage == _ACROSS and not is_inverse:
                for at in range(2 * length):
                    factor = load(spectrum[block], at // 2 * LANES)
                    store(lines, at * LANES, load(lines, at * LANES) * factor)
        if stage == _DOWN:
            _exchange(waves, block, lines, False)
        elif stage == _ACROSS:
            _copy(lines, 0, LANES, waves[block], 0, LANES, 2 * columns)
        else:
            _copy(lines, 0, 2 * LANES, nodes, block * LANES, columns, rows)


@subroutine
def _copy(
    source: Array, start: int, step: int, target: Array, to: int, target_step: int, count: int
) -> None:
    for at in range(count):
        store(target, to + at * target_step, load(source, start + at * step))


@subroutine
def _exchange(waves: Array, block: int, lines: Array, to_lines: bool) -> None:
    """Between lanes of columns and lanes of frequencies."""
    for band in range(len(waves)):
        for part in range(2):
            at_waves = ((band * waves.shape[1] + block * LANES) * 2 + part) * LANES
            at_lines = (band * LANES * 2 + part) * LANES
            if to_lines:
                _transpose(waves, at_waves, lines, at_lines)
            else:
                _transpose(lines, at_lines, waves, at_waves)


@subroutine
def _transpose(source: Array, start: int, target: Array, to: int) -> None:
    cells, places = source.flat, target.flat
    for line in range(LANES):
        for lane in range(LANES):
            places[to + line * 2 * LANES + lane] = cells[start + lane * 2 * LANES + line]
