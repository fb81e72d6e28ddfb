"""Fit the reducer: to the rows at hand or, if they are a sample, to the moments of them all."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.stages import Run
from lowdim._core.table import Table
from lowdim._core.target import Target, known_targets
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import plural
from lowdim._methods.declaration import LargeInput, TargetUse
from lowdim._model.reducer import Reducer
from lowdim._prepare.preparation import Preparation
from lowdim._prepare.survey import Survey
from lowdim._tables.pieces.passes import Passes
from lowdim._workflow.options import ReduceOptions
from lowdim._workflow.sizing import Sizing, settle_size

if TYPE_CHECKING:
    from lowdim._estimators._from_moments import Summary


@dataclass(frozen=True, eq=False)
class Fit:
    reducer: Reducer
    reduced: Array
    """The survey's sample, reduced."""
    notes: list[Note]
    sizing: Sizing


def training_target(survey: Survey, options: ReduceOptions) -> Target | None:
    """The target, if the method learns from one. Refuses a table that it cannot be fitted to."""
    method, table, n_rows = options.choice.method, survey.sample, survey.stats.rows
    if n_rows < 2:
        rows = plural(n_rows, "row")
        raise InputError(f"{table.source} has {rows} of data, and a reduction needs at least 2.")
    if method.target is TargetUse.UNUSED:
        return None
    if (target := Target.of(table, options.task)) is None:
        if method.target is TargetUse.OPTIONAL and not options.task:
            return None
        raise InputError(
            f"{method.name} needs a target. Name its column with --target, or use --labels."
        )
    if survey.missing_targets == n_rows:
        raise InputError(f"The target {target.name} is empty. Choose another --target.")
    if method.target is TargetUse.CLASSES and target.task == "regress":
        raise InputError(
            f"{method.name} needs classes, and {target.name} is taken for an amount. If its values "
            "are classes, add --task classify; otherwise use -m corr, -m pls or -m pca."
        )
    return target


def training_rows(X: Matrix, table: Table, target: Target | None) -> tuple[Matrix, Array | None]:
    """Of `X`, which holds the table's rows, those that have a target, and their targets."""
    if target is None:
        return X, None
    known = known_targets(table)
    return X if known.all() else X[np.flatnonzero(known)], target.values(table)[known]


def fit_reducer(
    passes: Passes,
    survey: Survey,
    preparation: Preparation,
    prepared: Matrix,
    target: Target | None,
    options: ReduceOptions,
    run: Run,
) -> Fit:
    """`prepared` is the survey's sample after the preparation."""
    from lowdim._estimators._base import precision_of

    method, names = options.choice.method, preparation.names
    task = target.task if target else None
    sizing = settle_size(survey.sample, preparation, prepared, target, options)
    choice = replace(options.choice, k=sizing.k)
    reducer = Reducer(choice.estimators(prepared.shape, options.seed, task))
    X, y = training_rows(prepared, survey.sample, target)
    if survey.is_whole or method.large_input is LargeInput.FIT_ON_SAMPLE:
        reduced = reducer.fit_transform(X, y, names, partial(_advance, run))
        reduced = reduced if X is prepared else reducer.transform(prepared)
    else:
        moments = _moments(passes, survey, preparation, target)
        reducer.estimator._fit_moments(moments, precision_of(prepared), names)
        reduced = reducer.transform(prepared)
    if target and method.finds_interactions and options.choice.k is None and reduced.shape[1]:
        _doubt_shuffles(reducer, survey.sample, target, options.seed)
    notes = (_target_notes(survey, target) if target else []) + sizing.notes + reducer.notes
    return Fit(reducer, reduced, notes, sizing)


def _doubt_shuffles(reducer: Reducer, table: Table, target: Target, seed: int) -> None:
    """Warn if the rows' dates or ids, which the estimator cannot see, void its permutation test."""
    from lowdim._compare.dependence import dependence
    from lowdim._compare.posing import with_target

    code, notes = "rows-not-independent", reducer.estimator.notes_
    if all(note.code != code for note in notes) and (
        sign := dependence(with_target(table, None, target.task), seed)
    ):
        message = (
            f"The rows are not independent: {sign}. Columns then beat shuffled copies even if they "
            "are unrelated to the target, so check them with `lowdim compare`."
        )
        reducer.estimator.notes_ = [*notes, Note(code, message)]


def _advance(run: Run, step: str, share: float | None) -> None:
    run.progress(f"Reducing: {step}", share)


def _target_notes(survey: Survey, target: Target) -> list[Note]:
    message = (
        f"{target.name} is missing in {plural(survey.missing_targets, 'row')}, which took no part "
        "in the fit but are reduced like the rest."
    )
    missing = [Note("missing-targets", message, "--target")] if survey.missing_targets else []
    return target.notes + missing


def _moments(
    passes: Passes, survey: Survey, preparation: Preparation, target: Target | None
) -> Summary:
    """Of all the prepared rows. Where scaling is all that was done, they need no new pass."""
    from lowdim._estimators._from_moments import merge_summaries

    affine = preparation.affine()
    if survey.moments and affine and preparation.names == preparation.features:
        return survey.moments.rescaled(*affine)
    of_piece = partial(_piece_moments, preparation, target)
    moments: Summary = passes.merged("Reducing", of_piece, merge_summaries)
    return moments


def _piece_moments(preparation: Preparation, target: Target | None, table: Table) -> Summary:
    from lowdim._estimators._from_moments import summarise

    X, y = training_rows(preparation.transform(table), table, target)
    return summarise(X, y, by_class=bool(target and target.task == "classify"))
