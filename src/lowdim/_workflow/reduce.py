"""Reduce a table: read, prepare, fit, measure."""

from typing import Any

from lowdim._blocks.threads import threads
from lowdim._core.reduction import Reduction
from lowdim._core.table import Table
from lowdim._prepare.preparation import Preparation
from lowdim._tables.read import read_table
from lowdim._workflow.assess import assess
from lowdim._workflow.fit import Supervision, check_reducible, fit_reducer
from lowdim._workflow.layout import Layout
from lowdim._workflow.model import FittedModel
from lowdim._workflow.options import ReduceOptions
from lowdim._workflow.stages import Run
from lowdim._workflow.staging import RowsFile
from lowdim._workflow.stream.plan import pieces_to_reduce


def reduce_source(
    source: Any, options: ReduceOptions, rows_file: RowsFile, run: Run
) -> tuple[Reduction, FittedModel]:
    """Reduce whatever `source` is. Only a streamed run writes `rows_file`, as it goes."""
    with threads(options.jobs):
        with run.stage("read"):
            partitions = pieces_to_reduce(source, options)
        if partitions is not None:
            from lowdim._workflow.stream.reduce import reduce_stream

            return reduce_stream(partitions, options, rows_file, run)
        with run.stage("read"):
            table = read_table(source, options.read)
        return reduce_table(table, options, run)


def reduce_table(table: Table, options: ReduceOptions, run: Run) -> tuple[Reduction, FittedModel]:
    with run.stage("prepare"):
        check_reducible(table)
        supervision = Supervision(table, options)
        preparation = Preparation.fit(table, options.prepare, seed=options.seed)
        prepared = preparation.transform(table)
    with run.stage("reduce"):
        reducer, reduced = fit_reducer(
            prepared, preparation.names, supervision, options, run.progress
        )
        model = FittedModel(preparation, reducer, Layout.of(table, options.read))
    with run.stage("quality"):
        return assess(table, prepared, reduced, model, supervision, options, run), model
