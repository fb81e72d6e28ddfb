"""Matrix Market files, and the folders of them that 10x Genomics' Cell Ranger writes."""

import io
from dataclasses import replace
from pathlib import Path

import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._tables.files import parsing, read_bytes
from lowdim._tables.limits import check_shape
from lowdim._tables.matrices import matrix_table, with_column
from lowdim._tables.names import distinct_names

MATRIX_MARKET_MAGIC = b"%%MatrixMarket"


def read_matrix_market(data: bytes) -> Table:
    from scipy.io import mminfo, mmread

    with parsing("a Matrix Market file"):
        rows, columns, entries = mminfo(io.BytesIO(data))[:3]
        check_shape((rows, columns))
        check_shape((rows,), cell_bytes=64)
        if entries > len(data):
            raise ValueError(f"it declares {entries:,} entries in {len(data):,} bytes")
        # SciPy's parser can read past a last line that has no end.
        return matrix_table(mmread(io.BytesIO(data + b"\n"), spmatrix=False))


def is_10x(folder: Path) -> bool:
    return any(folder.glob("*matrix.mtx*"))


def read_10x(folder: Path) -> Table:
    """Cells as rows and genes as columns, which is the other way round from the files."""
    counts = read_matrix_market(read_bytes(_find(folder, "matrix.mtx"))).X
    genes = _fields(_find(folder, "features.tsv", "genes.tsv"))
    barcodes = _fields(_find(folder, "barcodes.tsv"))
    if counts.shape != (len(genes), len(barcodes)):
        raise InputError(
            f"Its matrix is {counts.shape[0]:,} × {counts.shape[1]:,}, but it lists "
            f"{len(genes):,} genes and {len(barcodes):,} barcodes. Use the files of one run."
        )
    symbols, notes = distinct_names([fields[:2][-1] for fields in genes])
    table = matrix_table(counts.T, symbols)
    table = with_column(table, pl.Series("barcode", [fields[0] for fields in barcodes]), "id")
    message = "Read a 10x folder with its cells as rows and its genes as columns."
    return replace(table, notes=[Note("cells-as-rows", message, "--transpose"), *notes])


def _find(folder: Path, *names: str) -> Path:
    """A file by the end of its name, since archives put the sample's name in front."""
    found = {
        path.name.removesuffix(".gz"): path
        for name in names
        for ending in (".gz", "")
        for path in folder.glob(f"*{name}{ending}")
    }
    if len(found) != 1:
        raise InputError(
            f"A 10x folder needs one {' or '.join(names)}, but it has {len(found)}. "
            "Give a folder that holds the three files of one run."
        )
    return next(iter(found.values()))


def _fields(path: Path) -> list[list[str]]:
    with parsing("a 10x folder"):
        return [line.split("\t") for line in read_bytes(path).decode().splitlines() if line]
