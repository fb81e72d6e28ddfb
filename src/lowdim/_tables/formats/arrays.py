"""NPY, NPZ and IDX."""

import io
import math
import struct
import zipfile
from dataclasses import replace
from typing import IO

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._tables.cells import Cells
from lowdim._tables.files import parsing
from lowdim._tables.formats.objects import read_array
from lowdim._tables.limits import check_shape
from lowdim._tables.matrices import matrix_table, with_column
from lowdim._tables.names import quoted

NPY_MAGIC = b"\x93NUMPY"
_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_TARGET_NAMES = ("y", "labels", "label", "target")


def is_idx(data: bytes) -> bool:
    return len(data) >= 4 and data[:2] == b"\0\0" and data[2] in _IDX_TYPES and 0 < data[3] <= 4


def read_idx(data: bytes) -> Table:
    with parsing("an IDX file"):
        shape = struct.unpack_from(f">{data[3]}I", data, 4)
    dtype, start = np.dtype(_IDX_TYPES[data[2]]), 4 + 4 * len(shape)
    _require_cells(shape, dtype.itemsize, len(data) - start)
    values = np.frombuffer(data, dtype, math.prod(shape), start)
    return matrix_table(values.reshape(shape).copy())


def npy_header(file: IO[bytes], size: int) -> tuple[tuple[int, ...], np.dtype[np.generic]]:
    """Shape and type, checked against the file's `size`."""
    with parsing("an NPY file"):
        if np.lib.format.read_magic(file) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    if dtype.hasobject:
        raise InputError(
            "It holds pickled Python objects, which could run code if loaded. "
            "Save an array of numbers, or a CSV or Parquet file."
        )
    _require_cells(shape, dtype.itemsize, size - file.tell())
    return shape, dtype


def load_npy(file: IO[bytes], size: int) -> Array:
    shape, dtype = npy_header(file, size)
    check_shape(shape, cell_bytes=dtype.itemsize)
    file.seek(0)
    with parsing("an NPY file"):
        return np.lib.format.read_array(file, allow_pickle=False)


def _require_cells(shape: tuple[int, ...], cell_bytes: int, size: int) -> None:
    check_shape(shape)
    if math.prod(shape) * cell_bytes > size:
        raise InputError(
            f"It declares {' × '.join(f'{n:,}' for n in shape)} values but holds only "
            f"{size // cell_bytes:,}, so it is cut short. Save or download it again."
        )


def read_npz(archive: zipfile.ZipFile, wanted: str | int | None) -> Cells | Table:
    """A SciPy sparse matrix, or the one matrix among the arrays, with `y` as its target."""
    members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}

    def load(name: str) -> Array:
        with parsing("an NPZ file"):
            return load_npy(io.BytesIO(archive.read(members[name])), members[name].file_size)

    if {"format", "shape", "data"} <= members.keys():
        return _read_sparse({name: load(name) for name in members})
    name = _choose_array(archive, members, wanted)
    content = read_array(load(name))
    target = next((other for other in members if other.lower() in _TARGET_NAMES), name)
    if isinstance(content, Table) and target != name:
        labels = load(target)
        if labels.shape == content.X.shape[:1]:
            note = Note("target-array", f"Took the array {target!r} as the target.", "--labels")
            content = with_column(content, pl.Series(target, labels), "target")
            return replace(content, notes=[note])
    return content


def _choose_array(
    archive: zipfile.ZipFile, members: dict[str, zipfile.ZipInfo], wanted: str | int | None
) -> str:
    names = list(members)
    if wanted is not None:
        names = [name for name in names if name.lower() == str(wanted).lower()]
    elif len(names) > 1:
        with parsing("an NPZ file"):
            shapes = {
                n: npy_header(archive.open(members[n]), members[n].file_size)[0] for n in names
            }
        matrices = [name for name in names if len(shapes[name]) > 1]
        names = [name for name in matrices if name.lower() in ("x", "data")] or matrices
    if len(names) != 1:
        raise InputError(
            f"It holds the arrays {quoted(list(members), 10)}. Choose one with --sheet."
        )
    return names[0]


def _read_sparse(arrays: dict[str, Array]) -> Table:
    from scipy import sparse

    with parsing("a sparse matrix"):
        shape = tuple(int(size) for size in arrays["shape"])
        check_shape(shape)
        check_shape(shape[:1], cell_bytes=64)
        layout = arrays["format"].astype(str).item()
        if layout == "coo":
            where = arrays["coords"] if "coords" in arrays else (arrays["row"], arrays["col"])
            return matrix_table(sparse.coo_array((arrays["data"], tuple(where)), shape=shape))
        if layout == "dia":
            return matrix_table(sparse.dia_array((arrays["data"], arrays["offsets"]), shape=shape))
        build = {"csr": sparse.csr_array, "csc": sparse.csc_array, "bsr": sparse.bsr_array}[layout]
        matrix = build((arrays["data"], arrays["indices"], arrays["indptr"]), shape=shape)
        matrix.check_format(full_check=True)
        return matrix_table(matrix)
