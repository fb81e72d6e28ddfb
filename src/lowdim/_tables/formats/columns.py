"""Typed columns as `Cells`: categories stay categories, and vectors are spread over columns."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._tables.cells import Cells, spelled
from lowdim._tables.limits import check_shape, check_width
from lowdim._tables.matrices import matrix_table
from lowdim._tables.names import name_columns, quoted

_MOST_KEY_BYTES = 64
_SPARK_VECTOR = ("type", "size", "indices", "values")
# pandas counts periods from 1970 as NumPy does, in these units.
_PERIOD_UNITS = {"Y": "Y", "A": "Y", "Q": "3M", "M": "M", "D": "D", "h": "h", "min": "m", "s": "s"}


def read_array(values: Array) -> Cells | Table:
    if values.dtype.names:
        return frame_cells([series(name, values[name]) for name in values.dtype.names])
    if values.dtype.kind in "OUS" and values.ndim in (1, 2) and values.size:
        columns = values.reshape(len(values), -1).T
        return frame_cells([series("", column) for column in columns])
    return matrix_table(values)


def frame_cells(columns: list[pl.Series]) -> Cells:
    """Under tidy names. A column of Polars' `Categorical` or `Enum` type is declared a category."""
    flat, uneven = list[pl.Series](), []
    for column in _unnested(columns):
        flat += (parts := _flattened(column))
        if (
            _holds_vectors(column.dtype)
            and parts[0].dtype == pl.String
            and (parts[0] != "[]").any()
        ):
            uneven.append(column.name)
    names, unnamed, notes = name_columns([column.name for column in flat])
    named = [column.alias(name) for column, name in zip(flat, names, strict=True)]
    categories = frozenset(c.name for c in named if isinstance(c.dtype, pl.Categorical | pl.Enum))
    if uneven:
        message = f"The lists in {quoted(uneven)} differ in length, so they are no features."
        notes.append(Note("uneven-vectors", f"{message} To use them, give them one length."))
    frame = pl.DataFrame([c.cast(pl.String) if c.name in categories else c for c in named])
    return Cells(frame, notes, unnamed, categories=categories)


def category(column: pl.Series, labels: Mapping[Any, str] | None = None) -> pl.Series:
    """Codes as a category, under their `labels` where they have one. A stored 2.0 is 2."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
        texts = column.cast(pl.String).str.replace(r"\.0$", "")
    else:
        texts = column.cast(pl.String)
    if labels:
        codes = category(pl.Series(list(labels), strict=False)).cast(pl.String)
        texts = texts.replace(codes, pl.Series(list(labels.values()), dtype=pl.String))
    return texts.cast(pl.Categorical)


def series(name: str, values: Array) -> pl.Series:
    """A column from NumPy values of any type; mixed objects become text."""
    if values.dtype.kind == "S":
        values = np.char.decode(values, errors="replace")
    if values.dtype.kind in "biuf":
        return pl.Series(name, values.astype(values.dtype.newbyteorder("="), copy=False))
    if values.dtype.kind in "Mm":
        return pl.Series(name, values.astype(f"{values.dtype.kind}8[us]"))
    objects = values.tolist()
    if (vectors := _vectors(objects)) is not None:
        return vectors.alias(name)
    texts = pl.Series(name, [None if one is None else str(one) for one in objects], dtype=pl.String)
    floats = [row for row, one in enumerate(objects) if isinstance(one, float | np.floating)]
    return texts.scatter(floats, spelled(texts[floats].cast(pl.Float64))) if floats else texts


def pandas_column(name: str, column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return series(name, column.to_numpy())
    if column.dtype.name == "category":
        levels = pandas_column(name, column.cat.categories.to_series())
        return coded(levels, column.cat.codes.to_numpy())
    if column.dtype.name.startswith("period"):
        return series(name, column.dt.to_timestamp().to_numpy())
    if "dictionary" in column.dtype.name:
        return pandas_column(name, column.astype(object).astype("category"))
    values = column.to_numpy(dtype=object, na_value=None)
    if column.dtype.kind in "biuf":
        return pl.Series(name, values.tolist())
    return series(name, values)


def coded(levels: pl.Series, codes: Array) -> pl.Series:
    """A category from each row's position among the `levels`, which is negative if missing."""
    positions = pl.Series(codes).set(pl.Series(codes < 0), None)
    if levels.dtype.is_nested() or levels.dtype == pl.Binary:
        levels = _as_text(levels)
    return (levels if levels.dtype.is_temporal() else category(levels)).gather(positions)


def _vectors(objects: list[Any]) -> pl.Series | None:
    """Objects that are all lists or arrays of numbers, or missing, as a column of lists."""
    rows: list[Array | None] = []
    for one in objects:
        if one is None:
            rows.append(None)
            continue
        if not isinstance(one, list | tuple) and not getattr(one, "shape", ()):
            return None
        try:
            row = np.asarray(one).ravel()
            row = row.astype(np.float64) if row.dtype.kind == "O" else row
        except (ValueError, TypeError, OverflowError):
            return None
        if row.dtype.kind not in "biuf":
            return None
        rows.append(row)
    if not (dtypes := {row.dtype for row in rows if row is not None}):
        return None
    dtype = np.result_type(*dtypes, np.float32)
    return pl.Series([None if row is None else pl.Series(row.astype(dtype)) for row in rows])


def _holds_vectors(dtype: Any) -> bool:
    if not isinstance(dtype, pl.List | pl.Array):
        return False
    return dtype.inner.is_numeric() or dtype.inner == pl.Boolean or _holds_vectors(dtype.inner)


def _unnested(columns: Iterable[pl.Series]) -> Iterator[pl.Series]:
    """A struct's fields are columns, named as JSON's nested keys are."""
    for column in columns:
        if isinstance(column.dtype, pl.Struct) and column.struct.fields and not _is_spark(column):
            prefix = column.name and f"{column.name}."
            yield from _unnested(one.alias(prefix + one.name) for one in column.struct.unnest())
        else:
            yield column


def _flattened(column: pl.Series) -> list[pl.Series]:
    dtype: Any = column.dtype
    if hasattr(dtype, "ext_name"):
        extension = column.ext.storage(), dtype.ext_name(), dtype.ext_metadata()
        return _flattened(extension_values(*extension))
    if isinstance(dtype, pl.Struct) and _is_spark(column):
        return _flattened(_spark_vectors(column))
    if _holds_vectors(dtype) and (elements := _elements(column)):
        names = (column.name and f"{column.name}_{n + 1}" for n in range(len(elements)))
        return [element.alias(name) for element, name in zip(elements, names, strict=True)]
    if dtype.is_nested() or dtype == pl.Binary:
        return [_as_text(column)]
    if dtype == pl.Object:
        return _flattened(series(column.name, np.fromiter(column.to_list(), dtype=object)))
    if dtype.is_float():
        # The first cell nearly always settles it, which spares a query for each column.
        starts_filled = len(column) and column[0] is not None and column[0] == column[0]
        return [column if starts_filled or not column.is_nan().all() else column.fill_nan(None)]
    return [column.cast(pl.Float64) if isinstance(dtype, pl.Decimal) else column]


def _as_text(column: pl.Series) -> pl.Series:
    """Bytes too many for a key, such as a picture's, would be taken for the id if spelled out."""
    values = (
        "(binary)" if isinstance(value, bytes) and len(value) > _MOST_KEY_BYTES else value
        for value in column.to_list()
    )
    texts = [None if value is None else str(value) for value in values]
    return pl.Series(column.name, texts, dtype=pl.String)


def _elements(column: pl.Series) -> list[pl.Series]:
    """A column for each number of the vectors or tensors; none if they differ in shape."""
    if isinstance(column.dtype, pl.List):
        # An empty list is how many writers store a missing vector.
        column = pl.select(pl.when(column.list.len() > 0).then(column)).to_series()
        if len(lengths := column.list.len().drop_nulls().unique()) != 1:
            return []
        column = column.list.to_array(lengths[0])
    if not isinstance(column.dtype, pl.Array):
        return [column.cast(pl.Float64) if isinstance(column.dtype, pl.Decimal) else column]
    check_width(column.dtype.size)
    inner = [_elements(column.arr.get(n)) for n in range(column.dtype.size)]
    return [element for elements in inner for element in elements] if all(inner) else []


def extension_values(stored: pl.Series, name: str, metadata: str | None) -> pl.Series:
    """Of Arrow's extension types, only the tensors store amounts."""
    if name == "pandas.period":
        frequency = json.loads(metadata or "{}").get("freq", "").split("-")[0]
        if unit := _PERIOD_UNITS.get(frequency):
            periods = stored.fill_null(np.iinfo(np.int64).min).to_numpy()
            return series(stored.name, periods.view(f"M8[{unit}]"))
    return category(stored) if stored.dtype.is_numeric() else stored


def _is_spark(struct: pl.Series) -> bool:
    return set(struct.struct.fields) == set(_SPARK_VECTOR)


def _spark_vectors(column: pl.Series) -> pl.Series:
    """Spark ML stores each vector whole (type 1), or as its size and its non-zeros (type 0)."""
    kind, size, indices, values = map(column.struct.field, _SPARK_VECTOR)
    is_sparse = (kind == 0).fill_null(False)
    widths = size.zip_with(is_sparse, values.list.len().cast(size.dtype)).drop_nulls().unique()
    if not is_sparse.any():
        return values.alias(column.name)
    if len(widths) != 1:
        return _as_text(column)
    check_shape((len(column), widths[0]), cell_bytes=16)
    X = np.full((len(column), widths[0]), np.nan)
    for row, sparse, at, numbers in zip(X, is_sparse, indices, values, strict=True):
        if sparse:
            row[:] = 0
            row[at.to_numpy()] = numbers.to_numpy()
        elif numbers is not None:
            row[:] = numbers.to_numpy()
    return pl.Series(column.name, X)
