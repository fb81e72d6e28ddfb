"""Put new rows through a fitted model: read, review, reduce, write."""

from dataclasses import dataclass
from typing import Any

from lowdim._blocks.threads import threads
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._tables.options import ReadOptions
from lowdim._tables.read import read_like
from lowdim._tables.roles import Expected
from lowdim._tables.write import write_frame
from lowdim._workflow.model import FittedModel, applied_frame, label_names
from lowdim._workflow.options import ApplyOptions
from lowdim._workflow.stages import Run
from lowdim._workflow.staging import RowsFile
from lowdim._workflow.stream.plan import pieces_to_apply

# The notes on new rows that a user must see even when not asking for notes.
WARNING_CODES = ("unlike-training", "unseen-categories")


@dataclass(frozen=True)
class Applied:
    rows: int
    notes: list[Note]


def apply_source(
    model: FittedModel, source: Any, options: ApplyOptions, rows_file: RowsFile, run: Run
) -> Applied:
    expected = Expected(model.preparation.features, model.layout.id, model.layout.target)
    with threads(options.jobs):
        if partitions := pieces_to_apply(source, options, expected):
            from lowdim._workflow.stream.apply import apply_stream

            return Applied(*apply_stream(model, partitions, options, rows_file, run))
        with run.stage("read"):
            table = read_for(model, source, options.read)
            notes = table.notes + model.preparation.review(table)
        with run.stage("reduce"):
            frame = applied_frame(model, table, reconstruct=options.reconstruct)
        with run.stage("write"):
            labels = label_names(frame, model.output_names(reconstruct=options.reconstruct))
            write_frame(frame, rows_file.path, rows_file.format, labels=labels)
    return Applied(len(frame), notes)


def read_for(model: FittedModel, source: Any, options: ReadOptions) -> Table:
    """Read the model's columns from `source`."""
    features, layout = model.preparation.features, model.layout
    return read_like(source, features, options, id_name=layout.id, target_name=layout.target)
