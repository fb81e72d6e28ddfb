"""Make the findings that suit a method's kind, and gather them in the record of the run."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import threads
from lowdim._core.notes import Note
from lowdim._core.stages import Run
from lowdim._core.table import Table
from lowdim._core.target import Target
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import percent, plural, some_of
from lowdim._findings.anonymous import anonymous_columns
from lowdim._findings.components import Decomposition
from lowdim._findings.dominance import Extremes, column_notes
from lowdim._findings.drivers import LEADING_FEATURES, find_drivers, leading_features
from lowdim._findings.faithfulness import measure
from lowdim._findings.luck import Luck, against_shuffles
from lowdim._findings.outliers import Outliers, find_outliers, with_cells
from lowdim._findings.record import Reduction
from lowdim._findings.selection import Selection, describe_selection
from lowdim._findings.spectra import find_spectra
from lowdim._findings.wild import has_giant_count
from lowdim._methods import Method
from lowdim._methods.declaration import LargeInput
from lowdim._methods.options import METRIC
from lowdim._model.model import FittedModel
from lowdim._prepare.distances import distance_notes
from lowdim._prepare.preparation import Preparation
from lowdim._prepare.statistics import ColumnStats
from lowdim._prepare.survey import Survey
from lowdim._tables.patterns import PatternIndex
from lowdim._workflow.axes import with_axes
from lowdim._workflow.clusters import with_map_verdict
from lowdim._workflow.fit import Fit, training_rows
from lowdim._workflow.options import ReduceOptions
from lowdim._workflow.sizing import parallel_analysis


def assess(
    survey: Survey,
    prepared: Matrix,
    fit: Fit,
    model: FittedModel,
    target: Target | None,
    extremes: Extremes,
    options: ReduceOptions,
    run: Run,
) -> Reduction:
    """`prepared` is the survey's sample after the preparation, and `target` the one fitted to."""
    table, preparation, method = survey.sample, model.preparation, options.choice.method
    names, estimator, kind = preparation.names, fit.reducer.estimator, method.kind
    distances = options.choice.takes_distances
    components = outliers = selection = drivers = None
    if kind.has_components:
        components = Decomposition.of(estimator, prepared)
        outliers = _outliers(survey, preparation, prepared, len(components.axes))
    elif kind.selects:
        X, y = training_rows(prepared, table, target)
        selection = describe_selection(estimator, X, y, names, target)
    # A single pixel or distance says nothing, and a regression ranks its columns itself.
    elif not (table.image_shape or distances or kind.predicts):
        classes = target.values(table) if target and target.task == "classify" else None
        anonymous = anonymous_columns(table)
        drivers = find_drivers(prepared, names, fit.reduced, classes=classes, anonymous=anonymous)
    if selection:
        features = set(table.features)
        leading = [one.name for one in selection.kept_first if one.name in features]
    else:
        leading = leading_features(table, fit.reduced, preparation.kept)

    notes = [] if survey.is_whole else [_sample_note(method, survey)]
    notes += [*preparation.reading_notes(table.notes), *preparation.notes, *fit.notes]
    if options.choice.k is None and not any(note.option == "-k" for note in fit.notes):
        notes.append(_size_note(method, fit.reduced.shape[1], len(names), components))
    notes += [] if distances else distance_notes(table)
    if (kind.has_components or kind.is_map) and not distances:
        spread = ColumnStats.of(prepared[survey.some_rows()]).deviation
        axes = components.axes if components else None
        axis_names = model.reduced_names
        if fit.reducer.makes_factors:
            axis_names = [f"component {at + 1} before rotation" for at in range(len(axis_names))]
        notes += column_notes(preparation, spread, axes, axis_names)
    if kind.has_units and not kind.selects:
        notes += extremes.notes(model.reduced_names)
    quality = measure(
        prepared,
        fit.reduced,
        metric=options.choice.metric,
        seed=options.seed,
        is_map=kind.is_map,
        yardstick=fit.reducer.method.yardstick,
        lead_in=fit.reducer.led_in if len(fit.reducer.steps) > 1 else None,
        nested=kind.has_components and METRIC.name in options.choice.values,
    )
    spectra = None if distances else find_spectra(survey, preparation, by_variance=not kind.selects)
    settled = {"k": fit.reduced.shape[1], "scale": preparation.scale, "impute": preparation.impute}
    settled |= {"encode": options.prepare.encode, "seed": options.seed}
    optional = {
        "metric": quality.recall_by_dimensions and quality.metric,
        "clusters": options.clusters,
        "spectra": options.prepare.spectra,
        "most_variable": options.prepare.most_variable,
    }
    given = {name: value for name, value in optional.items() if value}
    record = Reduction(
        table=table,
        total_rows=survey.stats.rows,
        missing_cells=int(survey.stats.missing.sum()),
        target=target or Target.of(table),
        model=model,
        prepared=prepared,
        parameters=fit.reducer.parameters | settled | given,
        reduced=fit.reduced,
        notes=notes,
        seconds=run.seconds,
        command=run.command,
        quality=quality,
        leading_features=leading[:LEADING_FEATURES],
        dropped=PatternIndex(table.other_columns.columns).matching_any(options.read.drop),
        components=components,
        outliers=outliers,
        selection=selection,
        best_predicted=drivers,
        spectra=spectra,
    )
    return with_axes(record, fit.sizing)


def with_noise_test(record: Reduction, jobs: int | None) -> Reduction:
    """The record with its method's test against noise. It is slow, so it waits to be asked for."""
    seed = record.parameters["seed"]
    with threads(jobs):
        if record.method.tested_by_shuffling:
            test = record.noise_test or parallel_analysis(record.preparation, record.prepared, seed)
            return replace(record, noise_test=test)
        if record.method.kind.is_map and record.quality.metric != "precomputed":
            return with_map_verdict(record)
        if record.selection and record.target and not record.selection.own_verdict:
            return replace(record, luck=_luck(record, record.selection, record.target, seed))
    return record


def _luck(record: Reduction, selection: Selection, target: Target, seed: int) -> Luck | None:
    from lowdim._compare.dependence import dependence, order_dependence
    from lowdim._compare.posing import with_target

    X, y = training_rows(record.prepared, record.table, target)
    kept = [one.name for one in selection.verdicts if one.kept]
    if y is None or not kept or len(np.unique(y)) < 2:
        return None
    problem = with_target(record.table, None, target.task)
    sign = dependence(problem, seed) or order_dependence(problem)
    return against_shuffles(X, y, target, record.preparation.names, kept, seed, sign)


def _outliers(survey: Survey, preparation: Preparation, prepared: Matrix, kept: int) -> Outliers:
    table, X = survey.sample, prepared
    # Scaling makes three cells of −999999 look like a rare flag, and rounds away all the cells
    # beside one of 1e37. The screen scales dense columns itself.
    if preparation.scale in ("standard", "minmax", "mixed") and not sparse.issparse(prepared):
        X = preparation.unscaled(table)
    # Scaled as counts, a cell of 100 among ones is the only cell of its row, like any other.
    elif preparation.scale == "counts" and has_giant_count(counts := preparation.unscaled(table)):
        X = counts
    one_unit = preparation.scale in ("none", "counts")
    names, rows = preparation.names, table.sampled_from or survey.stats.rows
    found = find_outliers(X, kept, names, rows, partial(_spoken_names, table), one_unit=one_unit)
    return with_cells(found, table, preparation)


def _spoken_names(table: Table, rows: Array) -> list[str]:
    """In a sentence, an id that is a bare number would read as a value."""
    return [f"id {name}" if name.isdecimal() else name for name in table.row_names(rows)]


def _size_note(method: Method, kept: int, columns: int, components: Decomposition | None) -> Note:
    """Why there are `kept` dimensions, when the user asked for no number."""
    share = method.defaults.get("n_components", 1)
    if method.kind.selects:
        message = f"Kept {some_of(kept, columns, 'column')}, as no number was asked for."
    elif components and share < 1 and components.variance_shares[:kept].sum() >= share:
        fewest = f"the fewest that hold {percent(share)} of the variance"
        message = f"Kept {plural(kept, 'component')}: {fewest}."
    else:
        message = f"Made {plural(kept, 'dimension')}, as no number was asked for."
    return Note("default-size", message, "-k")


def _sample_note(method: Method, survey: Survey) -> Note:
    sampled, rows = len(survey.keys), survey.stats.rows
    uses = "The quality measures, the unusual rows and the report"
    if method.large_input is LargeInput.FIT_ON_SAMPLE:
        message = (
            f"Fitted {method.title} to a random sample of {sampled:,} of the {rows:,} rows, and "
            f"placed the others block by block. {uses} use that sample."
        )
        return Note("fitted-on-sample", message, "--sample")
    message = (
        f"Read the {rows:,} rows in blocks, and fitted to them all. {uses} use a random sample "
        f"of {sampled:,}."
    )
    return Note("streamed", message, "--sample")
