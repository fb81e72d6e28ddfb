"""Whether a target holds classes or amounts."""

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._estimators._targets import guess_task
from lowdim._prepare.options import Task, check_choice


def choose_task(table: Table, task: Task | None) -> tuple[Task, list[Note]]:
    """`task` if given and possible, or the one that the target suggests, with a note if unsure."""
    name = table.target_name
    if name is None:
        raise InputError("This needs a target. Name its column with --target, or give --labels.")
    column = table.other_columns[name]
    if task is not None:
        check_choice(task, Task, "--task")
    if not column.dtype.is_numeric():
        if task == "regress":
            raise InputError(f"--task regress needs numbers, and {name} holds text or flags.")
        return "classify", []
    if task is not None:
        return task, []
    values = np.unique(column.to_numpy()[known_targets(table)])
    holds_classes, note = guess_task(values, len(column), name)
    return "classify" if holds_classes else "regress", [note]


def known_targets(table: Table) -> Array:
    """A mask of the rows whose target is not missing."""
    column = table.other_columns[str(table.target_name)]
    known = column.is_finite().fill_null(False) if column.dtype.is_float() else column.is_not_null()
    return known.to_numpy()


def target_values(table: Table, task: Task) -> Array:
    """The target as floats for `regress` and as text for `classify`, so that none mistakes it."""
    column = table.other_columns[str(table.target_name)]
    if task == "regress":
        return column.cast(float).to_numpy()
    return column.cast(str).to_numpy().astype(str)
