"""AnnData's h5ad: the matrix X, or a layer, with the cells' annotations beside it."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lowdim._core.errors import InputError, import_extra
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._tables.files import parsing
from lowdim._tables.formats.objects import series
from lowdim._tables.limits import check_shape
from lowdim._tables.matrices import matrix_table, with_column
from lowdim._tables.names import distinct_names, quoted

HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"


def read_h5ad(source: Path | bytes, wanted: str | int | None) -> Table:
    h5py = import_extra("h5py", extra="h5ad", purpose="Reading an h5ad file")
    opened = io.BytesIO(source) if isinstance(source, bytes) else source
    with parsing("an h5ad file"), h5py.File(opened, "r") as file:
        if "obs" not in file or "var" not in file:
            raise InputError("It is an HDF5 file, but not AnnData. Save it as h5ad or Parquet.")
        path = _choose_matrix(file, wanted)
        X = _matrix(file[path])
        names, notes = None, list[Note]()
        if not path.startswith("obsm/"):
            genes = _annotations(file["raw/var" if path == "raw/X" else "var"])[0]
            names, notes = distinct_names(genes.cast(pl.String).to_list())
        cells, *annotations = _annotations(file["obs"])
        if len(cells) != X.shape[0] or (names and len(names) != X.shape[1]):
            raise ValueError("its annotations and its matrix differ in size")
    table = matrix_table(X, names)
    free, _ = distinct_names([*table.features, *(column.name for column in annotations)])
    others = pl.DataFrame(dict(zip(free[len(table.features) :], annotations, strict=True)))
    ignored = dict.fromkeys(others.columns, "annotation")
    table = replace(table, other_columns=others, ignored=ignored, notes=notes)
    return with_column(table, cells.alias("cell"), "id")


def _choose_matrix(file: Any, wanted: str | int | None) -> str:
    paths = {"X": "X", "raw": "raw/X"} | {
        name: f"{group}/{name}" for group in ("obsm", "layers") for name in file.get(group, ())
    }
    paths = {name: path for name, path in paths.items() if path in file}
    name = "X" if wanted is None else str(wanted)
    if name not in paths:
        raise InputError(
            f"It has no matrix {name!r}. Choose from {quoted(list(paths))} with --sheet."
        )
    return paths[name]


def _load(dataset: Any) -> Array:
    check_shape(dataset.shape, cell_bytes=dataset.dtype.itemsize)
    if dataset.external or dataset.is_virtual:
        raise ValueError("its values are kept in other files")
    return np.asarray(dataset.asstr()[()] if dataset.dtype.kind == "O" else dataset[()])


def _matrix(node: Any) -> Matrix:
    if hasattr(node, "dtype"):
        return _load(node)
    from scipy.sparse import csc_array, csr_array

    layout = str(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format")))
    shape = tuple(int(n) for n in node.attrs.get("shape", node.attrs.get("h5sparse_shape")))
    check_shape(shape)
    parts = tuple(_load(node[part]) for part in ("data", "indices", "indptr"))
    matrix = (csc_array if "csc" in layout else csr_array)(parts, shape=shape)
    matrix.check_format(full_check=True)
    return matrix


def _annotations(node: Any) -> list[pl.Series]:
    """A stored data frame's index, then its columns."""
    if hasattr(node, "dtype"):
        records = _load(node)
        return [series(name, records[name]) for name in records.dtype.names or ()]
    names = [node.attrs["_index"], *node.attrs.get("column-order", ())]
    return [_column(node, str(name)) for name in names]


def _column(frame: Any, name: str) -> pl.Series:
    node = frame[name]
    if f"__categories/{name}" in frame:
        codes, levels = _load(node), series(name, _load(frame["__categories"][name]))
    elif hasattr(node, "dtype"):
        return series(name, _load(node))
    elif "codes" in node:
        codes, levels = _load(node["codes"]), _column(node, "categories").alias(name)
    else:
        return series(name, _load(node["values"])).set(pl.Series(_load(node["mask"])), None)
    return levels.gather(pl.Series(codes).set(pl.Series(codes < 0), None))
