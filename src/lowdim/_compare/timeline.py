"""Put a problem's rows in the order of time, when asked to or when the target is a series."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from lowdim._compare.drift import (
    autocorrelation,
    is_explained_by_a_sorted_feature,
    is_only_sorted,
    wanders,
)
from lowdim._compare.folds import forward_splits
from lowdim._compare.problem import Problem, column_of, set_aside
from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._core.wording import plural
from lowdim._tables.dates import moments
from lowdim._tables.names import NameIndex, quoted

UNTESTED_SERIES = "series-not-tested-in-time"
DETECTED = "time-detected"
# Why the column is no feature.
MARKS_TIME = "marks the time"

_FEWEST_DATED = 0.9
# These are a person's traits, and not when a row was recorded.
_BIRTH_NAME = re.compile(r"(?i)birth|born|(?<![a-z])dob(?![a-z])")
_YEAR_NAME = re.compile(r"(?i)year|yr|jahr|ann[ée]e|anno|año")
_TIE_COLUMNS = 32
_FORWARD = "each fold trained on the past and was tested on what followed"


def in_time(problem: Problem, asked: str | None, seed: int) -> Problem:
    if asked is None:
        return _in_time_unasked(problem, seed)
    table = problem.table
    index, keyword = NameIndex([*table.other_columns.columns, *table.features]), str(asked).lower()
    if keyword in ("rows", "none") and index.get(asked) != asked:
        if keyword == "none":
            return problem
        name, ordered = "the rows", replace(problem, times=np.arange(len(problem.y)))
    else:
        name = index.require(asked, "--time")
        if name == table.target_name:
            raise InputError(f"{name} cannot be both the target and the time. Name the dates.")
        ordered = _ordered(problem, name, _one_reading(column_of(table, name)), seed)
    if obstacle := _obstacle(ordered):
        raise InputError(f"--time {asked} cannot be followed: {obstacle}. Use --time none.")
    return ordered.noting(Note("time-order", f"Along {name}, {_FORWARD}.", "--time"))


def _in_time_unasked(problem: Problem, seed: int) -> Problem:
    """Along the date column that the target follows most closely, if it follows any."""
    closest, best = 0.0, None
    for column in date_columns(problem):
        readings = _readings(column)
        for reading in readings:
            if np.isfinite(reading).sum() < len(reading) / 4:
                continue
            ordered = _ordered(problem, column.name, reading, seed)
            closeness = autocorrelation(ordered.as_numbers(ordered.y), ordered.groups)
            if closeness > closest and _is_series(ordered):
                closest, best = closeness, (column, ordered, len(readings) > 1)
    if best is None:
        return _with_year_notes(problem, seed)
    column, ordered, is_ambiguous = best
    follows = f"{problem.target.name} follows itself along {column.name} (r = {closest:.2f})"
    obstacle = _ambiguity(column) if is_ambiguous else _obstacle(ordered)
    if len(ordered.y) < _FEWEST_DATED * len(problem.y):
        obstacle = f"{len(problem.y) - len(ordered.y):,} rows have no date that can be read"
    if obstacle:
        return _untested(problem, f"{follows}, but the folds could not follow time: {obstacle}.")
    return ordered.noting(Note(DETECTED, f"{follows}, so {_FORWARD}.", "--time none"))


def _is_series(ordered: Problem) -> bool:
    is_sorted = bool(ordered.classes) and is_only_sorted(ordered, most_runs=1)
    return not (is_sorted or is_explained_by_a_sorted_feature(ordered))


def _with_year_notes(problem: Problem, seed: int) -> Problem:
    """A year may be a trait, as a car's is. So it stays a feature, and a series is warned of."""
    for name in filter(_YEAR_NAME.fullmatch, problem.table.features):
        years = column_of(problem.table, name).cast(pl.Float64).to_numpy()
        ordered = _ordered(problem, name, years, seed)
        assert ordered.times is not None
        if len(ordered.y) > 1 and wanders(ordered.as_numbers(ordered.y), ordered.times):
            follows = f"{problem.target.name} follows itself along {name}"
            return _untested(problem, f"{follows}: if that is the time, give --time {name}.")
    return problem


def _untested(problem: Problem, finding: str) -> Problem:
    message = f"{finding} With shuffled folds, anything that drifts can seem to predict it."
    return problem.noting(Note(UNTESTED_SERIES, message, "--time"))


def date_columns(problem: Problem) -> list[pl.Series]:
    """Those that were read as dates, and any other column beside the features that holds them."""
    table = problem.table

    def holds_dates(column: pl.Series) -> bool:
        if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
            return column.dtype in (pl.Date, pl.Datetime, pl.Time)
        words = column.cast(pl.String).drop_nulls().head(100)
        words = words.filter(words.cast(pl.Float64, strict=False).is_null())
        return len(words) > 0 and any(np.isfinite(one).mean() > 0.5 for one in moments(words))

    return [
        column
        for column in table.other_columns
        if column.name != table.target_name and not _BIRTH_NAME.search(column.name)
        if table.ignored.get(column.name) == "date" or holds_dates(column)
    ]


def _readings(column: pl.Series) -> list[Array]:
    """The different orders that the column can mean. One that the rows stand in settles it.

    01/02/2024 may have the day or the month first. Where that stays open, `--time` is refused.
    """
    orders: dict[bytes, Array] = {}
    for reading in moments(column):
        orders.setdefault(np.argsort(reading, kind="stable").tobytes(), reading)

    def turns(reading: Array) -> int:
        steps = np.diff(reading[np.isfinite(reading)])
        return int(min((steps < 0).sum(), (steps > 0).sum()))

    readings = sorted(orders.values(), key=turns)
    return readings[:1] if readings and turns(readings[0]) == 0 else readings


def _one_reading(column: pl.Series) -> Array:
    readings = _readings(column)
    if len(readings) > 1:
        raise InputError(f"--time cannot be followed: {_ambiguity(column)}.")
    is_read = np.isfinite(readings[0]) if readings else np.zeros(len(column), dtype=bool)
    if is_read.sum() < max(_FEWEST_DATED * column.count(), 1):
        unread = column.filter(~is_read).drop_nulls().head(2).to_list()
        raise InputError(
            f"--time needs numbers, or dates in one format, and {column.name} holds "
            f"{quoted(unread) or 'no value'}. Write the dates as 2024-01-31, or sort the "
            "rows and give --time rows."
        )
    return readings[0]


def _ambiguity(column: pl.Series) -> str:
    return (
        f"in {column.name}, as in {column.drop_nulls()[0]}, either the day or the month may come "
        "first; write the dates as 2024-01-31"
    )


def _ordered(problem: Problem, name: str, times: Array, seed: int) -> Problem:
    """Rows of one moment are shuffled, in a way that does not depend on their order in the file."""
    problem = replace(problem, table=set_aside(problem.table, name, MARKS_TIME))
    content = np.nan_to_num(dense(problem.table.X[:, :_TIE_COLUMNS])).T
    has_ties = len(np.unique(times)) < len(times)
    rows = np.lexsort([*content, problem.y]) if has_ties else np.arange(len(times))
    rows = np.random.default_rng(seed).permutation(rows)
    rows = rows[np.argsort(times[rows], kind="stable")][: np.isfinite(times).sum()]
    problem = replace(problem, times=times)
    if len(rows) == len(times):
        return problem.take(rows)
    message = f"Left out {plural(len(times) - len(rows), 'row')} with no {name} that can be read."
    return problem.take(rows, Note("missing-time", message, "--time"))


def _obstacle(problem: Problem) -> str | None:
    assert problem.times is not None
    if len(np.unique(problem.times)) < 3:
        return "the rows are of fewer than three moments"
    if len(forward_splits(problem.y, problem.times, problem.groups)) < 2:
        others = " among other groups" if problem.groups is not None else ""
        return f"too few rows have a past{others} in which {problem.target.name} varies"
    return None
