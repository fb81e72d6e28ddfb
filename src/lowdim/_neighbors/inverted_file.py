"""An inverted-file index: k-means cells, of which each query probes only the nearest few.

How many is measured, not assumed: as many as hold nearly all true neighbours of a sample of rows.
"""

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import row_blocks
from lowdim._core.types import Array, Progress
from lowdim._neighbors.panels import pack, scan
from lowdim._neighbors.shortlist import NO_ROW

VERY_LARGE_ROWS = 200_000
_TARGET_RECALL, _TARGET_RECALL_WHEN_VERY_LARGE = 0.98, 0.95
# Past a few seconds' work in all, a query's candidates are capped, to keep the search linear.
_FREE_TERMS, _MOST_CANDIDATES = 200_000_000_000, 12_000
# Smaller cells would be largely the padding of their last panel.
_FEWEST_ROWS_PER_CELL = 100
_TRIAL_ROWS = 400
_KMEANS_ROUNDS = 4
_KMEANS_ROWS_PER_CELL = 24
_QUERIES_PER_REPORT = 32_768


class InvertedFile:
    """Dense float32 rows, grouped by their nearest k-means centre."""

    def __init__(self, points: Array, *, manhattan: bool, seed: int) -> None:
        random = np.random.default_rng(seed)
        n_cells = np.ceil(min(2.5 * np.sqrt(len(points)), len(points) / _FEWEST_ROWS_PER_CELL))
        centres = _kmeans(points, int(n_cells), manhattan, random)
        used, self.cells = np.unique(_assign(points, centres, manhattan), return_inverse=True)
        self._centres = pack(centres[used], manhattan=manhattan)
        self._panels = pack(points, manhattan=manhattan, cells=self.cells)
        self._n_cells = len(used)
        self._trial = points[random.choice(len(points), _TRIAL_ROWS)]
        self._plans: dict[int, tuple[int, float]] = {}

    def plan(self, k: int) -> tuple[int, float]:
        """How many cells to probe for k neighbours, and the share of them that this finds."""
        if k not in self._plans:
            # One more than k, since a trial row finds itself first.
            truth = scan(self._panels, self._trial, min(k + 1, len(self.cells)))[0][:, 1:]
            by_distance, _ = scan(self._centres, self._trial, self._n_cells)
            ranks = np.take_along_axis(np.argsort(by_distance), self.cells[truth], axis=1)
            n_rows = len(self.cells)
            target = _TARGET_RECALL_WHEN_VERY_LARGE if n_rows > VERY_LARGE_ROWS else _TARGET_RECALL
            wanted = int(np.quantile(ranks, target)) + 1
            candidates = max(_MOST_CANDIDATES, 20 * k, _FREE_TERMS // self._panels.values.size)
            affordable = candidates * self._n_cells // n_rows
            n_probes = max(1, min(wanted, affordable))
            self._plans[k] = n_probes, float(np.mean(ranks < n_probes))
        return self._plans[k]

    def search(self, queries: Array, k: int, progress: Progress) -> tuple[Array, Array]:
        """Each query's k nearest rows, or nearly, and their distances as `scan` gives them."""
        n_probes, _ = self.plan(k)
        rows = np.empty((len(queries), k), np.int32)
        distances = np.empty((len(queries), k), np.float32)
        for block in row_blocks(len(queries), _QUERIES_PER_REPORT):
            probes, _ = scan(self._centres, queries[block], n_probes)
            rows[block], distances[block] = scan(self._panels, queries[block], k, probes)
            progress("neighbours", block.stop / len(queries))
        short = np.flatnonzero(rows[:, -1] == NO_ROW)
        rows[short], distances[short] = scan(self._panels, queries[short], k)
        return rows, distances


def _assign(points: Array, centres: Array, manhattan: bool) -> Array:
    return scan(pack(centres, manhattan=manhattan), points, 1)[0][:, 0]


def _kmeans(points: Array, n_cells: int, manhattan: bool, random: np.random.Generator) -> Array:
    size = min(len(points), _KMEANS_ROWS_PER_CELL * n_cells)
    sample = points[random.choice(len(points), size, replace=False)]
    centres = sample[:n_cells]
    for _ in range(_KMEANS_ROUNDS):
        _, cells, sizes = np.unique(
            _assign(sample, centres, manhattan), return_inverse=True, return_counts=True
        )
        shares = (1 / sizes[cells]).astype(np.float32)
        centres = sparse.csr_array((shares, (cells, np.arange(size)))) @ sample
    return _near_together(centres)


def _near_together(centres: Array) -> Array:
    """The centres in an order that keeps near ones near in memory: halved, and halved again."""
    if len(centres) <= 2:
        return centres
    offsets = centres - centres.mean(axis=0, dtype=float)
    along = offsets @ offsets[np.square(offsets).sum(axis=1).argmax()]
    halves = np.array_split(centres[np.argsort(offsets @ (along @ offsets))], 2)
    return np.concatenate([_near_together(half) for half in halves])
