"""Reduce a table, whether it is in memory, streamed or on a cluster."""

from dataclasses import replace
from functools import partial
from typing import Any

from lowdim._blocks.threads import threads
from lowdim._core.stages import Run
from lowdim._findings.record import Reduction
from lowdim._model.model import FittedModel
from lowdim._model.reading import Reading
from lowdim._prepare.distances import check_distances
from lowdim._prepare.preparation import Preparation
from lowdim._workflow.assess import assess
from lowdim._workflow.clusters import fit_clusters, with_clusters
from lowdim._workflow.fit import fit_reducer, training_target
from lowdim._workflow.medians import exact_medians
from lowdim._workflow.options import ReduceOptions
from lowdim._workflow.plan import open_to_reduce, surveyed
from lowdim._workflow.write import Destination, Values, write_rows


def reduce_source(
    source: Any, options: ReduceOptions, destination: Destination, run: Run
) -> Reduction:
    """Send the reduced rows to `destination`, and return the record of the run."""
    with threads(options.jobs):
        with run.stage("read"):
            rows, plan = open_to_reduce(source, options)
        with surveyed(rows, plan, options.scheduler, run) as (passes, survey):
            with run.stage("prepare"):
                target = training_target(survey, options)
                if options.choice.takes_distances:
                    check_distances(survey.sample)
                medians = None if survey.is_whole else partial(exact_medians, passes, survey.sample)
                preparation = Preparation.fit(survey, options.prepare, medians, passes)
                prepared = preparation.transform(survey.sample)
            with run.stage("reduce"):
                fit = fit_reducer(passes, survey, preparation, prepared, target, options, run)
                reading = Reading.of(source, survey.sample, options.read)
                model = FittedModel(preparation, fit.reducer, reading)
                # A selection is written in the user's own units.
                selects = options.choice.method.kind.selects
                reduced = model.reduce(survey.sample) if selects else fit.reduced
            clusters = None
            if count := options.clusters:
                with run.stage("clusters"):
                    metric = options.choice.metric
                    clusters = fit_clusters(passes, survey, model, prepared, count, metric)
                    model = clusters.added_to(model)
            with run.stage("write"):
                is_done = survey.is_whole and len(passes.pieces) == 1
                reduce_rows = (lambda table: reduced) if is_done else model.reduce
                assign: Values | None = None
                if clusters:
                    assign = clusters.numbers if is_done else model.assign
                extremes = write_rows(passes, reduce_rows, model.written_names, destination, assign)
        with run.stage("quality"):
            record = assess(survey, prepared, fit, model, target, extremes, options, run)
            record = with_clusters(record, clusters) if clusters else record
    return replace(record, reduced=reduced)
