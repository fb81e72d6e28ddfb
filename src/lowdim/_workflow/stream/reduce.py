"""Reduce a table in pieces: survey, prepare, fit, measure on a sample, write."""

from dataclasses import replace

from lowdim._blocks.cluster import open_runner
from lowdim._core.notes import Note
from lowdim._core.reduction import Reduction
from lowdim._core.table import Table
from lowdim._prepare.encoding import text_columns
from lowdim._tables.pieces.partitions import Partitions
from lowdim._workflow.assess import assess
from lowdim._workflow.fit import Supervision, check_reducible, fit_reducer
from lowdim._workflow.layout import Layout
from lowdim._workflow.model import FittedModel
from lowdim._workflow.options import ReduceOptions
from lowdim._workflow.stages import Run
from lowdim._workflow.staging import RowsFile
from lowdim._workflow.stream.fit import fit_on_moments, fit_preparation
from lowdim._workflow.stream.passes import Passes
from lowdim._workflow.stream.plan import map_sample_size, report_sample_size
from lowdim._workflow.stream.sample import Draw
from lowdim._workflow.stream.survey import Survey, survey_of
from lowdim._workflow.stream.write import write_rows


def reduce_stream(
    partitions: Partitions, options: ReduceOptions, rows_file: RowsFile, run: Run
) -> tuple[Reduction, FittedModel]:
    with open_runner(options.scheduler) as runner:
        passes = Passes.over(partitions.pieces, runner, run.progress)
        with run.stage("read"):
            survey = _survey(passes, partitions, options)
            passes, sample = passes.counted(survey.piece_rows), survey.sample.named_table()
        with run.stage("prepare"):
            check_reducible(sample)
            supervision = Supervision(sample, options, missing=survey.missing_targets)
            preparation = fit_preparation(passes, survey, sample, options)
            prepared = preparation.transform(sample)
        with run.stage("reduce"):
            if options.method.method == "tsne":
                names = preparation.names
                reducer, reduced = fit_reducer(prepared, names, supervision, options, run.progress)
            else:
                reducer = fit_on_moments(
                    passes, survey, preparation, prepared, supervision, options
                )
                reduced = reducer.transform(prepared)
            model = FittedModel(preparation, reducer, Layout.of(survey.sample.table, options.read))
        with run.stage("write"):
            write_rows(passes, model, rows_file)
    with run.stage("quality"):
        record = assess(sample, prepared, reduced, model, supervision, options, run)
    return _of_all_rows(record, survey), model


def _survey(passes: Passes, partitions: Partitions, options: ReduceOptions) -> Survey:
    head, method = partitions.head, options.method.method
    size_for = map_sample_size if method == "tsne" else report_sample_size
    draw = Draw(size_for(len(head.features)), partitions.rows, options.seed, _varied(head, options))
    unsupervised = method in ("pca", "svd") or (method == "corr" and head.target_name is None)
    return survey_of(passes, draw, with_moments=unsupervised)


def _varied(head: Table, options: ReduceOptions) -> tuple[str, ...]:
    """The columns whose values settle something: the task and classes, or the categories."""
    target = (
        [head.target_name] if head.target_name and options.method.method in ("lda", "corr") else []
    )
    return (*target, *(text_columns(head) if options.prepare.encode else []))


def _of_all_rows(record: Reduction, survey: Survey) -> Reduction:
    sample, rows = survey.sample, survey.stats.rows
    record = replace(record, table=sample.table)
    if len(sample.positions) == rows:
        return record
    return replace(
        record,
        total_rows=rows,
        total_missing_cells=int(survey.stats.missing.sum()),
        sample_positions=sample.positions,
        notes=[_sample_note(record.method, len(sample.positions), rows), *record.notes],
    )


def _sample_note(method: str, sampled: int, rows: int) -> Note:
    uses = "The quality measures, the report and any note that counts or names rows"
    if method == "tsne":
        message = (
            f"Fitted the map to a random sample of {sampled:,} of the {rows:,} rows, and placed "
            f"the others on it block by block. {uses} use that sample."
        )
        return Note("fitted-on-sample", message, "--sample")
    message = (
        f"Read the {rows:,} rows in blocks, and fitted to them all. {uses} use a random sample "
        f"of {sampled:,}."
    )
    return Note("streamed", message, "--sample")
