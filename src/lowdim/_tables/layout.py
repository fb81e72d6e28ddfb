"""Find the table among the rows of a text file or a sheet: titles, header and units."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from statistics import median_high

import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.wording import plural
from lowdim._tables.cells import NO_ROWS, Cells
from lowdim._tables.header import full_header, names_the_index, plain_header, uncommented, wording
from lowdim._tables.ids import names_rows
from lowdim._tables.lines import Row, describe_rows
from lowdim._tables.names import name_columns, name_key, name_keys, quoted, tidy
from lowdim._tables.numeric_header import is_numeric_header
from lowdim._tables.options import ReadOptions
from lowdim._tables.records import Records
from lowdim._tables.spelling import YEAR, Kind, is_bound
from lowdim._tables.trained import trained_note

_MAX_UNIT_ROWS = 4
_YEARS = re.compile(rf"{YEAR}(?:\s*[-–/]\s*[0-9]{{2,4}})?")
_YEARS_ROW = re.compile(r"(?i)\W*(year|period|jahr|ann[eé]e|a[nñ]o)")
_LIMITS_ROW = re.compile(r"(?i)(?:lo[rdq]|mdl|pql|(?:method )?(?:detection|reporting) limits?)\W*")


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    first_line: int
    """The line on which the data begins."""
    numeric: list[int]
    """Positions of the columns that mostly hold numbers."""
    records: Records
    notes: list[Note]
    wording: list[str] = field(default_factory=list)
    has_index: bool = False
    """Whether the header marks the first column as the rows' names."""

    def cells(self, frame: pl.DataFrame, unnamed: frozenset[str]) -> Cells:
        """Rows from below the header, with what it says of their columns."""
        pairs = zip(frame.columns, map(tidy, self.wording), strict=False)
        descriptions = {name: text for name, text in pairs if text not in ("", name)}
        row_names = frame.columns[0] if self.has_index else None
        return Cells(frame, [], unnamed, row_names=row_names, descriptions=descriptions)


class _Sample:
    """The first rows of a file that are not blank, with what the later ones say of the table."""

    def __init__(self, rows: Sequence[Row], options: ReadOptions) -> None:
        words = options.vocabulary
        self.rows = [row for row in rows if row.filled]
        if not self.rows:
            raise InputError(NO_ROWS)
        self.kinds = {row.line: list(map(words.kind, row.cells)) for row in self.rows}
        plain = [row for row in self.rows if not row.is_comment] or self.rows
        with_numbers = [row for row in plain if "number" in self.kinds[row.line]]
        self.body = (with_numbers or plain)[len(with_numbers or plain) // 4 :]
        self.width = median_high(len(row.cells) for row in self.body)
        self.usual_filled = median_high(len(row.filled) for row in self.body)
        votes = Counter(pair for row in self.body for pair in enumerate(self.kinds[row.line]))
        self.numeric = [j for j in range(self.width) if votes[j, "number"] > votes[j, "word"]]
        # A year that stands alone is a title, and says nothing of how records are named.
        measured = [row for row in self.body if len(row.filled) > 1] or self.body
        # In a table of words, the few rows with a number say nothing of the others.
        is_measured = 4 * len(with_numbers) >= sum(len(row.filled) > 1 for row in plain)
        self.records = Records.of(measured, self.numeric if is_measured else [], self.width, words)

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
    row, notes = _choose_header(sample, options, known)
    if options.header is None and _needs_trained_header(sample, row, options, known):
        options = replace(options, header=options.trained["header"])
        row = _choose_header(sample, options, known)[0]
        notes = [trained_note("header", options.header)]
    if row is None:
        first = _first_row_without_header(sample)
        records = sample.records.among([], [first, *sample.after(first)])
        notes = [*_title_notes(sample, first), *notes]
        layout = Layout(None, first.line, sample.numeric, records, notes)
    else:
        layout = _layout_below(row, sample, options, [*known, *options.named_beside], notes)
        layout = replace(layout, notes=[*layout.notes, *_blank_notes(rows, row, layout)])
    # Before transposing, a row of words is data: it becomes a column of text.
    return replace(layout, records=Records(options.vocabulary)) if options.transpose else layout


def _needs_trained_header(
    sample: _Sample, found: Row | None, options: ReadOptions, known: Collection[str]
) -> bool:
    """Whether the header that was given in training names the `known` columns better."""
    trained, keys = options.trained.get("header"), name_keys(known)
    if trained is None or (type(trained) is int and trained not in sample.kinds):
        return False

    def named(row: Row | None) -> int:
        cells = row.cells if row else [""] * sample.width
        return len(keys & name_keys(name_columns(cells)[0]))

    row = _choose_header(sample, replace(options, header=trained), known)[0]
    # A file that is to be transposed does not name the model's columns in its header.
    return row is not found and (named(row) > named(found) or options.transpose)


def _layout_below(
    row: Row, sample: _Sample, options: ReadOptions, known: list[str], notes: list[Note]
) -> Layout:
    below = sample.after(row)
    units = [] if options.transpose else _unit_rows(sample, below)
    if len(units) == len(below):
        raise InputError("It has a header but no rows. Give a table with at least one row.")
    above, data = _header_rows_above(sample, row), below[len(units) :]
    block, header = [*above, row, *units], plain_header(row, above, sample.width)
    if type(options.header) is not int and len(row.cells) >= sample.width and not row.is_comment:
        alike = [other for other in block if len(other.cells) == len(row.cells)]
        header = full_header(header, alike, sample.numeric, known)
    names, index = header.names, data[0]
    is_lone = sum(len(other.filled) == 1 for other in data[1:]) <= len(data) / 10
    if has_index := len(data) > 1 and is_lone and _is_index_row(sample, index, block):
        names, data = [*index.filled, *names[index.extent :]], data[1:]
    skipped = [other for other in block if other.line > header.row.line]
    if header.is_joined:
        examples = quoted([names[j] for j in sample.numeric[-2:]])
        message = f"Joined the rows of the header into names such as {examples}."
        notes = [*notes, Note("joined-header", message, "--header")]
    elif skipped:
        message = f"Skipped {describe_rows(skipped)} below the header: units or labels, not data."
        notes = [*notes, Note("units-row", message, "--header")]
    notes = [*_title_notes(sample, header.row), *notes]
    records = sample.records.among(block, data)
    texts = wording(header, skipped)
    return Layout(names, data[0].line, sample.numeric, records, notes, texts, has_index)


def _title_notes(sample: _Sample, first: Row) -> list[Note]:
    if not (titles := [row for row in sample.rows if row.line < first.line]):
        return []
    return [Note("title-rows", f"Skipped {describe_rows(titles)} above the table.", "--header")]


def _blank_notes(rows: Sequence[Row], header: Row, layout: Layout) -> list[Note]:
    """Bare delimiters under the header may have been a record, as they may further down."""
    between = (row for row in rows if header.line < row.line < layout.first_line)
    if not (count := sum(len(row.cells) > 1 and not row.filled for row in between)):
        return []
    return [Note("blank-rows", f"Skipped {plural(count, 'blank row')} below the header.")]


def _header_rows_above(sample: _Sample, header: Row) -> list[Row]:
    """The rows directly above the header that fill several of its columns, unlike a title."""
    rows = [header]
    for row in reversed([row for row in sample.rows if row.line < header.line]):
        breaks = sum(cell.count("\n") for cell in row.cells)
        touches = rows[0].line - row.line in (1, 1 + breaks)
        if not touches or len(row.filled) < 2 or len(row.cells) != len(header.cells):
            break
        rows.insert(0, row)
    return rows[:-1][-_MAX_UNIT_ROWS:]


def _is_index_row(sample: _Sample, row: Row, block: list[Row]) -> bool:
    is_record = sample.records.is_usual(row.at(0)) or "number" in sample.kinds[row.line]
    return not is_record and names_the_index(row, block)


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
        keys = name_keys(known)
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
        # Row numbers beside a table of words have no name.
        is_unnamed = sample.numeric == [0] and not row.cells[0].strip()
        words = sample.count(row, "word") if sample.numeric and not is_unnamed else len(row.filled)
        # A header that is one field short has its words one column to the left.
        short = len(row.cells) < sample.width and "number" not in sample.kinds[row.line]
        fits = not row.is_comment or uncommented(row.cells, sample.width) is not None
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
    units = list[Row]()
    for row in below[:_MAX_UNIT_ROWS]:
        words, numbers = sample.count(row, "word"), sample.count(row, "number")
        # A dash stands for "no unit"; a row of data would have some label or number too.
        unlabelled = words == len(row.filled) - row.filled.count("-")
        only_words = words > 0 and not numbers and (words > 1 or unlabelled)
        unitless = set(row.filled) == {"-"} and len(sample.numeric) < sample.width
        like_units = only_words or unitless or (words > 1 and words > 2 * numbers)
        names_labels = bool(units) and not (words or numbers) and names_rows(row.filled[0])
        describes = (
            _holds_years(sample, row) or _LIMITS_ROW.fullmatch(row.filled[0]) or names_labels
        )
        if not describes and (not like_units or _is_unmeasured(sample, row)):
            break
        units.append(row)
    return units


def _is_unmeasured(sample: _Sample, row: Row) -> bool:
    """A row with bounds such as <0.1 for numbers, or a name and one word such as "unknown"."""
    words = {j: cell for j, cell in enumerate(row.cells) if sample.kinds[row.line][j] == "word"}
    labels = [cell for j, cell in words.items() if j not in sample.numeric]
    stand_ins = {words[j].strip() for j in sample.numeric if j in words}
    if any(map(is_bound, stand_ins)):
        return True
    name = labels[0] if labels else ""
    is_heading = re.match(r"(?i)\W*(unit|einheit|ticker)", name) or sample.records.is_unusual(name)
    return len(stand_ins) == 1 and bool(labels) and not is_heading


def _holds_years(sample: _Sample, row: Row) -> bool:
    """Whether it gives the year of each column's measurements, under no record's name."""
    columns = [j for j in sample.numeric if re.search("[0-9]", row.at(j))]
    name = sample.records.name(row)
    if len(columns) < 2 or not all(_YEARS.fullmatch(row.at(j)) for j in columns):
        return False
    later = [other for other in sample.body if other is not row]
    usual = [j for j in columns if any(_YEARS.fullmatch(other.at(j)) for other in later[:20])]
    # Where records have no names, a row without one may be any of them.
    is_nameless = _YEARS_ROW.match(name) or names_rows(name) or (not name and sample.records.labels)
    return bool(is_nameless) and len(usual) <= len(columns) / 2
