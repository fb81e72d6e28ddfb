"""Weka's ARFF, dense and sparse."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.table import Table
from lowdim._tables.cells import Cells
from lowdim._tables.files import as_utf8, parsing
from lowdim._tables.matrices import matrix_table
from lowdim._tables.names import name_columns

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)")
_VALUE = re.compile(rf"\s*({_QUOTED}|[^,]*?)\s*,")
_ENTRY = re.compile(rf"([0-9]+)\s+({_QUOTED}|[^,}}\s]+)")
_NUMERIC = ("numeric", "real", "integer")


def is_arff(data: bytes) -> bool:
    return bool(re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*(?:%[^\n]*\n\s*)*@relation\b", data))


def read_arff(data: bytes, encoding: str | None) -> Cells | Table:
    data, _, notes = as_utf8(data, encoding)
    stripped = (line.strip() for line in data.decode().split("\n"))
    lines = [line for line in stripped if line and not line.startswith("%")]
    start = next((n for n, line in enumerate(lines) if line.lower().startswith("@data")), None)
    if start is None or not (rows := lines[start + 1 :]):
        raise InputError("It has no rows under @data, so it may be cut short. Save it again.")
    attributes = [match for line in lines[:start] if (match := _ATTRIBUTE.match(line))]
    names, unnamed, name_notes = name_columns([_unquoted(match[1]) for match in attributes])
    types = dict(zip(names, (match[2].strip() for match in attributes), strict=True))
    notes += name_notes
    with parsing("an ARFF file"):
        if rows[0].startswith("{"):
            return replace(_read_sparse(rows, types), notes=notes)
        columns = zip(*(_split(row, len(names)) for row in rows), strict=True)
        frame = pl.DataFrame(dict(zip(names, columns, strict=True)))
    return Cells(frame, notes, unnamed, separator=",")


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if value.startswith(("'", '"')) else value


def _values(text: str) -> list[str]:
    if "'" not in text and '"' not in text:
        return text.split("," if "," in text else None)
    return [_unquoted(value) for value in _VALUE.findall(text + ",")]


def _split(row: str, width: int) -> list[str]:
    values = _values(row)
    # A row may end with a separator, or with its weight in braces.
    if len(values) == width + 1 and values[-1].strip()[:1] in ("", "{"):
        values.pop()
    if len(values) != width:
        raise ValueError(f"a row has {len(values)} values for {width} attributes")
    return values


def _read_sparse(rows: list[str], types: dict[str, str]) -> Table:
    """Numeric attributes make the matrix. A nominal one that a row omits has its first level."""
    from scipy.sparse import coo_array

    names = list(types)
    levels = {n: _values(kind.strip("{}")) for n, kind in types.items() if kind.startswith("{")}
    features = [
        name
        for name, kind in types.items()
        if kind.lower().startswith(_NUMERIC)
        or (name != names[-1] and [level.strip() for level in levels.get(name, [])] == ["0", "1"])
    ]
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
                others[name][number] = _unquoted(value)
    at_row, at_column, values = np.array(entries).reshape(-1, 3).T
    where = (at_row.astype(int), at_column.astype(int))
    table = matrix_table(coo_array((values, where), shape=(len(rows), len(features))), features)
    frame = pl.DataFrame([pl.Series(n, cells).replace("?", None) for n, cells in others.items()])
    return replace(table, other_columns=frame, ignored=dict.fromkeys(others, "text"))
