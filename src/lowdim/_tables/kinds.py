"""What each column holds: numbers, text, dates, codes or nothing."""

from collections.abc import Sequence
from typing import Literal

import polars as pl

from lowdim._tables import spelling
from lowdim._tables.cells import Cells
from lowdim._tables.evidence import ColumnEvidence, Evidence

ColumnKind = Literal["number", "text", "mixed", "date", "code", "empty"]

_STRAY_SHARE = 0.1
_STRAY_SPELLINGS = 3
_MIXED_SHARE = 0.3


def column_kinds(cells: Cells, evidence: Evidence) -> dict[str, ColumnKind]:
    kinds = {name: _kind(evidence.columns[name], t) for name, t in cells.frame.schema.items()}
    return kinds | {name: "text" for name in cells.categories if kinds[name] != "empty"}


def _kind(column: ColumnEvidence, dtype: pl.DataType) -> ColumnKind:
    counts = column.counts
    numbers, words = counts["number"], counts["word"]
    if not numbers + words:
        return "empty"
    if not (dtype.is_numeric() or dtype in (pl.String, pl.Boolean)):
        return "date" if dtype.is_temporal() else "text"
    if words > _STRAY_SHARE * (numbers + words):
        if counts["date word"] > 0.9 * words:
            return "date"
        if len(column.examples["word"]) > _STRAY_SPELLINGS or numbers <= words:
            return "mixed" if numbers >= _MIXED_SHARE * (numbers + words) else "text"
    # 20240131, a spreadsheet's count of days or seconds since 1970, under a name that says so.
    dated = max(counts["compact date"], counts["day count"], counts["second count"])
    if 0 < dated == counts["finite"]:
        return "date"
    # Digits of one width, four or more, some with a leading zero: a postcode, not an amount.
    one_width = counts["same width"] == numbers and len(column.examples["width"]) == 1
    return "code" if one_width and counts["padded"] else "number"


def as_text(column: pl.Series, na: Sequence[str]) -> pl.Series:
    """Text without outer spaces, and null where it says that it is missing."""
    # "None" is more often a category, as in a column of side effects, than a gap.
    missing = spelling.MISSING - {"none", "nil", "nd"} | {w.strip().lower() for w in na}
    stripped = column.str.strip_chars()
    return stripped.set(stripped.str.to_lowercase().is_in(list(missing)).fill_null(False), None)
