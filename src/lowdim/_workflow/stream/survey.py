"""The first pass: count the rows, sum up each column and draw a sample."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._linalg.moments import Moments
from lowdim._prepare.statistics import ColumnStats
from lowdim._prepare.task import known_targets
from lowdim._workflow.stream.passes import Passes, Place
from lowdim._workflow.stream.sample import Draw, Sample

_LARGEST_SQUARABLE = 1e100


@dataclass(frozen=True, eq=False)
class Survey:
    piece_rows: list[int]
    stats: ColumnStats
    sample: Sample
    missing_targets: int
    moments: Moments | None
    """Of the features as read, if they were asked for and no cell is missing."""

    def merge(self, later: Survey) -> Survey:
        return Survey(
            self.piece_rows + later.piece_rows,
            self.stats.merge(later.stats),
            self.sample.merge(later.sample),
            self.missing_targets + later.missing_targets,
            self.moments and later.moments and self.moments.merge(later.moments),
        )


def survey_of(passes: Passes, draw: Draw, *, with_moments: bool = False) -> Survey:
    return passes.merged("Reading", partial(_survey_piece, draw, with_moments), Survey.merge)


def _survey_piece(draw: Draw, with_moments: bool, table: Table, place: Place) -> Survey:
    stats, moments = _stats_and_moments(table.X, with_moments)
    missing_targets = int((~known_targets(table)).sum()) if table.target_name else 0
    sample = draw.from_piece(table, place.number)
    return Survey([stats.rows], stats, sample, missing_targets, moments)


def _stats_and_moments(X: Array, with_moments: bool) -> tuple[ColumnStats, Moments | None]:
    rows, width = X.shape
    if rows == 0:
        nothing = ColumnStats.repeated(np.zeros(width), np.zeros(width, int))
        return nothing, Moments.of(X) if with_moments else None
    if with_moments:
        low, high = X.min(axis=0).astype(float), X.max(axis=0).astype(float)
        # False for NaN too.
        if np.abs([low, high]).max() < _LARGEST_SQUARABLE:
            moments = Moments.of(X)
            squares = moments.scatter.diagonal()
            return ColumnStats(
                rows, np.full(width, rows), moments.mean, squares, low, high
            ), moments
    return ColumnStats.of(X), None
