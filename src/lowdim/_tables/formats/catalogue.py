"""The formats of files: how each is told by its content, since names mislead, and who reads it."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lowdim._core.errors import InputError
from lowdim._tables import files
from lowdim._tables.formats import (
    anndata,
    arff,
    arrays,
    arrow,
    cell_ranger,
    hdf5,
    json_records,
    libsvm,
    matlab,
    matrix_market,
    parquet,
    statistical,
    unread,
    workbook,
)
from lowdim._tables.formats.columns import read_array
from lowdim._tables.formats.delimited import read_delimited
from lowdim._tables.names import quoted
from lowdim._tables.options import ReadOptions
from lowdim._tables.parts import is_table_name, passed_over_notes
from lowdim._tables.roles import Expected
from lowdim._tables.rows import Content

START_BYTES = 2**20
"""A format is told from so many first bytes."""
_BINARY_SUFFIXES = {".parquet", ".npy", ".npz", ".h5ad", ".xlsx", ".ods"}
_ZIPPED_TABLES = [
    (".csv", ".tsv", ".data"),
    (".jsonl", ".arff", ".sav", ".dta"),
    (".txt",),
    (".json",),
]


@dataclass(frozen=True)
class File:
    """What a reader is given."""

    stored: Path | bytes
    """A path only if the file is not packed, so that a library can read the part it needs."""
    options: ReadOptions
    known: Expected

    @cached_property
    def data(self) -> bytes:
        return self.stored if isinstance(self.stored, bytes) else files.read_bytes(self.stored)


@dataclass(frozen=True)
class Format:
    fits: Callable[[bytes], object]
    read: Callable[[File], Content]
    declares_types: bool = False
    """Whether the writer, not a guess, says which columns hold numbers."""


def _begins(pattern: bytes) -> Callable[[bytes], object]:
    return re.compile(pattern, re.DOTALL).match


def _read_npy(file: File) -> Content:
    stored = file.stored
    with io.BytesIO(stored) if isinstance(stored, bytes) else stored.open("rb") as stream:
        return read_array(arrays.load_npy(stream))


def _read_hdf5(file: File) -> Content:
    with hdf5.opened(file.stored, "an HDF5 file") as root:
        if "obs" in root and "var" in root and "mod" not in root:
            return anndata.read_h5ad(root, file.options.sheet)
        if cell_ranger.matrix_groups(root):
            return cell_ranger.read_10x_h5(root, file.options, file.known)
        raise unread.hdf5_refusal(root)


def _read_zip(file: File) -> Content:
    archive = files.open_archive(file.data)
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
    unread.refuse_archive(names)
    if workbook.is_workbook(archive):
        workbook.check_sheet_sizes(archive)
        return workbook.read_workbook(file.data, file.options, file.known)
    if names and all(name.endswith(".npy") for name in names):
        return arrays.read_npz(archive, file.options.sheet)
    sizes = {name: archive.getinfo(name).file_size for name in names if is_table_name(Path(name))}
    by_rank = ([name for name in sizes if name.lower().endswith(ends)] for ends in _ZIPPED_TABLES)
    if len(tables := next(filter(None, by_rank), [])) == 1:
        with files.parsing("a zip archive"):
            data = archive.read(tables[0])
        if (inner := identify(data)) is not ZIP:
            content = inner.read(replace(file, stored=data))
            notes = passed_over_notes([Path(tables[0])], {Path(n): sizes[n] for n in sizes})
            return replace(content, notes=[*content.notes, *notes])
    raise InputError(f"It is an archive of {quoted(names) or 'nothing'}. Give one table, unpacked.")


PARQUET = Format(_begins(rb"PAR1[^\t\n\r -~]"), lambda f: parquet.read_parquet(f.stored), True)
NPY = Format(_begins(rb"\x93NUMPY"), _read_npy)
ZIP = Format(_begins(rb"PK\x03\x04|PK\x05\x06"), _read_zip)
MATRIX_MARKET = Format(
    _begins(rb"%%MatrixMarket"), lambda f: matrix_market.read_matrix_market(f.data)
)
LIBSVM = Format(libsvm.is_libsvm, lambda f: libsvm.read_libsvm(f.data, f.known))
TEXT = Format(lambda start: True, lambda f: read_delimited(f.data, f.options, f.known))
_FORMATS = [
    PARQUET,
    NPY,
    ZIP,
    # A stream has no magic: it begins with a marker and the length of its schema.
    Format(_begins(rb"ARROW1\0|\xff{4}.{3}\0"), lambda f: arrow.read_arrow(f.data), True),
    Format(
        _begins(workbook.XLS_MAGIC), lambda f: workbook.read_workbook(f.data, f.options, f.known)
    ),
    Format(_begins(rb"\x89HDF\r\n\x1a\n"), _read_hdf5),
    Format(
        _begins(rb"MATLAB.{506}\x89HDF"),
        lambda f: matlab.read_matlab_hdf5(f.stored, f.options, f.known),
    ),
    Format(
        _begins(rb".{124}(?:\0\x01IM|\x01\0MI)"),
        lambda f: matlab.read_matlab(f.data, f.options, f.known),
    ),
    Format(
        _begins(rb"\$FL[23]@\(#\)|<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
        lambda f: statistical.read_statistical(f.data, f.options, f.known),
        declares_types=True,
    ),
    MATRIX_MARKET,
    Format(arrays.is_idx, lambda f: arrays.read_idx(f.data)),
    Format(arff.is_arff, lambda f: arff.read_arff(f.data, f.options)),
    Format(
        _begins(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*[\[{]|\{\s*"|\[[-+.0-9eE ]+,[-+.,0-9eE ]+\]\r?\n)'),
        lambda f: json_records.read_json(f.data, f.options, f.known),
    ),
    LIBSVM,
    TEXT,
]


def identify(data: bytes) -> Format:
    """The format that begins so. One that lowdim knows but does not read is refused."""
    unread.refuse_file(start := data[:START_BYTES])
    return next(one for one in _FORMATS if one.fits(start))


def read_stream(data: bytes, options: ReadOptions, known: Expected) -> Content:
    data = files.unpack(data)
    return identify(data).read(File(data, options, known))


def read_file(path: Path, options: ReadOptions, known: Expected) -> tuple[Content, Format]:
    if (table := cell_ranger.read_10x_matrix(path, options, known)) is not None:
        return table, MATRIX_MARKET
    # A pipe can be read only once, so only regular files are looked into first.
    start = files.first_bytes(path, START_BYTES) if path.is_file() else b""
    stored = path if start and not files.is_packed(start) else files.read_bytes(path)
    found = identify(stored if isinstance(stored, bytes) else start)
    if found is TEXT and start and path.suffix.lower() in _BINARY_SUFFIXES:
        raise InputError(
            f"It is named {path.suffix} but is not such a file. Save it again, or rename it."
        )
    return found.read(File(stored, options, known)), found
