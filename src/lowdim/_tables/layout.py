"""Find the table among the rows of a text file or a sheet: titles, header and units."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median_high

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.wording import plural
from lowdim._tables.ids import names_rows
from lowdim._tables.names import name_key, quoted
from lowdim._tables.numeric_header import is_numeric_header
from lowdim._tables.options import ReadOptions
from lowdim._tables.spelling import Kind, kind_of, missing_words

_MAX_UNIT_ROWS = 3


@dataclass(frozen=True)
class Row:
    cells: list[str]
    line: int
    """Where the row starts, counted from 1."""

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, map(str.strip, self.cells)))

    @property
    def extent(self) -> int:
        """The position of the last cell that is not blank."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1].strip()), 0)

    @property
    def is_comment(self) -> bool:
        return bool(self.cells) and self.cells[0].lstrip().startswith(("#", "//"))


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    first_line: int
    """Of the data."""
    numeric: list[int]
    """Positions of the columns that mostly hold numbers."""
    notes: list[Note]


class _Sample:
    """The first rows of a file that are not blank, with what the later ones say of the table."""

    def __init__(self, rows: Sequence[Row], options: ReadOptions) -> None:
        missing = missing_words(options.na)
        self.rows = [row for row in rows if row.filled]
        if not self.rows:
            raise InputError("It is empty. Give a table with at least one row.")
        self.kinds: dict[int, list[Kind]] = {
            row.line: [kind_of(cell, missing) for cell in row.cells] for row in self.rows
        }
        plain = [row for row in self.rows if not row.is_comment] or self.rows
        with_numbers = [row for row in plain if "number" in self.kinds[row.line]]
        self.body = (with_numbers or plain)[len(with_numbers or plain) // 4 :]
        self.width = median_high(len(row.cells) for row in self.body)
        self.usual_filled = median_high(len(row.filled) for row in self.body)
        votes = Counter(pair for row in self.body for pair in enumerate(self.kinds[row.line]))
        self.numeric = [j for j in range(self.width) if votes[j, "number"] > votes[j, "word"]]

    def count(self, row: Row, kind: Kind) -> int:
        """Cells of this kind in the numeric columns."""
        kinds = self.kinds[row.line]
        return sum(kinds[j] == kind for j in self.numeric if j < len(kinds))

    def is_full_data(self, row: Row) -> bool:
        return (
            len(row.filled) >= self.usual_filled
            and self.count(row, "number") > self.count(row, "word")
            and not (row.is_comment and row not in self.body and len(row.cells) != self.width)
        )

    def is_wide(self, row: Row) -> bool:
        """Mostly numbers, and at most the row names' cell short of a full row."""
        numbers = self.count(row, "number")
        full = len(row.filled) >= max(2, self.usual_filled - 1) and numbers >= len(self.numeric) - 2
        return full and numbers > self.count(row, "word") and not row.is_comment

    def after(self, row: Row) -> list[Row]:
        return [later for later in self.rows if later.line > row.line]


def find_layout(rows: Sequence[Row], options: ReadOptions, known: Collection[str]) -> Layout:
    """Locate the header and the first row of data. `known` are names that the header may hold."""
    sample = _Sample(rows, options)
    header, notes = _choose_header(sample, options, known)
    if header is None:
        first = _first_row_without_header(sample)
        names, titles = None, [row for row in sample.rows if row.line < first.line]
    else:
        below = sample.after(header)
        units = [] if options.transpose else _unit_rows(sample, below)
        if len(units) == len(below):
            raise InputError("It has a header but no rows. Give a table with at least one row.")
        first = below[len(units)]
        titles = [row for row in sample.rows if row.line < header.line]
        names = _header_names(header, [*units, *titles[-1:]], sample.width)
        if units:
            message = f"Skipped {describe_rows(units)} below the header: units or labels, not data."
            notes.append(Note("units-row", message, "--header"))
    if titles:
        message = f"Skipped {describe_rows(titles)} above the table."
        notes.insert(0, Note("title-rows", message, "--header"))
    return Layout(names, first.line, sample.numeric, notes)


def _choose_header(
    sample: _Sample, options: ReadOptions, known: Collection[str]
) -> tuple[Row | None, list[Note]]:
    if options.header is False:
        return None, []
    if options.header is not None and options.header is not True:
        for row in sample.rows:
            if row.line == options.header:
                return row, []
        raise InputError(f"--header names line {options.header}, which is blank or past the top.")
    first_data = next((row for row in sample.rows if sample.is_full_data(row)), None)
    above = sample.rows[: sample.rows.index(first_data)] if first_data else sample.rows[:10]
    worded = _best_worded_row(sample, above)
    distinct = len(set(worded.filled)) if worded else 0
    if first_data is not None and distinct <= len(set(first_data.filled)) / 2:
        top = next(row for row in [*above, first_data] if row is first_data or sample.is_wide(row))
        keys = {name_key(name) for name in known}
        if keys and sum(name_key(cell) in keys for cell in top.cells) > len(keys) / 2:
            return top, []
        if _heads_row_names(sample, top) or is_numeric_header(
            top.cells, [r.cells for r in sample.after(top)], sample.count(top, "word")
        ):
            message = f"Took line {top.line} as the header, although it holds numbers."
            return top, [Note("numeric-header", message, "--header")]
    if worded is not None and (options.header or not _recurs(sample, worded)):
        return worded, []
    if options.header:
        return _first_row_without_header(sample), []
    message = "Found no header, so the columns are named col1, col2 and so on."
    return None, [Note("no-header", message, "--header")]


def _heads_row_names(sample: _Sample, row: Row) -> bool:
    """Whether it begins with a word such as "id" or "country", above distinct other names."""
    first, *later = (other.cells[0].strip() for other in [row, *sample.after(row)])
    distinct = 0 < len(later) == len(set(later))
    return distinct and names_rows(first) and not any(map(names_rows, later))


def _best_worded_row(sample: _Sample, rows: list[Row]) -> Row | None:
    """Of the rows above the data, the one that names most columns; titles and groups name few."""

    def is_candidate(row: Row) -> bool:
        words = sample.count(row, "word") if sample.numeric else len(row.filled)
        # A header that is one field short has its words one column to the left.
        short = len(row.cells) < sample.width and "number" not in sample.kinds[row.line]
        fits = not row.is_comment or _uncommented(row.cells, sample.width) is not None
        lone = len(row.filled) == 1 and row.extent < sample.width
        return fits and (words > 0 or short) and 2 * len(row.filled) >= sample.usual_filled + lone

    def merit(row: Row) -> tuple[bool, int, bool, int]:
        fits = row.extent <= sample.width + row.is_comment
        follows = sample.after(row)[:1]
        touches = bool(follows) and follows[0].line <= row.line + 1
        return fits and not row.is_comment, len(row.filled), touches, len(set(row.filled))

    candidates = [row for row in rows if is_candidate(row)]
    best = max(candidates, key=merit, default=None)
    if best is not None and best is not candidates[0]:
        # Row names have no name, so a header may be one cell emptier than the units below it.
        before = candidates[candidates.index(best) - 1]
        corner = not before.cells[0].strip() and all(cell.strip() for cell in before.cells[1:])
        if corner and len(set(before.filled)) == len(before.filled) == len(best.filled) - 1:
            return before
    return best


def _uncommented(cells: list[str], width: int) -> list[str] | None:
    """The names in a header that is written as a comment, as NumPy does."""
    if len(cells) == width + 1 and cells[0].strip() == "#":
        return cells[1:]
    return [re.sub(r"^#\s+(?=\S)", "", cells[0]), *cells[1:]] if len(cells) == width else None


def _recurs(sample: _Sample, row: Row) -> bool:
    """In a table of words, whether the first row's values come again below, as no header's do."""
    if sample.numeric:
        return False
    later = {pair for other in sample.after(row) for pair in enumerate(other.cells)}
    return 2 * sum(pair in later for pair in enumerate(row.cells)) > len(row.cells)


def _first_row_without_header(sample: _Sample) -> Row:
    for row in sample.rows:
        wide = 2 * len(row.filled) > sample.usual_filled
        numeric = sample.count(row, "number") + sample.count(row, "missing")
        words = sample.count(row, "word")
        if row.is_comment and row not in sample.body:
            continue
        if (wide and (numeric or not sample.numeric or len(row.cells) == sample.width)) or (
            numeric and not words and len(row.cells) == sample.width
        ):
            return row
    return sample.body[0]


def _unit_rows(sample: _Sample, below: list[Row]) -> list[Row]:
    units = []
    for row in below[:_MAX_UNIT_ROWS]:
        words, numbers = sample.count(row, "word"), sample.count(row, "number")
        # A dash stands for "no unit"; a row of data would have some label or number too.
        unlabelled = words == len(row.filled) - row.filled.count("-")
        only_words = words > 0 and not numbers and (words > 1 or unlabelled)
        unitless = set(row.filled) == {"-"} and len(sample.numeric) < sample.width
        like_units = only_words or unitless or (words > 1 and words > 2 * numbers)
        if not like_units or _is_unmeasured(sample, row):
            break
        units.append(row)
    return units


def _is_unmeasured(sample: _Sample, row: Row) -> bool:
    """A row with bounds such as <0.1 for numbers, or a name and one word such as "unknown"."""
    words = {j: cell for j, cell in enumerate(row.cells) if sample.kinds[row.line][j] == "word"}
    labels = [cell for j, cell in words.items() if j not in sample.numeric]
    stand_ins = {words[j].strip() for j in sample.numeric if j in words}
    if any(word.startswith(("<", ">", "≤", "≥")) for word in stand_ins):
        return True
    return (
        len(stand_ins) == 1 and bool(labels) and not re.match(r"(?i)\W*(unit|einheit)", labels[0])
    )


def _header_names(header: Row, neighbours: list[Row], width: int) -> list[str]:
    """The header's cells. Blank ones take the text of a cell that is merged with them."""
    names = list((header.is_comment and _uncommented(header.cells, width)) or header.cells)
    for row in neighbours:
        if len(row.filled) > 1 and len(row.cells) == len(names) and row.line == header.line - 1:
            names = [
                name if name.strip() else cell for name, cell in zip(names, row.cells, strict=True)
            ]
    return names


def describe_rows(rows: list[Row]) -> str:
    return f"{plural(len(rows), 'row')} ({quoted([' '.join(row.filled) for row in rows], 2)})"
