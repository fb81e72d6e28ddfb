"""What a target is: classes or amounts, and which rows have one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.options import Task, check_choice
from lowdim._core.table import Table
from lowdim._core.types import Array

if TYPE_CHECKING:
    import polars as pl

_MOST_CLASSES = 20


def guess_task(values: Array, n_rows: int, name: str) -> tuple[Task, Note]:
    """The task for a numeric target with these distinct values, and the note of it."""
    few = len(values) <= 2 or len(values) <= min(_MOST_CLASSES, n_rows // 3)
    if few and not (values % 1).any():
        message = f"Took {name} for classes, as it holds {len(values)} whole numbers."
        return "classify", Note("task-classify", message, "--task regress")
    count = len(values) if len(values) <= _MOST_CLASSES else f"over {_MOST_CLASSES}"
    message = f"Took {name} for an amount, as it holds {count} different numbers."
    return "regress", Note("task-regress", message, "--task classify")


@dataclass(frozen=True)
class Target:
    name: str
    task: Task
    notes: list[Note]
    """Says so if the task was a guess."""

    @classmethod
    def of(cls, table: Table, task: Task | None = None) -> Target | None:
        """The table's target, if it has one, for `task` or else for the task that it suggests."""
        if task is not None:
            check_choice(task, get_args(Task), "--task")
        if (name := table.target_name) is None:
            return None
        column = table.other_columns[name]
        if not column.dtype.is_numeric():
            if task == "regress":
                raise InputError(f"--task regress needs numbers, and {name} holds text or flags.")
            return cls(name, "classify", [])
        if task is not None:
            return cls(name, task, [])
        values = np.unique(column.to_numpy()[known_targets(table)])
        task, note = guess_task(values, len(column), name)
        return cls(name, task, [note])

    def values(self, table: Table) -> Array:
        """Floats for `regress` and text for `classify`, so that no estimator mistakes the task."""
        column = table.other_columns[self.name]
        if self.task == "regress":
            return column.cast(float).to_numpy()
        return as_text(column).to_numpy().astype(str)


def as_text(column: pl.Series) -> pl.Series:
    """Polars cannot cast a duration to text."""
    import polars as pl

    return column.dt.to_string() if column.dtype == pl.Duration else column.cast(pl.String)


def known_targets(table: Table) -> Array:
    """A mask of the rows whose target is not missing."""
    column = table.other_columns[str(table.target_name)]
    known = column.is_finite().fill_null(False) if column.dtype.is_float() else column.is_not_null()
    return known.to_numpy()


def class_codes(column: pl.Series) -> tuple[Array, list[str]]:
    """Each row's position among the column's sorted classes, or -1 if missing, and their names."""
    import polars as pl

    if column.dtype.is_float():
        column = column.fill_nan(None)
    if column.dtype.is_nested() or column.dtype == pl.Object:
        column = pl.Series([str(cell) for cell in column.to_list()])
    if column.dtype == pl.Categorical:
        column = column.cast(pl.String)
    names = [str(level) for level in column.drop_nulls().unique().sort()]
    codes = column.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
    return codes, [name.removesuffix(".0") for name in names] if column.dtype.is_float() else names
