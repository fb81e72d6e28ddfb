"""Write tables as CSV that is safe to open in a spreadsheet, as Parquet, or as NPY."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from lowdim._tables.files import shown_name
from lowdim._tables.names import as_written

# A spreadsheet runs a cell that begins with one of these, unless it is just a number.
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = r"^[-+]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$|^[-+]$"
# Where the decimal mark is a comma, a spreadsheet splits lines at semicolons instead.
_INNER_FORMULA = r"([;\t\r\n])([ \"]*(?:[=@＝＠]|[+\-＋－][0-9.,]*[^0-9.,;\s]))"


def write_blocks(
    blocks: Iterable[pl.DataFrame], path: Path, format: str, *, labels: Sequence[str] = ()
) -> None:
    """Write frames with the same columns as one file, holding one at a time.

    NPY holds numbers alone, so it leaves out text and the `labels` columns.
    """
    if format == "parquet":
        try:
            _write_parquet((block.rename(as_written) for block in blocks), path)
        except pl.exceptions.ComputeError as error:
            # Polars reports a full disk as a fault of the Parquet file.
            _, is_of_disk, cause = str(error).partition("underlying IO error: ")
            if is_of_disk:
                raise OSError(cause) from error
            raise
    elif format == "npy":
        _write_npy((_numbers(block, labels) for block in blocks), path)
    else:
        _write_csv(blocks, path)


def _write_csv(blocks: Iterable[pl.DataFrame], path: Path) -> None:
    """Text is quoted here, since Polars quotes only what its own separator calls for."""
    with path.open("wb") as file:
        for number, block in enumerate(blocks):
            if number == 0:
                names = pl.Series(list(map(as_written, block.columns)))
                header = [*_csv_text(names[:1], True), *_csv_text(names[1:], False)]
                file.write(f"{','.join(header)}\n".encode())
            safe = pl.DataFrame([_for_csv(column, n == 0) for n, column in enumerate(block)])
            safe.write_csv(file, include_header=False, quote_style="never")


def _for_csv(column: pl.Series, starts_line: bool) -> pl.Series:
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return _csv_text(column.cast(pl.String), starts_line)
    return column.dt.to_string() if column.dtype == pl.Duration else column


def _csv_text(texts: pl.Series, starts_line: bool) -> pl.Series:
    """Fields in which a spreadsheet finds no formula, whichever separator it assumes."""
    is_formula = texts.str.contains(_FORMULA) & ~texts.str.contains(_NUMBER)
    safe = ("'" + texts).zip_with(is_formula.fill_null(False), texts)
    needs_quotes = texts.str.contains(f'^$|[,"\r\n]|{_INNER_FORMULA}')
    if not starts_line:
        # Under another separator, a quote that follows a comma is an ordinary character.
        safe = safe.str.replace_all(_INNER_FORMULA, "${1}'${2}")
    in_quotes = '"' + safe.str.replace_all('"', '""', literal=True) + '"'
    return in_quotes.zip_with(needs_quotes.fill_null(False), safe).alias(texts.name)


def _write_parquet(blocks: Iterator[pl.DataFrame], path: Path) -> None:
    """Polars cannot append to Parquet, so blocks wait on disk and are then streamed into one."""
    first, second = next(blocks), next(blocks, None)
    # Polars takes no path that is not UTF-8.
    beside = path.parent if shown_name(str(path.parent)) == str(path.parent) else None
    with path.open("wb") as file:
        if second is None:
            first.write_parquet(file)
            return
        with tempfile.TemporaryDirectory(prefix=".lowdim-", dir=beside) as folder:
            scans = []
            for number, block in enumerate(chain([first, second], blocks)):
                block.write_parquet(part := Path(folder) / f"{number}.parquet", compression="lz4")
                scans.append(pl.scan_parquet(part, glob=False))
            pl.concat(scans, how="vertical_relaxed").sink_parquet(file)


def _numbers(block: pl.DataFrame, labels: Sequence[str]) -> np.ndarray:
    columns = [c for c in block if c.dtype.is_numeric() and c.name not in labels]
    return pl.DataFrame(columns).to_numpy(order="c") if columns else np.empty((len(block), 0))


def _write_npy(blocks: Iterator[np.ndarray], path: Path) -> None:
    """The header holds the row count, so it is written again last. NumPy leaves room for that."""
    first = next(blocks)
    dtype = np.dtype(np.float32 if first.dtype == np.float32 else np.float64)
    header, rows = {"descr": dtype.str, "fortran_order": False}, 0
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header | {"shape": first.shape})
        for block in chain([first], blocks):
            file.write(block.astype(dtype, copy=False).tobytes())
            rows += len(block)
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header | {"shape": (rows, first.shape[1])})
