"""JSON Lines, and a JSON array of records."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeGuard

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._tables.cells import Cells
from lowdim._tables.files import as_utf8, parsing
from lowdim._tables.formats.columns import category, frame_cells, series
from lowdim._tables.limits import check_shape, check_width
from lowdim._tables.names import name_key, tidy
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import Expected
from lowdim._tables.spelling import kind_of

_SPACE = re.compile(r"\s*")


def read_json(data: bytes, options: ReadOptions, known: Expected) -> Cells:
    """By `json`, since Polars refuses the NaN that Python writes, and reorders the keys."""
    data, _, notes = as_utf8(data, *options.encodings)
    with parsing("JSON"):
        rows = [_compact(value) for value in _values(data.decode())]
        # A model may be given one record, but nothing can be learnt from one.
        if len(rows) == 1 and not _is_record_for(known, rows[0]):
            cells = _document_cells(rows[0])
        elif all(map(_is_exchange, rows)):
            cells = record_cells([{k: v for part in row for k, v in part.items()} for row in rows])
        elif all(map(_is_records, rows)):
            cells = record_cells([record for page in rows for record in page])
        else:
            cells = _row_cells(rows)
    return replace(cells, notes=[*notes, *cells.notes])


def record_cells(rows: Sequence[Any]) -> Cells:
    return frame_cells(_record_columns(rows))


def _record_columns(rows: Sequence[Any], prefix: str = "") -> list[pl.Series]:
    """A column for each key that any row has, in the order of their first appearance."""
    records = [dict(_fields(row, prefix)) for row in rows]
    names = list(dict.fromkeys(name for record in records for name in record))
    check_width(len(names))
    check_shape((len(records), len(names)), cell_bytes=16)
    columns = []
    for name in names:
        values = [record.get(name) for record in records]
        # An API wraps its one answer, such as an embedding, in a list.
        if any(map(_is_filled, values)) and all(
            _is_records(value) and len(value) == 1 for value in filter(_is_filled, values)
        ):
            columns += _record_columns([value[0] if value else {} for value in values], name)
        else:
            columns.append(_column(name, values))
    return columns


def _is_records(value: Any) -> TypeGuard[list[dict[str, Any]]]:
    return type(value) is list and bool(value) and type(value[0]) is dict


def _is_exchange(value: Any) -> bool:
    """Whether it is one record in parts, such as a request and its response, and not a page."""
    if not _is_records(value) or len(value) < 2 or not all(type(part) is dict for part in value):
        return False
    return all(3 * len(a.keys() & b) < len(a.keys() | b) for a, b in pairwise(value))


def _is_filled(value: Any) -> bool:
    return bool(value) if type(value) is list else value is not None


def _is_record_for(known: Expected, value: Any) -> bool:
    """Whether a lone object is one new row, and not a wrapper around rows."""
    if not known.features or not isinstance(value, dict):
        return False
    if not any(map(_is_records, value.values())):
        return True
    return name_key(known.features[0]) in map(name_key, record_cells([value]).frame.columns)


def _document_cells(document: Any) -> Cells:
    """An array's rows, or those of the one array of records in an object such as an API's reply."""
    if isinstance(document, list):
        is_nested = isinstance(next(iter(document), {}), dict | list)
        return _row_cells(document if is_nested else [document])
    keys = [key for key, value in document.items() if _is_records(value)]
    if len(keys) != 1:
        raise InputError(
            "It is JSON, but neither an array of records nor one record on each line. Save it so, "
            'as pandas does with to_json(orient="records"), or as CSV.'
        )
    columns, schema = _record_columns(document[keys[0]]), document.get("schema")
    # pandas' orient="table" declares its categories, and its index as the primary key.
    schema = schema if isinstance(schema, dict) and "pandas_version" in schema else {}
    index = [str(name) for name in schema.get("primaryKey", [])]
    declared = {str(field["name"]) for field in schema.get("fields", []) if "constraints" in field}
    cells = frame_cells([category(c) if c.name in {*declared, *index[1:]} else c for c in columns])
    note = Note("json-records", f"Read the records under {keys[0]!r}.")
    row_names = next((name for name in map(tidy, index) if name in cells.frame), None)
    return replace(cells, notes=[note, *cells.notes], row_names=row_names)


def _row_cells(rows: list[Any]) -> Cells:
    """Arrays with text among their values are rows of cells, the first perhaps a header."""
    if not rows or not all(type(row) is list for row in rows) or str not in map(type, rows[0]):
        return record_cells(rows)
    if len(set(map(len, rows))) > 1:
        raise InputError("Its rows differ in length. Write null for a missing value.")
    is_header = rows[1:] and all(type(v) is str and kind_of(v) == "word" for v in rows[0])
    names, body = (rows[0], rows[1:]) if is_header else ([""] * len(rows[0]), rows)
    check_width(len(names))
    values = map(list, zip(*body, strict=True))
    return frame_cells([_column(*pair) for pair in zip(names, values, strict=True)])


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
