"""What some rows show of their columns. The evidence of two runs of rows merges into that of both.

Every choice and note is made from evidence, so it does not matter how the rows were cut.
"""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import polars as pl

from lowdim._core.types import Array
from lowdim._tables import spelling
from lowdim._tables.cells import Cells
from lowdim._tables.numbers import Readings

Trait = Literal[
    "number", "word", "date word", "decorated", "only with .", "only with ,",
    "ambiguous", "ambiguous with comma", "ambiguous money", "same width", "padded", "truth",
    "censored", "nd", "unnamed date", "finite", "compact date", "compact month",
    "day count", "second count", "fraction with .", "fraction with ,", "huge", "not plain integer",
]  # fmt: skip
Example = Literal["word", "value", "unit", "width", "ambiguous", "censored", "mark"]

MAX_CLASSES = 20
TOP_ROWS = 500
"""How many first rows are kept for the rules that need the rows themselves, and not counts."""
COMPARED_ROWS = 4_000_000
"""Repeated values are looked for among so many first rows, which bounds the memory for it."""
_DATE_NAME = re.compile(
    r"(?i:(?:^|(?<!per)[\W_](?<!/))(?:date|day|datetime|datum|fecha|timestamp)(?:$|[\W_]))"
    r"|[a-z]Date"
)
_MONTH_NAME = re.compile(r"(?i)month|period|yyyymm|^ym$|^time$|monat|^mois$|^mes$")


@dataclass(frozen=True)
class ColumnEvidence:
    counts: Counter[Trait] = field(default_factory=Counter)
    """How many cells have each trait."""
    examples: dict[Example, list[Any]] = field(default_factory=dict)
    """The first few distinct ones."""
    answers: Counter[str] = field(default_factory=Counter)
    """How many cells hold each answer of --levels."""

    def merge(self, later: "ColumnEvidence") -> "ColumnEvidence":
        examples = self.examples | {
            key: list(dict.fromkeys(self.examples.get(key, []) + found))[: MAX_CLASSES + 1]
            for key, found in later.examples.items()
        }
        return ColumnEvidence(self.counts + later.counts, examples, self.answers + later.answers)

    def count(self, trait: Trait, cells: Array | pl.Series) -> None:
        self.counts[trait] = int(cells.sum())

    def keep(self, example: Example, cells: pl.Series) -> None:
        # A column of names has examples enough at its top, and is slow to search to the end.
        searched = cells[:TOP_ROWS] if cells[:TOP_ROWS].n_unique() > MAX_CLASSES + 1 else cells
        distinct = searched.drop_nulls().unique(maintain_order=True)
        self.examples[example] = distinct.head(MAX_CLASSES + 1).to_list()


@dataclass(frozen=True)
class Evidence:
    rows: int
    columns: dict[str, ColumnEvidence] = field(default_factory=dict)
    has_fractions: bool = False
    """Whether a column that was parsed as numbers has any, which proves a decimal point."""
    hashes: dict[str, list[Array]] = field(default_factory=dict)
    """Of the values of the columns that may be ids."""

    def merge(self, later: "Evidence") -> "Evidence":
        return Evidence(
            self.rows + later.rows,
            {name: column.merge(later.columns[name]) for name, column in self.columns.items()},
            self.has_fractions or later.has_fractions,
            {name: hashes + later.hashes[name] for name, hashes in self.hashes.items()},
        )


def gather(
    cells: Cells,
    readings: dict[str, Readings],
    beside: Collection[str],
    compared: Collection[str] = (),
    first_row: int = 0,
    answers: Collection[str] = (),
) -> Evidence:
    """The columns that may end up `beside` the features get a closer look than the others."""
    frame = cells.frame
    columns = {
        c.name: _examine(c, readings.get(c.name), c.name in beside, first_row) for c in frame
    }
    for name in readings if answers else ():
        keys = answer_keys(frame[name])
        columns[name].answers.update(
            dict(keys.filter(keys.is_in(list(answers))).alias("").value_counts().rows())
        )
    floats = (column.to_numpy() for column in frame if readings and column.dtype.is_float())
    hashes = {name: [value_hashes(frame[name], first_row)] for name in compared}
    return Evidence(frame.height, columns, any((np.floor(x) < x).any() for x in floats), hashes)


def answer_keys(column: pl.Series) -> pl.Series:
    """As `spelling.answer_key` does for one cell."""
    return column.str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def value_hashes(column: pl.Series, first_row: int = 0) -> Array:
    values = column.head(max(0, COMPARED_ROWS - first_row))
    if values.dtype == pl.String:
        values = values.str.strip_chars().replace("", None)
    return values.drop_nulls().drop_nans().hash().unique().to_numpy()


def _examine(
    column: pl.Series, readings: Readings | None, is_beside: bool, first_row: int
) -> ColumnEvidence:
    found = ColumnEvidence()
    if readings is None:
        found.counts["number"] = column.count()
    else:
        _examine_text(found, column, readings, is_beside, first_row)
    may_be_date = _DATE_NAME.search(column.name)
    may_be_month = may_be_date or _MONTH_NAME.search(column.name)
    if not (is_beside or may_be_month) or not (readings or column.dtype.is_numeric()):
        return found
    values = readings.values(".") if readings else column.cast(pl.Float64).to_numpy()
    with_comma = readings.values(",") if readings else values
    found.count("fraction with .", np.floor(values) < values)
    found.count("fraction with ,", np.floor(with_comma) < with_comma)
    found.count("huge", np.abs(values) >= 2**53)
    values = values[np.isfinite(readings.with_point if readings else values)]
    found.counts["finite"] = len(values)
    if may_be_month:
        found.count("compact month", _are_months(values))
    if may_be_date:
        compact = (values >= 1800_01_01) & (values <= 2200_12_31) & (values % 10_000 <= 1231)
        found.count("compact date", compact)
        found.count("day count", (values >= 20_000) & (values <= 60_000))
        found.count("second count", values >= 3e8)
    else:
        days = _are_months(values // 100) & np.isin(values % 100, range(1, 32))
        found.count("compact date" if may_be_month else "unnamed date", days | _are_months(values))
    return found


def _are_months(values: Array) -> Array:
    return np.asarray(
        (values >= 1800_01) & (values <= 2200_12) & np.isin(values % 100, range(1, 13))
    )


def _examine_text(
    found: ColumnEvidence, column: pl.Series, readings: Readings, is_beside: bool, first_row: int
) -> None:
    def texts(rows: Array) -> pl.Series:
        return column.filter(rows).str.strip_chars()

    no_point, no_comma = np.isnan(readings.with_point), np.isnan(readings.with_comma)
    is_number, is_word, is_ambiguous = readings.is_number, readings.is_word, readings.is_ambiguous
    found.count("number", is_number)
    found.count("word", is_word)
    found.count("decorated", decorated := readings.decorated & is_number)
    if decorated.any():
        found.keep("mark", texts(decorated).str.to_lowercase().str.extract(spelling.MARK))
    found.count("only with .", no_comma & is_number)
    found.count("only with ,", no_point & is_number)
    if not readings.missing.all():
        found.examples["unit"] = [readings.unit]
    if readings.missing.any():
        found.count("nd", texts(readings.missing).str.to_lowercase().is_in(spelling.AMBIGUOUS_GAPS))
    if (censored := readings.censored & is_number).any():
        found.count("censored", censored)
        found.keep("censored", texts(censored))
    if is_word.any():
        found.keep("word", words := texts(is_word))
        found.count("date word", words.str.contains(spelling.DATE))
    if is_ambiguous.any():
        row, doubtful = int(is_ambiguous.argmax()), texts(is_ambiguous)
        both = readings.with_point[row], readings.with_comma[row]
        found.examples["ambiguous"] = [(first_row + row, doubtful[0], *both)]
        found.count("ambiguous", is_ambiguous)
        found.count("ambiguous with comma", doubtful.str.contains(",", literal=True))
        found.count("ambiguous money", doubtful.str.contains(r"^-?[$£]"))
    first = column[int(is_number.argmax())].strip() if is_number.any() else ""
    if may_be_code := len(first) >= 4 and first.isdigit():
        found.examples["width"] = [len(first)]
        found.count("same width", texts(is_number).str.contains(f"^[0-9]{{{len(first)}}}$"))
    if may_be_code or is_beside:
        found.count("padded", column.str.contains(r"^\s*0[0-9]+\s*$"))
    if is_beside:
        found.keep("value", filled := texts(~readings.missing))
        found.count("truth", filled.str.contains(r"^(?i:true|false)$"))
        plain = column.str.contains(r"^\s*(0|-?[1-9][0-9]{0,17})?\s*$")
        found.count("not plain integer", ~plain)
