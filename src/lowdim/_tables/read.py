"""Read anything that lowdim takes as a table."""

from dataclasses import replace

import numpy as np

from lowdim._blocks.runner import ThreadRunner
from lowdim._core.errors import InputError
from lowdim._core.forks import refuse_after_fork
from lowdim._core.notes import Note
from lowdim._core.sampling import lowest, sampling_keys
from lowdim._core.table import Table
from lowdim._core.types import Array, silent
from lowdim._tables import sources
from lowdim._tables.cells import Cells
from lowdim._tables.gaps import code_sample, with_value_notes
from lowdim._tables.labels import load_labels
from lowdim._tables.matrices import with_column
from lowdim._tables.options import ReadOptions
from lowdim._tables.pieces.partitions import Partitions, estimate_bytes, open_partitions
from lowdim._tables.pieces.passes import first_pass
from lowdim._tables.pivot import pivot_cells
from lowdim._tables.recipe import Recipe
from lowdim._tables.roles import Expected
from lowdim._tables.rows import Content, stack
from lowdim._tables.transpose import transposed
from lowdim._tables.vectors import spread_vectors

_SAMPLE_IN_PIECES_BYTES = 2**28


def read_table(source: object, options: ReadOptions, expected: Expected | None = None) -> Table:
    """Read a path, glob, `-`, `sample:` name, array or data frame, and decide each column's role.

    A table of text alone has no features, which is no error here, since it can be encoded.

    New rows for a model get exactly its `expected` features, in their order, whatever they look
    like. Its id and target take their roles if the table has them. Other columns are ignored, and
    stay in `other_columns`. Columns without names are matched by position.
    """
    refuse_after_fork()
    if options.sample is None:
        return _read_all(source, options, expected)
    is_large = estimate_bytes(source) > _SAMPLE_IN_PIECES_BYTES
    partitions = open_partitions(source, options, expected) if is_large else None
    rows = partitions or replace(_read_all(source, options, expected), positions=None)
    return _sample(rows, options.sample, options.seed)


def _read_all(source: object, options: ReadOptions, expected: Expected | None) -> Table:
    with sources.naming(source):
        content = sources.load(source, options, expected or Expected())
        sources.require_rows(content)
        content, options = _reshaped(content, options, expected or Expected())
        recipe = Recipe(options, expected)
        evidence, readings = recipe.examine(content)
        table, infinite = recipe.revised(content, evidence).table_of(content, readings, order="c")
    table = with_value_notes(table, infinite, code_sample(table, 0, evidence.rows))
    if options.labels is not None:
        ids = table.other_columns[table.id_name] if table.id_name else None
        labels, role, note = load_labels(options, evidence.rows, lambda: ids)
        table = replace(with_column(table, labels, role), notes=[*table.notes, note])
    return replace(table, source=sources.source_name(source))


def _reshaped(
    content: Content, options: ReadOptions, known: Expected
) -> tuple[Content, ReadOptions]:
    content = spread_vectors(content, options, known)
    if options.pivot is not None and isinstance(content, Cells):
        content = pivot_cells(content, options, known)
    elif options.pivot is not None and not known.features:
        raise InputError("--pivot needs a table with named columns, not a matrix.")
    return transposed(content, options, known) if options.transpose else (content, options)


def _sample(rows: Table | Partitions, count: int, seed: int) -> Table:
    """`count` random rows in their order. They do not depend on how the rows are cut."""

    def keep(total: int, table: Table, keys: Array) -> tuple[int, Table, Array]:
        kept = lowest(keys, count)
        return total, table.take(kept), keys[kept]

    passes, (total, table, _) = first_pass(
        rows,
        lambda total, t: keep(total, t, sampling_keys(t.places[0], t.X.shape[0], seed)),
        lambda a, b: keep(a[0], stack([a[1], b[1]]), np.concatenate([a[2], b[2]])),
        ThreadRunner(),
        silent,
    )
    if total <= count:
        return replace(table, notes=passes.notes, positions=None)
    note = Note("sampled-rows", f"Took a random {count:,} of the {total:,} rows.", "--sample")
    return replace(table, notes=[*passes.notes, note], sampled_from=total)
