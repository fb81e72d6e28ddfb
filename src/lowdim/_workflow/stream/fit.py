"""Fit the preparation and the reducer to all the rows, of which only a sample is at hand."""

from functools import partial

from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._estimators._base import check_parameters, precision_of
from lowdim._estimators._from_moments import Summary, fit_selector, merge_summaries, summarise
from lowdim._prepare.options import Task
from lowdim._prepare.preparation import Preparation
from lowdim._prepare.task import known_targets, target_values
from lowdim._workflow.fit import Supervision
from lowdim._workflow.methods import Reducer
from lowdim._workflow.options import ReduceOptions
from lowdim._workflow.stream.filling import exact_filler
from lowdim._workflow.stream.passes import Passes, Place
from lowdim._workflow.stream.survey import Survey


def fit_preparation(
    passes: Passes, survey: Survey, sample: Table, options: ReduceOptions
) -> Preparation:
    """The sample settles the choices; the figures for filling and scaling come from every row."""
    fit, stats = partial(Preparation.fit, sample, options.prepare, seed=options.seed), survey.stats
    if len(sample.X) == stats.rows:
        # As in memory to the last digit, which t-SNE would amplify.
        return fit()
    preparation = fit(stats=stats)
    if not stats.missing.any():
        return preparation
    return fit(stats=stats, filler=exact_filler(passes, survey, preparation.filler, options.seed))


def fit_on_moments(
    passes: Passes,
    survey: Survey,
    preparation: Preparation,
    prepared: Array,
    supervision: Supervision,
    options: ReduceOptions,
) -> Reducer:
    """`prepared` is the sample after the preparation."""
    shape = (survey.stats.rows, prepared.shape[1])
    reducer = Reducer.plan(options.method, shape, seed=options.seed, task=supervision.task)
    check_parameters(reducer.estimator)
    summary = _summary(passes, survey, preparation, supervision.task)
    if reducer.method == "corr":
        fit_selector(reducer.estimator, summary, shape[1], preparation.names)
    else:
        reducer.estimator._fit_moments(summary, precision_of(prepared))
    return reducer


def _summary(
    passes: Passes, survey: Survey, preparation: Preparation, task: Task | None
) -> Summary:
    """Of the prepared rows. Where scaling is all that was done to them, it needs no new pass."""
    affine = preparation.affine()
    if survey.moments and affine and not preparation.encoder.levels:
        return survey.moments.rescaled(*affine)
    work = partial(_summarise_piece, preparation, task)
    summary: Summary = passes.merged("Reducing", work, merge_summaries)
    return summary


def _summarise_piece(
    preparation: Preparation, task: Task | None, table: Table, place: Place
) -> Summary:
    prepared = preparation.transform(table)
    if task is None:
        return summarise(prepared)
    known = known_targets(table)
    y = target_values(table, task)[known]
    return summarise(prepared[known], y, by_class=task == "classify")
