"""What the first and last lines of a text file say about all of its rows."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from statistics import median_high
from typing import IO

import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.wording import plural
from lowdim._tables.cells import NO_ROWS, Cells
from lowdim._tables.footer import Footer, find_footer
from lowdim._tables.formats.dialect import SPACES, Dialect, find_dialect, fits_lines
from lowdim._tables.formats.text_tables import Place, find_table
from lowdim._tables.ids import is_id_name
from lowdim._tables.layout import Layout, find_layout
from lowdim._tables.limits import check_width
from lowdim._tables.lines import Row
from lowdim._tables.names import name_columns, name_key, name_keys
from lowdim._tables.options import ReadOptions
from lowdim._tables.patterns import PatternIndex
from lowdim._tables.roles import Expected
from lowdim._tables.spelling import LONGEST_NUMBER, POINT_OR_THOUSANDS
from lowdim._tables.trained import trained_note

_HEAD_LINES = 1000
_HEAD_BYTES = 2**17
_MIN_LINES = 25
_MIN_TAIL_LINES, _TAIL_LINES = 40, 200
_PLAIN = re.compile(r"-?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?|")
_BYTE = re.compile(r"1?[0-9]?[0-9]|2[0-4][0-9]|25[0-5]")
_DOUBTFUL = re.compile(rf"(?m)^{POINT_OR_THOUSANDS}$")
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
    """Whether those began with whole numbers up to 255 alone, as pixels do."""
    start: int
    """The byte at which the data begins."""
    notes: list[Note]

    def cells(self, frame: pl.DataFrame) -> Cells:
        cells = self.layout.cells(frame, self.unnamed)
        return replace(cells, separator=self.dialect.separator)


def locate_table(file: IO[bytes], encoding: str, options: ReadOptions) -> Place:
    file.seek(0)
    lines = [line.decode(encoding, "replace") for line in head_lines(file)]
    _require_text(lines)
    return find_table(file, find_dialect(lines, options.sep), encoding, options)


def find_format(data: bytes, options: ReadOptions, known: Expected, line: int = 1) -> TextFormat:
    """`data` are a table's first lines or all, from `line` of the file on."""
    raw = list(head_lines(io.BytesIO(data)))
    lines = [text.decode() for text in raw]
    sep = options.sep or options.trained.get("sep")
    is_trained = not options.sep and sep and fits_lines(sep, lines, len(known.features) // 2)
    dialect = find_dialect(lines, sep if is_trained else options.sep)
    if re.match(r'(?i)"?sep=', lines[0]):
        lines[0] = "\n"
    # A quote in a comment must not swallow the lines that follow it.
    lines = [
        text.replace('"', "") if text[0] == "#" and text.count('"') % 2 else text for text in lines
    ]
    rows = list(dialect.rows(lines, line))
    check_width(max(len(row.cells) for row in rows))
    layout = find_layout(rows, options, known.features)
    body = [row for row in rows if row.line >= layout.first_line and row.filled]
    fields = median_high(len(row.cells) for row in body if len(row.cells) > 1 or row is body[0])
    usual = [row for row in body if len(row.cells) == fields]
    header, notes = _fit_header(layout.header, usual, dialect)
    names, unnamed, name_notes = name_columns(header)
    columns = dict(zip(names, zip(*(row.cells for row in usual), strict=True), strict=False))
    plain = _plain_columns(columns, dialect, options)
    # Beside a model's features may stand its id, its target or its categories.
    keys = name_keys(known.features)
    plain = frozenset(name for name in plain if name_key(name) in keys) or plain
    bytes_only = len(plain) >= _MIN_PIXELS and all(
        _BYTE.fullmatch(cell) for name in plain for cell in set(columns[name])
    )
    text = name_keys(known.as_text)
    plain = frozenset(name for name in plain if name_key(name) not in text)
    start = sum(map(len, raw[: layout.first_line - line]))
    sep_notes = [trained_note("sep", sep)] if is_trained else []
    notes = [*sep_notes, *layout.notes, *notes, *name_notes]
    return TextFormat(dialect, layout, names, unnamed, fields, plain, bytes_only, start, notes)


def head_lines(lines: Iterable[bytes]) -> Iterator[bytes]:
    size = count = 0
    for line in islice(lines, 10 * _HEAD_LINES):
        yield line
        if line.strip() and not line.startswith(b"#"):
            size, count = size + len(line), count + 1
        if count >= _HEAD_LINES or (size > _HEAD_BYTES and count >= _MIN_LINES):
            return


def _require_text(lines: list[str]) -> None:
    start = "".join(lines[:_MIN_LINES])[:4096].strip()
    if not "".join(lines).strip():
        raise InputError(NO_ROWS)
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", start)) > len(start) / 50:
        raise InputError(
            "It is neither text nor a format that lowdim reads. Save it as CSV, or give "
            "--encoding utf-16-le if it is UTF-16 without a byte-order mark."
        )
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
                f"Its header has {plural(named, 'name')}, but line {rows[0].line:,} has "
                f"{extent} fields. Name every column, or give --sep if the separator is not "
                f"{dialect.separator!r}; decimal commas need quotes in a comma-separated file."
            )
        message = "The header is one name short, so the first column holds the row names."
        names = ["", *header[:named], *[""] * (fields - named - 1)]
        return names, [Note("short-header", message, "--header")]
    if named > fields and dialect.separator == SPACES:
        raise InputError(
            f"Its header has {named} words, but its rows have {fields} fields. Put quotes around "
            "names that hold spaces, or give --header no."
        )
    return [*header[:named], *[""] * (fields - named)], []


def _plain_columns(
    columns: dict[str, tuple[str, ...]], dialect: Dialect, options: ReadOptions
) -> frozenset[str]:
    """Columns whose spelling does not matter: no ids, no labels, no doubtful decimal mark."""
    text = "\n".join(chain.from_iterable(columns.values()))
    if (
        (options.decimal or options.trained.get("decimal")) == ","
        or options.reshapes
        or re.search(r"[0-9],[0-9]", text)
    ):
        return frozenset()
    doubtful = _DOUBTFUL.search(text)
    if dialect.separator == ";" and (doubtful or "." not in text):
        return frozenset()
    if dialect.separator != "," and doubtful and "." not in _DOUBTFUL.sub("", text):
        return frozenset()
    named = {name_key(name) for text in options.named_beside for name in (text, *text.split(","))}
    if patterns := [*options.carry, *options.category]:
        named |= name_keys(PatternIndex(list(columns)).matching_any(patterns))
    return frozenset(
        name
        for name, cells in islice(columns.items(), 1, None)
        if all(len(cell) <= LONGEST_NUMBER and _PLAIN.fullmatch(cell) for cell in set(cells))
        and not (len(cells[0]) > 3 and all(c.isdigit() and len(c) == len(cells[0]) for c in cells))
        and name_key(name) not in named
        and not is_id_name(name)
    )


def find_end(data: bytes, start: int, form: TextFormat) -> tuple[int, Footer]:
    """Where the rows that begin at `start` end, before any remarks and blank lines."""
    end = _without_blank_end(data, start, len(data))
    begin = end - 1
    for count in range(_TAIL_LINES):
        if count >= _MIN_TAIL_LINES and end - begin > _HEAD_BYTES:
            break
        begin = max(start - 1, data.rfind(b"\n", start, max(begin, 0)))
    raw = list(io.BytesIO(data[begin + 1 : end]))
    if sum(line.count(form.dialect.quote.encode()) for line in raw) % 2:
        # The window begins inside a quoted field, or holds a quote that stands for inches.
        odd = next(n for n, line in enumerate(raw) if line.count(form.dialect.quote.encode()) % 2)
        raw = raw[odd + 1 :]
    rows = list(form.dialect.rows(line.decode() for line in raw))
    footer = find_footer(rows, form.layout, form.fields)
    if footer.line is not None:
        return _without_blank_end(data, start, end - sum(map(len, raw[footer.line - 1 :]))), footer
    lengths = [len(row.cells) for row in rows if row.filled]
    stops_short = len(lengths) > 1 and lengths[-1] < min(*lengths[:-1], max(r.extent for r in rows))
    if stops_short and not footer.possible_totals and not data.endswith(b"\n"):
        raise InputError(
            f"Its last line stops after {lengths[-1]} of {form.fields} fields, so it seems "
            "to be cut short. Save or download it again, or delete that line."
        )
    return end, footer


def _without_blank_end(data: bytes, start: int, end: int) -> int:
    while end > start:
        line_start = max(start, data.rfind(b"\n", start, end - 1) + 1)
        if data[line_start:end].strip(b" \t\r\n\x1a\0"):
            break
        end = line_start
    return end
