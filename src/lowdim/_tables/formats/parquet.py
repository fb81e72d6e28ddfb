"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import polars as pl

from lowdim._tables.cells import Cells
from lowdim._tables.files import parsing, shown_name
from lowdim._tables.formats.arrow import declared_cells
from lowdim._tables.limits import check_shape

# Polars loads a whole row group of every column it is asked for, however few rows are wanted.
_COLUMNS_AT_ONCE = 16


def parquet_shape(source: Path | bytes) -> tuple[int, int]:
    with _opened(source) as stored:
        scan = pl.scan_parquet(stored, glob=False)
        return scan.select(pl.len()).collect().item(), len(scan.collect_schema())


def read_parquet(source: Path | bytes) -> Cells:
    check_shape(parquet_shape(source), cell_bytes=4)
    with _opened(source) as stored:
        columns = pl.scan_parquet(stored, glob=False).collect().get_columns()
        return declared_cells(columns, pl.read_parquet_metadata(stored))


def read_parquet_rows(path: Path, start: int, count: int) -> Cells:
    with _opened(path) as stored:
        scan = pl.scan_parquet(stored, glob=False)
        width = len(scan.collect_schema())
        step = max(_COLUMNS_AT_ONCE, width // 8)
        batches = (pl.nth(range(n, min(n + step, width))) for n in range(0, width, step))
        frames = [scan.select(batch).slice(start, count).collect() for batch in batches]
        columns = [column for frame in frames for column in frame]
        return declared_cells(columns, pl.read_parquet_metadata(stored))


def scan_parquet(path: Path) -> pl.LazyFrame:
    with _opened(path) as stored:
        return pl.scan_parquet(stored, glob=False)


@contextmanager
def _opened(source: Path | bytes) -> Iterator[Path | bytes | IO[bytes]]:
    """Polars reads only what it needs from a path, but takes none that is not UTF-8."""
    with parsing("a Parquet file"):
        if isinstance(source, bytes) or shown_name(str(source)) == str(source):
            yield source
        else:
            with source.open("rb") as file:
                yield file
