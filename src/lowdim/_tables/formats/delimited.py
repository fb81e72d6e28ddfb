"""CSV, TSV and space-separated text.

The first and last lines settle the dialect and the layout. Polars parses everything between them;
rows that it cannot take as they stand are first rewritten by the `csv` module.
"""

import csv
import io
from collections import Counter
from dataclasses import replace
from itertools import chain

import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.wording import plural
from lowdim._tables.cells import Cells
from lowdim._tables.files import as_utf8
from lowdim._tables.filler import drop_filler_rows
from lowdim._tables.formats.dialect import SPACES, Dialect
from lowdim._tables.formats.text_format import TextFormat, find_end, find_format, locate_table
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import Expected
from lowdim._tables.spelling import MISSING
from lowdim._tables.totals import find_totals, without_rows

# Follows the last line, so that a quote that is never closed swallows it.
_END = "\0end"
_LINE_END_SAMPLE = 2**17


def read_delimited(data: bytes, options: ReadOptions, known: Expected) -> Cells:
    data, _, notes = as_utf8(data, *options.encodings)
    data = with_line_feeds(data)
    place = locate_table(io.BytesIO(data), "utf_8", options)
    data = data[place.start : place.stop]
    form = find_format(data, options, known, place.line)
    end, footer = find_end(data, form.start, form)
    cells = parse_rows(data[form.start : end], form, form.layout.first_line)
    totals, total_notes = find_totals([cells.frame], footer.possible_totals)
    notes = [*notes, *place.notes, *form.notes, *total_notes, *footer.notes]
    return replace(cells, frame=without_rows(cells.frame, totals), notes=notes)


def with_line_feeds(data: bytes) -> bytes:
    """Mend old Macintosh line ends, and the doubled ones that Windows programs can write."""
    head = data[:_LINE_END_SAMPLE]
    if b"\r\r\n" in head:
        return data.replace(b"\r\r\n", b"\n")
    if head.count(b"\r") > 2 * head.count(b"\n"):
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def parse_rows(data: bytes, form: TextFormat, first_line: int) -> Cells:
    """Whole rows, as UTF-8. `first_line` is their place in the file."""
    frame, short, comments = None, list[int](), 0
    is_plain = form.dialect.separator != SPACES and not form.dialect.wrapped
    if is_plain and form.fields == len(form.names):
        frame = _parse(data, form, form.dialect)
    if frame is None or not _is_regular(frame, data, form.dialect):
        rewritten, short, comments = _rewrite(data, form, first_line)
        frame = _parse(rewritten, form, Dialect(","))
        if frame is None:
            raise InputError(
                "Its rows cannot be split into fields. Give --sep, or check its quotes."
            )
    odd_rows = Counter({"short-rows": len(short), "comment-rows": comments})
    cells = replace(form.cells(frame), odd_rows=odd_rows, first_short_line=min(short, default=None))
    cells = drop_filler_rows(cells, form.layout)
    numbers = [_as_numbers(cells.frame[name]) for name in cells.text_columns if name in form.plain]
    return replace(cells, frame=cells.frame.with_columns(numbers)) if numbers else cells


def _as_numbers(column: pl.Series) -> pl.Series:
    """Only its own words keep a plain column as text, not a gap or the words of another column."""
    numbers = column.str.strip_chars().cast(pl.Float64, strict=False)
    rest = column.filter(numbers.is_null()).str.strip_chars().str.to_lowercase()
    return numbers if rest.is_in(list(MISSING)).all() else column


def _parse(data: bytes, form: TextFormat, dialect: Dialect) -> pl.DataFrame | None:
    """The rows, with the narrowest types that fit; None if Polars cannot take them."""
    attempts = [pl.UInt8] * form.bytes_only + [pl.Float64] * bool(form.plain) + [pl.String]
    for dtype in attempts:
        try:
            return pl.read_csv(
                data,
                has_header=False,
                separator=dialect.separator,
                quote_char=dialect.quote,
                schema={name: dtype if name in form.plain else pl.String for name in form.names},
                raise_if_empty=False,
            )
        except pl.exceptions.PolarsError:
            continue
    return None


def _is_regular(frame: pl.DataFrame, data: bytes, dialect: Dialect) -> bool:
    """Polars pads short rows silently, and keeps the quotes of a field that begins with a space."""
    texts = [column for column in frame if column.dtype == pl.String]
    cells = pl.concat(texts) if texts else pl.Series(dtype=pl.String)
    if dialect.quote.encode() in data and cells.str.contains(f"^ +{dialect.quote}").any():
        return False
    if not frame[:, -1].has_nulls():
        return True
    in_text = int(cells.str.count_matches(dialect.separator, literal=True).sum())
    return data.count(dialect.separator.encode()) - in_text == frame.height * (frame.width - 1)


def _rewrite(data: bytes, form: TextFormat, first_line: int) -> tuple[bytes, list[int], int]:
    """Standard CSV with every row at full length; the lines of short rows; the comments dropped."""
    width, out = len(form.names), io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    lines = chain((line.decode() for line in io.BytesIO(data)), [_END])
    needed = max(n + 1 for n, name in enumerate(form.names) if n == 0 or name not in form.unnamed)
    needed = width if form.layout.header is None else needed
    short, comments, closed = [], 0, False
    for row in form.dialect.rows(lines, first_line):
        cells = row.cells
        if cells == [_END]:
            closed = True
        elif cells and cells[-1].rstrip().endswith(_END):
            break
        elif row.is_comment and len(cells) != form.fields:
            comments += 1
        elif len(cells) == width or row.extent:
            is_short = len(cells) < needed and not form.layout.records.filler(row)
            if (len(cells) > width and row.extent > needed) or (
                is_short and form.dialect.separator == SPACES
            ):
                raise InputError(
                    f"Line {row.line:,} has {plural(len(cells), 'field')}, but the table has "
                    f"{needed} columns. Put quotes around values that hold "
                    f"{form.dialect.separator!r}, write NA for missing ones, or give --sep."
                )
            if is_short:
                short.append(row.line)
            writer.writerow(cells[:width] + [""] * (width - len(cells)))
    if not closed:
        raise InputError(
            f"Line {row.line:,} opens a quote that is never closed, so the file may be cut short. "
            "Close the quote, or save the file again."
        )
    return out.getvalue().encode(), short, comments
