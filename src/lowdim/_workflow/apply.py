"""Put new rows through a fitted model, whether they are in memory, streamed or on a cluster."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

from lowdim._blocks.threads import threads
from lowdim._core.errors import InputError
from lowdim._core.notes import READING_DOUBTS, Note
from lowdim._core.stages import Run
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._core.wording import listed
from lowdim._model.model import FittedModel
from lowdim._prepare.survey import Survey
from lowdim._tables.names import default_names
from lowdim._tables.roles import NOT_IN_MODEL
from lowdim._workflow.options import ApplyOptions
from lowdim._workflow.plan import open_to_apply, surveyed
from lowdim._workflow.write import Destination, RowsFile, write_rows

# The notes on new rows that a user must see even when not asking for notes.
WARNING_CODES = (
    "unlike-training",
    "unseen-categories",
    "wholly-filled-columns",
    "mostly-filled-rows",
    "extra-unnamed-columns",
    "other-layer",
    "unseen-features",
    "flat-spectra",
    *READING_DOUBTS,
)


@dataclass(frozen=True)
class Applied:
    rows: int
    names: list[str]
    """Of the new columns."""
    notes: list[Note]


def apply_source(
    model: FittedModel, source: Any, options: ApplyOptions, destination: Destination, run: Run
) -> Applied:
    if not model.written_names:
        raise InputError(
            "This model keeps no column, as none beat chance in training, so it has nothing to "
            "apply. To keep the best few all the same, reduce again with -k."
        )
    if options.reconstruct:
        model.check_invertible()
        model = replace(model, clusters=None, outcome=None)
    if model.outcome and isinstance(destination, RowsFile) and destination.format == "npy":
        raise InputError("NPY has no names to tell predictions by. End -o in .csv or .parquet.")
    with threads(options.jobs), ExitStack() as stack:
        with run.stage("read"):
            rows, plan = open_to_apply(source, model, options.scheduler, options.read)
        passes, survey = stack.enter_context(surveyed(rows, plan, options.scheduler, run))
        if (own := model.for_table(survey.sample)) is not model:
            _check_kept_suffice(own, survey)
        model = own
        preparation, values_of, names = model.preparation, model.reduce, model.written_names
        if options.reconstruct:
            values_of, names = partial(_rebuilt, model), preparation.features
        assign = model.assign if model.clusters else None
        extras_of = model.predicted if model.outcome else None
        notes = model.reading.notes(options.read)
        notes += preparation.reading_notes(passes.notes) + _unnamed_extras(survey.sample)
        notes += preparation.review(survey)
        with run.stage("reduce"):
            write_rows(passes, values_of, names, destination, assign, extras_of)
    notes += model.outcome.notes if model.outcome else []
    if not survey.is_whole:
        notes.append(Note("streamed", f"Read the {survey.stats.rows:,} rows in blocks."))
    return Applied(survey.stats.rows, names, notes)


def _check_kept_suffice(model: FittedModel, survey: Survey) -> None:
    """Refuse the gaps that a table with all of a selection's columns would treat otherwise."""
    table = survey.sample
    gapped = list(compress(table.features, survey.stats.missing))
    if gapped and model.preparation.impute == "knn":
        raise InputError(
            f"Cells are missing in {listed(gapped)}, and the model fills them from the rows that "
            "are nearest in all its training columns. Give all those columns, fill the cells, or "
            "train again with --impute median."
        )
    if table.id_name is None and any(note.code == "blank-rows" for note in table.notes):
        raise InputError(
            "Some rows are blank, and skipping them would put the results out of line with the "
            "rows. Write NA in their cells, add an id column, or delete them."
        )


def _rebuilt(model: FittedModel, table: Table) -> Array:
    return model.reconstruct(model.reduce(table), table)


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
