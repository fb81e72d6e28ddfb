"""Warn of rows that shuffled folds treat as independent, and that may not be."""

import re

import numpy as np
import polars as pl

from lowdim._compare.drift import autocorrelation, centred_within, is_only_sorted
from lowdim._compare.options import CompareOptions
from lowdim._compare.problem import Problem, column_of, group_numbers
from lowdim._compare.timeline import UNTESTED_SERIES
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._tables.ids import is_id_name

_SUBJECT_NAME = re.compile(
    r"(?i)(?:subj(?:ect)?|patient|participant|person|individual|respondent|user|customer|client"
    r"|animal|mouse|rat|donor|speaker|writer|specimen|sample|household|name)[\W_]*(?:no|nr|number)?"
)
_FEWEST_GROUPS = 5
_FEWEST_REPEATS = 0.1
# Without a telling name, a column suggests groups if its many values all but fix the target.
_FEWEST_UNNAMED_GROUPS, _UNNAMED_LIKENESS = 10, 0.8
_STRONG_DRIFT = 0.5
_MOST_SORTED_LEVELS = 20
_MOST_COLUMNS = 200


def dependence_notes(problem: Problem, options: CompareOptions, skill: float) -> list[Note]:
    """`skill` is the share of the way from chance to a perfect score that the best has come."""
    problem, notes = problem.unsampled or problem, []
    groups = problem.groups if options.group else None
    if options.group is None and (column := _repeating_id(problem)) is not None:
        groups = group_numbers(column)
        message = (
            f"{column.name} repeats, with {column.n_unique():,} values in {len(column):,} rows, so "
            f"a model can score by recognising it. If new rows will have other values there, give "
            f"--group {column.name}."
        )
        notes.append(Note("repeated-id", message, "--group"))
    is_settled = problem.times is not None or options.time is not None
    if not (is_settled or any(note.code == UNTESTED_SERIES for note in problem.notes)):
        notes += _row_order_notes(problem, groups, skill)
    return notes


def _repeating_id(problem: Problem) -> pl.Series | None:
    table = problem.table
    texts = [name for name, reason in table.ignored.items() if reason == "text"]
    for name in (*table.other_columns.columns, *table.features):
        is_named = name == table.id_name or is_id_name(name) or _SUBJECT_NAME.fullmatch(name)
        is_taken = name == table.target_name or table.ignored.get(name) == "marks the time"
        if is_taken or not (is_named or name in texts):
            continue
        column = column_of(table, name)
        if column.dtype.is_nested() or (column.dtype.is_float() and (column % 1 > 0).any()):
            continue
        levels = column.drop_nulls().n_unique()
        if levels < _FEWEST_GROUPS or column.count() - levels < _FEWEST_REPEATS * len(column):
            continue
        if is_named or (
            levels >= _FEWEST_UNNAMED_GROUPS and _likeness(problem, column) > _UNNAMED_LIKENESS
        ):
            return column
    return None


def _likeness(problem: Problem, column: pl.Series) -> float:
    """The intraclass correlation of the target."""
    groups, values = group_numbers(column), problem.as_numbers(problem.y)
    within = np.sum(centred_within(values, groups) ** 2) / (len(groups) - len(np.unique(groups)))
    return float(1 - within / values.var(axis=0).sum())


def _row_order_notes(problem: Problem, groups: Array | None, skill: float) -> list[Note]:
    if np.count_nonzero(np.diff(problem.y)) < len(problem.classes) or is_only_sorted(problem):
        return []
    values = problem.as_numbers(problem.y)
    closeness = autocorrelation(values, groups)
    # The order can lend a model about r² of its skill.
    if not closeness or (closeness < _STRONG_DRIFT and not 0 < skill < 4 * closeness**2):
        return []
    if any(not autocorrelation(centred_within(values, one), groups) for one in _sorters(problem)):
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
    columns += list(dense(table.X[:, :_MOST_COLUMNS]).T)
    return [
        column
        for column in columns
        if 0 < (changes := np.count_nonzero(np.diff(column))) < _MOST_SORTED_LEVELS
        and changes < len(np.unique(column))
    ]
