"""Warn of rows that shuffled folds treat as independent, and that may not be."""

import numpy as np
import polars as pl

from lowdim._compare.drift import (
    autocorrelation,
    centred_within,
    is_explained_by_a_sorted_feature,
    is_only_sorted,
    some_features,
)
from lowdim._compare.options import CompareOptions
from lowdim._compare.problem import Problem, group_numbers
from lowdim._compare.repeats import repeating_id
from lowdim._compare.scans import REPEAT_SCANS
from lowdim._compare.timeline import DETECTED, UNTESTED_SERIES, in_time
from lowdim._core.notes import Note
from lowdim._core.types import Array

_STRONG_DRIFT = 0.5
# With more levels, a sorted column may as well be the time.
_MOST_SORTED_LEVELS = 6
# A training and a test set, each sorted, are often saved as one table.
_MOST_SORTED_RUNS = 3


def dependence_notes(problem: Problem, options: CompareOptions, skill: float) -> list[Note]:
    """`skill` is the share of the way from chance to a perfect score that the best has come."""
    has_scans = any(note.code == REPEAT_SCANS for note in problem.notes)
    problem, notes = problem.unsampled or problem, []
    groups = problem.groups if options.group else None
    if has_scans:
        # Repeat scans share their amount. The groups are found anew for the unsampled rows.
        groups = np.unique(problem.y, return_inverse=True)[1]
    if options.group is None and (found := repeating_id(problem)):
        column, matters = found
        repeats = (
            f"{column.name} repeats, with {column.n_unique():,} values in {len(column):,} rows"
        )
        cure = f"If new rows will have other values there, give --group {column.name}."
        if matters:
            groups = group_numbers(column)
            message = f"{repeats}, so a model can score by recognising it. {cure}"
            notes.append(Note("repeated-id", message, "--group"))
        else:
            message = f"{repeats}, though its rows seem no more alike than others. {cure}"
            notes.append(Note("repeated-id-unrelated", message, "--group"))
    is_settled = problem.times is not None or options.time is not None
    if not (is_settled or any(note.code == UNTESTED_SERIES for note in problem.notes)):
        notes += _row_order_notes(problem, groups, skill)
    return notes


def dependence(problem: Problem, seed: int) -> str | None:
    """What shows that the rows are not independent, whatever their order."""
    if {DETECTED, UNTESTED_SERIES} & {note.code for note in in_time(problem, None, seed).notes}:
        return f"{problem.target.name} follows itself in time"
    found = repeating_id(problem)
    return f"rows with the same {found[0].name} are alike" if found and found[1] else None


def order_dependence(problem: Problem) -> str | None:
    """The same for rows that have no dates, but drift in the order of the file."""
    drifts = _row_order_notes(problem, None, 0)
    return f"{problem.target.name} follows itself down the rows" if drifts else None


def _row_order_notes(problem: Problem, groups: Array | None, skill: float) -> list[Note]:
    values = problem.as_numbers(problem.y)
    closeness = autocorrelation(values, groups)
    # The order can lend a model about r² of its skill.
    if not closeness or (closeness < _STRONG_DRIFT and not 0 < skill < 4 * closeness**2):
        return []
    if (
        np.count_nonzero(np.diff(problem.y)) < len(problem.classes)
        or is_only_sorted(problem, most_runs=_MOST_SORTED_RUNS)
        or is_explained_by_a_sorted_feature(problem)
        or any(
            not autocorrelation(centred_within(values[: len(one)], one))
            for one in _sorters(problem)
        )
    ):
        return []
    message = (
        f"{problem.target.name} follows itself down the rows (r = {closeness:.2f}), as a series "
        "does, so with shuffled folds anything that drifts can seem to predict it. If the rows are "
        "in the order of time, give --time rows; if not, --time none."
    )
    return [Note("row-order", message, "--time")]


def _sorters(problem: Problem) -> list[Array]:
    """The columns of a few levels that the table is sorted by."""
    table = problem.table
    texts = [
        one for one in table.other_columns if one.dtype in (pl.String, pl.Categorical, pl.Enum)
    ]
    columns = [group_numbers(one) for one in texts if one.name != table.target_name]
    return [
        column
        for column in (*columns, *some_features(problem).T)
        if 0 < (changes := np.count_nonzero(np.diff(column))) < _MOST_SORTED_LEVELS
        and changes < len(np.unique(column))
    ]
