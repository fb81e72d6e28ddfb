"""Whether to load an input, to stream it or to refuse it, and how many rows to sample."""

from typing import Any

from lowdim._blocks.memory import memory_limit
from lowdim._core.errors import InputError
from lowdim._tables.options import ReadOptions
from lowdim._tables.pieces.partitions import Partitions, estimate_bytes, open_partitions
from lowdim._tables.roles import Expected
from lowdim._workflow.options import ApplyOptions, MethodOptions, ReduceOptions

# Above this, streaming is as fast as loading and takes far less memory.
_LARGE_CELLS = 64_000_000
# Files that the memory holds this many times over are loaded without a closer look.
_SURELY_FITS = 100
_REPORT_ROWS = 20_000
_REPORT_CELLS = 4_000_000
_MAP_ROWS = 250_000
_FEWEST_SAMPLE_ROWS = 1000

# The table as read, as numbers and as prepared.
_BYTES_PER_CELL = 24
_BYTES_PER_MAP_ROW = 4000
# A few pieces' cross-products and one for each level of the merge, in float64.
_BYTES_PER_PRODUCT = 8 * 24
# With more columns than this, a method in memory has faster ways than their cross-products.
_WIDE = 4096


def pieces_to_reduce(source: Any, options: ReduceOptions) -> Partitions | None:
    """The pieces to stream, or None to load the input. Work that can do neither is refused."""
    remote = options.scheduler is not None
    partitions = _open_if_large(source, options.read, remote, None)
    return partitions if partitions and _streams(partitions, options.method, remote) else None


def pieces_to_apply(source: Any, options: ApplyOptions, expected: Expected) -> Partitions | None:
    remote = options.scheduler is not None
    partitions = _open_if_large(source, options.read, remote, expected)
    if partitions is None or remote:
        return partitions
    cells = partitions.rows * len(partitions.head.features)
    return partitions if cells > min(_LARGE_CELLS, memory_limit() // _BYTES_PER_CELL) else None


def check_loadable(source: Any, options: ReadOptions) -> None:
    """Refuse files that are too large to compare methods on."""
    partitions = _open_if_large(source, options, False, None)
    if partitions is not None:
        _check_fits(partitions, "compare", "compare needs all the rows at once")


def report_sample_size(width: int) -> int:
    return min(_REPORT_ROWS, max(_FEWEST_SAMPLE_ROWS, _REPORT_CELLS // max(width, 1)))


def map_sample_size(width: int) -> int:
    return min(_MAP_ROWS, _rows_that_fit(width, "tsne"))


def _open_if_large(
    source: Any, options: ReadOptions, remote: bool, expected: Expected | None
) -> Partitions | None:
    size = estimate_bytes(source)
    # A cell takes at least a byte.
    if not remote and size <= min(_LARGE_CELLS, memory_limit() // _SURELY_FITS):
        return None
    partitions = open_partitions(source, options, expected)
    if remote and (partitions is None or options.sample is not None):
        raise InputError(
            "A cluster reads unpacked CSV, Parquet or NPY files, without --transpose or --sample. "
            "Save the table so, or leave out --scheduler."
        )
    if partitions is None and 2 * size > memory_limit():
        raise InputError(
            f"{source} can only be read whole, and its {size / 2**30:.1f} GiB or so will not fit, "
            f"with their copies, in {_memory()}. Save it as unpacked CSV, Parquet or NPY that "
            "needs no --transpose: those are read in blocks, or in part with --sample N."
        )
    # The reader draws a --sample from the pieces itself.
    return partitions if options.sample is None else None


def _streams(partitions: Partitions, method: MethodOptions, remote: bool) -> bool:
    rows, width = partitions.rows, len(partitions.head.features)
    obstacle = _obstacle(method, width)
    if obstacle is None:
        gains = method.method != "tsne" and width <= _WIDE and rows * width > _LARGE_CELLS
        return remote or gains or not _fits(partitions, method.method)
    if remote:
        raise InputError(f"{obstacle}, so it cannot use a cluster. Leave out --scheduler.")
    _check_fits(partitions, method.method, obstacle)
    return False


def _fits(partitions: Partitions, method: str) -> bool:
    return partitions.rows * _bytes_per_row(len(partitions.head.features), method) <= memory_limit()


def _check_fits(partitions: Partitions, method: str, obstacle: str) -> None:
    if not _fits(partitions, method):
        width = len(partitions.head.features)
        raise InputError(
            f"{obstacle}, and about {partitions.rows:,} rows of {width:,} columns will not fit in "
            f"{_memory()}. Work on part of them, as with --sample {_rows_that_fit(width, method)}."
        )


def _memory() -> str:
    return f"{memory_limit() / 2**30:.1f} GiB of memory"


def _obstacle(method: MethodOptions, width: int) -> str | None:
    """Why the method cannot work on pieces, if it cannot."""
    if method.method in ("chi2", "isomap", "kpca"):
        return f"{method.method} needs all the rows at once"
    if method.corr_method not in (None, "pearson"):
        return f"The {method.corr_method} correlation, unlike pearson, needs all the rows at once"
    if method.method == "tsne":
        return None
    if method.device == "cuda":
        return "--device cuda needs all the rows at once"
    if width**2 * _BYTES_PER_PRODUCT > memory_limit():
        return f"With {width:,} columns, {method.method} needs all the rows at once"
    return None


def _bytes_per_row(width: int, method: str) -> int:
    return width * _BYTES_PER_CELL + (_BYTES_PER_MAP_ROW if method == "tsne" else 0)


def _rows_that_fit(width: int, method: str) -> int:
    """A round number of rows that leaves half of the memory free."""
    rows = memory_limit() // 2 // _bytes_per_row(width, method)
    return max(_FEWEST_SAMPLE_ROWS, rows // 1000 * 1000)
