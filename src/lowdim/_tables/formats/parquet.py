"""Parquet files."""

import io
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from lowdim._tables.cells import Cells
from lowdim._tables.files import parsing, shown_name
from lowdim._tables.formats.arrow import EXTENSION_MARK, declared_cells, table_cells
from lowdim._tables.limits import check_shape

# Polars loads a whole row group of every column it is asked for, however few rows are wanted.
_COLUMNS_AT_ONCE = 16

_Stored = Path | bytes | IO[bytes]


def parquet_shape(source: Path | bytes) -> tuple[int, int]:
    with _opened(source) as stored:
        if file := _beyond_polars(stored):
            return file.metadata.num_rows, len(file.schema_arrow)
        scan = pl.scan_parquet(stored, glob=False)
        return scan.select(pl.len()).collect().item(), len(scan.collect_schema())


def read_parquet(source: Path | bytes) -> Cells:
    check_shape(parquet_shape(source), cell_bytes=4)
    with _opened(source) as stored:
        if file := _beyond_polars(stored):
            return table_cells(file.read())
        columns = pl.scan_parquet(stored, glob=False).collect().get_columns()
        return declared_cells(columns, _metadata(stored))


def read_parquet_rows(path: Path, start: int, count: int) -> Cells:
    with _opened(path) as stored:
        if file := _beyond_polars(stored):
            return table_cells(_rows_of(file, start, count))
        scan = pl.scan_parquet(stored, glob=False)
        width = len(scan.collect_schema())
        step = max(_COLUMNS_AT_ONCE, width // 8)
        batches = (pl.nth(range(n, min(n + step, width))) for n in range(0, width, step))
        frames = [scan.select(batch).slice(start, count).collect() for batch in batches]
        columns = [column for frame in frames for column in frame]
        return declared_cells(columns, _metadata(stored))


def scan_parquet(path: Path) -> pl.LazyFrame:
    """For its text and numbers; other columns may be left out."""
    with _opened(path) as stored:
        if file := _beyond_polars(stored):
            import pyarrow as pa
            from pyarrow.dataset import dataset

            schema = file.schema_arrow
            plain = [f for f in schema if EXTENSION_MARK not in bytes(pa.schema([f]).serialize())]
            return pl.scan_pyarrow_dataset(dataset(path, pa.schema(plain)))
        return pl.scan_parquet(stored, glob=False)


def _metadata(stored: _Stored) -> dict[str, str]:
    return pl.read_parquet_metadata(io.BytesIO(stored) if isinstance(stored, bytes) else stored)


def _beyond_polars(stored: _Stored) -> Any:
    """The file as pyarrow opens it, if it has extension types, on which an older Polars panics."""
    if hasattr(pl, "BaseExtension"):
        return None
    if EXTENSION_MARK not in b64decode(_metadata(stored).get("ARROW:schema", "")):
        return None
    from pyarrow.parquet import ParquetFile

    return ParquetFile(io.BytesIO(stored) if isinstance(stored, bytes) else stored)


def _rows_of(file: Any, start: int, count: int) -> Any:
    """Only the row groups that hold them are read."""
    sizes = np.array([file.metadata.row_group(n).num_rows for n in range(file.num_row_groups)])
    ends = np.cumsum(sizes)
    groups = np.flatnonzero((ends > start) & (ends - sizes < start + count))
    skipped = int(sizes[ends <= start].sum())
    return file.read_row_groups(groups.tolist()).slice(start - skipped, count)


@contextmanager
def _opened(source: Path | bytes) -> Iterator[_Stored]:
    """Polars reads only what it needs from a path, but takes none that is not UTF-8."""
    with parsing("a Parquet file"):
        if isinstance(source, bytes) or shown_name(str(source)) == str(source):
            yield source
        else:
            with source.open("rb") as file:
                yield file
