"""Exact nearest neighbours on a GPU, by measuring every pair.

Distances come from differences and not from a matrix product, which would lose the digits that
tell neighbours apart in a tight group far from the origin.
"""

from lowdim._blocks.cuda import DeviceArray, Kernels, cupy, wait_for_gpu
from lowdim._blocks.threads import row_blocks
from lowdim._core.types import Array, Progress

_PANEL = 32
# Short launches keep their panels in cache, and let progress and Ctrl-C through.
_TERMS_PER_LAUNCH = 200_000_000_000
_INFINITELY_FAR = 0x7F800000 << 32

KERNELS = Kernels(__file__, PANEL=_PANEL)


def search_bytes(n_rows: int, width: int, k: int) -> int:
    """The GPU memory that `neighbors_on_gpu` needs."""
    return n_rows * (8 * width + 16 * k)


def neighbors_on_gpu(
    points: Array, k: int, metric: str, progress: Progress
) -> tuple[DeviceArray, DeviceArray]:
    """Each of a `Space`'s points' k nearest others, nearest first, for `Space.distances`."""
    cp, (n_rows, width) = cupy(), points.shape
    panels, manhattan = _panels(points), metric == "manhattan"
    heaps = cp.full((n_rows, k), _INFINITELY_FAR, cp.int64)
    for part in row_blocks(len(panels), max(1, _TERMS_PER_LAUNCH // (n_rows * width * _PANEL))):
        KERNELS("scan", n_rows, panels, width, part.start, part.stop, manhattan, heaps, k)
        wait_for_gpu()
        progress("neighbours", part.stop / len(panels))
    indices, measured = cp.empty((n_rows, k), cp.int32), cp.empty((n_rows, k), cp.float32)
    KERNELS("drain", n_rows, heaps, k, indices, measured)
    return indices, measured


def _panels(points: Array) -> DeviceArray:
    """Rows in panels that are stored column by column, so that a warp reads whole cache lines."""
    cp, (n_rows, width) = cupy(), points.shape
    padded = cp.zeros((n_rows + -n_rows % _PANEL, width), cp.float32)
    padded[:n_rows] = cp.asarray(points)
    return cp.ascontiguousarray(padded.reshape(-1, _PANEL, width).transpose(0, 2, 1))
