"""Cut CSV, Parquet and NPY files into runs of rows that can be loaded on their own."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import IO

import numpy as np

from lowdim._blocks.threads import row_blocks
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._tables import files
from lowdim._tables.cells import Cells
from lowdim._tables.footer import Footer
from lowdim._tables.formats import arff, arrays, delimited, parquet
from lowdim._tables.formats.matrix_market import MATRIX_MARKET_MAGIC
from lowdim._tables.formats.objects import read_array
from lowdim._tables.formats.text_format import TextFormat, find_end, find_format
from lowdim._tables.options import ReadOptions
from lowdim._tables.totals import find_totals, without_rows

PIECE_CELLS = 4_000_000
_PIECE_BYTES = 2**25
_WINDOW_BYTES = 2**22
_PROBE_SHARE = 32


@dataclass(frozen=True)
class Span:
    """Rows `start` to `stop` of a Parquet file; subclasses load the other formats."""

    path: Path
    start: int
    stop: int

    def load(self) -> Cells | Table:
        return parquet.read_parquet_rows(self.path, self.start, self.stop - self.start)

    def count(self) -> int:
        return self.stop - self.start

    def shortened(self) -> "Span":
        """Its first rows, as a cheap look at this part of the file."""
        count = max(100, (self.stop - self.start) // _PROBE_SHARE)
        return replace(self, stop=min(self.stop, self.start + count))


class _NpySpan(Span):
    def load(self) -> Cells | Table:
        values = np.load(self.path, mmap_mode="r", allow_pickle=False)
        return read_array(np.array(values[self.start : self.stop]))


@dataclass(frozen=True)
class _TextSpan(Span):
    """Here `start` and `stop` count bytes."""

    form: TextFormat
    encoding: str | None
    totals: Sequence[int] = ()
    """Rows to leave out, counted from the end."""

    def load(self) -> Cells:
        data = files.as_utf8(self._bytes(self.stop), self.encoding)[0]
        cells = delimited.parse_rows(data, self.form, None)
        return replace(cells, frame=without_rows(cells.frame, self.totals))

    def count(self) -> int:
        return self.load().frame.height

    def shortened(self) -> Span:
        data = self._bytes(min(self.stop, self.start + _PIECE_BYTES // _PROBE_SHARE))
        whole_lines = data[: data.rfind(b"\n") + 1]
        if (
            self.totals
            or whole_lines.count(b"\n") < 100
            or whole_lines.count(self.form.dialect.quote.encode()) % 2
        ):
            return self
        return replace(self, stop=self.start + len(whole_lines))

    def _bytes(self, stop: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self.start)
            return file.read(stop - self.start)


@dataclass(frozen=True)
class Cut:
    spans: list[Span]
    rows: int
    """Estimated, for text."""
    notes: list[Note]


def cut_file(path: Path, options: ReadOptions, known: Collection[str]) -> Cut | None:
    """None for a file that can only be read whole."""
    start = files.first_bytes(path, _WINDOW_BYTES)
    if start.startswith(parquet.PARQUET_MAGIC):
        parquet_rows = parquet.parquet_shape(path)[0]
        width = parquet.read_parquet_rows(path, 0, 1).frame.width
        return _cut_rows(Span, path, parquet_rows, width)
    if start.startswith(arrays.NPY_MAGIC):
        with path.open("rb") as file:
            shape = arrays.npy_header(file, path.stat().st_size)[0]
        return _cut_rows(_NpySpan, path, shape[0], math.prod(shape[1:])) if shape else None
    other_format = start.startswith((b"PK", MATRIX_MARKET_MAGIC)) or arff.is_arff(start)
    wide_or_binary = b"\0" in start or files.is_packed(start)
    if other_format or wide_or_binary or delimited.with_line_feeds(start) is not start:
        return None
    return _cut_text(path, start, options, known) if start.count(b"\n") > 1 else None


def _cut_rows(kind: type[Span], path: Path, rows: int, width: int) -> Cut:
    blocks = row_blocks(rows, max(1, PIECE_CELLS // max(1, width)))
    return Cut([kind(path, block.start, block.stop) for block in blocks], rows, [])


def _cut_text(path: Path, head: bytes, options: ReadOptions, known: Collection[str]) -> Cut:
    size = path.stat().st_size
    head = head if len(head) == size else head[: head.rfind(b"\n") + 1]
    text, encoding, notes = files.as_utf8(head, options.encoding)
    # Pieces must agree on their types, so none is narrowed to bytes.
    form = replace(find_format(text, options, known), bytes_only=False)
    given = encoding if notes else options.encoding
    with path.open("rb") as file:
        start = sum(map(len, islice(file, form.layout.first_line - 1)))
        stop, footer = _text_end(file, start, size, form, given)
        body = head[start:]
        row_bytes = len(body) / max(1, body.count(b"\n"))
        step = max(1, min(_PIECE_BYTES, int(row_bytes * PIECE_CELLS / form.fields)))
        quote = form.dialect.quote.encode()
        edges = _row_edges(file, start, stop, step, quote if quote in body else None)
    if footer.possible_totals and len(edges) > 2:
        del edges[-2]  # The last span must hold them all, and some data.
    spans = [_TextSpan(path, *edge, form, given) for edge in pairwise(edges)]
    totals, total_notes = find_totals((s.load().frame for s in spans), footer.possible_totals)
    if totals:
        spans[-1] = replace(spans[-1], totals=totals)
    notes += [*form.notes, *total_notes, *footer.notes]
    return Cut([*spans], round((stop - start) / row_bytes), notes)


def _text_end(
    file: IO[bytes], start: int, size: int, form: TextFormat, encoding: str | None
) -> tuple[int, Footer]:
    file.seek(max(start, size - _WINDOW_BYTES))
    if file.tell() > start:
        file.readline()
    tail = file.read()
    text = files.as_utf8(tail, encoding)[0]
    end, footer = find_end(text, 0, form)
    # Decoding changes the number of bytes, but not of lines.
    cut_lines = len(text[end:].splitlines())
    lines = tail.splitlines(keepends=True)
    return size - sum(map(len, lines[len(lines) - cut_lines :])), footer


def _row_edges(file: IO[bytes], start: int, stop: int, step: int, quote: bytes | None) -> list[int]:
    """Offsets between rows. With quotes, a line may end inside a field, so they are counted."""
    edges = [start]
    while edges[-1] + step < stop:
        file.seek(edges[-1] if quote else edges[-1] + step)
        quotes = file.read(step).count(quote) if quote else 0
        while line := file.readline():
            quotes += line.count(quote) if quote else 0
            # A quote that stands for inches is never closed.
            if quotes % 2 == 0 or file.tell() > edges[-1] + step + _WINDOW_BYTES:
                break
        if file.tell() >= stop:
            break
        edges.append(file.tell())
    return [*edges, stop]
