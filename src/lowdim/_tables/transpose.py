"""Swap the rows and columns of a table whose features were saved as rows."""

from dataclasses import replace

import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._tables.cells import Cells
from lowdim._tables.evidence import gather
from lowdim._tables.ids import IdFinder
from lowdim._tables.kinds import column_kinds
from lowdim._tables.limits import check_width
from lowdim._tables.names import free_name, name_columns, quoted
from lowdim._tables.numbers import read_text_columns
from lowdim._tables.options import ReadOptions


def transpose_cells(cells: Cells, options: ReadOptions) -> Cells:
    """The first column of names becomes the header, and the header becomes the ids."""
    frame = cells.frame
    check_width(frame.height)
    first = frame.columns[0]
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
    body = pl.DataFrame([column for column in frame if column.name not in skipped])
    if not body.width:
        raise InputError("It has no column of numbers to transpose. Check --sep and --header.")
    header = frame[labels[0]].cast(pl.String).fill_null("") if labels else [""] * frame.height
    names, unnamed, notes = name_columns(list(header))
    common = pl.String if pl.String in body.dtypes else pl.Float64
    turned = body.cast(common).transpose(column_names=names)
    row_names = free_name("id", names) if cells.has_header else None
    if row_names is not None:
        turned = turned.insert_column(0, pl.Series(row_names, body.columns))
    if labels[1:]:
        message = f"Left out {quoted(labels[1:])} before transposing: they describe the features."
        notes.append(Note("annotation-columns", message))
    notes = [*cells.notes, *notes]
    return replace(cells, frame=turned, notes=notes, unnamed=unnamed, row_names=row_names)
