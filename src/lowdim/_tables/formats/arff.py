"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.table import Table
from lowdim._tables.cells import Cells
from lowdim._tables.files import as_utf8, parsing
from lowdim._tables.matrices import matrix_table
from lowdim._tables.names import name_columns
from lowdim._tables.options import ReadOptions

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)")
_VALUE = re.compile(rf"\s*+({_QUOTED}|[^,]*)\s*,")
_SPACED_VALUE = re.compile(rf"{_QUOTED}|\S+")
_ENTRY = re.compile(rf"([0-9]+)\s+({_QUOTED}|[^,}}\s]+)")
# A percent sign that ends a value, as in 12%, begins no comment.
_COMMENT = re.compile(rf"({_QUOTED})|(?<![^\s,}}'\"])%.*")
_NUMERIC = ("numeric", "real", "integer")
_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p",
}  # fmt: skip


def is_arff(data: bytes) -> bool:
    return bool(re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*(?:%[^\n]*\n\s*)*@relation\b", data))


def read_arff(data: bytes, options: ReadOptions) -> Cells | Table:
    data, _, notes = as_utf8(data, *options.encodings)
    stripped = (_uncommented(line).strip() for line in data.decode().split("\n"))
    lines = [line for line in stripped if line]
    start = next((n for n, line in enumerate(lines) if line.lower().startswith("@data")), None)
    if start is None or not (rows := lines[start + 1 :]):
        raise InputError("It has no rows under @data, so it may be cut short. Save it again.")
    attributes = [match for line in lines[:start] if (match := _ATTRIBUTE.match(line))]
    names, unnamed, name_notes = name_columns([_unquoted(match[1]) for match in attributes])
    types = dict(zip(names, (match[2].strip() for match in attributes), strict=True))
    notes += name_notes
    if any(kind.lower().startswith("relational") for kind in types.values()):
        raise InputError("It has a relational attribute, a table in each row. Flatten it first.")
    with parsing("an ARFF file"):
        if rows[0].startswith("{"):
            return replace(_read_sparse(rows, types), notes=notes)
        cells = zip(*(_split(row, len(names)) for row in rows), strict=True)
        frame = pl.DataFrame([_column(n, types[n], c) for n, c in zip(names, cells, strict=True)])
    declared = (name for name in names if not types[name].lower().startswith(_NUMERIC))
    categories = frozenset(name for name in declared if frame[name].dtype == pl.String)
    return Cells(frame, notes, unnamed, separator=",", categories=categories)


def _uncommented(line: str) -> str:
    return _COMMENT.sub(lambda match: match[1] or "", line) if "%" in line else line


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if value.startswith(("'", '"')) else value


def _values(text: str) -> list[str]:
    """With their quotes, which tell the level '?' from a missing value."""
    if "'" not in text and '"' not in text:
        return text.split("," if "," in text else None)
    values = _VALUE.findall(text + ",")
    return values if values[1:] else _SPACED_VALUE.findall(text)


def _split(row: str, width: int) -> list[str]:
    values = _values(row)
    # A row may end with a separator, or with its weight in braces.
    if len(values) == width + 1 and values[-1].strip()[:1] in ("", "{"):
        values.pop()
    if len(values) != width:
        raise ValueError(f"a row has {len(values)} values for {width} attributes")
    return values


def _column(name: str, kind: str, cells: Sequence[str]) -> pl.Series:
    """Dates as dates, and all else as text. Numbers are read later, as in any text file."""
    if kind.lower().startswith(_NUMERIC):
        return pl.Series(name, cells).str.strip_chars(" \t'\"")
    texts = [None if (cell := raw.strip()) in ("?", "") else _unquoted(cell) for raw in cells]
    column = pl.Series(name, texts, dtype=pl.String)
    return (
        _dates(column, _unquoted(kind[4:].strip())) if kind.lower().startswith("date") else column
    )


def _dates(column: pl.Series, pattern: str) -> pl.Series:
    """By a pattern of Java's, or in ISO 8601 without one. Dates that do not fit it stay text."""
    fields = re.sub(
        r"'([^']*)'|([a-zA-Z])\2*", lambda m: m[1] or _DATE_FIELDS.get(m[0], m[0]), pattern
    )
    try:
        dates = {
            text: datetime.strptime(text, fields) if fields else datetime.fromisoformat(text)
            for text in column.drop_nulls().unique()
        }
    except ValueError:
        return column
    return pl.Series(column.name, [dates.get(text) for text in column], dtype=pl.Datetime)


def _read_sparse(rows: list[str], types: dict[str, str]) -> Table:
    """Numeric attributes make the matrix. A nominal one that a row omits has its first level."""
    from scipy.sparse import coo_array

    names = list(types)
    levels = {n: _values(kind.strip("{}")) for n, kind in types.items() if kind.startswith("{")}
    # Levels of 0 and 1 make a feature too, except in the last attribute, which is the class.
    flags = {n for n in levels if [_unquoted(one.strip()) for one in levels[n]] == ["0", "1"]}
    flags.discard(names[-1])
    features = [name for name in names if name in flags or types[name].lower().startswith(_NUMERIC)]
    position = {name: n for n, name in enumerate(features)}
    others = {n: [levels.get(n, [""])[0].strip()] * len(rows) for n in names if n not in position}
    entries = []
    for number, row in enumerate(rows):
        if "}" not in row:
            raise ValueError(f"row {number + 1} has no closing brace")
        for index, value in _ENTRY.findall(row):
            name = names[int(index)]
            if name in position:
                entries.append((number, position[name], np.nan if value == "?" else float(value)))
            else:
                others[name][number] = value
    at_row, at_column, values = np.array(entries).reshape(-1, 3).T
    where = (at_row.astype(int), at_column.astype(int))
    table = matrix_table(coo_array((values, where), shape=(len(rows), len(features))), features)
    frame = pl.DataFrame([_column(name, types[name], cells) for name, cells in others.items()])
    ignored = {column.name: "text" if column.dtype == pl.String else "date" for column in frame}
    return replace(table, other_columns=frame, ignored=ignored)
