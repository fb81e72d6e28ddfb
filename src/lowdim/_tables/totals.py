"""Tell a table's totals and averages from last rows that only bear such a name."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._tables.lines import Row, describe_rows
from lowdim._tables.numbers import as_numbers
from lowdim._tables.spelling import kind_of

_MEAN = "mean|average|avg|mittelwert|moyenne"
TOTAL_LABEL = re.compile(
    r"(?i)(?:grand |column )?(?:totals?|totale|totaal|totaux|sum|summe|suma|gesamt|gesamtsumme"
    rf"|gesamtergebnis|insgesamt|{_MEAN}|median|std\.? ?dev|合计|合計)\b"
)
_CHECKED_COLUMNS = 9
_MAX_DECIMALS = 9
_ROUNDED_SUM = 0.01
"""How far, as a share, a sum of rounded numbers may lie from the printed one."""


def possible_totals(rows: Sequence[Row]) -> list[Row]:
    """The last of these filled rows, as far as they are named like totals or alone lack a name."""
    labels = Counter(row.filled[0] for row in rows)
    nameless = sum(not row.cells[0].strip() for row in rows)

    def is_possible(row: Row) -> bool:
        if _is_named_total(row):
            return labels[row.filled[0]] == 1
        return nameless == 1 and not row.cells[0].strip() and kind_of(row.filled[0]) == "number"

    start = len(rows)
    while start > 1 and is_possible(rows[start - 1]):
        start -= 1
    return list(rows[start:])


def find_totals(frames: Iterable[pl.DataFrame], rows: list[Row]) -> tuple[list[int], list[Note]]:
    """Which of the `rows` that end the `frames` sum up the rest, as positions from the end."""
    if not rows:
        return [], []
    columns = _number_columns(frames, rows)
    totals: list[int] = []
    for place, row in enumerate(rows, -len(rows)):
        votes = [
            _sums_up(column[place], np.delete(column, totals + list(range(place, 0))), row)
            for column in columns
            if np.isfinite(column[place]) and np.nan_to_num(column).any()
        ]
        # Rates beside the sums are often weighted, so half of the columns are enough.
        if sum(votes) >= max(len(votes) / 2, min(2, len(votes)), 1):
            totals.append(place)
    skipped = [rows[place] for place in totals]
    kept = [row for row in rows if row not in skipped and _is_named_total(row)]
    notes = []
    if skipped:
        message = f"Skipped {describe_rows(skipped)} at the end: totals or averages of the rest."
        notes.append(Note("total-rows", message))
    if kept:
        message = (
            f"Kept {describe_rows(kept)} at the end as data: the name suggests a total or an "
            "average, but the numbers do not bear it out. If it is one, delete it from the file."
        )
        notes.append(Note("total-like-rows", message))
    return totals, notes


def without_rows(frame: pl.DataFrame, places: Sequence[int]) -> pl.DataFrame:
    return frame[np.delete(np.arange(frame.height), places)] if places else frame


def _is_named_total(row: Row) -> bool:
    return bool(TOTAL_LABEL.match(row.filled[0]))


def _number_columns(frames: Iterable[pl.DataFrame], rows: list[Row]) -> list[Array]:
    """The first few columns in which the `rows` hold numbers, from top to bottom."""
    found = {j for row in rows for j, cell in enumerate(row.cells) if kind_of(cell) == "number"}
    chosen = sorted(found)[:_CHECKED_COLUMNS]
    parts = [frame.select(frame.columns[j] for j in chosen) for frame in frames]
    return as_numbers(pl.concat(parts, how="vertical_relaxed"))


def _sums_up(value: float, above: Array, row: Row) -> bool:
    above = above[np.isfinite(above)]
    if len(above) < 2:
        return False
    averages = _named_averages(above, row.filled[0].lower())
    if not averages:
        return bool(abs(value - above.sum()) <= _ROUNDED_SUM * abs(value))
    rounding = 0.51 * _last_digit(np.append(above[-100:], value))
    return any(abs(value - average) <= rounding for average in averages)


def _named_averages(values: Array, label: str) -> list[float]:
    if "median" in label:
        return [np.median(values)]
    if "std" in label:
        return [values.std(), values.std(ddof=1)]
    return [values.mean()] if re.search(_MEAN, label) else []


def _last_digit(values: Array) -> float:
    """The worth of the finest decimal place that the values use."""
    exact = (n for n in range(_MAX_DECIMALS) if (values.round(n) == values).all())
    return 10.0 ** -next(exact, _MAX_DECIMALS)
