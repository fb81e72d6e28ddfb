"""What 10x Genomics' Cell Ranger writes: three files in a folder, or one HDF5 file.

Both have the features as rows, so they are turned.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Matrix
from lowdim._core.wording import listed
from lowdim._tables.files import parsing, read_bytes
from lowdim._tables.formats import hdf5
from lowdim._tables.formats.columns import series
from lowdim._tables.formats.matrix_market import read_matrix_market
from lowdim._tables.matrices import matrix_table, transpose_matrix, with_column
from lowdim._tables.names import default_names, distinct_names, name_key, quoted
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import Expected
from lowdim._tables.trained import Sheet, sheet_among

_GENES = "Gene Expression"
# Archives put the sample's name in front, and some leave out "matrix".
_MATRIX_NAME = re.compile(r"(.*?)[-_.]?(?:matrix)?\.mtx(?:\.gz)?")
_FEATURE_FILES = ("features.tsv", "genes.tsv", "peaks.bed")


def is_10x_folder(folder: Path) -> bool:
    return any(_innermost(folder).glob("*matrix.mtx*"))


def _innermost(folder: Path) -> Path:
    """Before version 3, Cell Ranger put the files in a folder named for the genome."""
    entries = list(islice(folder.glob("[!.]*"), 2))
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else folder


def read_10x_folder(folder: Path, options: ReadOptions, known: Expected) -> Table:
    folder = _innermost(folder)
    parts = [_find(folder, *names) for names in (["matrix.mtx"], _FEATURE_FILES, ["barcodes.tsv"])]
    return _read_files(parts, options, known)


def read_10x_matrix(path: Path, options: ReadOptions, known: Expected) -> Table | None:
    """A matrix that was named directly, with the lists beside it; None if it has none."""
    if not (match := _MATRIX_NAME.fullmatch(path.name)):
        return None
    genes = _beside(path, match[1], *_FEATURE_FILES)
    barcodes = _beside(path, match[1], "barcodes.tsv")
    # A model that knows its columns by number was fitted on the bare matrix.
    is_bare = known.features and known.features[0] in default_names(2)
    if genes is None or barcodes is None or is_bare:
        return None
    table = _read_files([path, genes, barcodes], options, known)
    # --transpose refers to the file, which has cells as columns, so it must not turn them back.
    return transpose_matrix(table) if options.transpose else table


def matrix_groups(file: Any) -> list[str]:
    """In an open HDF5 file: `matrix`, or before Cell Ranger 3 one for each genome."""
    return [name for name in file if all(f"{name}/{n}" in file for n in ("barcodes", "indptr"))]


def read_10x_h5(file: Any, options: ReadOptions, known: Expected) -> Table:
    from scipy.sparse import vstack

    groups = [file[name] for name in matrix_groups(file)]
    matrices, symbols, types = [], list[str](), list[str]()
    for group in groups:
        parts = [group[part] for part in ("data", "indices", "indptr")]
        matrices.append(hdf5.load_sparse(parts, hdf5.load(group["shape"]).tolist(), by_column=True))
        is_typed = "features" in group
        symbols += (names := _texts(group["features/name" if is_typed else "gene_names"]))
        types += _texts(group["features/feature_type"]) if is_typed else [_GENES] * len(names)
    barcodes = _texts(groups[0]["barcodes"])
    if any(_texts(group["barcodes"]) != barcodes for group in groups[1:]):
        raise InputError("Its genomes list different cells. Give the folder of one genome.")
    return _cells_as_rows(vstack(matrices), symbols, types, barcodes, options, known)


def _read_files(paths: Sequence[Path], options: ReadOptions, known: Expected) -> Table:
    counts = read_matrix_market(read_bytes(paths[0])).X
    features, barcodes = _fields(paths[1]), [fields[0] for fields in _fields(paths[2])]
    if ".bed" in paths[1].suffixes:
        peaks = ["-".join(fields[1:3]) for fields in features]
        features = [[f"{fields[0]}:{span}"] for fields, span in zip(features, peaks, strict=True)]
    symbols = [fields[:2][-1] for fields in features]
    types = [fields[2] if fields[2:] else _GENES for fields in features]
    # Tools that copy this layout may write the cells as rows.
    if counts.shape == (len(barcodes), len(symbols)) != counts.shape[::-1]:
        counts = counts.T
    return _cells_as_rows(counts, symbols, types, barcodes, options, known)


def _cells_as_rows(
    counts: Matrix,
    symbols: list[str],
    types: list[str],
    barcodes: list[str],
    options: ReadOptions,
    known: Expected,
) -> Table:
    if counts.shape != (len(symbols), len(barcodes)) or len(types) != len(symbols):
        raise InputError(
            f"Its matrix is {counts.shape[0]:,} × {counts.shape[1]:,}, but it lists "
            f"{len(symbols):,} genes and {len(barcodes):,} barcodes. Use the files of one run."
        )
    names, notes = distinct_names(symbols)
    table = matrix_table(counts.T, names)
    chosen, needed = _choose_types(types, options.sheet), set(known.features)
    kept = np.array([t in chosen or n in needed for n, t in zip(names, types, strict=True)])
    if not kept.all():
        table = matrix_table(table.X[:, kept], [names[n] for n in np.flatnonzero(kept)])
        left = Counter(types[n] for n in np.flatnonzero(~kept))
        message = (
            f"Read the features of type {quoted(chosen)} alone, and left out "
            f"{listed([f'{count:,} of {name!r}' for name, count in left.items()])}. "
            "--sheet takes another type, or 'all'."
        )
        notes.insert(0, Note("feature-types", message, "--sheet"))
    table = with_column(table, pl.Series("barcode", barcodes, dtype=pl.String), "id")
    message = "Read a 10x matrix with its cells as rows and its genes as columns."
    return replace(table, notes=[Note("cells-as-rows", message, "--transpose"), *notes])


def _choose_types(types: list[str], wanted: Sheet) -> list[str]:
    """Tags and antibodies are counted on a far larger scale, and would drown the genes."""
    present = list(dict.fromkeys(types))
    if (wanted := sheet_among(wanted, [*present, "all"])) is None:
        return [_GENES] if _GENES in present else present
    choices = {"all": present} | {name_key(name): [name] for name in present}
    if name_key(str(wanted)) not in choices:
        raise InputError(
            f"It has no features of type {wanted!r}. "
            f"Choose from {quoted([*present, 'all'], 12)} with --sheet."
        )
    return choices[name_key(str(wanted))]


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
            "Give a folder that holds the three files of one run, or one run's matrix.mtx."
        )
    return next(iter(found.values()))


def _beside(matrix: Path, prefix: str, *names: str) -> Path | None:
    starts = (prefix + mark for mark in ("", *"_.-"))
    paths = (matrix.with_name("".join(parts)) for parts in product(starts, names, ("", ".gz")))
    return next((path for path in paths if path.is_file()), None)


def _fields(path: Path) -> list[list[str]]:
    with parsing("a 10x folder"):
        return [line.split("\t") for line in read_bytes(path).decode().splitlines() if line]


def _texts(dataset: Any) -> list[str]:
    return series("", hdf5.load(dataset)).cast(pl.String).to_list()
