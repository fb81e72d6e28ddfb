"""CSV, TSV and space-separated text.

The first and last lines settle the dialect and the layout. Polars parses everything between them;
rows that it cannot take as they stand are first rewritten by the `csv` module.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median_high

import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._tables.cells import Cells
from lowdim._tables.files import as_utf8
from lowdim._tables.formats.dialect import SPACES, Dialect, find_dialect
from lowdim._tables.ids import is_id_name
from lowdim._tables.layout import Layout, Row, find_footer, find_layout
from lowdim._tables.limits import check_width
from lowdim._tables.names import counted, name_columns, name_key
from lowdim._tables.options import ReadOptions
from lowdim._tables.rows import drop_filler_rows
from lowdim._tables.spelling import POINT_OR_THOUSANDS

_HEAD_LINES = 1000
_HEAD_BYTES = 2**17
_MIN_LINES = 25
_TAIL_LINES = 40
_END = "\0end"
_PLAIN = re.compile(r"-?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?|")
_BYTE = re.compile(r"1?[0-9]?[0-9]|2[0-4][0-9]|25[0-5]")
_MIN_PIXELS = 64


@dataclass(frozen=True)
class TextFormat:
    """All that is needed to parse any run of a file's rows."""

    dialect: Dialect
    layout: Layout
    names: list[str]
    unnamed: frozenset[str]
    fields: int
    """In a usual row; names beyond them belong to columns that such a row leaves out."""
    plain: frozenset[str]
    """Columns that began with plain numbers, which Polars can parse by itself."""
    bytes_only: bool
    start: int
    """Of the data, in bytes."""
    notes: list[Note]


def read_delimited(data: bytes, options: ReadOptions, known: Collection[str]) -> Cells:
    data, _, notes = as_utf8(data, options.encoding)
    data = with_line_feeds(data)
    form = find_format(data, options, known)
    end, footer_notes = find_end(data, form.start, form)
    cells = parse_rows(data[form.start : end], form, form.layout.first_line)
    return Cells(
        cells.frame,
        [*notes, *form.notes, *footer_notes, *cells.notes],
        form.unnamed,
        form.dialect.separator,
    )


def with_line_feeds(data: bytes) -> bytes:
    """Mend old Macintosh line ends, and the doubled ones that Windows programs can write."""
    head = data[:_HEAD_BYTES]
    if b"\r\r\n" in head:
        return data.replace(b"\r\r\n", b"\n")
    if head.count(b"\r") > 2 * head.count(b"\n"):
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def find_format(data: bytes, options: ReadOptions, known: Collection[str]) -> TextFormat:
    raw = list(_head_lines(data))
    lines = [line.decode() for line in raw]
    _require_text(lines)
    dialect = find_dialect(lines, options.sep)
    if re.match(r'(?i)"?sep=', lines[0]):
        lines[0] = "\n"
    # A quote in a comment must not swallow the lines that follow it.
    lines = [
        line.replace('"', "") if line[0] == "#" and line.count('"') % 2 else line for line in lines
    ]
    rows = list(dialect.rows(lines))
    check_width(max(len(row.cells) for row in rows))
    layout = find_layout(rows, options, known)
    body = [row for row in rows if row.line >= layout.first_line and row.filled]
    fields = median_high(len(row.cells) for row in body if len(row.cells) > 1 or row is body[0])
    usual = [row for row in body if len(row.cells) == fields]
    header, notes = _fit_header(layout.header, usual, dialect)
    names, unnamed, name_notes = name_columns(header)
    columns = dict(zip(names, zip(*(row.cells for row in usual), strict=True), strict=False))
    plain = _plain_columns(columns, dialect, options)
    bytes_only = len(plain) >= _MIN_PIXELS and all(
        _BYTE.fullmatch(cell) for name in plain for cell in set(columns[name])
    )
    start = sum(map(len, raw[: layout.first_line - 1]))
    notes = [*layout.notes, *notes, *name_notes]
    return TextFormat(dialect, layout, names, unnamed, fields, plain, bytes_only, start, notes)


def _head_lines(data: bytes) -> Iterator[bytes]:
    size = count = 0
    for line in islice(io.BytesIO(data), 10 * _HEAD_LINES):
        yield line
        if line.strip() and not line.startswith(b"#"):
            size, count = size + len(line), count + 1
        if count >= _HEAD_LINES or (size > _HEAD_BYTES and count >= _MIN_LINES):
            return


def _require_text(lines: list[str]) -> None:
    start = "".join(lines[:_MIN_LINES])[:4096].strip()
    if not "".join(lines).strip():
        raise InputError("It is empty. Give a table with at least one row.")
    if re.search(r"[\x00-\x08\x0e-\x19]", start):
        raise InputError("It is neither text nor a format that lowdim reads. Save it as CSV.")
    wrong_kinds = {
        r"(?i)<(!doctype|html|\?xml|head|body|table)": "a web page or XML",
        r'\[\s*[\[{]|\{\s*"': "JSON",
        r"version https://git-lfs": "a Git LFS pointer to a file",
    }
    for pattern, kind in wrong_kinds.items():
        if re.match(pattern, start):
            raise InputError(f"It is {kind}, not a table. Give the table itself, saved as CSV.")


def _fit_header(
    header: list[str] | None, rows: list[Row], dialect: Dialect
) -> tuple[list[str], list[Note]]:
    """One name for each field of a usual row, allowing for R's row names and stray separators."""
    fields, extent = len(rows[0].cells), max(row.extent for row in rows)
    if header is None:
        return [""] * fields, []
    named = Row(header, 0).extent
    if fields > len(header) and extent > named:
        labels = [row.cells[0] for row in rows]
        fractions = any(re.fullmatch(r"-?[0-9]*[.,][0-9]+", label.strip()) for label in labels)
        if extent > named + 1 or fractions or len(set(labels)) < len(labels):
            raise InputError(
                f"Its header has {counted(named, 'name')}, but line {rows[0].line:,} has "
                f"{extent} fields. Name every column, or give --sep if the separator is not "
                f"{dialect.separator!r}; decimal commas need quotes in a comma-separated file."
            )
        message = "The header is one name short, so the first column holds the row names."
        return ["", *header[:named], *[""] * (fields - named - 1)], [
            Note("short-header", message, "--header")
        ]
    if named > fields and dialect.separator == SPACES:
        raise InputError(
            f"Its header has {named} words, but its rows have {fields} fields. Put quotes around "
            "names that hold spaces, or give --header no."
        )
    return [*header[:named], *[""] * (fields - named)], []


def _plain_columns(
    columns: dict[str, tuple[str, ...]], dialect: Dialect, options: ReadOptions
) -> frozenset[str]:
    """Columns whose spelling does not matter: no ids, no labels, no doubt about the decimal mark."""
    text = "\n".join(chain.from_iterable(columns.values()))
    if options.decimal == "," or options.transpose or re.search(r"[0-9],[0-9]", text):
        return frozenset()
    doubtful = re.search(rf"(?m)^{POINT_OR_THOUSANDS}$", text)
    if dialect.separator == ";" and (doubtful or "." not in text):
        return frozenset()
    named = {name_key(name) for name in (options.id, options.target, *options.drop) if name}
    return frozenset(
        name
        for name, cells in islice(columns.items(), 1, None)
        if all(_PLAIN.fullmatch(cell) for cell in set(cells))
        and not (len(cells[0]) > 3 and all(c.isdigit() and len(c) == len(cells[0]) for c in cells))
        and name_key(name) not in named
        and not is_id_name(name)
    )


def find_end(data: bytes, start: int, form: TextFormat) -> tuple[int, list[Note]]:
    """Where the rows that begin at `start` end, before any footer and blank lines."""
    end = _without_blank_end(data, start, len(data))
    begin = end - 1
    for _ in range(_TAIL_LINES):
        begin = max(start - 1, data.rfind(b"\n", start, max(begin, 0)))
    raw = list(io.BytesIO(data[begin + 1 : end]))
    if sum(line.count(form.dialect.quote.encode()) for line in raw) % 2:
        # The window begins inside a quoted field, or holds a quote that stands for inches.
        odd = next(n for n, line in enumerate(raw) if line.count(form.dialect.quote.encode()) % 2)
        raw = raw[odd + 1 :]
    rows = list(form.dialect.rows(line.decode() for line in raw))
    footer, notes = find_footer(rows, form.layout, form.fields)
    if footer is not None:
        return _without_blank_end(data, start, end - sum(map(len, raw[footer - 1 :]))), notes
    lengths = [len(row.cells) for row in rows if row.filled]
    if len(lengths) > 1 and not data.endswith(b"\n") and lengths[-1] < min(lengths[:-1]):
        if lengths[-1] < max(row.extent for row in rows):
            raise InputError(
                f"Its last line stops after {lengths[-1]} of {form.fields} fields, so it seems "
                "to be cut short. Save or download it again, or delete that line."
            )
    return end, []


def _without_blank_end(data: bytes, start: int, end: int) -> int:
    while end > start:
        line_start = max(start, data.rfind(b"\n", start, end - 1) + 1)
        if data[line_start:end].strip(b" \t\r\n\x1a\0"):
            break
        end = line_start
    return end


def parse_rows(data: bytes, form: TextFormat, first_line: int | None) -> Cells:
    """Whole rows, as UTF-8. `first_line` is their place in the file, if that is known."""
    frame, notes = None, []
    if form.dialect.separator != SPACES and form.fields == len(form.names):
        frame = _parse_regular(data, form, form.dialect)
    if frame is None:
        rewritten, notes = _rewrite(data, form, first_line)
        frame = _parse_regular(rewritten, form, Dialect(","))
        if frame is None:
            raise InputError(
                "Its rows cannot be split into fields. Give --sep, or check its quotes."
            )
    frame, filler_notes = drop_filler_rows(frame, form.layout.header)
    return Cells(frame, [*notes, *filler_notes], form.unnamed, form.dialect.separator)


def _parse_regular(data: bytes, form: TextFormat, dialect: Dialect) -> pl.DataFrame | None:
    """The rows, with the narrowest types that fit; None unless all have the right length."""
    attempts = [pl.UInt8] * form.bytes_only + [pl.Float64] * bool(form.plain) + [pl.String]
    for dtype in attempts:
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=dialect.separator,
                quote_char=dialect.quote,
                schema={name: dtype if name in form.plain else pl.String for name in form.names},
                raise_if_empty=False,
            )
        except pl.exceptions.PolarsError:
            continue
        return frame if dialect is not form.dialect or _is_regular(frame, data, dialect) else None
    return None


def _is_regular(frame: pl.DataFrame, data: bytes, dialect: Dialect) -> bool:
    """Polars pads short rows silently, and keeps the quotes of a field that begins with a space."""
    texts = [column for column in frame if column.dtype == pl.String]
    cells = pl.concat(texts) if texts else pl.Series(dtype=pl.String)
    if dialect.quote.encode() in data and cells.str.contains(f"^ +{dialect.quote}").any():
        return False
    if not frame[:, -1].has_nulls():
        return True
    quoted = int(cells.str.count_matches(dialect.separator, literal=True).sum())
    return data.count(dialect.separator.encode()) - quoted == frame.height * (frame.width - 1)


def _rewrite(data: bytes, form: TextFormat, first_line: int | None) -> tuple[bytes, list[Note]]:
    """Standard CSV with every row at full length, without comments and blank lines."""
    width, out = len(form.names), io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    lines = chain((line.decode() for line in io.BytesIO(data)), [_END])
    needed = max(n + 1 for n, name in enumerate(form.names) if n == 0 or name not in form.unnamed)
    needed = width if form.layout.header is None else needed
    short, comments, closed = [], 0, False

    def place(row: Row) -> str:
        return f"Line {row.line:,}" if first_line else f"The row that begins {row.cells[0]!r}"

    for row in form.dialect.rows(lines, first_line or 1):
        cells = row.cells
        if cells == [_END]:
            closed = True
        elif cells and cells[-1].rstrip().endswith(_END):
            break
        elif row.is_comment and len(cells) != form.fields:
            comments += 1
        elif len(cells) == width or row.extent:
            is_short = len(cells) < needed
            if (len(cells) > width and row.extent > needed) or (
                is_short and form.dialect.separator == SPACES
            ):
                raise InputError(
                    f"{place(row)} has {counted(len(cells), 'field')}, but the table has "
                    f"{needed} columns. Put quotes around values that hold "
                    f"{form.dialect.separator!r}, write NA for missing ones, or give --sep."
                )
            if is_short:
                short.append(place(row).lower())
            writer.writerow(cells[:width] + [""] * (width - len(cells)))
    if not closed:
        raise InputError(
            f"{place(row)} opens a quote that is never closed, so the file may be cut short. "
            "Close the quote, or save the file again."
        )
    notes = []
    if short:
        message = (
            f"Found {counted(len(short), 'row')} with too few fields (first at {short[0]}), and "
            "read the last cells as missing."
        )
        notes.append(Note("short-rows", message))
    if comments:
        notes.append(
            Note("comment-rows", f"Skipped {counted(comments, 'comment')} among the rows.")
        )
    return out.getvalue().encode(), notes
