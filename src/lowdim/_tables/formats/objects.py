"""Arrays, sparse matrices and data frames that are already in memory."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._tables.cells import Cells
from lowdim._tables.matrices import matrix_table
from lowdim._tables.names import name_columns


def read_object(source: Any) -> Cells | Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return frame_cells(source.get_columns())
    if "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame):
        return _read_pandas(source)
    if hasattr(source, "tocsr"):
        return matrix_table(source)
    if isinstance(source, np.ma.MaskedArray):
        source = np.ma.filled(source.astype(np.float64), np.nan)
    try:
        if isinstance(source, dict) or hasattr(source, "column_names"):
            return frame_cells(pl.DataFrame(source).get_columns())
        values = np.asarray(source)
    except (ValueError, TypeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"Its rows and columns do not make a table ({error}).") from error
    if values.ndim == 0:
        raise InputError(
            f"A {type(source).__name__} is not a table. Give a path, an array or a data frame."
        )
    return read_array(values)


def read_array(values: Array) -> Cells | Table:
    if values.dtype.names:
        return frame_cells([series(name, values[name]) for name in values.dtype.names])
    if values.dtype.kind in "OUS" and values.ndim in (1, 2) and values.size:
        columns = values.reshape(len(values), -1).T
        return frame_cells([series("", column) for column in columns])
    return matrix_table(values)


def frame_cells(columns: list[pl.Series]) -> Cells:
    """Typed columns under tidy names, with each column of vectors spread over its own columns."""
    flat = [part for column in columns for part in _flattened(column)]
    names, unnamed, notes = name_columns([column.name for column in flat])
    frame = pl.DataFrame([column.alias(name) for column, name in zip(flat, names, strict=True)])
    return Cells(frame, notes, unnamed)


def _flattened(column: pl.Series) -> list[pl.Series]:
    dtype = column.dtype
    if isinstance(dtype, pl.List) and dtype.inner.is_numeric():
        lengths = column.list.len().drop_nulls().unique()
        if len(lengths) == 1 and lengths[0]:
            return _flattened(column.list.to_array(lengths[0]))
    if isinstance(dtype, pl.Array) and dtype.inner.is_numeric():
        return [column.arr.get(n).alias(f"{column.name}_{n + 1}") for n in range(dtype.size)]
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return [series(column.name, np.fromiter(column.to_list(), dtype=object))]
    if dtype.is_float():
        # The first cell nearly always settles it, which spares a query for each column.
        starts_filled = len(column) and column[0] is not None and column[0] == column[0]
        return [column if starts_filled or not column.is_nan().all() else column.fill_nan(None)]
    if isinstance(dtype, pl.Decimal):
        return [column.cast(pl.Float64)]
    return [column.cast(pl.String) if isinstance(dtype, pl.Categorical | pl.Enum) else column]


def series(name: str, values: Array) -> pl.Series:
    """A column from NumPy values of any type; mixed objects become text."""
    if values.dtype.kind == "S":
        values = np.char.decode(values, errors="replace")
    if values.dtype.kind in "biuf":
        return pl.Series(name, values.astype(values.dtype.newbyteorder("="), copy=False))
    if values.dtype.kind in "Mm":
        return pl.Series(name, values.astype(f"{values.dtype.kind}8[us]"))
    texts = [None if value is None else str(value) for value in values.tolist()]
    return pl.Series(name, texts, dtype=pl.String)


def _read_pandas(frame: Any) -> Cells | Table:
    """Column by column, since Polars' own conversion needs pyarrow."""
    pandas = sys.modules["pandas"]
    unnamed = isinstance(frame.columns, pandas.RangeIndex) and frame.columns.start == 0
    header = ["" if unnamed else _label(name) for name in frame.columns]
    if header and all(getattr(dtype, "fill_value", None) == 0 for dtype in frame.dtypes):
        return matrix_table(frame.sparse.to_coo(), name_columns(header)[0])
    columns = [
        _pandas_column(name, column)
        for name, (_, column) in zip(header, frame.items(), strict=True)
    ]
    index = frame.index
    if index.nlevels == 1 and index.name is None and index.dtype.kind in "iu":
        return frame_cells(columns)
    labels = index.to_flat_index().map(_label) if index.nlevels > 1 else index
    cells = frame_cells([*columns, _pandas_column(_label(index.name or "id"), labels.to_series())])
    return replace(cells, row_names=cells.frame.columns[-1])


def _label(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _pandas_column(name: str, column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return series(name, column.to_numpy())
    values = column.to_numpy(dtype=object, na_value=None)
    if column.dtype.kind in "biuf":
        return pl.Series(name, values.tolist())
    return series(name, values)
