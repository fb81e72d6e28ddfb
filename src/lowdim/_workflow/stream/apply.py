"""Put a table through a model in pieces: survey, review, write."""

from lowdim._blocks.cluster import open_runner
from lowdim._core.notes import Note
from lowdim._tables.pieces.partitions import Partitions
from lowdim._workflow.model import FittedModel
from lowdim._workflow.options import ApplyOptions
from lowdim._workflow.stages import Run
from lowdim._workflow.staging import RowsFile
from lowdim._workflow.stream.passes import Passes
from lowdim._workflow.stream.plan import report_sample_size
from lowdim._workflow.stream.sample import Draw
from lowdim._workflow.stream.survey import survey_of
from lowdim._workflow.stream.write import write_rows


def apply_stream(
    model: FittedModel, partitions: Partitions, options: ApplyOptions, rows_file: RowsFile, run: Run
) -> tuple[int, list[Note]]:
    """The number of rows written, and the notes on them."""
    preparation = model.preparation
    size = report_sample_size(len(preparation.features))
    draw = Draw(size, partitions.rows, options.read.seed, tuple(preparation.encoder.levels))
    with open_runner(options.scheduler) as runner:
        passes = Passes.over(partitions.pieces, runner, run.progress)
        with run.stage("read"):
            survey = survey_of(passes, draw)
            sample, rows = survey.sample.named_table(), survey.stats.rows
            notes = preparation.reading_notes(sample) + preparation.review(sample, survey.stats)
        with run.stage("write"):
            passes = passes.counted(survey.piece_rows)
            write_rows(passes, model, rows_file, reconstruct=options.reconstruct)
    if len(sample.X) < rows:
        message = (
            f"Read the {rows:,} rows in blocks. Any note that counts or names rows speaks of a "
            f"random sample of {len(sample.X):,}."
        )
        notes.append(Note("streamed", message, "--sample"))
    return rows, notes
