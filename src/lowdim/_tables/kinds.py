"""What each column holds: numbers, text, dates, codes or nothing."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

import polars as pl

from lowdim._tables import spelling
from lowdim._tables.cells import Cells
from lowdim._tables.evidence import ColumnEvidence, Evidence

ColumnKind = Literal["number", "text", "mixed", "date", "code", "empty"]

_BAND = re.compile(r"[0-9.,]{1,12}\s?(?:-|–|to)\s?[0-9.,]{1,12}")
_STRAY_SHARE = 0.1
_STRAY_SPELLINGS = 3
_MIXED_SHARE = 0.3


def column_kinds(
    cells: Cells, evidence: Evidence, needed: Collection[str] = ()
) -> dict[str, ColumnKind]:
    """The columns that a model has `needed` as numbers are read so if they can be."""
    schema, columns = cells.frame.schema, evidence.columns
    kinds = {name: _kind(columns[name], dtype) for name, dtype in schema.items()}
    bands = [name for name, column in columns.items() if _holds_only_bands(column)]
    labels = (name for name in (*cells.categories, *bands) if name not in needed)
    return kinds | {name: "text" for name in labels if kinds[name] != "empty"}


def _holds_only_bands(column: ColumnEvidence) -> bool:
    """As in <18 and >65. Without any ">" they may be results below a limit of detection."""
    only_bounds = column.counts["censored"] == column.counts["number"] > 0
    return only_bounds and any(text[0] in ">≥" for text in column.examples["censored"])


def _kind(column: ColumnEvidence, dtype: pl.DataType) -> ColumnKind:
    counts = column.counts
    numbers, words = counts["number"], counts["word"]
    if not numbers + words:
        return "empty"
    if not (dtype.is_numeric() or dtype in (pl.String, pl.Boolean)):
        return "date" if dtype.is_temporal() else "text"
    if words > _STRAY_SHARE * (numbers + words) and counts["date word"] > 0.9 * words:
        return "date"
    # Beside 18-25 and 26-65, the cells <18 and >65 are classes too.
    has_bands = any(_BAND.fullmatch(word) for word in column.examples.get("word", ()))
    plain = numbers - counts["censored"] * has_bands
    if not are_stray(words, len(column.examples.get("word", ())), plain):
        return "mixed" if plain >= _MIXED_SHARE * (numbers + words) else "text"
    # 20240131, a spreadsheet's count of days or seconds since 1970, under a name that says so.
    dated = max(
        counts["compact date"], counts["compact month"], counts["day count"], counts["second count"]
    )
    if 0 < dated == counts["finite"]:
        return "date"
    # Digits of one width, four or more, some with a leading zero: a postcode, not an amount.
    one_width = counts["same width"] == numbers and len(column.examples["width"]) == 1
    return "code" if one_width and counts["padded"] else "number"


def are_stray(words: int, spellings: int, numbers: int) -> bool:
    """Whether so many words are few enough to be read as missing among the numbers."""
    is_minority = spellings <= _STRAY_SPELLINGS and words < numbers
    return is_minority or words <= _STRAY_SHARE * (numbers + words)


def as_text(column: pl.Series, na: Sequence[str], *, is_declared: bool = False) -> pl.Series:
    """Text without outer spaces, and null where missing. A declared level NA is a level."""
    # "None" is more often a category, as in a column of side effects, than a gap.
    usual = {""} if is_declared else spelling.MISSING - {"none", "nil", "nd"}
    missing = usual | {w.strip().lower() for w in na}
    stripped = column.str.strip_chars()
    return stripped.set(stripped.str.to_lowercase().is_in(list(missing)).fill_null(False), None)
