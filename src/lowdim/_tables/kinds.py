"""What each column holds: numbers, text, dates, codes or nothing."""

import re
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import polars as pl

from lowdim._core.types import Array
from lowdim._tables import spelling
from lowdim._tables.numbers import Readings

ColumnKind = Literal["number", "text", "mixed", "date", "code", "empty"]

_STRAY_SHARE = 0.1
_STRAY_SPELLINGS = 3
_MIXED_SHARE = 0.3
_DATE_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:date|day|datetime|datum|fecha|timestamp)(?:$|[\W_]))|[a-z]Date"
)


def column_kind(column: pl.Series, readings: Readings | None) -> ColumnKind:
    if readings is not None:
        return _kind_of_text(column, readings)
    if column.null_count() == len(column):
        return "empty"
    if column.dtype.is_temporal():
        return "date"
    if column.dtype.is_numeric():
        return "date" if _is_date_number(column.name, column.to_numpy) else "number"
    return "number" if column.dtype == pl.Boolean else "text"


def _kind_of_text(column: pl.Series, readings: Readings) -> ColumnKind:
    numbers, words = int(readings.is_number.sum()), int(readings.is_word.sum())
    if not numbers + words:
        return "empty"
    if words > _STRAY_SHARE * (numbers + words):
        strays = column.filter(readings.is_word)
        if (strays.head(1000).str.strip_chars().str.contains(spelling.DATE)).sum() > 0.9 * min(
            words, 1000
        ):
            return "date"
        few = words <= 2 or strays.n_unique() <= _STRAY_SPELLINGS
        if not (few and numbers > words):
            return "mixed" if numbers >= _MIXED_SHARE * (numbers + words) else "text"
    if _is_date_number(column.name, lambda: readings.with_point):
        return "date"
    return "code" if _is_code(column, readings) else "number"


def _is_date_number(name: str, values: Callable[[], Array]) -> bool:
    """20240131, a spreadsheet's count of days or seconds since 1970, under a name that says so."""
    if not _DATE_NAME.search(name):
        return False
    present = values()[np.isfinite(values())]
    compact = (present >= 1800_01_01) & (present <= 2200_12_31) & (present % 10_000 <= 1231)
    days = (present >= 20_000) & (present <= 60_000)
    return bool(compact.all() or days.all() or (present >= 3e8).all())


def _is_code(column: pl.Series, readings: Readings) -> bool:
    """Digits of one width, four or more, some with a leading zero: a postcode, not an amount."""
    first = column[int(readings.is_number.argmax())].strip()
    if len(first) < 4 or not first.isdigit():
        return False
    digits = column.filter(readings.is_number).str.strip_chars()
    same_width = digits.str.contains(f"^[0-9]{{{len(first)}}}$").all()
    return bool(same_width and digits.str.starts_with("0").any())


def as_text(column: pl.Series, na: Sequence[str]) -> pl.Series:
    """Text without outer spaces, and null where it says that it is missing."""
    # "None" is more often a category, as in a column of side effects, than a gap.
    missing = spelling.missing_words(()) - {"none", "nil", "nd"} | {w.strip().lower() for w in na}
    stripped = column.str.strip_chars()
    return stripped.set(stripped.str.to_lowercase().is_in(list(missing)).fill_null(False), None)


def is_whole(values: Array) -> bool:
    """Whether all values but the missing ones are integers that a float holds exactly."""
    present = values[~np.isnan(values)]
    return bool((np.abs(present) < 2**53).all() and (present % 1 == 0).all())
