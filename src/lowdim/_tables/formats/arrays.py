"""NPY, NPZ and IDX."""

import io
import math
import struct
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._tables.cells import Cells
from lowdim._tables.files import parsing
from lowdim._tables.formats.columns import read_array, series
from lowdim._tables.formats.soundness import check_sparse
from lowdim._tables.limits import check_shape, check_sparse_shape
from lowdim._tables.matrices import matrix_table, with_column
from lowdim._tables.names import quoted
from lowdim._tables.trained import Sheet, sheet_among

Shapes = Mapping[str, tuple[int, ...]]

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_TARGET_NAMES = ("y", "labels", "label", "target", "gnd")
_MATRIX_NAMES = ("x", "data", "fea")
# NumPy's own limit of 10,000 bytes is reached by a few hundred named fields.
_MOST_HEADER_BYTES = 2**20


def is_idx(data: bytes) -> bool:
    return len(data) >= 4 and data[:2] == b"\0\0" and data[2] in _IDX_TYPES and 0 < data[3] <= 4


def read_idx(data: bytes) -> Table:
    with parsing("an IDX file"):
        shape = struct.unpack_from(f">{data[3]}I", data, 4)
    dtype, start = np.dtype(_IDX_TYPES[data[2]]), 4 + 4 * len(shape)
    _require_cells(shape, dtype.itemsize, len(data) - start)
    values = np.frombuffer(data, dtype, math.prod(shape), start)
    return matrix_table(values.reshape(shape).copy())


def npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[np.generic]]:
    """Shape and type, checked against the file's size."""
    shape, dtype = _declared(file)
    if dtype.hasobject:
        raise InputError(
            "It holds pickled Python objects, which could run code if loaded. "
            "Save an array of numbers, or a CSV or Parquet file."
        )
    start = file.tell()
    _require_cells(shape, dtype.itemsize, file.seek(0, io.SEEK_END) - start)
    return shape, dtype


def load_npy(file: IO[bytes]) -> Array:
    shape, dtype = npy_header(file)
    check_shape(shape, cell_bytes=dtype.itemsize)
    file.seek(0)
    with parsing("an NPY file"):
        return np.lib.format.read_array(
            file, allow_pickle=False, max_header_size=_MOST_HEADER_BYTES
        )


def map_npy(path: Path) -> Array:
    with parsing("an NPY file"):
        return np.lib.format.open_memmap(path, "r", max_header_size=_MOST_HEADER_BYTES)


def _declared(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[np.generic]]:
    with parsing("an NPY file"):
        is_first = np.lib.format.read_magic(file) == (1, 0)
        read = (
            np.lib.format.read_array_header_1_0 if is_first else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = read(file, max_header_size=_MOST_HEADER_BYTES)
    return shape, dtype


def _require_cells(shape: tuple[int, ...], cell_bytes: int, size: int) -> None:
    check_shape(shape)
    if math.prod(shape) * cell_bytes > size:
        raise InputError(
            f"It declares {' × '.join(f'{n:,}' for n in shape)} values but holds only "
            f"{size // cell_bytes:,}, so it is cut short. Save or download it again."
        )


def read_npz(archive: zipfile.ZipFile, wanted: Sheet) -> Cells | Table:
    """A SciPy sparse matrix, or the one matrix among the arrays, with `y` as its target."""
    members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}

    def load(name: str) -> Array:
        with parsing("an NPZ file"):
            return load_npy(io.BytesIO(archive.read(members[name])))

    if {"format", "shape", "data"} <= members.keys():
        return _read_sparse({name: load(name) for name in members})
    with parsing("an NPZ file"):
        declared = {name: _declared(archive.open(member)) for name, member in members.items()}
    # A pickled array is never loaded, and is in the way only if it is asked for or all there is.
    pickled = [name for name, (_, dtype) in declared.items() if dtype.hasobject]
    shapes = {name: shape for name, (shape, _) in declared.items()}
    plain = {name: shape for name, shape in shapes.items() if name not in pickled}
    name, notes = choose_array(plain if plain and wanted is None else shapes, wanted)
    if pickled:
        message = f"Left out {quoted(pickled)}: pickled Python objects could run code if loaded."
        notes.append(Note("pickled-arrays", message))
    content = read_array(load(name))
    content = replace(content, notes=[*notes, *content.notes])
    if isinstance(content, Table) and (target := target_name(plain, name)):
        return with_target(content, series(target, load(target).ravel()))
    return content


def choose_array(shapes: Shapes, wanted: Sheet) -> tuple[str, list[Note]]:
    """The array that is asked for, or the only matrix, or the one with a matrix's usual name."""
    wanted = sheet_among(wanted, shapes)
    matrices = [name for name, shape in shapes.items() if shape[1:]]
    if wanted is not None:
        names = [name for name in shapes if name.lower() == str(wanted).lower()]
        names = [str(wanted)] if wanted in shapes else names
    elif len(shapes) == 1:
        names = list(shapes)
    else:
        names = [name for name in matrices if _last_name(name) in _MATRIX_NAMES] or matrices
    if len(names) != 1:
        raise InputError(
            f"It holds the arrays {quoted(list(shapes), 10)}. Choose one with --sheet."
        )
    others = [name for name in matrices if name not in (names[0], target_name(shapes, names[0]))]
    note = Note("sheet", f"Read the array {names[0]!r}, not {quoted(others)}.", "--sheet")
    return names[0], [note] if others and wanted is None else []


def target_name(shapes: Shapes, matrix: str) -> str | None:
    """The matrix's own vector, as `y_test` is for `X_test`, or one with a target's usual name.

    In a struct it is a field of the same one, lest `test.X` get the labels `train.y`.
    """
    struct, _, own = matrix.lower().rpartition(".")
    vectors = {
        _last_name(name): name
        for name, shape in sorted(shapes.items(), key=lambda item: "." in item[0])
        if shape[1:] in ((), (1,)) and shape and name != matrix
        if name.lower().rpartition(".")[0] in (struct, "")
    }
    paired = [
        own.replace(word, target, 1)
        for word in _MATRIX_NAMES
        for target in _TARGET_NAMES
        if own.startswith(word) or own.endswith(word)
    ]
    return next((vectors[name] for name in (*paired, *_TARGET_NAMES) if name in vectors), None)


def with_target(table: Table, labels: pl.Series) -> Table:
    if len(labels) != table.X.shape[0]:
        message = (
            f"Did not take the array {labels.name!r} as the target: it has {len(labels):,} values, "
            f"and the matrix as stored has {table.X.shape[0]:,} rows. Give labels with --labels."
        )
        return replace(table, notes=[*table.notes, Note("unused-target", message, "--labels")])
    note = Note("target-array", f"Took the array {labels.name!r} as the target.", "--labels")
    table = with_column(table, labels, "target")
    return replace(table, notes=[*table.notes, note])


def _last_name(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _read_sparse(arrays: dict[str, Array]) -> Table:
    from scipy import sparse

    with parsing("a sparse matrix"):
        shape = tuple(int(size) for size in arrays["shape"])
        check_sparse_shape(shape)
        layout = arrays["format"].astype(str).item()
        if layout == "coo":
            where = arrays["coords"] if "coords" in arrays else (arrays["row"], arrays["col"])
            return matrix_table(sparse.coo_array((arrays["data"], tuple(where)), shape=shape))
        if layout == "dia":
            return matrix_table(sparse.dia_array((arrays["data"], arrays["offsets"]), shape=shape))
        build = {"csr": sparse.csr_array, "csc": sparse.csc_array, "bsr": sparse.bsr_array}[layout]
        matrix = build((arrays["data"], arrays["indices"], arrays["indptr"]), shape=shape)
        check_sparse(matrix)
        return matrix_table(matrix)
