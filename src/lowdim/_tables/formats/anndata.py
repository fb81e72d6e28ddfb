"""AnnData, in memory or as an h5ad file: one of its matrices, with the annotations beside it."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._tables.formats import hdf5
from lowdim._tables.formats.columns import coded, pandas_column, series
from lowdim._tables.matrices import matrix_table, with_column
from lowdim._tables.names import distinct_names, quoted
from lowdim._tables.roles import ANNOTATION
from lowdim._tables.trained import Sheet, TrainedSheet, sheet_among


def is_anndata(source: Any) -> bool:
    return "anndata" in sys.modules and isinstance(source, sys.modules["anndata"].AnnData)


def read_anndata(adata: Any, wanted: Sheet) -> Table:
    has_x = "X" in adata.file if adata.isbacked else adata.X is not None
    group, name = _choose_matrix(wanted, has_x, adata.raw is not None, adata.obsm, adata.layers)
    if group == "obsm" and hasattr(frame := adata.obsm[name], "columns"):
        table = _frame_table(_columns_of(frame)[1:])
    elif group == "obsm":
        table = matrix_table(_in_memory(adata.obsm[name]))
    else:
        holder = adata.raw if group == "raw" else adata
        try:
            X = _in_memory(adata.layers[name] if group == "layers" else holder.X)
        except (AttributeError, OSError, TypeError) as error:
            raise InputError(
                f"anndata cannot load its matrix ({error}). Read the file without backed=."
            ) from error
        table = _named_table(X, [str(gene) for gene in holder.var_names])
    return _annotated(_noting_other_layer(table, wanted, group), *_columns_of(adata.obs))


def read_h5ad(file: Any, wanted: Sheet) -> Table:
    """`file` is open. Before anndata 0.7, frames and `obsm` were records, and `raw/` was `raw.`."""
    obsm, layers = file.get("obsm", ()), file.get("layers", ())
    fields = obsm.dtype.names if hasattr(obsm, "dtype") else None
    raw = "raw." if "raw.X" in file else "raw/"
    group, name = _choose_matrix(wanted, "X" in file, f"{raw}X" in file, fields or obsm, layers)
    if group != "obsm":
        matrix, var = (f"{raw}X", f"{raw}var") if group == "raw" else (f"{group}/{name}", "var")
        genes = _stored_columns(file[var], only_index=True)[0]
        table = _named_table(_stored_matrix(file[matrix]), genes.cast(pl.String).to_list())
    elif fields:
        table = matrix_table(hdf5.load(obsm)[name])
    elif "column-order" in obsm[name].attrs:
        table = _frame_table(_stored_columns(obsm[name])[1:])
    else:
        table = matrix_table(_stored_matrix(obsm[name]))
    return _annotated(_noting_other_layer(table, wanted, group), *_stored_columns(file["obs"]))


def _choose_matrix(
    wanted: Sheet, has_x: bool, has_raw: bool, obsm: Iterable[str], layers: Iterable[str]
) -> tuple[str, str]:
    """The group that holds it, and its name there."""
    places = dict([("X", ("", "X"))] * has_x + [("raw", ("raw", "X"))] * has_raw)
    places |= {name: ("obsm", name) for name in obsm} | {n: ("layers", n) for n in layers if n}
    name = str(sheet_among(wanted, places) or "X")
    if name not in places:
        cure = f"Choose from {quoted(list(places), 12)} with --sheet." if places else "Give it one."
        raise InputError(f"It has no matrix {name!r}. {cure}")
    return places[name]


def _noting_other_layer(table: Table, wanted: Sheet, group: str) -> Table:
    """Layers share their genes, so nothing else shows that a model got another one."""
    if group or not isinstance(wanted, TrainedSheet) or wanted.name == "X":
        return table
    message = (
        f"The model was fitted on {wanted.name!r}, which this AnnData lacks, so X was read. "
        "Check that X holds the same kind of values, such as raw or normalised counts."
    )
    return replace(table, notes=[*table.notes, Note("other-layer", message, "--sheet")])


def _named_table(X: Matrix, genes: list[str]) -> Table:
    if len(genes) != X.shape[1]:
        raise ValueError("its genes and its matrix differ in size")
    names, notes = distinct_names(genes)
    return replace(matrix_table(X, names), notes=notes)


def _frame_table(columns: list[pl.Series]) -> Table:
    numeric = [c for c in columns if c.dtype.is_numeric() or c.dtype == pl.Boolean]
    if not numeric:
        raise InputError("That obsm entry holds no numbers. Choose another with --sheet.")
    X = np.column_stack([column.cast(pl.Float64).to_numpy() for column in numeric])
    table = _named_table(X, [column.name for column in numeric])
    if others := [column.name for column in columns if column.name not in table.features]:
        message = f"Left out {quoted(others)} of the obsm entry, as they hold no amounts."
        return replace(table, notes=[*table.notes, Note("text-columns", message)])
    return table


def _annotated(table: Table, cells: pl.Series, *annotations: pl.Series) -> Table:
    if len(cells) != table.X.shape[0]:
        raise ValueError("its annotations and its matrix differ in size")
    free, _ = distinct_names([*table.features, *(column.name for column in annotations)])
    plain = [c.cast(pl.String) if c.dtype == pl.Categorical else c for c in (cells, *annotations)]
    others = pl.DataFrame(dict(zip(free[len(table.features) :], plain[1:], strict=True)))
    ignored = dict.fromkeys(others.columns, ANNOTATION)
    table = replace(table, other_columns=others, ignored=ignored)
    return with_column(table, plain[0].alias("cell"), "id")


def _in_memory(X: Any) -> Matrix:
    """A backed or lazy matrix is loaded, and a view loses its tie to the AnnData."""
    if hasattr(X, "to_memory"):
        X = X.to_memory()
    elif hasattr(X, "compute"):
        X = X.compute()
    return X if hasattr(X, "tocsr") else np.asarray(X)


def _columns_of(frame: Any) -> list[pl.Series]:
    """A data frame's index, then its columns. One of lists is of no use beside the matrix."""
    columns = (pandas_column(str(name), column) for name, column in frame.items())
    index = pl.Series([str(name) for name in frame.index], dtype=pl.String)
    return [index, *(column for column in columns if not column.dtype.is_nested())]


def _stored_matrix(node: Any) -> Matrix:
    if hasattr(node, "dtype"):
        return hdf5.load(node)
    layout = str(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format")))
    if "csc" not in layout and "csr" not in layout:
        raise InputError(f"That entry is stored as {layout}, not as a matrix. Give --sheet.")
    shape = node.attrs.get("shape", node.attrs.get("h5sparse_shape"))
    parts = [node[part] for part in ("data", "indices", "indptr")]
    return hdf5.load_sparse(parts, shape, by_column="csc" in layout)


def _stored_columns(node: Any, *, only_index: bool = False) -> list[pl.Series]:
    """A stored data frame's index, then its columns."""
    if hasattr(node, "dtype"):
        records = hdf5.load(node)
        return [_field(node.file, name, records[name]) for name in records.dtype.names or ()]
    names = [node.attrs["_index"], *(() if only_index else node.attrs.get("column-order", ()))]
    return [_stored_column(node, str(name)) for name in names]


def _field(file: Any, name: str, values: Array) -> pl.Series:
    levels = file.get(f"uns/{name}_categories")
    return (
        series(name, values) if levels is None else coded(series(name, hdf5.load(levels)), values)
    )


def _stored_column(frame: Any, name: str) -> pl.Series:
    node = frame[name]
    if f"__categories/{name}" in frame:
        return coded(series(name, hdf5.load(frame["__categories"][name])), hdf5.load(node))
    if hasattr(node, "dtype"):
        return series(name, hdf5.load(node))
    if "codes" in node:
        return coded(_stored_column(node, "categories").alias(name), hdf5.load(node["codes"]))
    return series(name, hdf5.load(node["values"])).set(pl.Series(hdf5.load(node["mask"])), None)
