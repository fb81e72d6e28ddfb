"""Put new rows through a fitted model: read, review, reduce, write."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from lowdim._blocks.threads import threads
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.wording import listed
from lowdim._tables.names import default_names
from lowdim._tables.options import ReadOptions
from lowdim._tables.pieces.partitions import Partitions
from lowdim._tables.read import read_like
from lowdim._tables.roles import NOT_IN_MODEL
from lowdim._tables.write import write_frame
from lowdim._workflow.model import FittedModel, applied_frame, label_names
from lowdim._workflow.options import ApplyOptions
from lowdim._workflow.stages import Run
from lowdim._workflow.staging import RowsFile
from lowdim._workflow.stream.plan import pieces_to_apply

# The notes on new rows that a user must see even when not asking for notes.
WARNING_CODES = (
    "unlike-training",
    "unseen-categories",
    "wholly-filled-columns",
    "mostly-filled-rows",
    "extra-unnamed-columns",
)


@dataclass(frozen=True)
class Applied:
    rows: int
    notes: list[Note]


def apply_source(
    model: FittedModel, source: Any, options: ApplyOptions, rows_file: RowsFile, run: Run
) -> Applied:
    def open_rows(read: ReadOptions) -> Partitions | Table:
        pieces = pieces_to_apply(source, replace(options, read=read), model.expected)
        return pieces or read_like(source, model.expected, read)

    with threads(options.jobs):
        with run.stage("read"):
            table, notes = model.layout.read_with(open_rows, source, options.read)
        if isinstance(table, Partitions):
            from lowdim._workflow.stream.apply import apply_stream

            rows, streamed_notes = apply_stream(model, table, options, rows_file, run)
            return Applied(rows, notes + _unnamed_extras(table.head) + streamed_notes)
        notes += model.preparation.reading_notes(table) + review(model, table)
        with run.stage("reduce"):
            frame = applied_frame(model, table, reconstruct=options.reconstruct)
        with run.stage("write"):
            labels = label_names(frame, model.output_names(reconstruct=options.reconstruct))
            write_frame(frame, rows_file.path, rows_file.format, labels=labels)
    return Applied(len(frame), notes)


def read_for(model: FittedModel, source: Any) -> Table:
    """Read the model's columns from `source`, as the training table was read."""
    options = model.layout.read_options(source, {})
    return model.layout.read_with(partial(read_like, source, model.expected), source, options)[0]


def review(model: FittedModel, table: Table) -> list[Note]:
    """What a user should know of the new rows."""
    return _unnamed_extras(table) + model.preparation.review(table)


def _unnamed_extras(table: Table) -> list[Note]:
    """Without names, an extra column in front would shift all the others unseen."""
    extras = [name for name, reason in table.ignored.items() if reason == NOT_IN_MODEL]
    columns = [*table.features, *table.other_columns.columns]
    if not extras or not set(columns) <= set(default_names(len(columns))):
        return []
    message = (
        f"The columns have no names, and there are more than in training, so {listed(extras)} "
        "went unused. Check that the others stand where they did in training."
    )
    return [Note("extra-unnamed-columns", message)]
