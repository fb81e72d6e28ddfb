"""Parquet and Arrow files."""

import json
from dataclasses import replace
from pathlib import Path

import polars as pl

from lowdim._tables.cells import Cells
from lowdim._tables.files import parsing
from lowdim._tables.formats.objects import frame_cells
from lowdim._tables.limits import check_shape

PARQUET_MAGIC = b"PAR1"
ARROW_MAGIC = b"ARROW1"
# Polars loads a whole row group of every column it is asked for, however few rows are wanted.
_COLUMNS_AT_ONCE = 16


def parquet_shape(source: Path | bytes) -> tuple[int, int]:
    with parsing("a Parquet file"):
        scan = pl.scan_parquet(source, glob=False)
        return scan.select(pl.len()).collect().item(), len(scan.collect_schema())


def read_parquet(source: Path | bytes) -> Cells:
    check_shape(parquet_shape(source), cell_bytes=4)
    with parsing("a Parquet file"):
        return _with_index(source, pl.scan_parquet(source, glob=False).collect().get_columns())


def read_parquet_rows(path: Path, start: int, count: int) -> Cells:
    with parsing("a Parquet file"):
        scan = pl.scan_parquet(path, glob=False)
        width = len(scan.collect_schema())
        step = max(_COLUMNS_AT_ONCE, width // 8)
        batches = (pl.nth(range(n, min(n + step, width))) for n in range(0, width, step))
        frames = [scan.select(batch).slice(start, count).collect() for batch in batches]
        return _with_index(path, [column for frame in frames for column in frame])


def read_arrow(data: bytes) -> Cells:
    with parsing("an Arrow file"):
        return frame_cells(pl.read_ipc(data).get_columns())


def _with_index(source: Path | bytes, columns: list[pl.Series]) -> Cells:
    """pandas saves its index as a column, and says which in the file's metadata."""
    metadata = pl.read_parquet_metadata(source)
    index = json.loads(metadata.get("pandas", "{}")).get("index_columns", [])
    cells = frame_cells(columns)
    return replace(cells, row_names=next((n for n in cells.frame.columns if n in index), None))
