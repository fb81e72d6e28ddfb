"""Find the totals and remarks that follow a table's last row."""

import re
from collections import Counter
from collections.abc import Sequence

from lowdim._core.notes import Note
from lowdim._tables.layout import Layout, Row, describe_rows
from lowdim._tables.spelling import kind_of

_TOTAL = re.compile(
    r"(?i)(?:grand |column )?(?:totals?|totale|totaal|totaux|sum|summe|suma|gesamt|gesamtsumme"
    r"|gesamtergebnis|insgesamt|mean|average|avg|median|mittelwert|moyenne|std\.? ?dev\.?"
    r"|合计|合計)"
    r"(?: général| general| \(.*\))?\s*:?"
)
_REMARK = re.compile(r"(?i)[#*©]|(?:sources?|notes?|quelle|data from|last updated)\b|\S+( \S+){7}")


def find_footer(rows: Sequence[Row], layout: Layout, width: int) -> tuple[int | None, list[Note]]:
    """The line where remarks or totals begin among a table's last `rows`, if they do."""
    filled = [row for row in rows if row.filled]
    labels = Counter(row.filled[0] for row in filled)
    blank_lines = {row.line for row in rows if not row.filled}
    start = len(filled)
    while start > 1 and width > 1 and _may_be_footer(filled[start - 1], layout, width, labels):
        start -= 1
    # A row with a name and no numbers is data, unless something sets it apart.
    while start < len(filled) and not (
        filled[start].line - 1 in blank_lines or _is_footer(filled[start], layout, width)
    ):
        start += 1
    if start == len(filled):
        return None, []
    message = (
        f"Skipped {describe_rows(filled[start:])} below the table: totals or remarks, not data."
    )
    return filled[start].line, [Note("footer-rows", message)]


def _may_be_footer(row: Row, layout: Layout, width: int, labels: Counter[str]) -> bool:
    first = row.filled[0]
    if _TOTAL.fullmatch(first):
        return labels[first] == 1
    if row.is_comment and len(row.cells) != width:
        return True
    kinds = [kind_of(cell) for cell in row.cells]
    has_numbers = any(kinds[j] == "number" for j in layout.numeric if j < len(kinds))
    if has_numbers:
        return len(row.cells) != width and bool(_REMARK.match(first))
    sparse = len(row.filled) <= max(1, min(2, width // 2)) or len(row.cells) != width
    return sparse and "word" in kinds


def _is_footer(row: Row, layout: Layout, width: int) -> bool:
    first = row.filled[0]
    word_among_numbers = any(
        kind_of(row.cells[j]) == "word" for j in layout.numeric if j < row.extent
    )
    marked = _TOTAL.fullmatch(first) or _REMARK.match(row.cells[0].strip())
    return bool(marked or word_among_numbers or len(row.cells) != width)
