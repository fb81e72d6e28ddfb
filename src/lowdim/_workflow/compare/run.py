"""A comparison, as the list of its stages."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from sklearn.exceptions import ConvergenceWarning

from lowdim._blocks.threads import map_blocks, threads
from lowdim._core.comparison import Comparison
from lowdim._core.errors import InputError, LowdimWarning
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._prepare.preparation import Preparation, PrepareOptions
from lowdim._workflow.compare.candidates import (
    Entry,
    Rung,
    best,
    chance_candidate,
    make_entry,
    recommend,
)
from lowdim._workflow.compare.details import add_details
from lowdim._workflow.compare.explain import WholeTable
from lowdim._workflow.compare.folds import make_folds
from lowdim._workflow.compare.ladder import ALL_FEATURES, Ladder, plan_ladders
from lowdim._workflow.compare.models import KNN, OLS, SVM, SVM_ROWS, Model
from lowdim._workflow.compare.options import CompareOptions
from lowdim._workflow.compare.problem import Problem, pose_problem
from lowdim._workflow.compare.trials import TRAINING_ROWS_SCORED, run_trial
from lowdim._workflow.compare.views import View, prepare_fold, reduce_fold
from lowdim._workflow.methods import Reducer
from lowdim._workflow.options import MethodOptions
from lowdim._workflow.stages import Run

_PREVIEW_DIMENSIONS = 3


def compare_table(
    table: Table,
    options: CompareOptions,
    prepare_options: PrepareOptions,
    *,
    seed: int,
    run: Run,
) -> Comparison:
    """Score every method and size on held-out rows, and recommend the smallest that holds up."""
    with _stage(run, "prepare"):
        problem = pose_problem(table, options, seed)
        preparation = Preparation.fit(problem.table, prepare_options, seed=seed)
        whole = WholeTable(problem, preparation, preparation.transform(problem.table))
        folds = make_folds(problem.strata, problem.groups, seed)
        prepared = map_blocks(
            lambda fold: prepare_fold(problem, fold, prepare_options, seed), folds
        )
    with _stage(run, "reduce"):
        rungs, method_notes = _reduce(problem, options, prepared, seed, run)
    with _stage(run, "score"):
        everything = Rung(Ladder(ALL_FEATURES, []), 0, prepared)
        entries = _score(problem, [everything, *rungs], run)
        baseline = best([entry for entry in entries if entry.rung is everything])
        entries = [baseline, *(entry for entry in entries if entry.rung is not everything)]
        chance = chance_candidate(problem, folds)
        choice, verdict_notes = recommend(problem, entries, chance, seed)
    with _stage(run, "explain"):
        candidates = add_details(whole, entries, [baseline, choice or best(entries)], seed)
        preview, preview_names = _preview(whole, seed)

    notes = [*preparation.reading_notes(table), *problem.notes, *preparation.notes, *method_notes]
    return Comparison(
        source=table,
        table=problem.table,
        task=problem.task,
        metric=problem.metric,
        folds=len(folds),
        classes=problem.classes,
        baseline=candidates[baseline],
        chance=chance,
        candidates=[candidates[entry] for entry in entries if entry is not baseline],
        recommended=None if choice is None else candidates[choice],
        notes=[*notes, *_sampling_notes(problem, prepared), *verdict_notes],
        seconds=run.seconds,
        command=run.command,
        preview=preview,
        preview_names=preview_names,
        prepared=whole.X,
        prepared_names=preparation.names,
    )


@contextmanager
def _stage(run: Run, name: str) -> Iterator[None]:
    with run.stage(name), threads(), warnings.catch_warnings():
        # The first would repeat a note for every fold; a fit cut short shows in its score.
        warnings.simplefilter("ignore", LowdimWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def _reduce(
    problem: Problem, options: CompareOptions, prepared: list[View], seed: int, run: Run
) -> tuple[list[Rung], list[Note]]:
    """Fit each method in each fold. One that fails is left out, unless it was asked for."""
    rows, columns = (min(view.train.shape[axis] for view in prepared) for axis in (0, 1))
    ladders, notes = plan_ladders(problem, options, (rows, columns))
    rungs: dict[tuple[str, int], Rung] = {}
    for done, ladder in enumerate(ladders):
        run.advance("reduce", done / len(ladders))
        try:
            views, own_notes = _reduce_folds(ladder, problem, prepared, seed)
        except ValueError as error:
            if options.methods is not None:
                raise InputError(f"{ladder.method} failed on a fold's rows: {error}") from error
            notes.append(Note("method-skipped", f"Left out {ladder.method}: {error}", "-m"))
            continue
        notes += own_notes
        for position, folds in enumerate(zip(*views, strict=True)):
            rung = Rung(ladder, position, list(folds))
            rungs.setdefault((ladder.method, rung.k), rung)
    return list(rungs.values()), list(dict.fromkeys(notes))


def _reduce_folds(
    ladder: Ladder, problem: Problem, prepared: list[View], seed: int
) -> tuple[list[list[View]], list[Note]]:
    """Each fold's views, and what the method decided in the first fold."""
    reduce = partial(reduce_fold, ladder, problem, seed=seed)
    # A long t-SNE uses every core and hears Ctrl-C only on the main thread, and a user's
    # transformer may not be safe on any other.
    in_turn = (ladder.method == "tsne" and problem.is_large) or ladder.transformer is not None
    outcomes = list(map(reduce, prepared)) if in_turn else map_blocks(reduce, prepared)
    notes = [
        replace(note, message=f"{ladder.method}, in the first fold: {note.message}", option=None)
        for note in outcomes[0][1]
    ]
    return [views for views, _ in outcomes], notes


def _score(problem: Problem, rungs: list[Rung], run: Run) -> list[Entry]:
    models: list[Model] = [SVM, KNN] if problem.task == "classify" else [OLS]
    entries = []
    for done, rung in enumerate(rungs):
        run.advance("score", done / len(rungs))
        jobs = [(model, view) for model in models for view in rung.views]
        trials = iter(map_blocks(lambda job: run_trial(*job, problem.y), jobs))
        for model in models:
            entries.append(make_entry(problem, rung, model, [next(trials) for _ in rung.views]))
    return entries


def _preview(whole: WholeTable, seed: int) -> tuple[Array, list[str]]:
    options = MethodOptions("pca", min(_PREVIEW_DIMENSIONS, *whole.X.shape))
    reducer = Reducer.plan(options, whole.X.shape, seed=seed)
    return reducer.fit_transform(whole.X), reducer.column_names(whole.preparation.names)


def _sampling_notes(problem: Problem, prepared: list[View]) -> list[Note]:
    rows = max(len(view.fold.train) for view in prepared)
    notes = []
    if problem.task == "classify" and rows > SVM_ROWS:
        message = (
            f"Each SVM learnt from {SVM_ROWS:,} of a fold's {rows:,} training rows, as its time "
            "grows with their square. All rows would score a little higher."
        )
        notes.append(Note("svm-sample", message))
    if rows > TRAINING_ROWS_SCORED:
        message = (
            f"Training scores are measured on {TRAINING_ROWS_SCORED:,} rows of each fold; "
            "held-out scores are measured on every row."
        )
        notes.append(Note("training-score-sample", message))
    return notes
