"""A table's columns and rows in the forms that figures need."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl

from lowdim._core.comparison import Comparison
from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.reduction import Reduction
from lowdim._core.sampling import sample_rows
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed
from lowdim._prepare.task import choose_task

Record: TypeAlias = Reduction | Comparison

_SAMPLE_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers with NaN where missing, or positions in `levels` with -1 where missing."""

    name: str
    values: Array
    levels: list[str] | None = None

    def take(self, rows: Array) -> "Column":
        return Column(self.name, self.values[rows], self.levels)


def some_rows(count: int, limit: int) -> Array:
    """Positions of at most `limit` of `count` rows, in order, and the same on every call."""
    return sample_rows(count, limit, seed=0)


def affordable_rows(matrix: Matrix) -> Array:
    """A sample of rows that is cheap to make dense, however wide the matrix."""
    return some_rows(
        matrix.shape[0], int(np.clip(_SAMPLE_CELLS // max(matrix.shape[1], 1), 20, 2000))
    )


def centred(values: Array) -> Array:
    """Columns less their means, with 0 in missing cells."""
    present = np.isfinite(values)
    filled = np.where(present, values, 0).astype(np.float64)
    return np.asarray((filled - filled.sum(0) / np.maximum(present.sum(0), 1)) * present)


def row_names(table: Table, rows: Array) -> list[str]:
    """Each row's id, or its number counted from 1."""
    ids = table.other_columns[table.id_name].gather(rows) if table.id_name else [None] * len(rows)
    return [
        f"Row {row + 1}" if id_ is None else str(id_) for row, id_ in zip(rows, ids, strict=True)
    ]


def side_column(series: pl.Series, *, classes: bool = False) -> Column:
    """An id, target or ignored column. Numbers stay numbers unless they stand for `classes`."""
    if series.dtype.is_numeric() and not classes:
        return Column(series.name, series.cast(pl.Float64).to_numpy())
    if series.dtype.is_float():
        series = series.fill_nan(None)
    if series.dtype.is_nested() or series.dtype == pl.Object:
        series = pl.Series(series.name, [str(cell) for cell in series.to_list()])
    if series.dtype == pl.Categorical:
        series = series.cast(pl.String)
    levels = series.drop_nulls().unique().sort().to_list()
    codes = series.rank("dense").cast(pl.Int32).fill_null(0).to_numpy() - 1
    whole = series.dtype.is_float()
    names = [str(level).removesuffix(".0") if whole else str(level) for level in levels]
    return Column(series.name, codes, names)


def target_column(source: Record | Table) -> Column | None:
    table = table_of(source)
    if table.target_name is None:
        return None
    series = table.other_columns[table.target_name]
    return side_column(series, classes=_task(source) == "classify")


def named_column(source: Record | Table, name: str, *, classes: bool = True) -> Column:
    """Any column by its exact name. Without `classes`, a target of numbered classes is numbers."""
    table = table_of(source)
    if classes and name == table.target_name and (target := target_column(source)):
        return target
    if name in table.other_columns.columns:
        return side_column(table.other_columns[name])
    if name in table.features:
        return Column(name, dense(table.X[:, [table.features.index(name)]])[:, 0].astype(float))
    known = listed([*table.other_columns.columns, *table.features], 8)
    raise InputError(f"There is no column named {name!r}. Choose from {known}.")


def table_of(source: Record | Table) -> Table:
    return source if isinstance(source, Table) else source.table


def map_axes(record: Record) -> tuple[Array | None, list[str]]:
    """The first three reduced dimensions, and their names."""
    if isinstance(record, Reduction):
        return dense(record.reduced[:, :3]), record.reduced_names[:3]
    return record.preview, record.preview_names


def leading_features(source: Record | Table, count: int) -> list[str]:
    """The features that matter most to a result, or a table's first features that vary."""
    table = table_of(source)
    if isinstance(source, Reduction) and source.selection:
        known = set(table.features)
        verdicts = sorted(source.selection.verdicts, key=lambda verdict: not verdict.kept)
        return [verdict.name for verdict in verdicts if verdict.name in known][:count]
    rows = affordable_rows(table.X)
    sample = centred(dense(table.X[rows]))
    spread = np.linalg.norm(sample, axis=0)
    varying = np.flatnonzero(spread > 0)
    coordinates = None if isinstance(source, Table) else map_axes(source)[0]
    if coordinates is not None:
        # Each axis of the map picks in turn, or the first axis's look-alikes would fill the list.
        ties = np.abs(centred(coordinates[rows, :2]).T @ sample[:, varying]) / spread[varying]
        varying = varying[np.argsort(-ties, axis=1, kind="stable").T.ravel()]
    return [table.features[position] for position in list(dict.fromkeys(varying))[:count]]


def _task(source: Record | Table) -> str:
    if isinstance(source, Comparison):
        return source.task
    asked = source.parameters.get("task") if isinstance(source, Reduction) else None
    return choose_task(table_of(source), asked)[0]
