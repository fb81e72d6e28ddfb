"""Fill missing cells from the nearest rows, or with one value for each column."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks
from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.state import Saved, SavedAs, State
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed, plural
from lowdim._linalg.medians import column_medians
from lowdim._prepare.options import Impute
from lowdim._prepare.statistics import ColumnStats
from lowdim._prepare.step import Affine, Step
from lowdim._prepare.survey import DECIDING_ROWS, Survey

# From the positions of some columns to their medians over all the rows.
Medians = Callable[[Array], list[float]]

_NEIGHBORS = 5
# Donor cells compared in a few seconds. Sorting the donors costs as much as 40 more columns.
_AFFORDABLE_COMPARISONS = 2e9
_SORTING_COST = 40

_SOURCES = {
    "knn": f"from the {_NEIGHBORS} nearest rows that have a value",
    "median": "with each column's median",
    "mean": "with each column's mean",
    "zero": "with 0",
    "interpolation": "from the channels on either side",
}


@dataclass(frozen=True, eq=False)
class Filler(Step):
    """Fills a row from the nearest `donors`, or along its `positions`, or else with `values`."""

    method: str
    values: Array
    donors: Array | None = None
    positions: Array | None = None
    """Of a spectrum's channels. A value from other rows would be a spike in it."""

    state: ClassVar[State] = {
        "method": SavedAs(str),
        "values": Saved("columns"),
        "donors": Saved("donors columns", finite=False, optional=True),
        "positions": Saved("columns", optional=True),
    }
    keeps_units = True

    def __post_init__(self) -> None:
        if self.donors is not None and (not len(self.donors) or np.isinf(self.donors).any()):
            raise ValueError("the rows to fill from are missing or infinite")

    @classmethod
    def fit(
        cls, survey: Survey, impute: Impute, medians: Medians | None, positions: Array | None = None
    ) -> Self:
        X, stats = survey.sample.X, survey.stats
        if impute == "auto" and positions is not None and not sparse.issparse(X):
            return cls("interpolation", stats.mean, positions=positions)
        if impute in ("zero", "mean"):
            return cls(impute, stats.mean if impute == "mean" else np.zeros(X.shape[1]))
        if impute == "knn" and sparse.issparse(X):
            raise InputError("--impute knn needs a dense table. Use --impute median or zero.")
        rows = X[survey.some_rows()]
        # A column with no missing cell is filled in new rows alone, so a sample will do for it.
        values = np.zeros(X.shape[1]) if sparse.issparse(X) else column_medians(rows)
        values = np.where(stats.count > 0, values, 0)
        if len(columns := np.flatnonzero((stats.missing > 0) & (stats.count > 0))):
            values[columns] = medians(columns) if medians else _medians(X, columns)
        if impute == "knn" or (impute == "auto" and _worth_searching(survey)):
            return cls("knn", values, rows.astype(np.float64))
        return cls("median", values)

    def apply(self, X: Matrix, table: Table) -> Matrix:
        cells = X.data if sparse.issparse(X) else X
        if cells.dtype.kind != "f" or not (missing := np.isnan(cells)).any():
            return X
        filled = X.copy()
        if sparse.issparse(X):
            filled.data[missing] = self.values[X.indices[missing]]
            return filled
        np.copyto(filled, self.values, where=missing, casting="same_kind")
        if self.donors is not None:
            _fill_from_donors(filled, missing, self.donors)
        if self.positions is not None:
            _interpolate(filled, missing, self.positions)
        return filled

    def undo(self, X: Array, before: Matrix | None) -> Array:
        return X

    def affine(self, before: Affine) -> Affine:
        return before

    def narrowed(self, columns: Array, wanted: Collection[str]) -> Self | None:
        """Without donors: fewer columns would find other ones, so gaps must be refused first."""
        if self.positions is not None:
            return None
        return replace(self, values=self.values[columns], donors=None)

    def once_filled(self, stats: ColumnStats) -> ColumnStats:
        """Cells from the nearest rows follow the column's distribution; a constant narrows it."""
        if self.donors is not None:
            return stats
        return stats.merge(ColumnStats.repeated(self.values, stats.missing))

    def review(self, survey: Survey) -> list[Note]:
        missing, mostly = survey.stats.missing, survey.mostly_missing_rows
        cells = plural(int(missing.sum()), "missing cell")
        columns = plural(int(np.count_nonzero(missing)), "column")
        filled = f"Filled {cells} in {columns} {_SOURCES[self.method]}."
        doubt = (
            f"Over half of the cells were filled in {plural(mostly, 'row')}, so trust the result "
            f"less there: {listed(survey.mostly_missing_names, total=mostly)}."
        )
        notes = [Note("filled-missing", filled, "--impute")] if missing.any() else []
        return notes + ([Note("mostly-filled-rows", doubt, "--impute")] if mostly else [])


def _medians(X: Matrix, columns: Array) -> list[float]:
    X = X.tocsc() if sparse.issparse(X) else X
    return [float(np.nanmedian(dense(X[:, [column]]).astype(float))) for column in columns]


def _worth_searching(survey: Survey) -> bool:
    X, donors = survey.sample.X, min(survey.stats.rows, DECIDING_ROWS)
    comparisons = survey.incomplete_rows * donors * (X.shape[1] + _SORTING_COST)
    return not sparse.issparse(X) and 0 < comparisons <= _AFFORDABLE_COMPARISONS


def _interpolate(filled: Array, missing: Array, positions: Array) -> None:
    order = np.argsort(positions, kind="stable")
    for row in np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1)):
        gaps, known = missing[row], order[~missing[row, order]]
        filled[row, gaps] = np.interp(positions[gaps], positions[known], filled[row, known])


def _fill_from_donors(filled: Array, missing: Array, donors: Array) -> None:
    """Overwrite each missing cell with the mean of the nearest donors that have that column.

    Distance is the mean squared difference over the standardised columns that both rows have.
    Rows are taken one at a time, so that no row's result depends on its batch.
    """
    stats = ColumnStats.of(donors)
    weight = np.divide(1, stats.deviation, out=np.zeros(donors.shape[1]), where=stats.varies)
    known = ~np.isnan(donors)
    values = np.where(known, donors, 0)
    scaled = np.where(known, (donors - stats.mean) * weight, 0)
    comparable = (known & stats.varies).astype(np.float64)
    terms = np.hstack([scaled * scaled, -2 * scaled, comparable])
    lacking = len(donors) - known.sum(axis=0)

    def fill_row(row: int) -> None:
        has = ~missing[row]
        own = np.where(has, (filled[row] - stats.mean) * weight, 0)
        shared = comparable @ has.astype(np.float64)
        usable = np.flatnonzero(shared)
        distances = (terms @ np.concatenate([has, own, own * own]))[usable] / shared[usable]
        gaps = np.flatnonzero(missing[row])
        # Among this many, enough have each column, and the rest need no sorting.
        if (enough := _NEIGHBORS + lacking[gaps].max()) < len(usable):
            is_near = ~(distances > np.partition(distances, enough)[enough])
            usable, distances = usable[is_near], distances[is_near]
        nearest_first = np.ix_(usable[np.argsort(distances, kind="stable")], gaps)
        chosen = known[nearest_first]
        chosen &= chosen.cumsum(axis=0) <= _NEIGHBORS
        count = chosen.sum(axis=0)
        total = (values[nearest_first] * chosen).sum(axis=0)
        filled[row, gaps[count > 0]] = total[count > 0] / count[count > 0]

    map_blocks(fill_row, np.flatnonzero(missing.any(axis=1)).tolist())
