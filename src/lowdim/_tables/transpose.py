"""Swap the rows and columns of a table whose features were saved as rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._tables.annotations import annotation_notes
from lowdim._tables.cells import Cells, spelled
from lowdim._tables.evidence import gather
from lowdim._tables.ids import IdFinder
from lowdim._tables.kinds import column_kinds
from lowdim._tables.limits import check_width
from lowdim._tables.matrices import select_features, transpose_matrix, transposed_names
from lowdim._tables.names import free_name, name_columns, quoted
from lowdim._tables.numbers import as_numbers, read_text_columns
from lowdim._tables.options import ReadOptions
from lowdim._tables.patterns import PatternIndex
from lowdim._tables.roles import Expected
from lowdim._tables.rows import Content

_SIZE_CELLS = 200_000


def transposed(
    content: Content, options: ReadOptions, known: Expected
) -> tuple[Content, ReadOptions]:
    """Also the options, less the --columns and --drop that were spent on the file's own columns."""
    if isinstance(content, Table):
        return _transpose_matrix(content, options, known)
    return _transpose_cells(content, options, known)


def _transpose_matrix(
    table: Table, options: ReadOptions, known: Expected
) -> tuple[Table, ReadOptions]:
    names = transposed_names(table)
    kept, options = _choose(table.features, table.features, names, options, known)
    return transpose_matrix(select_features(table, kept)), options


def _transpose_cells(
    cells: Cells, options: ReadOptions, known: Expected
) -> tuple[Cells, ReadOptions]:
    """The first column of names becomes the header, and the header becomes the ids."""
    frame, first = cells.frame, cells.frame.columns[0]
    check_width(frame.height)
    evidence = gather(cells, read_text_columns(frame, options.na, {}), [first])
    kinds = column_kinds(cells, evidence)
    labels = [name for name, kind in kinds.items() if kind in ("text", "date", "code")]
    if first not in labels and (
        kinds[first] == "mixed"
        or (first in cells.unnamed and cells.has_header)
        or IdFinder(cells, evidence).find_ids({first: kinds[first]})
    ):
        labels.insert(0, first)
    if cells.row_names is not None:
        labels = list(dict.fromkeys([cells.row_names, *labels]))
    skipped = {*labels, *(name for name in cells.unnamed if kinds[name] == "empty")}
    numbers = [name for name in frame.columns if name not in skipped]
    dropped = PatternIndex(frame.columns).matching_any([*options.drop, *known.dropped])
    left = [name for name in labels if name not in dropped] or labels[:1]
    header = frame[left[0]].cast(pl.String).fill_null("") if left else [""] * frame.height
    names, unnamed, notes = name_columns(list(header))
    kept, spent = _choose(frame.columns, numbers, names, options, known)
    body = pl.DataFrame([frame[name] for name in kept])
    is_text = pl.String in body.dtypes
    same = pl.DataFrame([spelled(one) if is_text else one.cast(pl.Float64) for one in body])
    turned = same.transpose(column_names=names)
    row_names = free_name("id", names) if cells.has_header else None
    if row_names is not None:
        turned = turned.insert_column(0, pl.Series(row_names, kept))
    if left[1:]:
        message = f"Left out {quoted(left[1:])} before transposing: they describe the features."
        notes.append(Note("annotation-columns", message))
    if cells.has_header and spent.columns == options.columns:
        last_text = max(map(frame.columns.index, labels), default=0)
        early = frame.columns[:last_text] if 2 * last_text < frame.width else []
        notes += annotation_notes(_sizes(body), early)
    return replace(
        cells, frame=turned, notes=[*cells.notes, *notes], unnamed=unnamed, row_names=row_names,
        categories=frozenset(), descriptions={}, clashes={},
    ), spent  # fmt: skip


def _choose(
    own: Sequence[str],
    numbers: list[str],
    results: list[str],
    options: ReadOptions,
    known: Expected,
) -> tuple[list[str], ReadOptions]:
    """Which of the `numbers` among the file's `own` columns become rows, and the options left."""
    before, after = PatternIndex(own), PatternIndex(results)
    drop = [
        part
        for one in options.drop
        for part in ([one] if before.matching(one) or after.matching(one) else one.split(","))
    ]
    # In a square table a name is on both sides. --drop then means the column that results.
    early_drop = [one for one in drop if before.matching(one) and not after.get(one)]
    samples = PatternIndex(numbers)
    early = [one for one in (*options.columns, *known.columns) if samples.matching(one)]
    chosen = samples.matching_any(early) or set(numbers)
    chosen -= before.matching_any([*early_drop, *(n for n in known.dropped if not after.get(n))])
    if not (kept := [name for name in numbers if name in chosen]):
        raise InputError(
            "It has no column of numbers to transpose. Check --sep, --header, --columns and --drop."
        )
    drop = [one for one in drop if one not in early_drop]
    columns = [one for one in options.columns if one not in early]
    for option, late in (("--drop", drop), ("--columns", columns)):
        PatternIndex([*own, *results]).required([p for p in late if not after.matching(p)], option)
    return kept, replace(options, drop=drop, columns=columns)


def _sizes(body: pl.DataFrame) -> dict[str, float]:
    """Each column's typical size, among its cells that are not 0."""
    some = body.gather_every(
        max(1, min(body.height // 20, body.height * body.width // _SIZE_CELLS))
    )
    sizes = (np.abs(values[np.isfinite(values) & (values != 0)]) for values in as_numbers(some))
    named = zip(body.columns, sizes, strict=True)
    return {name: float(np.median(size)) for name, size in named if size.size}
