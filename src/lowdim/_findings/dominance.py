"""Notice a result that is mostly the doing of one column or one row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._prepare.preparation import Preparation
from lowdim._prepare.statistics import ColumnStats

_LEADING_AXES = 3
# In a smaller table, some row holds half of an axis by chance.
_FEWEST_ROWS = 15


def column_notes(
    preparation: Preparation, spread: Array, axes: Array | None, axis_names: list[str]
) -> list[Note]:
    """`spread` is each prepared column's deviation; without `axes`, distances are judged."""
    if preparation.scale in ("standard", "mixed") or np.count_nonzero(spread) < 2:
        return []
    if axes is None:
        weights, axis_names = spread[None] ** 2 / np.sum(spread**2), ["the distances between rows"]
    else:
        weights = axes[:_LEADING_AXES] ** 2
    for shares, axis in zip(weights, axis_names, strict=False):
        column = int(shares.argmax())
        others = np.delete(spread, column)
        if shares[column] > 0.5 and spread[column] > 2 * np.median(others[others > 0]):
            message = (
                f"The column {preparation.names[column]} alone makes {shares[column]:.0%} of "
                f"{axis}, as it varies far more than the others. Give every column an equal say "
                "with --scale standard, or leave it out with --drop."
            )
            return [Note("dominant-column", message, "--scale standard")]
    return []


@dataclass(frozen=True, eq=False)
class Extremes:
    """The rows at both ends of the leading axes. Those of pieces merge."""

    stats: ColumnStats
    lowest: Array
    highest: Array
    """These two hold the rows' names."""

    @classmethod
    def of(cls, table: Table, reduced: Array) -> Extremes:
        scores = reduced[:, :_LEADING_AXES]
        ends = scores.argmin(axis=0), scores.argmax(axis=0)
        return cls(ColumnStats.of(scores), *(np.array(table.row_names(rows)) for rows in ends))

    def merge(self, later: Extremes) -> Extremes:
        return Extremes(
            self.stats.merge(later.stats),
            np.where(later.stats.minimum < self.stats.minimum, later.lowest, self.lowest),
            np.where(later.stats.maximum > self.stats.maximum, later.highest, self.highest),
        )

    def notes(self, axis_names: list[str]) -> list[Note]:
        stats = self.stats
        below, above = stats.mean - stats.minimum, stats.maximum - stats.mean
        squares = np.maximum(below, above) ** 2
        dominated = np.flatnonzero(stats.varies & (2 * squares > stats.squares))
        if stats.rows < _FEWEST_ROWS or not len(dominated):
            return []
        axis = dominated[0]
        message = (
            f"One row, {np.where(below > above, self.lowest, self.highest)[axis]}, makes "
            f"{squares[axis] / stats.squares[axis]:.0%} of {axis_names[axis]}. If it is a total or "
            "a mistake, remove it; if it is only large, --scale log brings it closer to the rest."
        )
        return [Note("dominant-row", message, "--scale log")]
