"""What one pass over the rows tells of them. Surveys of pieces merge into that of the whole."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lowdim._core.sampling import lowest, sample_rows, sampling_keys
from lowdim._core.table import Table
from lowdim._core.target import known_targets
from lowdim._core.types import Array
from lowdim._linalg.moments import Moments
from lowdim._prepare.statistics import ColumnStats
from lowdim._tables.rows import stack

# The preparation decides on samples of these sizes. Their rows get keys below 0, so that a sample
# of a stream holds them and settles all as in memory.
DECIDING_ROWS, SCALING_ROWS = 2000, 1000
# Simulated data is often drawn from the same seed, and its keys would then be its first column.
_KEY_STREAM = 0x10D1

# More values than a category column or a numeric target of classes may have.
_VALUES_KEPT = 64
_NAMES_KEPT = 6
# Keys are random, so a piece offers more than its expected part of the sample.
_OFFER, _SPARE_ROWS = 1.2, 100
# Squares of larger cells, summed over a table, would overflow.
LARGEST_CELL = 1e100


@dataclass(frozen=True)
class SurveyPlan:
    seed: int
    sample_size: int | None = None
    """None keeps every row."""
    keeps_classes: bool = False
    """Whether the sample must show each value of the target, however rare."""
    keeps_levels: bool = False
    """The same for the columns of text."""
    with_moments: bool = False

    def survey(self, total_rows: int, table: Table) -> Survey:
        """Of one piece of an input of `total_rows`."""
        n_rows = table.X.shape[0]
        start = table.places[0] if n_rows < total_rows else 0
        keys = sampling_keys(start, n_rows, [self.seed, _KEY_STREAM])
        for size in (DECIDING_ROWS, SCALING_ROWS):
            own = sample_rows(total_rows, size, self.seed) - start
            keys[own[(own >= 0) & (own < n_rows)]] -= 1
        stats, moments = _stats_and_moments(table.X, self.with_moments)
        # Only NaN differs from itself, and this form also takes sparse rows.
        gaps = (table.X != table.X).sum(axis=1) if stats.missing.any() else np.zeros(0)
        mostly = np.flatnonzero(2 * gaps > table.X.shape[1])
        return Survey(
            self,
            *self.thinned(table, keys, total_rows),
            stats=stats,
            incomplete_rows=int(np.count_nonzero(gaps)),
            mostly_missing_rows=len(mostly),
            mostly_missing_names=table.row_names(mostly[:_NAMES_KEPT]),
            missing_targets=int((~known_targets(table)).sum()) if table.target_name else 0,
            moments=moments,
        )

    def thinned(self, table: Table, keys: Array, total_rows: int = 0) -> tuple[Table, Array]:
        """The rows that may end up in the sample, and their keys.

        Given the input's `total_rows`, keys that are too high to stand a chance are dropped too.
        """
        if self.sample_size is None:
            return table, keys
        deciding = np.count_nonzero(keys < 0) if self.sample_size >= DECIDING_ROWS else 0
        rows = lowest(keys, max(self.sample_size, int(deciding)))
        rows = rows[keys[rows] * total_rows < _OFFER * self.sample_size + _SPARE_ROWS]
        varied = text_columns(table) if self.keeps_levels else []
        varied += [table.target_name] if self.keeps_classes and table.target_name else []
        for name in varied:
            firsts = table.other_columns[name].arg_unique().head(_VALUES_KEPT)
            rows = np.union1d(rows, firsts.to_numpy())
        return table.take(rows), keys[rows]


@dataclass(frozen=True, eq=False)
class Survey:
    plan: SurveyPlan
    sample: Table
    keys: Array
    """The sampling keys of the sample's rows."""
    stats: ColumnStats
    incomplete_rows: int
    mostly_missing_rows: int
    mostly_missing_names: list[str]
    """Of the first few such rows."""
    missing_targets: int
    moments: Moments | None
    """Of the features as read, if they were asked for and no cell is missing."""

    @classmethod
    def of(cls, table: Table, seed: int = 0) -> Survey:
        """Of a table in one piece."""
        return SurveyPlan(seed).survey(table.X.shape[0], table)

    def merge(self, later: Survey) -> Survey:
        table, keys = stack([self.sample, later.sample]), np.concatenate([self.keys, later.keys])
        return Survey(
            self.plan,
            *self.plan.thinned(table, keys),
            self.stats.merge(later.stats),
            self.incomplete_rows + later.incomplete_rows,
            self.mostly_missing_rows + later.mostly_missing_rows,
            (self.mostly_missing_names + later.mostly_missing_names)[:_NAMES_KEPT],
            self.missing_targets + later.missing_targets,
            self.moments and later.moments and self.moments.merge(later.moments),
        )

    @property
    def is_whole(self) -> bool:
        """Whether the sample is every row."""
        return len(self.keys) == self.stats.rows

    def some_rows(self, size: int = DECIDING_ROWS) -> Array:
        """Positions in the sample of `size` rows: the same rows, however the input came."""
        rows = sample_rows(self.stats.rows, size, self.plan.seed)
        return rows if self.is_whole else np.flatnonzero(np.isin(self.sample.places, rows))


def text_columns(table: Table) -> list[str]:
    return [name for name, reason in table.ignored.items() if reason == "text"]


def _stats_and_moments(X: Array, with_moments: bool) -> tuple[ColumnStats, Moments | None]:
    if with_moments:
        low, high = X.min(axis=0).astype(float), X.max(axis=0).astype(float)
        # False for NaN too.
        if np.abs([low, high]).max(initial=0) < LARGEST_CELL:
            moments, count = Moments.of(X), np.full(X.shape[1], len(X))
            squares = moments.scatter.diagonal()
            return ColumnStats(len(X), count, moments.mean, squares, low, high), moments
    return ColumnStats.of(X), None
