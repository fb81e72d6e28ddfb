"""How a text file separates its fields, and its rows under that dialect."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from lowdim._core.errors import InputError
from lowdim._tables.lines import Row
from lowdim._tables.spelling import kind_of
from lowdim._tables.vectors import is_bracketed_vector, vector_length

SPACES = " "
# The first wins a tie. Commas come last, since they may be decimal marks.
_SEPARATORS = ("\t", ";", "|", SPACES, ",")
_SPELLED = {
    **{"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"},
    **dict.fromkeys(("space", "spaces", "whitespace", "\\s+"), SPACES),
}
# What a field holds when the row was split at the wrong character.
_UNSPLIT = re.compile(r'[\t;|"]|,(?! )|[0-9] {2,}[-0-9]|[.][0-9]+ +-?[0-9]')
_SNIFF_ROWS = 60
_SNIFF_CELLS = 50
_LONGEST_FIELD = 2**31 - 1


@dataclass(frozen=True)
class Dialect:
    separator: str
    """One character; a space stands for any run of spaces and tabs."""
    quote: str = '"'
    wrapped: int = 0
    """The number of fields in a row, if a spreadsheet has put whole rows in quotes."""

    def rows(self, lines: Iterable[str], first_line: int = 1) -> Iterator[Row]:
        if self.separator == SPACES:
            lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
        csv.field_size_limit(_LONGEST_FIELD)
        reader = self._reader(lines)
        line = first_line
        try:
            for cells in reader:
                if self.wrapped and len(inner := self.unwrapped(cells)) == self.wrapped:
                    cells = inner
                yield Row(cells, line)
                line = first_line + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"Line {line:,} cannot be split into fields ({error}). "
                "Check it for a quote that is never closed."
            ) from error

    def unwrapped(self, cells: list[str]) -> list[str]:
        """The fields of a row that stands in one cell."""
        if (
            not cells
            or any(cell.strip(" ;,") for cell in cells[1:])
            or kind_of(cells[0]) == "number"
            or is_bracketed_vector(cells[0])
        ):
            return cells
        line = cells[0].replace("\r", " ").replace("\n", " ")
        # The spreadsheet's own separators follow the closing quote.
        return next(self._reader([line if self.separator == ";" else line.rstrip(";")]), cells)

    def _reader(self, lines: Iterable[str]) -> Any:
        return csv.reader(
            lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=True
        )


def fits_lines(sep: str, lines: list[str], fields: int) -> bool:
    """Whether `sep` splits most of the lines into at least so many `fields`."""
    rows = islice(Dialect(_SPELLED.get(sep.lower(), sep)).rows(lines), _SNIFF_ROWS)
    counts = [len(row.cells) for row in rows if row.filled]
    return 2 * sum(count >= max(2, fields) for count in counts) > len(counts)


def find_dialect(lines: list[str], sep: str | None) -> Dialect:
    """The dialect that splits the first lines most evenly, into the cleanest fields."""
    declared = re.fullmatch(r'"?sep=(.)"?\W*', lines[0], re.IGNORECASE)
    if sep is None and declared:
        sep = declared[1]
    separators = _SEPARATORS if sep is None else (_SPELLED.get(sep.lower(), sep),)
    if len(separators[0].encode()) != 1 or separators[0] in '"\r\n':
        raise InputError(f"--sep must be one ASCII character, 'tab' or 'space', not {sep!r}.")
    plain = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    text = "".join(plain[:_SNIFF_ROWS])
    single_quotes = '"' not in text and re.search(r"(?m)(^|[,;\t ])'[^'\n]+'([,;\t ]|\r?$)", text)
    dialects = [Dialect(mark, "'" if single_quotes else '"') for mark in separators]
    dialects += filter(None, (_wrapping(dialect, plain) for dialect in dialects[:]))
    scores = {dialect: _score(dialect, plain) for dialect in dialects}
    best = max(scores, key=lambda dialect: (scores[dialect], dialect.wrapped > 0))
    return best if scores[best] or sep else Dialect(",")


def _wrapping(dialect: Dialect, lines: list[str]) -> Dialect | None:
    """The dialect for rows in quotes, if nearly all rows then have one length."""
    has_quotes = any(line[0] == dialect.quote for line in lines[:_SNIFF_ROWS])
    if dialect.separator == SPACES or not has_quotes or not (rows := _first_rows(dialect, lines)):
        return None
    widths = [max(len(cells), len(dialect.unwrapped(cells))) for cells in rows]
    width, count = Counter(widths).most_common(1)[0]
    gained = any(len(cells) < own == width for cells, own in zip(rows, widths, strict=True))
    is_wrapped = gained and width > 2 and count >= 0.8 * len(rows)
    return replace(dialect, wrapped=width) if is_wrapped else None


def _first_rows(dialect: Dialect, lines: list[str]) -> list[list[str]]:
    """None at all if the dialect cannot split them."""
    try:
        return [row.cells for row in islice(dialect.rows(lines), _SNIFF_ROWS)]
    except InputError:
        return []


def _score(dialect: Dialect, lines: list[str]) -> float:
    rows = _first_rows(dialect, lines)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, count = widths.most_common(1)[0]
    cells = [cell for row in rows if len(row) == width for cell in row[:_SNIFF_CELLS]]
    clean = sum(map(_is_clean, cells))
    # Titles and remarks do not split at all, so a minority of such lines is no fault.
    reach = min(1, 2 * widths.total() / len(rows))
    even = count / widths.total()
    if dialect.separator != SPACES:
        even = (1 + even) / 2
    elif not any(kind_of(cell) == "number" for cell in cells):
        return 0
    return reach * even * (0.01 + clean / len(cells))


def _is_clean(cell: str) -> bool:
    return not _UNSPLIT.search(cell) or kind_of(cell) == "number" or vector_length(cell) > 0
