"""Find a column that marks repeated measurements of the same subjects."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy import stats

from lowdim._compare.drift import centred_within, mean_within, some_features
from lowdim._compare.problem import Problem, column_of, group_numbers
from lowdim._compare.timeline import MARKS_TIME, date_columns
from lowdim._core.types import Array
from lowdim._tables.ids import is_id_name

_SUBJECT_NAME = re.compile(
    r"(?i)(?:p|subj(?:ect)?|pat(?:ient)?|participant|person|individual|respondent|user|customer"
    r"|client|student|animal|mouse|rat|donor|speaker|writer|specimen|sample|household)"
    r"[\W_]*(?:id|no|nr|num|number|code)|subject|patient|participant|person|individual|respondent"
    r"|user|customer|client|student|animal|mouse|rat|donor|speaker|writer|specimen|sample|name"
)
_FEWEST_REPEATS = 0.1
_FEWEST_NAMED, _FEWEST_UNNAMED, _FEWEST_IN_PANEL = 5, 10, 3
_MOST_COLUMNS = 200
# Intraclass correlations: one that matters, one that lets a model recognise a subject, and one that
# all but fixes the target.
_SOME, _TELLING, _FIXING = 0.3, 0.5, 0.8
_FALSE_ALARM = 0.001


def repeating_id(problem: Problem) -> tuple[pl.Series, bool] | None:
    """The column, and whether its rows are alike enough for a model to profit by it."""
    harmless, target = None, problem.as_numbers(problem.y)
    features = stats.rankdata(some_features(problem), axis=0)
    features = features[:, np.ptp(features, axis=0) > 0]
    dates = [group_numbers(column) for column in date_columns(problem)]
    for column, is_named in _repeating_columns(problem):
        groups, levels = group_numbers(column), column.drop_nulls().n_unique()
        in_target = _likeness(target, groups)
        if not is_named and in_target < _SOME:
            continue
        own = groups[: len(features)]
        # The column itself may be among the features.
        others = [one[:, None] for one in features.T if len(np.unique(one)) > levels]
        in_features = float(np.median([_likeness(one, own) for one in others] or [0]))
        if is_named and levels >= _FEWEST_NAMED:
            if in_target or in_features > _SOME:
                return column, True
            harmless = harmless or (column, False)
        elif levels >= _FEWEST_IN_PANEL and any(_once_at_each(groups, date) for date in dates):
            return column, True
        elif levels >= _FEWEST_UNNAMED and not column.dtype.is_numeric():
            if in_features > _TELLING or in_target > _FIXING:
                return column, True
        elif (
            levels >= _FEWEST_UNNAMED and in_features > _TELLING and not _is_amount(column, others)
        ):
            return column, True
    return harmless


def _repeating_columns(problem: Problem) -> Iterator[tuple[pl.Series, bool]]:
    """Columns of text or whole numbers that repeat, and whether each is named like an id."""
    table = problem.table
    skipped = {table.target_name, *(column.name for column in date_columns(problem))}
    for place, name in enumerate((*table.other_columns.columns, *table.features)):
        is_named = name == table.id_name or is_id_name(name) or bool(_SUBJECT_NAME.fullmatch(name))
        is_time = table.ignored.get(name) == MARKS_TIME
        if name in skipped or is_time or not (is_named or place < _MOST_COLUMNS):
            continue
        column = column_of(table, name)
        if column.dtype.is_nested() or (column.dtype.is_float() and (column % 1 > 0).any()):
            continue
        levels = column.drop_nulls().n_unique()
        if levels >= _FEWEST_IN_PANEL and column.count() - levels >= _FEWEST_REPEATS * len(column):
            yield column, is_named


def _likeness(values: Array, groups: Array) -> float:
    """The intraclass correlation of rows of values; 0 if luck could give as much."""
    n_rows, n_groups = len(groups), len(np.unique(groups))
    if not 1 < n_groups < n_rows:
        return 0.0
    total = values.var(axis=0).sum() * n_rows
    within = max(np.sum(centred_within(values, groups) ** 2), 1e-12 * total) / (n_rows - n_groups)
    between = (total - within * (n_rows - n_groups)) / (n_groups - 1)
    if between <= within * stats.f.isf(_FALSE_ALARM, n_groups - 1, n_rows - n_groups):
        return 0.0
    return float(1 - within * (n_rows - 1) / total)


def _once_at_each(groups: Array, dates: Array) -> bool:
    """As the entities of a panel are."""
    is_shared = len(np.unique(dates)) <= len(dates) / 2
    return is_shared and np.unique([groups, dates], axis=1).shape[1] == len(dates)


def _is_amount(column: pl.Series, others: list[Array]) -> bool:
    """Rows with the next age are alike too, and those with the next id are not."""
    features = np.hstack(others)
    _, first, groups = np.unique(
        column.head(len(features)).to_numpy(), return_index=True, return_inverse=True
    )
    means = mean_within(features, groups)[first] - features.mean(axis=0)
    return bool(np.sum(means[1:] * means[:-1]) > _TELLING * np.sum(means**2))
