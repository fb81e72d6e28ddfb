"""A table's columns and rows in the forms that figures need."""

from dataclasses import dataclass
from typing import TypeAlias

import polars as pl

from lowdim._compare.record import Comparison
from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.table import Table
from lowdim._core.target import Target, class_codes
from lowdim._core.types import Array
from lowdim._core.wording import listed
from lowdim._findings import drivers
from lowdim._findings.record import Reduction
from lowdim._tables.names import free_name
from lowdim.plot._colours import by_frequency

Record: TypeAlias = Reduction | Comparison


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers with NaN where missing, or positions in `levels` with -1 where missing."""

    name: str
    values: Array
    levels: list[str] | None = None

    def take(self, rows: Array) -> "Column":
        return Column(self.name, self.values[rows], self.levels)


def row_names(table: Table, rows: Array) -> list[str]:
    """Each row's id, or its number in the input, counted from 1."""
    ids = table.other_columns[table.id_name].gather(rows) if table.id_name else [None] * len(rows)
    return [
        f"Row {place + 1}" if id_ is None else str(id_)
        for place, id_ in zip(table.places[rows], ids, strict=True)
    ]


def side_column(series: pl.Series, *, classes: bool = False) -> Column:
    """An id, target or ignored column. Numbers stay numbers unless they stand for `classes`."""
    if series.dtype.is_numeric() and not classes:
        return Column(series.name, series.cast(pl.Float64).to_numpy())
    dtype = series.dtype
    ordered = dtype.is_numeric() or dtype.is_temporal() or dtype in (pl.Enum, pl.Boolean)
    return Column(series.name, *by_frequency(*class_codes(series), ordered=ordered))


def target_column(source: Record | Table) -> Column | None:
    target = Target.of(source) if isinstance(source, Table) else source.target
    if target is None:
        return None
    series = table_of(source).other_columns[target.name]
    return side_column(series, classes=target.task == "classify")


def cluster_column(source: Record | Table) -> Column | None:
    """The clusters by number and name, if there are several. Its name is free in the table."""
    if not (isinstance(source, Reduction) and source.clusters and source.clusters.labels.any()):
        return None
    table, found = source.table, source.clusters
    name = free_name("cluster", [*table.other_columns.columns, *table.features])
    return Column(name, found.labels, [cluster.title for cluster in found.clusters])


def named_column(source: Record | Table, name: str, *, classes: bool = True) -> Column:
    """Any column by its exact name. Without `classes`, a target of numbered classes is numbers."""
    table = table_of(source)
    if classes and name == table.target_name and (target := target_column(source)):
        return target
    if name in table.other_columns.columns:
        return side_column(table.other_columns[name])
    if name in table.features:
        return Column(name, dense(table.X[:, [table.features.index(name)]])[:, 0].astype(float))
    if (clusters := cluster_column(source)) and name == clusters.name:
        return clusters
    known = listed([*table.other_columns.columns, *table.features], 8)
    raise InputError(f"There is no column named {name!r}. Choose from {known}.")


def table_of(source: Record | Table) -> Table:
    return source if isinstance(source, Table) else source.table


def map_axes(record: Record) -> tuple[Array, list[str]]:
    """The first three reduced dimensions, and their names."""
    if isinstance(record, Reduction):
        return dense(record.reduced[:, :3]), record.reduced_names[:3]
    return record.preview, record.preview_names


def leading_features(source: Record | Table) -> list[str]:
    """The features that matter most to a result, or a table's first features that vary."""
    return (
        drivers.leading_features(source) if isinstance(source, Table) else source.leading_features
    )
