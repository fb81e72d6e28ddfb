"""Read anything that lowdim takes as a table."""

from dataclasses import replace
from typing import Any

from lowdim._core.errors import InputError
from lowdim._core.table import Table
from lowdim._tables import sources
from lowdim._tables.gaps import blank_gaps, missing_code_notes
from lowdim._tables.labels import add_labels
from lowdim._tables.matrices import assign_roles, transpose_matrix
from lowdim._tables.options import ReadOptions
from lowdim._tables.pieces.partitions import estimate_bytes, open_partitions
from lowdim._tables.pixels import find_pictures
from lowdim._tables.plan import table_from_cells
from lowdim._tables.roles import Expected
from lowdim._tables.rows import sample_tables
from lowdim._tables.transpose import transpose_cells

_SAMPLE_IN_PIECES_BYTES = 2**28


def read_table(source: Any, options: ReadOptions) -> Table:
    """Read a path, glob, `-`, `sample:` name, array or data frame, and decide each column's role.

    A table of text alone has no features, which is no error here, since it can be encoded.
    """
    return _read(source, options, None)


def read_like(source: Any, expected: Expected, options: ReadOptions) -> Table:
    """Read new rows for a model: exactly its features, in their order, whatever they look like.

    Its id and target take their roles if the table has them. Other columns are ignored, and stay
    in `other_columns`. Columns without names are matched by position.
    """
    return _read(source, options, expected)


def _read(source: Any, options: ReadOptions, expected: Expected | None) -> Table:
    name = sources.source_name(source)
    if options.sample is not None and estimate_bytes(source) > _SAMPLE_IN_PIECES_BYTES:
        partitions = open_partitions(source, options, expected)
        if partitions is not None:
            head = partitions.head
            tables = (replace(piece.read(), notes=head.notes) for piece in partitions.pieces)
            return sample_tables(tables, options.sample, options.seed)
    with sources.naming(name):
        table = _read_all(source, options, expected)
    if options.labels is not None:
        table = add_labels(table, options)
    if options.sample is not None:
        table = sample_tables([table], options.sample, options.seed)
    return replace(table, source=name)


def _read_all(source: Any, options: ReadOptions, expected: Expected | None) -> Table:
    content = sources.load(source, options, expected.features if expected else ())
    if 0 in (content.X.shape[:1] if isinstance(content, Table) else content.frame.shape):
        raise InputError("It is empty. Give a table with at least one row.")
    if isinstance(content, Table):
        table = transpose_matrix(content) if options.transpose else content
        table = assign_roles(table, options, expected)
    else:
        cells = transpose_cells(content, options) if options.transpose else content
        table = table_from_cells(cells, options, expected)
    table = find_pictures(blank_gaps(table, options.na))
    return replace(table, notes=[*table.notes, *missing_code_notes(table)])
