"""An inverted-file index: k-means cells, of which each query probes only the nearest few.

How many is measured, not assumed: as many as hold nearly all true neighbours of a sample of rows.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import row_blocks
from lowdim._core.types import Array, Progress
from lowdim._neighbors.coded_scan import CodedRows, spares_work
from lowdim._neighbors.codes import can_code
from lowdim._neighbors.panels import Panels, every_cell, lay_out, pack, scan
from lowdim._neighbors.shortlist import NO_ROW

VERY_LARGE_ROWS = 200_000
_TARGET_RECALL, _TARGET_RECALL_WHEN_VERY_LARGE = 0.98, 0.95
# Past a few seconds' work in all, a query's candidates are capped, to keep the search linear.
_FREE_TERMS, _MOST_CANDIDATES = 200_000_000_000, 12_000
# A brisk search stops sooner, at so many candidates for each neighbour.
_BRISK_FREE_TERMS, _BRISK_CANDIDATES = 100_000_000_000, 300
# Wide rows crowd round a few hubs, whose large cells may hold this many times the cap.
_MOST_CROWDING = 5
# Smaller cells would be largely the padding of their last panel.
_FEWEST_ROWS_PER_CELL = 100
TRIAL_ROWS, _CHECKED_ROWS = 400, 100
# Where more rows than this must be scanned again in floats, codes only add work.
_MOST_UNSURE, _CODED_TRIAL_ROWS = 0.5, 32
_ROUNDING = 1 + 1e-5
_KMEANS_ROUNDS = 4
_KMEANS_ROWS_PER_CELL = 24
_QUERIES_PER_REPORT = 32_768


class ProbePlan(NamedTuple):
    n_probes: int
    recall: float
    """The share of the trial's true neighbours that the probes held."""
    share: float
    """The share of all rows that they held."""


def plan_probes(
    true_cells: Array, by_distance: Array, sizes: Array, width: int, k: int, *, brisk: bool = False
) -> ProbePlan:
    """From a trial: the cells of each trial row's true neighbours, and all cells, nearest first."""
    n_rows = int(sizes.sum())
    ranks = np.take_along_axis(np.argsort(by_distance), true_cells, axis=1)
    target = _TARGET_RECALL_WHEN_VERY_LARGE if n_rows > VERY_LARGE_ROWS else _TARGET_RECALL
    candidates = max(_MOST_CANDIDATES, 20 * k, _FREE_TERMS // (n_rows * width))
    held = sizes[by_distance].mean(axis=0).cumsum()
    most_held = _MOST_CROWDING * candidates
    if brisk:
        most_held = max(_BRISK_CANDIDATES * k, _BRISK_FREE_TERMS // (n_rows * width))
    n_probes = min(
        int(np.quantile(ranks, target)) + 1,
        candidates * len(sizes) // n_rows,
        int(np.count_nonzero(held <= most_held)),
    )
    n_probes = max(1, n_probes)
    recall = float(np.mean(ranks < n_probes))
    return ProbePlan(n_probes, recall, held[n_probes - 1] / n_rows)


def are_found(distances: Array, true_distances: Array) -> Array:
    """By distance, since any row that ties for the last place is as good as another."""
    return np.asarray(distances <= _ROUNDING * true_distances[:, -1:])


class InvertedFile:
    """Dense float32 rows, grouped by their nearest k-means centre."""

    def __init__(self, points: Array, *, manhattan: bool, seed: int, brisk: bool = False) -> None:
        random, self._is_brisk = np.random.default_rng(seed), brisk
        centres = train_centres(points, manhattan, random)
        used, self._cells, self._sizes = np.unique(
            _assign(points, centres, manhattan), return_inverse=True, return_counts=True
        )
        self._centres = _Scanner(centres[used], manhattan)
        self._rows = _Scanner(points, manhattan, self._cells)
        self._trial = points[random.choice(len(points), TRIAL_ROWS)]
        self._plans: dict[int, ProbePlan] = {}

    def plan(self, k: int) -> ProbePlan:
        """How many cells to probe for k neighbours."""
        if k not in self._plans:
            n_rows, width = self._rows.points.shape
            # One more than k, since a trial row finds itself first.
            truth = self._rows.scan(self._trial, min(k + 1, n_rows))[0][:, 1:]
            by_distance, _ = self._centres.scan(self._trial, len(self._sizes))
            self._plans[k] = plan_probes(
                self._cells[truth], by_distance, self._sizes, width, k, brisk=self._is_brisk
            )
        return self._plans[k]

    def search(self, queries: Array, k: int, progress: Progress) -> tuple[Array, Array, float]:
        """Each query's k nearest rows, or nearly; their distances as `scan` has them; recall."""
        plan = self.plan(k)
        rows = np.empty((len(queries), k), np.int32)
        distances = np.empty((len(queries), k), np.float32)
        for block in row_blocks(len(queries), _QUERIES_PER_REPORT):
            probes, _ = self._centres.scan(queries[block], plan.n_probes)
            rows[block], distances[block] = self._rows.scan(queries[block], k, probes)
            progress("neighbours", block.stop / len(queries))
        if len(short := np.flatnonzero(rows[:, -1] == NO_ROW)):
            rows[short], distances[short] = self._rows.scan(queries[short], k)
        return rows, distances, plan.recall

    @property
    def order(self) -> Array:
        """The rows cell by cell, which keeps near ones together."""
        return np.argsort(self._cells, kind="stable")

    def among_themselves(self, k: int, progress: Progress) -> tuple[Array, Array, float]:
        """`search` for the rows themselves, in their `order`."""
        order, points = self.order, self._rows.points
        coded = self._rows.codes_for(k, len(points))
        # Comparing all pairs costs as much as probing half of the rows, and misses fewer.
        if not (coded and self.plan(k).share > 0.5):
            return self.search(points[order], k, progress)
        rows, distances, unsure = coded.among_themselves(order, k, progress)
        checked = np.linspace(0, len(order) - 1, _CHECKED_ROWS, dtype=int)
        again = np.union1d(np.flatnonzero(unsure), checked)
        before = distances[checked]
        rows[again], distances[again] = scan(self._rows.panels, points[order[again]], k)
        found = are_found(before, distances[checked]) | unsure[checked, None]
        return rows, distances, float(found.mean())


class _Scanner:
    """Scans by codes where that spares work, and by floats wherever codes are too coarse."""

    def __init__(self, points: Array, manhattan: bool, cells: Array | None = None) -> None:
        self.points, self._manhattan = points, manhattan
        self._layout = lay_out(len(points), cells)
        is_coded = can_code(points.shape[1], manhattan=manhattan)
        self._coded = CodedRows(points, self._layout) if is_coded else None
        self._unsure_shares: dict[int, float] = {}

    @cached_property
    def panels(self) -> Panels:
        return pack(self.points, manhattan=self._manhattan, layout=self._layout)

    def codes_for(self, k: int, n_candidates: float) -> CodedRows | None:
        """The codes if they spare work, by a trial on its own rows: no batch has a say."""
        if not (self._coded and spares_work(k, n_candidates)):
            return None
        if k not in self._unsure_shares:
            trial = self.points[:: max(1, len(self.points) // _CODED_TRIAL_ROWS)]
            unsure = self._coded.scan(trial, k + 1, every_cell(self._layout, len(trial)))[2]
            self._unsure_shares[k] = float(unsure.mean())
        return self._coded if self._unsure_shares[k] <= _MOST_UNSURE else None

    def scan(self, queries: Array, k: int, probes: Array | None = None) -> tuple[Array, Array]:
        probes = every_cell(self._layout, len(queries)) if probes is None else probes
        n_candidates = len(self.points) * probes.shape[1] / self._layout.n_cells
        if not (coded := self.codes_for(k, n_candidates)):
            return scan(self.panels, queries, k, probes)
        rows, distances, unsure = coded.scan(queries, k, probes)
        if unsure.any():
            rows[unsure], distances[unsure] = scan(self.panels, queries[unsure], k, probes[unsure])
        return rows, distances


def _assign(points: Array, centres: Array, manhattan: bool) -> Array:
    return _Scanner(centres, manhattan).scan(points, 1)[0][:, 0]


def train_centres(points: Array, manhattan: bool, random: np.random.Generator) -> Array:
    """A few rounds of k-means on a sample."""
    n_cells = int(np.ceil(min(2.5 * np.sqrt(len(points)), len(points) / _FEWEST_ROWS_PER_CELL)))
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
