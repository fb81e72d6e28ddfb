"""Limits on size, far above real use, that are checked before memory is spent."""

import math
from collections.abc import Sequence

from lowdim._blocks.memory import memory_limit
from lowdim._core.errors import InputError

MAX_UNPACKED_BYTES = 16 * 2**30
MAX_PACKING_RATIO = 500
"""Applies beyond `ANY_RATIO_BYTES`; real tables stay far below it."""
ANY_RATIO_BYTES = 256 * 2**20
MAX_ROWS = 2_000_000_000
MAX_COLUMNS = 10_000_000
MAX_NAMED_COLUMNS = 250_000
MAX_SHEET_CELLS = 200_000_000


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > min(MAX_UNPACKED_BYTES, max(ANY_RATIO_BYTES, MAX_PACKING_RATIO * packed)):
        raise InputError(
            f"It unpacks from {packed:,} bytes to at least {unpacked:,}, beyond the limit of "
            f"{MAX_UNPACKED_BYTES >> 30} GiB or {MAX_PACKING_RATIO} times its size. "
            "If it is a real table, unpack it first or save it as Parquet."
        )


def check_shape(shape: Sequence[int], *, cell_bytes: int = 0) -> None:
    """Refuse a declared shape beyond the limits, or beyond memory at `cell_bytes` a cell."""
    rows, columns = math.prod(shape[:1]), math.prod(shape[1:])
    shown = " × ".join(f"{size:,}" for size in shape)
    if rows > MAX_ROWS or columns > MAX_COLUMNS or min(shape, default=0) < 0:
        raise InputError(
            f"It declares a shape of {shown}, beyond the limit of {MAX_ROWS:,} rows and "
            f"{MAX_COLUMNS:,} columns. Check that the file is not damaged."
        )
    check_memory(rows * columns * cell_bytes, f"Its {shown} cells")


def check_sparse_shape(shape: Sequence[int]) -> None:
    """A sparse matrix takes memory for each row, however few values it stores."""
    check_shape(shape)
    check_shape(shape[:1], cell_bytes=64)


def check_memory(needed: int, what: str) -> None:
    if needed > memory_limit():
        raise InputError(
            f"{what} need {needed / 2**30:,.0f} GiB, more memory than lowdim may use here. "
            "CSV, Parquet and NPY files of any size can be read in part with --sample N."
        )


def check_width(columns: int) -> None:
    if columns > MAX_NAMED_COLUMNS:
        raise InputError(
            f"It has {columns:,} columns, beyond the limit of {MAX_NAMED_COLUMNS:,} for a table "
            "with a header. Save it as NPY or Matrix Market."
        )
