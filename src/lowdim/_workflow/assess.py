"""Measure a finished reduction, and make the record that files and the report are made from.

What needs scikit-learn is imported on use, so that bad input is refused without waiting for it.
"""

from dataclasses import replace
from typing import Any

from lowdim._core.findings import Components, Selection
from lowdim._core.notes import Note
from lowdim._core.reduction import Reduction
from lowdim._core.sampling import sample_rows
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._prepare.statistics import ColumnStats
from lowdim._workflow import dominance
from lowdim._workflow.fit import Supervision
from lowdim._workflow.methods import SELECTORS, Reducer
from lowdim._workflow.model import FittedModel
from lowdim._workflow.options import ReduceOptions
from lowdim._workflow.stages import Run
from lowdim.quality._components import describe_components
from lowdim.quality._measure import measure

_PROJECTIONS = ("pca", "svd")
_MAPS = ("tsne", "isomap", "kpca")
_SPREAD_ROWS = 5000
_PLUMBING = ("callback", "n_jobs", "verbose", "copy", "copy_X")


def assess(
    table: Table,
    prepared: Matrix,
    reduced: Array,
    model: FittedModel,
    supervision: Supervision,
    options: ReduceOptions,
    run: Run,
) -> Reduction:
    """`prepared` and `reduced` are `table` after the model's preparation and after its reducer."""
    reducer, names = model.reducer, model.preparation.names
    quality = measure(
        prepared, reduced, metric=options.method.metric or "euclidean", seed=options.seed
    )
    components = selection = None
    if reducer.method in _PROJECTIONS:
        components = describe_components(reducer.estimator, prepared, names)
    if reducer.method in SELECTORS:
        selection = _selection(table, prepared, model, supervision)
    notes = model.preparation.reading_notes(table)
    notes += [*model.preparation.notes, *supervision.notes, *reducer.notes]
    return Reduction(
        table=table,
        total_rows=table.X.shape[0],
        prepared=prepared,
        prepared_names=names,
        method=reducer.method,
        parameters=_parameters(model, options),
        reduced=model.reduce(table) if selection else reduced,
        reduced_names=model.reduced_names,
        quality=quality,
        scores=quality.scores | _own_scores(reducer),
        notes=notes + _dominance_notes(table, prepared, reduced, model, components),
        seconds=run.seconds,
        command=run.command,
        components=components,
        selection=selection,
    )


def with_noise_test(record: Reduction, reducer: Reducer) -> Reduction:
    """The record with its method's test against noise. That refits, so only a report asks."""
    from lowdim._workflow.noise import group_test, parallel_analysis

    seed = record.parameters["seed"]
    if record.method == "pca":
        return replace(record, noise_test=parallel_analysis(record.prepared, seed=seed))
    if record.method in _MAPS:
        seen = reducer.lead_up(record.prepared)
        return replace(record, noise_test=group_test(seen, reducer.estimator, seed=seed))
    return record


def _selection(
    table: Table, prepared: Matrix, model: FittedModel, supervision: Supervision
) -> Selection:
    from lowdim._workflow.selection import describe_selection

    rows, names = supervision.known(prepared), model.preparation.names
    return describe_selection(
        model.reducer.estimator, rows, supervision.y, names, table.target_name
    )


def _own_scores(reducer: Reducer) -> dict[str, float]:
    if reducer.method in _PROJECTIONS:
        return {"variance_kept": min(1.0, float(reducer.estimator.explained_variance_ratio_.sum()))}
    if reducer.method == "tsne":
        return {"kl_divergence": float(reducer.estimator.kl_divergence_)}
    return {}


def _parameters(model: FittedModel, options: ReduceOptions) -> dict[str, Any]:
    """The estimator's parameters, with what was settled in fitting in place of what was asked."""
    reducer, preparation = model.reducer, model.preparation
    own = reducer.estimator.get_params()
    parameters = {name: value for name, value in own.items() if name not in _PLUMBING}
    if reducer.method == "tsne":
        parameters["perplexity"] = reducer.estimator.perplexity_
        parameters["pca_dims"] = sum(step.n_components for step in reducer.steps[:-1])
    return parameters | {
        "k": len(model.reduced_names),
        "scale": preparation.scaler.kind,
        "impute": preparation.filler.method,
        "encode": options.prepare.encode,
        "seed": options.seed,
    }


def _dominance_notes(
    table: Table,
    prepared: Matrix,
    reduced: Array,
    model: FittedModel,
    components: Components | None,
) -> list[Note]:
    """Selectors and LDA do not heed a column's scale, and t-SNE's axes do not heed a far row."""
    method, names = model.reducer.method, model.reduced_names
    notes = []
    if method in _PROJECTIONS + _MAPS:
        spread = ColumnStats.of(prepared[sample_rows(len(reduced), _SPREAD_ROWS, seed=0)]).deviation
        axes = components.axes if components else None
        notes += dominance.column_notes(model.preparation, spread, axes, names)
    if method not in (*SELECTORS, "tsne"):
        notes += dominance.row_notes(table, reduced, names)
    return notes
