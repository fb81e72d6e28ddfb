"""Where in a text file the table to read lies, when it holds several."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import IO

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._tables.formats.dialect import SPACES, Dialect
from lowdim._tables.options import ReadOptions
from lowdim._tables.spelling import YEAR
from lowdim._tables.stacked import OPENING_ROWS, TITLE_ROWS, Opening, choose_table

_BLOCK_BYTES = 2**20
_TOP_LINES = 200


@dataclass(frozen=True)
class Place:
    """A table's bytes, and the number of their first line."""

    start: int
    stop: int
    line: int = 1
    notes: list[Note] = field(default_factory=list)


def find_table(file: IO[bytes], dialect: Dialect, encoding: str, options: ReadOptions) -> Place:
    size = file.seek(0, io.SEEK_END)
    if (first := _opening(file, 0, dialect, encoding, _TOP_LINES)) is None:
        return Place(0, size)
    starts, openings = {1: 0}, [first]
    offset, line, quotes = 0, 1, 0
    done = _skip_lines(file, 0, first.data[-1].line)
    for gap in _gaps(file, done, dialect):
        opening = _opening(file, gap, dialect, encoding, TITLE_ROWS + OPENING_ROWS)
        if gap < done or not (opening and opening.is_apart_from(first)):
            continue
        start, done = (_skip_lines(file, gap, n - 1) for n in (opening.line, opening.data[-1].line))
        line += _count(file, b"\n", offset, start)
        quotes += _count(file, dialect.quote.encode(), offset, start)
        offset = start
        # A cell of several paragraphs has blank lines too.
        if not quotes % 2:
            starts[line] = start
            openings.append(replace(opening, line=line))
    if len(openings) == 1:
        return Place(0, size)
    end = line + _count(file, b"\n", offset, size) + 1
    top, bottom, notes = choose_table(openings, end, options)
    return Place(starts[top], starts.get(bottom, size), top, notes)


def _gaps(file: IO[bytes], start: int, dialect: Dialect) -> Iterator[int]:
    """Where runs of blank lines and titles begin, unless a row of numbers follows them."""
    mark = r" \t" if dialect.separator == SPACES else re.escape(dialect.separator)
    title = rf'(?:"[^"\n]*"|[^{mark}\n]*+)[{mark} \t\r]*+'
    title = r"[^0-9\n]*+" if dialect.separator == SPACES else title
    lone_lines = re.compile(rf"\n{title}(?:\n{title}(?=\n))*+(?=\n)".encode())
    number = rf'[ "]*+-?(?!{YEAR}\b)[0-9][0-9.]*+"?'
    record = re.compile(rf"\n[^\n]*?[{mark}]{number}[{mark},\r\n]".encode())
    file.seek(start)
    while len(block := b"".join((b"\n", file.read(_BLOCK_BYTES), file.readline()))) > 1:
        for run in lone_lines.finditer(block):
            # Between spaces a header looks like a title, so it is in the run.
            has_header = dialect.separator == SPACES and run[0].strip()
            if has_header or not record.match(block, run.end()):
                kept = b"\n".join(run[0].split(b"\n")[1:][-TITLE_ROWS:])
                yield start + run.end() - len(kept) - 1
        start = file.seek(start + len(block) - 1)


def _opening(
    file: IO[bytes], start: int, dialect: Dialect, encoding: str, count: int
) -> Opening | None:
    file.seek(start)
    lines = (line.decode(encoding, "replace") for line in islice(file, count))
    try:
        return Opening.of(dialect.rows(line.removeprefix("\ufeff") for line in lines))
    except InputError:
        return None


def _skip_lines(file: IO[bytes], start: int, count: int) -> int:
    return file.seek(start) + sum(map(len, islice(file, count)))


def _count(file: IO[bytes], mark: bytes, start: int, stop: int) -> int:
    blocks = range(file.seek(start), stop, _BLOCK_BYTES)
    return sum(file.read(min(_BLOCK_BYTES, stop - at)).count(mark) for at in blocks)
