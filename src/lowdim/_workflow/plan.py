"""Whether to load an input, to stream it or to refuse it, and how many rows to sample."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeAlias

from lowdim._blocks.cluster import open_runner
from lowdim._blocks.memory import memory_limit
from lowdim._core.errors import InputError
from lowdim._core.stages import Run
from lowdim._core.table import Table
from lowdim._methods import MethodChoice
from lowdim._methods.declaration import LargeInput, TargetUse
from lowdim._model.model import FittedModel
from lowdim._prepare.survey import DECIDING_ROWS, Survey, SurveyPlan
from lowdim._tables.options import ReadOptions
from lowdim._tables.pieces.partitions import Partitions, estimate_bytes, open_partitions
from lowdim._tables.pieces.passes import Passes, first_pass
from lowdim._tables.read import read_table
from lowdim._tables.roles import Expected
from lowdim._workflow.options import ReduceOptions

Rows: TypeAlias = Table | Partitions

# Above this, streaming is as fast as loading and takes far less memory.
_LARGE_CELLS = 64_000_000
# Files that the memory holds this many times over are loaded without a closer look.
_SURELY_FITS = 100
_REPORT_ROWS = 20_000
_REPORT_CELLS = 4_000_000
_MAP_ROWS = 250_000
_CLUSTER_ROWS, _CLUSTER_CELLS = 100_000, 20_000_000
_FEWEST_SAMPLE_ROWS = DECIDING_ROWS

# The table as read, as numbers and as prepared.
_BYTES_PER_CELL = 24
_BYTES_PER_MAP_ROW = 4000
# A few pieces' cross-products and one for each level of the merge, in float64.
_BYTES_PER_PRODUCT = 8 * 24
# With more columns than this, a method in memory has faster ways than their cross-products.
_WIDE = 4096


def open_to_reduce(source: Any, options: ReduceOptions) -> tuple[Rows, SurveyPlan]:
    """The table or its pieces. Work that can neither load nor stream them is refused."""
    method, remote = options.choice.method, options.scheduler is not None
    partitions = _open_if_large(source, options.read, remote, None)
    if partitions is None or not _streams(partitions, options, remote):
        return read_table(source, options.read), SurveyPlan(options.seed)
    width, on_sample = len(partitions.head.features), method.large_input is LargeInput.FIT_ON_SAMPLE
    size = min(_MAP_ROWS, _rows_that_fit(width, on_sample)) if on_sample else _report_rows(width)
    if options.clusters:
        affordable = min(_CLUSTER_CELLS // max(width, 1), _rows_that_fit(width, is_map=True))
        size = max(size, min(_CLUSTER_ROWS, affordable))
    has_target = partitions.head.target_name is not None or options.read.labels is not None
    learns = has_target and method.target is not TargetUse.UNUSED
    prepare = options.prepare
    moments = not (on_sample or learns or prepare.treatments or prepare.most_variable)
    return partitions, SurveyPlan(options.seed, size, learns, prepare.encodes, moments)


def open_to_apply(
    source: Any, model: FittedModel, scheduler: str | None, read: ReadOptions
) -> tuple[Rows, SurveyPlan]:
    partitions = _open_if_large(source, read, scheduler is not None, model.expected)
    cells = partitions.rows * len(partitions.head.features) if partitions else 0
    if partitions and (scheduler or cells > min(_LARGE_CELLS, memory_limit() // _BYTES_PER_CELL)):
        return partitions, SurveyPlan(read.seed, 1, keeps_levels=bool(model.preparation.categories))
    return read_table(source, read, model.expected), SurveyPlan(read.seed)


def load_to_compare(source: Any, options: ReadOptions) -> Table:
    if partitions := _open_if_large(source, options, False, None):
        _check_fits(partitions, "compare needs all the rows at once")
    return read_table(source, options)


@contextmanager
def surveyed(
    rows: Rows, plan: SurveyPlan, scheduler: str | None, run: Run
) -> Iterator[tuple[Passes, Survey]]:
    """Survey the rows. Later passes can use the same threads or cluster inside this block."""
    with open_runner(scheduler) as runner:
        with run.stage("read"):
            passes, survey = first_pass(rows, plan.survey, Survey.merge, runner, run.progress)
            if survey.is_whole and isinstance(rows, Partitions):
                # Merged sums round otherwise than those in memory, which t-SNE would magnify.
                survey = Survey.of(survey.sample, plan.seed)
        yield passes, replace(survey, sample=replace(survey.sample, notes=passes.notes))


def _report_rows(width: int) -> int:
    return max(_FEWEST_SAMPLE_ROWS, min(_REPORT_ROWS, _REPORT_CELLS // max(width, 1)))


def _open_if_large(
    source: Any, options: ReadOptions, remote: bool, expected: Expected | None
) -> Partitions | None:
    size = estimate_bytes(source)
    # A cell takes at least a byte.
    if not remote and size <= min(_LARGE_CELLS, memory_limit() // _SURELY_FITS):
        return None
    partitions = open_partitions(source, options, expected)
    if remote and (partitions is None or options.sample is not None):
        raise InputError(
            "A cluster reads unpacked CSV, Parquet or NPY files, without --transpose, --pivot or "
            "--sample. "
            "Save the table so, or leave out --scheduler."
        )
    if partitions is None and 2 * size > memory_limit():
        raise InputError(
            f"{source} can only be read whole, and its {size / 2**30:.1f} GiB or so will not fit, "
            f"with their copies, in {_memory()}. Save it as unpacked CSV, Parquet or NPY that "
            "needs no --transpose or --pivot: those are read in blocks, or in part with --sample N."
        )
    # The reader draws a --sample from the pieces itself.
    return partitions if options.sample is None else None


def _streams(partitions: Partitions, options: ReduceOptions, remote: bool) -> bool:
    rows, width, choice = partitions.rows, len(partitions.head.features), options.choice
    if obstacle := _obstacle(choice, min(width, options.prepare.most_variable or width)):
        if remote:
            raise InputError(f"{obstacle}, so it cannot use a cluster. Leave out --scheduler.")
        _check_fits(partitions, obstacle)
        return False
    on_sample = choice.method.large_input is LargeInput.FIT_ON_SAMPLE
    gains = not on_sample and width <= _WIDE and rows * width > _LARGE_CELLS
    return remote or gains or rows * _bytes_per_row(width, on_sample) > memory_limit()


def _obstacle(choice: MethodChoice, width: int) -> str | None:
    """Why the method cannot work on pieces, if it cannot."""
    method, need = choice.method, "needs all the rows at once"
    if method.large_input is LargeInput.NEEDS_ALL_ROWS:
        return f"{method.name} {need}"
    for option in method.options:
        if (value := choice.values.get(option.name)) in option.needs_all_rows:
            return f"{option.flag} {value} {need}"
    if method.large_input is LargeInput.FIT_ON_SAMPLE:
        return None
    if choice.device == "cuda":
        return f"--device cuda {need}"
    too_wide = width**2 * _BYTES_PER_PRODUCT > memory_limit()
    return f"With {width:,} columns, {method.name} {need}" if too_wide else None


def _check_fits(partitions: Partitions, obstacle: str) -> None:
    width = len(partitions.head.features)
    if partitions.rows * _bytes_per_row(width) > memory_limit():
        raise InputError(
            f"{obstacle}, and about {partitions.rows:,} rows of {width:,} columns will not fit in "
            f"{_memory()}. Work on part of them, as with --sample {_rows_that_fit(width)}."
        )


def _memory() -> str:
    return f"{memory_limit() / 2**30:.1f} GiB of memory"


def _bytes_per_row(width: int, is_map: bool = False) -> int:
    return max(width, 1) * _BYTES_PER_CELL + is_map * _BYTES_PER_MAP_ROW


def _rows_that_fit(width: int, is_map: bool = False) -> int:
    """A round number of rows that leaves half of the memory free."""
    rows = memory_limit() // 2 // _bytes_per_row(width, is_map)
    return max(_FEWEST_SAMPLE_ROWS, rows // 1000 * 1000)
