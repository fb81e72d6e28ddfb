"""Fill missing cells from the nearest rows, or with one value for each column."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.sampling import sample_rows
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed, plural
from lowdim._prepare.options import Impute
from lowdim._prepare.statistics import ColumnStats

_NEIGHBORS = 5
_DONORS = 2000
# Donor cells compared in a few seconds. Sorting the donors costs as much as 40 more columns.
_AFFORDABLE_COMPARISONS = 2e9
_SORTING_COST = 40

_SOURCES = {
    "knn": f"from the {_NEIGHBORS} nearest rows that have a value",
    "median": "with each column's median",
    "mean": "with each column's mean",
    "zero": "with 0",
}


@dataclass(frozen=True, eq=False)
class Filler:
    """Fills a row from the nearest `donors` if there are any, and otherwise with `values`."""

    method: str
    values: Array
    donors: Array | None = None

    @classmethod
    def fit(cls, X: Matrix, stats: ColumnStats, impute: Impute, seed: int) -> Filler:
        if impute == "zero":
            return cls(impute, np.zeros(X.shape[1]))
        if impute == "mean":
            return cls(impute, stats.mean)
        if impute == "knn" and sparse.issparse(X):
            raise InputError("--impute knn needs a dense table. Use --impute median or zero.")
        rows = donor_rows(X.shape[0], seed)
        medians = _medians(X, stats, rows)
        if impute == "knn" or (impute == "auto" and _worth_searching(X, stats)):
            return cls("knn", medians, X[rows].astype(np.float64))
        return cls("median", medians)

    def fill(self, X: Matrix) -> Matrix:
        """`X` without missing cells; `X` itself if it has none."""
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
        return filled

    def notes(self, table: Table, stats: ColumnStats) -> list[Note]:
        """What filling this table, whose statistics these are, comes to."""
        cells = int(stats.missing.sum())
        if not cells:
            return []
        columns = plural(int(np.count_nonzero(stats.missing)), "column")
        message = f"Filled {plural(cells, 'missing cell')} in {columns} {_SOURCES[self.method]}."
        return [Note("filled-missing", message, "--impute"), *_mostly_filled(table)]


def donor_rows(n_rows: int, seed: int) -> Array:
    """The positions of the rows that missing cells are filled from."""
    return sample_rows(n_rows, _DONORS, seed)


def _missing_per_row(X: Matrix) -> Array:
    return np.asarray((X != X).sum(axis=1))


def _mostly_filled(table: Table) -> list[Note]:
    rows = np.flatnonzero(_missing_per_row(table.X) * 2 > table.X.shape[1])
    if not len(rows):
        return []
    message = (
        f"Over half of the cells were filled in {plural(len(rows), 'row')}, so trust the result "
        f"less there: {listed(row_names(table, rows))}."
    )
    return [Note("mostly-filled-rows", message, "--impute")]


def row_names(table: Table, rows: Array) -> list[str]:
    """What a note calls these rows: their ids, or their numbers from 1."""
    ids = table.ids
    return [f"row {row + 1}" if ids is None else str(ids[row]) for row in rows]


def _medians(X: Matrix, stats: ColumnStats, sample: Array) -> Array:
    """Exact in columns with missing cells. The others serve new rows alone: a sample will do."""
    is_sparse = sparse.issparse(X)
    medians = np.zeros(X.shape[1]) if is_sparse else np.median(X[sample], axis=0).astype(float)
    by_column = X.tocsc() if is_sparse and stats.missing.any() else X
    for column in np.flatnonzero(stats.missing):
        cells = by_column[:, [column]].toarray() if is_sparse else X[:, column]
        present = cells[~np.isnan(cells)]
        medians[column] = np.median(present) if len(present) else stats.mean[column]
    return medians


def _worth_searching(X: Matrix, stats: ColumnStats) -> bool:
    if sparse.issparse(X) or not stats.missing.any():
        return False
    incomplete = np.mean(_missing_per_row(X) > 0) * stats.rows
    comparisons = incomplete * min(stats.rows, _DONORS) * (X.shape[1] + _SORTING_COST)
    return bool(comparisons <= _AFFORDABLE_COMPARISONS)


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

    def fill_row(row: int) -> None:
        has = ~missing[row]
        own = np.where(has, (filled[row] - stats.mean) * weight, 0)
        shared = comparable @ has.astype(np.float64)
        usable = np.flatnonzero(shared)
        distances = (terms @ np.concatenate([has, own, own * own]))[usable] / shared[usable]
        gaps = np.flatnonzero(missing[row])
        nearest_first = np.ix_(usable[np.argsort(distances, kind="stable")], gaps)
        chosen = known[nearest_first]
        chosen &= chosen.cumsum(axis=0) <= _NEIGHBORS
        count = chosen.sum(axis=0)
        total = (values[nearest_first] * chosen).sum(axis=0)
        filled[row, gaps[count > 0]] = total[count > 0] / count[count > 0]

    def fill_rows(block: slice) -> None:
        for row in incomplete[block]:
            fill_row(row)

    incomplete = np.flatnonzero(missing.any(axis=1))
    map_blocks(fill_rows, row_blocks(len(incomplete), 32))
