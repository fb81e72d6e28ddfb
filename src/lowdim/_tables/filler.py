"""Drop the rows among the data that are not data: blank ones, titles and headers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._core.wording import plural
from lowdim._tables.cells import Cells
from lowdim._tables.layout import Layout
from lowdim._tables.lines import Row
from lowdim._tables.names import quoted
from lowdim._tables.records import Records

_PLAINLY_A_NUMBER = r"^\s*[-+($€£]*[0-9.,][0-9.,' ]*[0-9]?[%)]?\s*$"


def drop_filler_rows(cells: Cells, layout: Layout) -> Cells:
    frame, header = cells.frame, layout.header
    blank = _rows_like(frame, [""] * frame.width)
    repeated = _rows_like(frame, header) if header and frame.width > 1 else np.zeros_like(blank)
    counts = Counter({"blank-rows": int(blank.sum()), "repeated-header": int(repeated.sum())})
    filler, titles = blank | repeated, []
    doubtful = _unmeasured(frame, layout.records, np.flatnonzero(~filler))
    for place, values in zip(doubtful, frame[doubtful].iter_rows(), strict=True):
        row = Row(["" if value is None else str(value) for value in values], 0)
        if kind := layout.records.filler(row):
            filler[place] = True
            counts[kind] += 1
            titles += [" ".join(row.filled)] if kind == "section-titles" else []
    if not filler.any():
        return cells
    odd_rows = cells.odd_rows + counts
    return replace(cells, frame=frame.filter(~filler), odd_rows=odd_rows, titles=titles)


def odd_row_notes(cells: Cells) -> list[Note]:
    line = cells.first_short_line or 0
    wording = {
        "short-rows": (
            "Found",
            "row",
            f"with too few fields (first at line {line:,}), and read the last cells as missing.",
        ),
        "comment-rows": ("Skipped", "comment", "among the rows."),
        "blank-rows": ("Skipped", "blank row", "among the data."),
        "repeated-header": ("Skipped", "repeated header", "among the data."),
        "section-titles": (
            "Skipped",
            "title",
            f"among the data, with no measurement: {quoted(cells.titles)}.",
        ),
    }
    return [
        Note(code, f"{verb} {plural(cells.odd_rows[code], noun)} {rest}")
        for code, (verb, noun, rest) in wording.items()
        if cells.odd_rows[code]
    ]


def _unmeasured(frame: pl.DataFrame, records: Records, rows: Array) -> Array:
    """Those of `rows` that may hold no number. Few are left after the first columns."""
    for position in records.numeric:
        if not rows.size:
            break
        column = frame.to_series(position)
        column = column if len(rows) == frame.height else column.gather(rows)
        if column.dtype == pl.String:
            measured = column.str.contains(_PLAINLY_A_NUMBER).fill_null(False)
        else:
            measured = column.is_not_null()
        rows = rows[~measured.to_numpy()]
    return rows if records.numeric else rows[:0]


def _rows_like(frame: pl.DataFrame, cells: Sequence[str]) -> Array:
    matches = np.ones(frame.height, dtype=bool)
    for column, cell in zip(frame, cells, strict=False):
        if column.dtype == pl.String:
            matches &= (column.fill_null("").str.strip_chars() == cell.strip()).to_numpy()
        elif cell.strip():
            number = pl.Series([cell]).cast(pl.Float64, strict=False)
            matches &= (column.cast(pl.Float64) == number).fill_null(False).to_numpy()
        else:
            matches &= column.is_null().to_numpy()
        if not matches.any():
            break
    return matches
