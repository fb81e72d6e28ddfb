"""JSON Lines, and a JSON array of records."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._tables.cells import Cells
from lowdim._tables.files import as_utf8, parsing
from lowdim._tables.formats.columns import frame_cells, series
from lowdim._tables.limits import check_shape, check_width
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import Expected

_SPACE = re.compile(r"\s*")


def read_json(data: bytes, options: ReadOptions, known: Expected) -> Cells:
    """By `json`, since Polars refuses the NaN that Python writes, and reorders the keys."""
    data, _, notes = as_utf8(data, *options.encodings)
    with parsing("JSON"):
        rows = [_compact(value) for value in _values(data.decode())]
        # A model may be given one record, but nothing can be learnt from one.
        if len(rows) == 1 and (isinstance(rows[0], list) or not known.features):
            rows, found = _records_in(rows[0])
            notes += found
        cells = record_cells(rows)
    return replace(cells, notes=[*notes, *cells.notes])


def record_cells(rows: Sequence[Any]) -> Cells:
    """A column for each key that any row has, in the order of their first appearance."""
    records = [dict(_fields(row, "")) for row in rows]
    names = list(dict.fromkeys(name for record in records for name in record))
    check_width(len(names))
    check_shape((len(records), len(names)), cell_bytes=16)
    return frame_cells([_column(name, [one.get(name) for one in records]) for name in names])


def _values(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        value, position = decoder.raw_decode(text, space.end())
        yield value


def _compact(value: Any) -> Any:
    """A record's lists of numbers as arrays, which take a quarter of the memory."""
    if not isinstance(value, dict):
        return value
    return {
        key: np.array(item) if type(item) is list and set(map(type, item)) == {float} else item
        for key, item in value.items()
    }


def _records_in(document: Any) -> tuple[list[Any], list[Note]]:
    """An array's rows, or those of the one array of records in an object such as an API's reply."""
    if isinstance(document, list):
        return (document if isinstance(next(iter(document), {}), dict | list) else [document]), []
    keys = [key for key, v in document.items() if type(v) is list and v and type(v[0]) is dict]
    if len(keys) != 1:
        raise InputError(
            "It is JSON, but neither an array of records nor one record on each line. Save it so, "
            'as pandas does with to_json(orient="records"), or as CSV.'
        )
    return document[keys[0]], [Note("json-records", f"Read the records under {keys[0]!r}.")]


def _fields(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Nested keys are joined by dots. A row that is an array has columns without names."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, f"{name}.{key}" if name else str(key))
    elif value is not None or name:
        yield name, value


def _column(name: str, values: list[Any]) -> pl.Series:
    types = set(map(type, values)) - {type(None)}
    if types == {bool} or (types == {int} and all(abs(v or 0) < 2**63 for v in values)):
        return pl.Series(name, values)
    if types in ({float}, {int, float}):
        return pl.Series(name, values, dtype=pl.Float64, strict=False)
    # NaN is how Python writes a gap among texts or vectors too.
    filled = (None if isinstance(v, float) and v != v else v for v in values)
    return series(name, np.fromiter(filled, dtype=object, count=len(values)))
