"""CSV, TSV and space-separated text.

The first and last lines settle the dialect and the layout. Polars parses everything between them;
rows that it cannot take as they stand are first rewritten by the `csv` module.
"""

import csv
import io
from collections.abc import Collection
from itertools import chain

import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.wording import plural
from lowdim._tables.cells import Cells
from lowdim._tables.files import as_utf8
from lowdim._tables.formats.dialect import SPACES, Dialect
from lowdim._tables.formats.text_format import TextFormat, find_end, find_format
from lowdim._tables.layout import Row
from lowdim._tables.options import ReadOptions
from lowdim._tables.rows import drop_filler_rows
from lowdim._tables.totals import find_totals, without_rows

_END = "\0end"
_LINE_END_SAMPLE = 2**17


def read_delimited(data: bytes, options: ReadOptions, known: Collection[str]) -> Cells:
    data, _, notes = as_utf8(data, options.encoding)
    data = with_line_feeds(data)
    form = find_format(data, options, known)
    end, footer = find_end(data, form.start, form)
    cells = parse_rows(data[form.start : end], form, form.layout.first_line)
    totals, total_notes = find_totals([cells.frame], footer.possible_totals)
    return Cells(
        without_rows(cells.frame, totals),
        [*notes, *form.notes, *total_notes, *footer.notes, *cells.notes],
        form.unnamed,
        form.dialect.separator,
    )


def with_line_feeds(data: bytes) -> bytes:
    """Mend old Macintosh line ends, and the doubled ones that Windows programs can write."""
    head = data[:_LINE_END_SAMPLE]
    if b"\r\r\n" in head:
        return data.replace(b"\r\r\n", b"\n")
    if head.count(b"\r") > 2 * head.count(b"\n"):
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def parse_rows(data: bytes, form: TextFormat, first_line: int | None) -> Cells:
    """Whole rows, as UTF-8. `first_line` is their place in the file, if that is known."""
    frame, notes = None, list[Note]()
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
    in_text = int(cells.str.count_matches(dialect.separator, literal=True).sum())
    return data.count(dialect.separator.encode()) - in_text == frame.height * (frame.width - 1)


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
                    f"{place(row)} has {plural(len(cells), 'field')}, but the table has "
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
            f"Found {plural(len(short), 'row')} with too few fields (first at {short[0]}), and "
            "read the last cells as missing."
        )
        notes.append(Note("short-rows", message))
    if comments:
        notes.append(Note("comment-rows", f"Skipped {plural(comments, 'comment')} among the rows."))
    return out.getvalue().encode(), notes
