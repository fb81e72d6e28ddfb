"""Arrow files, streams and tables, and what pandas and Hugging Face declare in their metadata."""

import io
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from lowdim._core.notes import Note
from lowdim._tables.cells import Cells
from lowdim._tables.files import parsing
from lowdim._tables.formats.columns import category, coded, extension_values, frame_cells
from lowdim._tables.limits import check_shape
from lowdim._tables.names import quoted, tidy

FILE_MAGIC = b"ARROW1"
EXTENSION_MARK = b"ARROW:extension:name"
_INTERVAL = b"pandas.interval"


def read_arrow(data: bytes) -> Cells:
    """By pyarrow, since Polars shows neither a file's metadata nor its dictionaries of numbers."""
    import pyarrow as pa
    from pyarrow import ipc

    with parsing("an Arrow file"):
        is_file = data.startswith(FILE_MAGIC)
        open_reader = ipc.open_file if is_file else ipc.open_stream
        try:
            table = open_reader(data).read_all()
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid, TypeError) as error:
            # pyarrow reads neither Polars' 128-bit integers nor, once pandas has taught it the
            # type of an interval, the categories of `pandas.cut`.
            if "more than 64 bits" in str(error):
                metadata = {}
            elif _INTERVAL in data:
                # Under another name, the type does not stop the schema from being read.
                metadata = _metadata(open_reader(data.replace(_INTERVAL, _INTERVAL.upper())).schema)
            else:
                raise
            frame = (pl.read_ipc if is_file else pl.read_ipc_stream)(io.BytesIO(data))
            check_shape(frame.shape, cell_bytes=4)
            return declared_cells(frame.get_columns(), metadata)
        check_shape(table.shape, cell_bytes=4)
        # Polars trusts the offsets and lengths that it is handed.
        table.validate(full=True)
        return table_cells(table)


def table_cells(source: Any) -> Cells:
    """Of anything with Arrow's stream protocol."""
    import pyarrow as pa

    table = pa.table(source)
    columns = [
        _column(stored, field.metadata).alias(field.name)
        for field, stored in zip(table.schema, table.columns, strict=True)
    ]
    return declared_cells(columns, _metadata(table.schema))


def _metadata(schema: Any) -> dict[str, str]:
    return {
        key.decode(errors="replace"): value.decode(errors="replace")
        for key, value in (schema.metadata or {}).items()
    }


def _column(stored: Any, marks: Mapping[bytes, bytes] | None = None) -> pl.Series:
    """An extension type that pyarrow has not been taught is named only in its field's `marks`."""
    import pyarrow as pa

    kind, marks = stored.type, marks or {}
    if isinstance(kind, pa.BaseExtensionType):
        metadata = getattr(kind, "__arrow_ext_serialize__", bytes)().decode(errors="replace")
        storage = _column(stored.cast(kind.storage_type))
        return extension_values(storage, kind.extension_name, metadata)
    if name := marks.get(EXTENSION_MARK):
        metadata = marks.get(b"ARROW:extension:metadata", b"").decode(errors="replace")
        return extension_values(_column(stored), name.decode(errors="replace"), metadata)
    if pa.types.is_dictionary(kind):
        return _decoded(stored)
    # Extension types inside lists and structs reach Polars only by way of a table.
    return pl.DataFrame(pa.table({"values": stored})).to_series()


def _decoded(stored: Any) -> pl.Series:
    """Each chunk has a dictionary of its own."""
    chunks = [
        coded(_column(chunk.dictionary), chunk.indices.cast("int64").fill_null(-1).to_numpy())
        for chunk in stored.chunks or [stored.combine_chunks()]
    ]
    return pl.concat(chunks)


def declared_cells(columns: list[pl.Series], metadata: Mapping[str, str]) -> Cells:
    """With the index and the categories that the writer's metadata names."""
    pandas = json.loads(metadata.get("pandas", "{}"))
    stored = [column.name for column in columns]
    # An index that merely counts is described by a dictionary, and has no column.
    index = [name for name in pandas.get("index_columns", []) if name in stored]
    categories = set(index[1:]) | {
        described.get("field_name", described["name"])
        for described in pandas.get("columns", [])
        if described["pandas_type"] == "categorical"
    }
    classes = _class_names(metadata)

    def declared(column: pl.Series) -> pl.Series:
        if column.name in classes and column.dtype.is_integer():
            return category(column.set(column < 0, None), dict(enumerate(classes[column.name])))
        return _as_category(column) if column.name in categories else column

    cells = frame_cells([declared(column) for column in columns])
    levels = [tidy(name) for name in index if tidy(name) in cells.frame]
    if levels[1:]:
        message = (
            f"The index has several levels. {levels[0]!r} names the rows; to have "
            f"{quoted(levels[1:])} in the output too, give --carry."
        )
        cells = replace(cells, notes=[*cells.notes, Note("index-levels", message, "--carry")])
    return replace(cells, row_names=next(iter(levels), None))


def _class_names(metadata: Mapping[str, str]) -> dict[str, list[str]]:
    features = json.loads(metadata.get("huggingface", "{}")).get("info", {}).get("features") or {}
    return {
        name: feature["names"]
        for name, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }


def _as_category(column: pl.Series) -> pl.Series:
    """Only numbers and text could be mistaken for amounts."""
    could_be_amount = column.dtype.is_numeric() or column.dtype in (pl.String, pl.Boolean)
    return category(column) if could_be_amount else column
