"""Arrays, sparse matrices, data frames and AnnData that are already in memory."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.table import Table
from lowdim._tables.cells import Cells
from lowdim._tables.formats import anndata, arrow
from lowdim._tables.formats.columns import frame_cells, pandas_column, read_array
from lowdim._tables.formats.json_records import record_cells
from lowdim._tables.matrices import matrix_table, with_column
from lowdim._tables.names import name_columns
from lowdim._tables.trained import Sheet

_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__")


def read_object(source: Any, sheet: Sheet) -> Cells | Table:
    if isinstance(source, Table):
        return source
    if anndata.is_anndata(source):
        return anndata.read_anndata(source, sheet)
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if "dask" in sys.modules and sys.modules["dask"].is_dask_collection(source):
        source = source.compute()
    if isinstance(source, pl.DataFrame):
        return frame_cells(source.get_columns())
    if "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame):
        return _read_pandas(source)
    if hasattr(source, "tocsr"):
        if source.ndim != 2:
            raise InputError(f"Its sparse array is {source.ndim}-D. Reshape it to rows by columns.")
        return matrix_table(source)
    try:
        if isinstance(source, np.ma.MaskedArray):
            return _read_masked(source)
        if isinstance(source, dict):
            columns = {name: _kept_category(values) for name, values in source.items()}
            return frame_cells(pl.DataFrame(columns).get_columns())
        rows = source if isinstance(source, list | tuple) else ()
        if rows and all(isinstance(row, dict) for row in rows):
            return record_cells(rows)
        if _is_arrow_table(source):
            return arrow.table_cells(source)
        _require_array_like(source)
        values = np.asarray(source)
    except InputError:
        raise
    except (ValueError, TypeError, RuntimeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"Its rows and columns do not make a table ({error}).") from error
    if values.ndim == 0:
        raise _not_a_table(source)
    return read_array(values)


def _read_masked(values: Any) -> Cells | Table:
    """With fields, as `genfromtxt(names=True, usemask=True)` gives, each has its own mask."""
    if values.dtype.names:
        return record_cells(
            [dict(zip(values.dtype.names, row, strict=True)) for row in values.tolist()]
        )
    return read_array(np.ma.filled(values.astype(np.float64), np.nan))


def _kept_category(values: Any) -> Any:
    if getattr(getattr(values, "dtype", None), "name", None) != "category":
        return values
    return pandas_column("", sys.modules["pandas"].Series(values))


def _is_arrow_table(source: Any) -> bool:
    """A single column has Arrow's stream protocol too, but is also an array."""
    is_table = hasattr(source, "column_names") or not hasattr(source, "__array__")
    return is_table and hasattr(source, "__arrow_c_stream__")


def _require_array_like(source: Any) -> None:
    """NumPy walks into anything that can be indexed, which need never end."""
    if any(hasattr(source, protocol) for protocol in _ARRAY_PROTOCOLS):
        return
    if not isinstance(source, Sequence):
        raise _not_a_table(source)
    first = source[0] if isinstance(source, list | tuple) and source else None
    if hasattr(first, "__getitem__") and not isinstance(first, str | bytes | Mapping):
        _require_array_like(first)


def _not_a_table(source: Any) -> InputError:
    return InputError(
        f"A {type(source).__name__} is not a table. Give a path, an array, a data frame or an "
        "AnnData."
    )


def _read_pandas(frame: Any) -> Cells | Table:
    """Column by column, since Polars' own conversion refuses mixed objects and loses categories."""
    pandas = sys.modules["pandas"]
    unnamed = isinstance(frame.columns, pandas.RangeIndex) and frame.columns.start == 0
    header = ["" if unnamed else _label(name) for name in frame.columns]
    ids = _index_column(frame.index)
    if header and all(getattr(dtype, "fill_value", None) == 0 for dtype in frame.dtypes):
        table = matrix_table(frame.sparse.to_coo(), name_columns(header)[0])
        return table if ids is None else with_column(table, frame_cells([ids]).frame[:, 0], "id")
    columns = [
        pandas_column(name, column) for name, (_, column) in zip(header, frame.items(), strict=True)
    ]
    if ids is None:
        return frame_cells(columns)
    cells = frame_cells([*columns, ids])
    return replace(cells, row_names=cells.frame.columns[-1])


def _index_column(index: Any) -> pl.Series | None:
    if index.nlevels == 1 and index.name is None and index.dtype.kind in "iu":
        return None
    spelled_out = index.nlevels > 1 or isinstance(index, sys.modules["pandas"].PeriodIndex)
    labels = index.to_flat_index().map(_label) if spelled_out else index
    return pandas_column(_label(index.name or "id"), labels.to_series())


def _label(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
