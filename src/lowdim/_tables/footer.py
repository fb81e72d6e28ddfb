"""Find the aggregates and remarks below a table, and the last rows that may be its totals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from lowdim._core.notes import Note
from lowdim._tables.layout import Layout
from lowdim._tables.lines import Row, describe_rows
from lowdim._tables.names import name_key
from lowdim._tables.spelling import kind_of
from lowdim._tables.totals import TOTAL_LABEL, possible_totals

_REMARK = re.compile(
    r"(?i)#(?![0-9])|[*©]|(?:sources?|notes?|quelle|data from|last updated)\b|.*:$|\S+( \S+){7}"
)
_AGGREGATE = re.compile(
    r"(?i)(?:world|global|overall|all(?: \w+)?|sub-?totals?|min(?:imum)?|max(?:imum)?|s\.?d\.?|n"
    r"|count|variance|standard deviation|stdev|oecd|eu-?[0-9 ]*|european union"
    r"|[\w -]+ income|(?!south africa)(?:[\w-]+ ){0,2}(?:africa|asia|americas?|europe|oceania))\W*"
)
_AGGREGATES_TITLE = re.compile(
    r"(?i)(?:summary|aggregates|totals|averages|memo(?:randum)?|(?:regional|descriptive|summary) "
    r"(?:summar|aggregat|averag|total|statistic)\w*|regions|[\w ]*(?:income|country"
    r"|development|regional) group\w*)(?: items?)?\W*"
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
    apart = _aggregates_start(filled[:start], blank_lines, layout)
    aggregates, remarks = filled[apart:start], filled[start:]
    notes = []
    if aggregates:
        message = (
            f"Skipped {describe_rows(aggregates)} set apart below the table: totals or aggregates."
        )
        notes.append(Note("total-rows", message))
    if remarks:
        message = f"Skipped {describe_rows(remarks)} below the table: remarks, not data."
        notes.append(Note("footer-rows", message))
    line = filled[apart].line if notes else None
    return Footer(line, possible_totals(filled[:apart]), notes)


def _aggregates_start(rows: list[Row], blank_lines: set[int], layout: Layout) -> int:
    """Where the last blocks of rows begin, if gaps set them apart and their names say why."""
    starts = [n for n, row in enumerate(rows) if row.line - 1 in blank_lines or _is_title(row)]
    start = len(rows)
    if len(starts) > len(rows) / 2 + 1:
        return start
    for begin, end in reversed(list(pairwise([*starts, len(rows)]))):
        names = [row.filled[0] for row in rows[begin:end]]
        if 2 * begin < len(rows) or begin < 2 or any(map(layout.records.is_usual, names)):
            break
        # A title covers all the blocks below it. Without one, each block's names must qualify.
        if _is_title(rows[begin]) or (end == start and _name_aggregates(names, rows[:begin])):
            start = begin
    return start


def _name_aggregates(names: list[str], above: list[Row]) -> bool:
    """Not if they repeat, as the classes N and T do, or if the rows `above` have such names too."""

    def share(texts: list[str]) -> float:
        return fmean(bool(TOTAL_LABEL.match(t) or _AGGREGATE.fullmatch(t)) for t in texts)

    if len(set(names)) < len(names) or share([row.filled[0][:100] for row in above]) > 0.3:
        return False
    return share(names) >= 0.5 or "world" in map(name_key, names)


def _is_title(row: Row) -> bool:
    return len(row.filled) == 1 and bool(_AGGREGATES_TITLE.fullmatch(row.filled[0]))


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
