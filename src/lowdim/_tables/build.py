"""Build a table from any run of rows, by the plan."""

from typing import Literal

import numpy as np
import polars as pl

from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._tables.cells import spelled
from lowdim._tables.kinds import as_text
from lowdim._tables.levels import level_values
from lowdim._tables.numbers import Readings
from lowdim._tables.plan import Plan
from lowdim._tables.roles import CARRIED

Order = Literal["c", "fortran"]


def build_table(
    frame: pl.DataFrame, readings: dict[str, Readings], plan: Plan, order: Order
) -> Table:
    """`readings` need hold only the columns that have a decimal mark in the plan."""
    columns = frame.to_dict()
    for name, mark in plan.marks.items():
        columns[name] = pl.Series(name, readings[name].values(mark))
    for name, scale in plan.levels.items():
        columns[name] = level_values(columns[name], scale, plan.na)
    names = dict.fromkeys((plan.id_name, plan.target_name, *plan.ignored, *plan.carried))
    others = [_other_column(columns[name], plan) for name in names if name is not None]

    def shown(name: str) -> str:
        return plan.renamed.get(name, name)

    return Table(
        X=_matrix([columns[name] for name in plan.features], frame.height, order),
        features=[shown(name) for name in plan.features],
        other_columns=pl.DataFrame([column.alias(shown(column.name)) for column in others]),
        id_name=plan.id_name and shown(plan.id_name),
        target_name=plan.target_name,
        ignored=dict(plan.ignored),
        notes=list(plan.notes),
        descriptions={shown(name): text for name, text in plan.descriptions.items()},
        carried=tuple(map(shown, plan.carried)),
        levels={shown(name): scale for name, scale in plan.levels.items()},
        pivot_keys=plan.pivot_keys,
    )


def _other_column(column: pl.Series, plan: Plan) -> pl.Series:
    if column.name in plan.codes and column.dtype != pl.String:
        column = spelled(column)
    if column.dtype.is_float():
        column = column.fill_nan(None)
    elif column.dtype == pl.String and column.name == plan.id_name:
        column = column.str.strip_chars().replace("", None)
    elif column.dtype == pl.String and plan.ignored.get(column.name) != CARRIED:
        column = as_text(column, plan.na, is_declared=column.name in plan.declared)
    # A later piece may not fit. Its evidence then revises the plan, and the pass is repeated.
    return column.cast(pl.Int64, strict=False) if column.name in plan.whole else column


def _matrix(columns: list[pl.Series], rows: int, order: Order) -> Array:
    if not columns:
        return np.empty((rows, 0))
    if {column.dtype for column in columns} in ({pl.Float32()}, {pl.UInt8()}, {pl.Float64()}):
        return pl.DataFrame(columns).to_numpy(order=order, writable=True)
    last = max(n for n, column in enumerate(columns) if column.dtype != pl.UInt8)
    floats = pl.DataFrame([column.cast(pl.Float64) for column in columns[: last + 1]])
    if last + 1 == len(columns):
        return floats.to_numpy(order=order, writable=True)
    # Pixels after a label are widened once, as they are joined.
    pixels = pl.DataFrame(columns[last + 1 :]).to_numpy(order=order)
    X = np.empty((rows, len(columns)), order="C" if order == "c" else "F")
    return np.concatenate([floats.to_numpy(), pixels], axis=1, out=X)
