"""Cut CSV, Parquet and NPY files into runs of rows that can be loaded on their own."""

import io
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import IO, ClassVar

import numpy as np

from lowdim._blocks.threads import row_blocks
from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._tables import files
from lowdim._tables.cells import Cells
from lowdim._tables.footer import Footer
from lowdim._tables.formats import arrays, catalogue, delimited, parquet
from lowdim._tables.formats.columns import read_array
from lowdim._tables.formats.dialect import Dialect
from lowdim._tables.formats.text_format import (
    TextFormat,
    find_end,
    find_format,
    head_lines,
    locate_table,
)
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import Expected
from lowdim._tables.totals import find_totals, without_rows

PIECE_CELLS = 4_000_000
_PIECE_BYTES = 2**25
_WINDOW_BYTES = 2**22
_HEAD_SHARE = 32
_HEAD_ROWS = 100


@dataclass(frozen=True)
class Span:
    """Rows of a Parquet or NPY file, from row `start` on."""

    path: Path
    start: int
    rows: int
    rows_are_exact: ClassVar[bool] = True

    def load(self, text: Collection[str] = ()) -> Cells | Table:
        """The columns named in `text` keep their spelling, if the file has one."""
        if catalogue.PARQUET.fits(files.first_bytes(self.path)):
            return parquet.read_parquet_rows(self.path, self.start, self.rows)
        values = arrays.map_npy(self.path)
        return read_array(np.array(values[self.start : self.start + self.rows]))


@dataclass(frozen=True)
class _TextSpan(Span):
    """Bytes `start` to `stop`. Until they are loaded, `rows` includes any that are not data."""

    rows_are_exact: ClassVar[bool] = False
    stop: int
    line: int
    form: TextFormat
    encoding: str
    notes: Sequence[Note] = ()
    totals: Sequence[int] = ()
    """Rows to leave out, counted from the end."""

    def load(self, text: Collection[str] = ()) -> Cells:
        with self.path.open("rb") as file:
            file.seek(self.start)
            data = files.as_utf8(file.read(self.stop - self.start), self.encoding)[0]
        form = replace(self.form, plain=self.form.plain.difference(text))
        cells = delimited.parse_rows(data, form, self.line)
        return replace(cells, frame=without_rows(cells.frame, self.totals), notes=list(self.notes))


def estimate_rows(path: Path) -> int | None:
    """Exact unless the file is text; None if it can only be read whole."""
    start = files.first_bytes(path, _WINDOW_BYTES) if path.is_file() else b""
    if (shape := _stored_shape(path, start)) is not None:
        return shape[0] if shape else None
    other_format = catalogue.identify(start) is not catalogue.TEXT
    wide_or_binary = b"\0" in start or files.is_packed(start)
    if other_format or wide_or_binary or delimited.with_line_feeds(start) is not start:
        return None
    return start.count(b"\n") * path.stat().st_size // max(1, len(start)) or None


def cut_file(
    path: Path, options: ReadOptions, known: Expected, *, head: bool = False
) -> list[Span]:
    """All of a file's spans, or a short one from its `head`."""
    shape = _stored_shape(path, files.first_bytes(path))
    if shape is None:
        return _cut_text(path, options, known, head)
    blocks = row_blocks(shape[0], _piece_rows(math.prod(shape[1:]), head)) or [slice(0, 0)]
    spans = [Span(path, rows.start, rows.stop - rows.start) for rows in blocks]
    return spans[:1] if head else spans


def _stored_shape(path: Path, start: bytes) -> tuple[int, ...] | None:
    if catalogue.PARQUET.fits(start):
        return parquet.parquet_shape(path)[0], parquet.read_parquet_rows(path, 0, 1).frame.width
    if not catalogue.NPY.fits(start):
        return None
    with path.open("rb") as file:
        return arrays.npy_header(file)[0]


def _piece_rows(width: int, head: bool) -> int:
    rows = max(1, PIECE_CELLS // max(1, width))
    return min(rows, max(_HEAD_ROWS, rows // _HEAD_SHARE)) if head else rows


def _cut_text(
    path: Path, options: ReadOptions, known: Expected, head: bool, misfits: bytes = b""
) -> list[Span]:
    """`misfits` are bytes from further on that the encodings tried so far could not decode."""
    with path.open("rb") as file:
        opening = b"".join([*head_lines(file), misfits])
        place = locate_table(file, files.as_utf8(opening, *options.encodings)[1], options)
        file.seek(place.start)
        top = list(head_lines(takewhile(lambda _: file.tell() <= place.stop, file)))
        file.seek(max(place.start, place.stop - _WINDOW_BYTES))
        tail_start = file.tell() + len(file.readline() if file.tell() > place.start else b"")
        tail = file.read(place.stop - tail_start)
        _, encoding, notes = files.as_utf8(b"".join([opening, *top, tail]), *options.encodings)
        form = find_format(files.as_utf8(b"".join(top), encoding)[0], options, known, place.line)
        line = form.layout.first_line
        start = place.start + sum(map(len, top[: line - place.line]))
        remarks, footer = _text_end(tail[max(0, start - tail_start) :], form, encoding)
        stop = tail_start + len(tail) - remarks
        row_bytes = math.ceil(np.mean([len(row) for row in top[line - place.line :]]))
        step = min(_PIECE_BYTES, row_bytes * _piece_rows(form.fields, head))
        file.seek(start)
        spans = []
        for data, rows, lines in islice(_runs(file, stop, step, form, line), 1 if head else None):
            try:
                files.as_utf8(data, encoding)
            except InputError:
                return _cut_text(path, options, known, head, misfits + data)
            spans.append(_TextSpan(path, start, rows, start + len(data), line, form, encoding))
            start, line = start + len(data), line + lines
    possible = [] if head else footer.possible_totals
    while possible and len(spans) > 1 and spans[-1].load().frame.height < len(possible):
        spans[-2:] = [replace(spans[-2], stop=stop)]
    totals, total_notes = find_totals((span.load().frame for span in spans), possible)
    spans[-1] = replace(spans[-1], totals=totals, rows=spans[-1].rows - len(totals))
    notes = [*notes, *place.notes, *form.notes, *total_notes, *footer.notes]
    return [replace(spans[0], notes=notes), *spans[1:]]


def _text_end(tail: bytes, form: TextFormat, encoding: str) -> tuple[int, Footer]:
    """How many of the last bytes are no rows."""
    text = files.as_utf8(tail, encoding)[0]
    end, footer = find_end(text, 0, form)
    # Decoding changes the number of bytes, but not of lines.
    lines = tail.splitlines(keepends=True)
    return sum(map(len, lines[len(lines) - len(text[end:].splitlines()) :])), footer


def _runs(
    file: IO[bytes], stop: int, step: int, form: TextFormat, line: int
) -> Iterator[tuple[bytes, int, int]]:
    """Runs of whole rows of about `step` bytes, each with its number of rows and of lines."""
    size = step
    while (start := file.tell()) < stop:
        data = file.read(min(size, stop - start))
        breaks = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        ends = _row_ends(data, breaks, form.dialect, line)
        # A row that will not end has a quote that is never closed, as loading it will say.
        if file.tell() == stop or (not ends.size and size > 2 * _PIECE_BYTES):
            yield data, len(ends) + (not data.endswith(b"\n")), len(breaks)
        elif ends.size:
            yield data[: breaks[ends[-1]] + 1], len(ends), int(ends[-1]) + 1
            size, line = step, line + int(ends[-1]) + 1
            file.seek(start + breaks[ends[-1]] + 1)
        else:
            size *= 2
            file.seek(start)


def _row_ends(data: bytes, breaks: Array, dialect: Dialect, line: int) -> Array:
    """Which of the line `breaks` are outside quotes."""
    if dialect.quote.encode() not in data:
        return np.arange(len(breaks))
    characters = np.frombuffer(b"\n" + data, np.uint8)
    quotes = np.flatnonzero(characters[1:] == ord(dialect.quote))
    if np.isin(characters[quotes[::2]], [*map(ord, f"\n{dialect.separator}{dialect.quote}")]).all():
        return np.flatnonzero(np.searchsorted(quotes, breaks) % 2 == 0)
    # A quote inside a field, as for inches, opens nothing, so counting quotes will not do.
    lines = chain((raw.decode("latin-1") for raw in islice(io.BytesIO(data), len(breaks))), ["."])
    return np.array([row.line - line - 1 for row in dialect.rows(lines, line)][1:], dtype=int)
