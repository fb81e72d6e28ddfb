"""Nearest neighbours on a GPU: by measuring every pair or, for many rows, by an inverted file.

Distances come from differences and not from a matrix product, which would lose the digits that
tell neighbours apart in a tight group far from the origin.
"""

from typing import NamedTuple

import numpy as np

from lowdim._blocks.cuda import DeviceArray, Kernels, cupy, wait_for_gpu
from lowdim._blocks.threads import row_blocks
from lowdim._core.types import Array, Progress, silent
from lowdim._neighbors.inverted_file import TRIAL_ROWS, are_found, plan_probes, train_centres

_PANEL = 32
# Short launches keep their panels in cache, and let progress and Ctrl-C through.
_TERMS_PER_LAUNCH = 200_000_000_000
# Enough threads to fill a large GPU. A multiple of the panel.
_QUERIES_PER_LAUNCH = 1 << 18
# Exact search takes rows² × columns terms. Below this, training centres on the CPU would not pay.
_EXACT_TERMS = 10**13
_INFINITELY_FAR = 0x7F800000 << 32

KERNELS = Kernels(__file__, PANEL=_PANEL)


class DeviceNeighbors(NamedTuple):
    """Each point's nearest others, nearest first."""

    indices: DeviceArray
    measured: DeviceArray
    """For `Space.distances`."""
    order: Array
    """The i-th row here, in `indices` too, is row `order[i]`."""
    recall: float | None = None
    """For an approximate search, the share of true neighbours that it found in a trial."""


class _Rows:
    """Rows in panels that are stored column by column, so that a warp reads whole cache lines."""

    def __init__(self, points: Array, manhattan: bool) -> None:
        cp, (self.count, self.width), self.manhattan = cupy(), points.shape, manhattan
        padded = cp.zeros((self.count + -self.count % _PANEL, self.width), cp.float32)
        padded[: self.count] = cp.asarray(points)
        panels = padded.reshape(-1, _PANEL, self.width).transpose(0, 2, 1)
        self.panels = cp.ascontiguousarray(panels)

    def nearest(
        self, queries: "_Rows", k: int, progress: Progress = silent
    ) -> tuple[DeviceArray, DeviceArray]:
        """Exactly. If the queries are these very rows, none finds itself."""
        heaps, n_panels = _heaps(queries.count, k), len(self.panels)
        step = max(1, _TERMS_PER_LAUNCH // (queries.count * self.width * _PANEL))
        for part in row_blocks(n_panels, step):
            span = part.start, part.stop, queries is self
            KERNELS("scan", queries.count, queries.panels, *self.arguments, *span, heaps, k)
            wait_for_gpu()
            progress("neighbours", part.stop / n_panels)
        return _drained(heaps)

    @property
    def arguments(self) -> tuple[DeviceArray, int, int, bool]:
        return self.panels, self.count, self.width, self.manhattan


def search_bytes(n_rows: int, width: int, k: int) -> int:
    """The GPU memory that `neighbors_on_gpu` needs."""
    return n_rows * (12 * width + 16 * k)


def neighbors_on_gpu(
    points: Array,
    k: int,
    metric: str,
    progress: Progress,
    *,
    exact: bool | None = None,
    seed: int = 0,
) -> DeviceNeighbors:
    """Among a `Space`'s points. With `exact` None, the search is exact wherever that is quick."""
    (n_rows, width), manhattan = points.shape, metric == "manhattan"
    if exact or (exact is None and n_rows**2 * max(width, 32) <= _EXACT_TERMS):
        rows = _Rows(points, manhattan)
        return DeviceNeighbors(*rows.nearest(rows, k, progress), np.arange(n_rows))
    return _by_inverted_file(points, k, manhattan, np.random.default_rng(seed), progress)


def _by_inverted_file(
    points: Array, k: int, manhattan: bool, random: np.random.Generator, progress: Progress
) -> DeviceNeighbors:
    """The centres are trained and the probes planned as on the CPU."""
    cp, trained = cupy(), train_centres(points, manhattan, random)
    assigned = _Rows(trained, manhattan).nearest(_Rows(points, manhattan), 1)[0].get()[:, 0]
    used, cells, sizes = np.unique(assigned, return_inverse=True, return_counts=True)
    order = np.argsort(cells, kind="stable")
    points, cells = points[order], cells[order]
    rows, centres = _Rows(points, manhattan), _Rows(trained[used], manhattan)

    picked = random.choice(len(points), TRIAL_ROWS)
    trial = _Rows(points[picked], manhattan)
    # One more than k, since a trial row finds itself first.
    truth, true_distances = (part.get()[:, 1:] for part in rows.nearest(trial, k + 1))
    by_distance = centres.nearest(trial, len(sizes))[0].get()
    n_probes = plan_probes(cells[truth], by_distance, sizes, rows.width, k).n_probes

    starts, heaps = cp.asarray(np.cumsum([0, *sizes], dtype=np.int64)), _heaps(len(points), k)
    for block in row_blocks(len(points), _QUERIES_PER_LAUNCH):
        queries = _Rows(points[block], manhattan)
        probes = centres.nearest(queries, n_probes)[0]
        wanted = cp.zeros((len(queries.panels), len(sizes)), cp.bool_)
        KERNELS("unite", len(queries.panels), queries.count, probes, n_probes, wanted, len(sizes))
        index = wanted, starts, len(sizes)
        KERNELS("probe", queries.count, block.start, *rows.arguments, *index, heaps, k)
        wait_for_gpu()
        progress("neighbours", block.stop / len(points))
    indices, measured = _drained(heaps)
    recall = float(are_found(measured[cp.asarray(picked)].get(), true_distances).mean())
    return DeviceNeighbors(indices, measured, order, recall)


def _heaps(n_rows: int, k: int) -> DeviceArray:
    return cupy().full((n_rows, k), _INFINITELY_FAR, cupy().int64)


def _drained(heaps: DeviceArray) -> tuple[DeviceArray, DeviceArray]:
    cp, (n_rows, k) = cupy(), heaps.shape
    indices, measured = cp.empty((n_rows, k), cp.int32), cp.empty((n_rows, k), cp.float32)
    KERNELS("drain", n_rows, heaps, k, indices, measured)
    return indices, measured
