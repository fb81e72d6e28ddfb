"""Find the remarks that follow a table's last row, and the rows that may be its totals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lowdim._core.notes import Note
from lowdim._tables.layout import Layout, Row, describe_rows
from lowdim._tables.spelling import kind_of
from lowdim._tables.totals import TOTAL_LABEL, possible_totals

_REMARK = re.compile(
    r"(?i)#(?![0-9])|[*©]|(?:sources?|notes?|quelle|data from|last updated)\b|.*:$|\S+( \S+){7}"
)


@dataclass(frozen=True)
class Footer:
    line: int | None
    """Where the remarks begin, if there are any."""
    possible_totals: list[Row]
    """The rows just above them, which only the whole table's numbers can tell from data."""
    notes: list[Note]


def find_footer(rows: Sequence[Row], layout: Layout, width: int) -> Footer:
    """What is not data among a table's last `rows`."""
    filled = [row for row in rows if row.filled]
    blank_lines = {row.line for row in rows if not row.filled}
    start = len(filled)
    while start > 1 and width > 1 and _may_be_remark(filled[start - 1], layout, width):
        start -= 1
    # A row with a name and no numbers is data, unless something sets it apart.
    while start < len(filled) and not (
        filled[start].line - 1 in blank_lines or _is_remark(filled[start], layout, width)
    ):
        start += 1
    totals, remarks = possible_totals(filled[:start]), filled[start:]
    if not remarks:
        return Footer(None, totals, [])
    message = f"Skipped {describe_rows(remarks)} below the table: remarks, not data."
    return Footer(remarks[0].line, totals, [Note("footer-rows", message)])


def _may_be_remark(row: Row, layout: Layout, width: int) -> bool:
    if row.is_comment and len(row.cells) != width:
        return True
    kinds = [kind_of(cell) for cell in row.cells]
    if any(kinds[j] == "number" for j in layout.numeric if j < len(kinds)):
        first = row.filled[0]
        remark = _REMARK.match(first) and not TOTAL_LABEL.match(first)
        return len(row.cells) != width and bool(remark)
    sparse = len(row.filled) <= max(1, min(2, width // 2)) or len(row.cells) != width
    return sparse and "word" in kinds


def _is_remark(row: Row, layout: Layout, width: int) -> bool:
    first = next(j for j, cell in enumerate(row.cells) if cell.strip())
    begins_among_numbers = first in layout.numeric and kind_of(row.cells[first]) == "word"
    return bool(
        _REMARK.match(row.cells[0].strip()) or begins_among_numbers or len(row.cells) != width
    )
