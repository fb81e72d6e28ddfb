"""Tell apart the tables that stand one below another in a text file or a sheet."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise
from typing import Self

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._tables.lines import Row
from lowdim._tables.names import name_key, quoted
from lowdim._tables.options import ReadOptions
from lowdim._tables.spelling import YEAR, is_bound, kind_of
from lowdim._tables.trained import sheet_among

TITLE_ROWS = 8
"""A table's titles, and the blank rows around them, are sought among so many."""
OPENING_ROWS = 8
"""So many more rows show its header and its first records."""
_CHECKED_COLUMNS = 100
_PERIOD = re.compile(rf"{YEAR}(?:[0-9]{{2}}){{0,2}}")


@dataclass(frozen=True)
class Opening:
    """How a table begins."""

    line: int
    title: str
    header: list[Row]
    data: list[Row]
    """Its first two rows of numbers."""

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self | None:
        lead, header, data = list[Row](), list[Row](), list[Row]()
        for row in rows:
            has_numbers = len(_numbers(row)) > 1 and not row.is_comment
            if has_numbers and (data or not _is_header_of_years(row)):
                data.append(row)
            elif not data and (header or len(row.filled) > 1):
                header += [row] if len(row.filled) > 1 else []
            elif not data:
                lead.append(row)
            if len(data) == 2:
                # A name above the first blank row may be the last record of the table before.
                own = list(dropwhile(lambda row: bool(row.filled), lead)) or lead
                titles = [row.filled[0] for row in own if row.filled]
                return cls([*own, *header, *data][0].line, "".join(titles[-1:]), header, data)
        return None

    def is_apart_from(self, first: "Opening") -> bool:
        """Whether it opens another table than the `first`, and not its next page or section."""
        if not self.header:
            return False
        # Between spaces a title has several cells, but not the header's number.
        top = next(row for row in self.header if len(row.cells) == len(self.header[-1].cells))
        if top.key in {row.key for row in first.header}:
            return (bool(self.title) or top is not self.header[0]) and self._starts_over(first)
        numeric = sorted(_numbers(self.data[0]) & _numbers(self.data[1]))
        return any(_names_columns(row, numeric) for row in self.header)

    def _starts_over(self, first: "Opening") -> bool:
        """Whether it has the same records again, or years where the first has months."""
        names, earlier = ([row.at(0) for row in one.data] for one in (self, first))
        if all(_PERIOD.fullmatch(name) for name in (*names, *earlier)):
            return len(names[0]) != len(earlier[0]) or names[0] in earlier
        return names == earlier and (
            names[0] != names[1] or self.data[0].at(1) == first.data[0].at(1)
        )


def choose_table(
    openings: Sequence[Opening], end: int, options: ReadOptions
) -> tuple[int, int, list[Note]]:
    """The table that is asked for or else the likely one: its first line, and the one after it."""
    spans = list(pairwise([1, *(one.line for one in openings[1:]), end]))
    listing = quoted([one.title or f"line {one.line:,}" for one in openings])
    choices = {name_key(one.title): n for n, one in enumerate(openings)}
    choices |= {str(n + 1): n for n in range(len(openings))}
    if (wanted := sheet_among(options.sheet, choices)) is not None:
        if name_key(str(wanted)) not in choices:
            raise InputError(
                f"It has no table {wanted!r}. Its {len(spans)} tables are {listing}: "
                "give --sheet a title, or a number from 1."
            )
        return *spans[choices[name_key(str(wanted))]], []
    if type(options.header) is int:
        return *next((span for span in spans if options.header < span[1]), spans[-1]), []
    sizes = [stop - start for start, stop in spans]
    # Settings or a summary above the data have few rows.
    chosen = next(n for n, size in enumerate(sizes) if 4 * size >= max(sizes))
    message = (
        f"Read only table {chosen + 1} of the {len(spans)} that stand one below another "
        f"({listing}). For another, give its header's line to --header or, unless the file has "
        "several sheets, its number to --sheet."
    )
    if sizes[chosen] < 0.4 * sum(sizes):
        message = f"Most of the file was left out. {message}"
        return *spans[chosen], [Note("little-used", message, "--sheet")]
    return *spans[chosen], [Note("stacked-tables", message, "--sheet")]


def _numbers(row: Row) -> set[int]:
    return {j for j, cell in enumerate(row.cells[:_CHECKED_COLUMNS]) if kind_of(cell) == "number"}


def _is_header_of_years(row: Row) -> bool:
    return all(j and re.fullmatch(YEAR, row.at(j)) for j in _numbers(row))


def _names_columns(row: Row, numeric: Iterable[int]) -> bool:
    """Whether it has another name above each column of numbers, as no record does."""
    cells = [row.at(j) for j in numeric if j or row.at(0)]
    words = {cell for cell in cells if kind_of(cell) == "word" and not is_bound(cell)}
    years = {cell for cell in cells if re.fullmatch(YEAR, cell)}
    return len(words | years) >= max(2, 0.8 * len(cells))
