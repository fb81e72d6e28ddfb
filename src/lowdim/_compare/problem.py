"""The rows that can be scored, with their targets, their groups and their times."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import rankdata

from lowdim._compare.folds import FOLDS
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.options import Task
from lowdim._core.table import Table
from lowdim._core.target import Target, as_text
from lowdim._core.types import Array

_LARGE_ROWS = 1_000
# Many classes are coded by so many random numbers each, in place of indicators.
_CLASS_CODES = 8


@dataclass(frozen=True, eq=False)
class Problem:
    """A table in which every row has a target, and every class can be learnt and tested."""

    table: Table
    target: Target
    y: Array
    """Numbers to predict, or positions in `classes`."""
    classes: list[str]
    groups: Array | None
    """A number for each row, equal for rows that must share a fold."""
    notes: list[Note]
    times: Array | None = None
    """If the folds follow time: a rising number for each row, equal for rows of one moment."""
    unsampled: Problem | None = None
    """The problem that these rows are a sample of."""

    @property
    def task(self) -> Task:
        return self.target.task

    @property
    def metric(self) -> str:
        return "balanced accuracy" if self.task == "classify" else "R²"

    @property
    def is_large(self) -> bool:
        """Whether time is short enough to try fewer sizes and explain fewer candidates."""
        return len(self.y) > _LARGE_ROWS

    @property
    def strata(self) -> Array:
        """What folds and samples share out evenly: the classes, or bands of a numeric target."""
        if self.task == "classify":
            return self.y
        bands = min(10, len(self.y) // FOLDS)
        return self.y.argsort(kind="stable").argsort() * bands // len(self.y)

    @property
    def labels(self) -> list[Any]:
        """The classes as the table has them, if that is as numbers or flags, or else as text."""
        column = self.table.other_columns[self.target.name]
        if not self.classes or not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
            return list(self.classes)
        labels = column.gather(np.unique(self.y, return_index=True)[1])
        return (labels.cast(pl.Float64) if labels.dtype.is_decimal() else labels).to_list()

    def as_numbers(self, y: Array) -> Array:
        """Targets or predictions as rows of numbers: an amount's rank, or a code for the class."""
        if self.task == "regress":
            return np.asarray(rankdata(y)[:, None] / len(y))
        size = len(self.classes)
        codes = np.random.default_rng(0).normal(size=(size, _CLASS_CODES))
        codes = codes if size > _CLASS_CODES else np.eye(size)
        counts = np.maximum(np.bincount(self.y, minlength=size), 1)
        return np.asarray((codes / np.sqrt(counts)[:, None])[y])

    def take(self, rows: Array, *notes: Note) -> Problem:
        return replace(
            self,
            table=self.table.take(rows),
            y=self.y[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            notes=[*self.notes, *notes],
        )

    def noting(self, *notes: Note) -> Problem:
        return replace(self, notes=[*self.notes, *notes])


def column_of(table: Table, name: str) -> pl.Series:
    """A feature, or any other column."""
    if name not in table.features:
        return table.other_columns[name]
    column = pl.Series(name, dense(table.X[:, [table.features.index(name)]]).ravel())
    return column.fill_nan(None) if column.dtype.is_float() else column


def set_aside(table: Table, name: str, reason: str) -> Table:
    """The table in which this column is no feature."""
    if name in table.features:
        table = replace(
            table,
            X=table.X[:, np.delete(np.arange(len(table.features)), table.features.index(name))],
            features=[feature for feature in table.features if feature != name],
            other_columns=table.other_columns.with_columns(column_of(table, name)),
        )
    return replace(table, ignored=table.ignored | {name: reason})


def group_numbers(column: pl.Series) -> Array:
    """Equal for equal values. A row with no value is related to no other."""
    groups = as_text(column).rank("dense").fill_null(0).to_numpy().astype(np.intp)
    return np.where(groups == 0, len(groups) + 1 + np.arange(len(groups)), groups)
