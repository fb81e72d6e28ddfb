"""Parquet files."""

from pathlib import Path

import polars as pl

from lowdim._tables.cells import Cells
from lowdim._tables.files import parsing
from lowdim._tables.formats.arrow import declared_cells
from lowdim._tables.limits import check_shape

# Polars loads a whole row group of every column it is asked for, however few rows are wanted.
_COLUMNS_AT_ONCE = 16


def parquet_shape(source: Path | bytes) -> tuple[int, int]:
    with parsing("a Parquet file"):
        scan = scan_parquet(source)
        return scan.select(pl.len()).collect().item(), len(scan.collect_schema())


def read_parquet(source: Path | bytes) -> Cells:
    check_shape(parquet_shape(source), cell_bytes=4)
    with parsing("a Parquet file"):
        columns = scan_parquet(source).collect().get_columns()
        return declared_cells(columns, pl.read_parquet_metadata(source))


def read_parquet_rows(path: Path, start: int, count: int) -> Cells:
    with parsing("a Parquet file"):
        scan = scan_parquet(path)
        width = len(scan.collect_schema())
        step = max(_COLUMNS_AT_ONCE, width // 8)
        batches = (pl.nth(range(n, min(n + step, width))) for n in range(0, width, step))
        frames = [scan.select(batch).slice(start, count).collect() for batch in batches]
        columns = [column for frame in frames for column in frame]
        return declared_cells(columns, pl.read_parquet_metadata(path))


def scan_parquet(source: Path | bytes) -> pl.LazyFrame:
    return pl.scan_parquet(source, glob=False)
