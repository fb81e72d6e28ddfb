"""A comparison, as the list of its stages."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from sklearn.exceptions import ConvergenceWarning

from lowdim._blocks.threads import map_blocks, threads
from lowdim._compare.candidates import (
    Reduced,
    Scored,
    best,
    chance_candidate,
    recommend,
    score_candidate,
)
from lowdim._compare.details import add_details
from lowdim._compare.explain import WholeTable
from lowdim._compare.folds import make_folds
from lowdim._compare.judges import KNN, OLS, SVM, SVM_ROWS, Judge
from lowdim._compare.options import CompareOptions
from lowdim._compare.predictions import TRAINING_ROWS_SCORED, predict_fold
from lowdim._compare.problem import Problem, pose_problem
from lowdim._compare.record import ALL_FEATURES, Comparison
from lowdim._compare.reductions import FoldRows, prepare_fold, reduce_fold
from lowdim._compare.sweeps import Sweep, plan_sweeps
from lowdim._core.errors import InputError, LowdimWarning
from lowdim._core.notes import Note
from lowdim._core.stages import Run
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._findings.drivers import leading_features
from lowdim._methods import MethodChoice
from lowdim._model.reducer import Reducer
from lowdim._prepare.options import PrepareOptions
from lowdim._prepare.preparation import Preparation
from lowdim._prepare.survey import Survey

_PREVIEW_DIMENSIONS = 3


def compare_table(
    table: Table, options: CompareOptions, prepare_options: PrepareOptions, run: Run
) -> Comparison:
    """Score every method and size on held-out rows, and recommend the smallest that holds up."""
    seed = options.seed
    with _stage(run, "prepare"):
        problem = pose_problem(table, options, seed)
        preparation = Preparation.fit(Survey.of(problem.table, seed), prepare_options)
        whole = WholeTable(problem, preparation, preparation.transform(problem.table))
        folds = make_folds(problem.strata, problem.groups, seed)
        prepared = map_blocks(
            lambda fold: prepare_fold(problem, fold, prepare_options, seed), folds
        )
    with _stage(run, "reduce"):
        reductions, method_notes = _reduce(problem, options, prepared, seed, run)
    with _stage(run, "score"):
        everything = Reduced(Sweep(ALL_FEATURES), 0, prepared)
        scored = _score(problem, [everything, *reductions], run)
        baseline = best([one for one in scored if one.reduced is everything])
        scored = [baseline, *(one for one in scored if one.reduced is not everything)]
        chance = chance_candidate(problem, folds)
        choice, verdict_notes = recommend(problem, scored, chance, seed)
    with _stage(run, "explain"):
        candidates = add_details(whole, scored, [baseline, choice or best(scored)], seed)
        preview, preview_names = _preview(whole, seed)

    notes = [
        *preparation.reading_notes(table.notes),
        *problem.notes,
        *preparation.notes,
        *method_notes,
    ]
    return Comparison(
        source=table,
        table=problem.table,
        target=problem.target,
        metric=problem.metric,
        folds=len(folds),
        classes=problem.classes,
        baseline=candidates[baseline],
        chance=chance,
        candidates=[candidates[one] for one in scored if one is not baseline],
        recommended=None if choice is None else candidates[choice],
        notes=[*notes, *_sampling_notes(problem, prepared), *verdict_notes],
        seconds=run.seconds,
        command=run.command,
        preview=preview,
        preview_names=preview_names,
        prepared=whole.X,
        preparation=preparation,
        leading_features=leading_features(problem.table, preview),
    )


@contextmanager
def _stage(run: Run, name: str) -> Iterator[None]:
    with run.stage(name), threads(), warnings.catch_warnings():
        # The first would repeat a note for every fold; a fit cut short shows in its score.
        warnings.simplefilter("ignore", LowdimWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def _reduce(
    problem: Problem, options: CompareOptions, prepared: list[FoldRows], seed: int, run: Run
) -> tuple[list[Reduced], list[Note]]:
    """Fit each method in each fold. One that fails is left out, unless it was asked for."""
    n_rows, columns = (min(rows.train.shape[axis] for rows in prepared) for axis in (0, 1))
    sweeps, notes = plan_sweeps(problem, options, (n_rows, columns))
    reductions: dict[tuple[str, int], Reduced] = {}
    for done, sweep in enumerate(sweeps):
        run.advance("reduce", done / len(sweeps))
        try:
            by_fold, own_notes = _reduce_folds(sweep, problem, prepared, seed)
        except ValueError as error:
            if options.methods is not None:
                raise InputError(f"{sweep.name} failed on a fold's rows: {error}") from error
            notes.append(Note("method-skipped", f"Left out {sweep.name}: {error}", "-m"))
            continue
        notes += own_notes
        for position, folds in enumerate(zip(*by_fold, strict=True)):
            reduced = Reduced(sweep, position, list(folds))
            reductions.setdefault((sweep.name, reduced.k), reduced)
    return list(reductions.values()), list(dict.fromkeys(notes))


def _reduce_folds(
    sweep: Sweep, problem: Problem, prepared: list[FoldRows], seed: int
) -> tuple[list[list[FoldRows]], list[Note]]:
    """Each fold's rows at each size, and what the method decided in the first fold."""
    reduce = partial(reduce_fold, sweep, problem, seed=seed)
    # A user's transformer may not be safe on any but the main thread.
    in_turn = sweep.plan is None or sweep.plan.folds_in_turn
    outcomes = list(map(reduce, prepared)) if in_turn else map_blocks(reduce, prepared)
    notes = [
        replace(note, message=f"{sweep.name}, in the first fold: {note.message}", option=None)
        for note in outcomes[0][1]
    ]
    return [sized for sized, _ in outcomes], notes


def _score(problem: Problem, reductions: list[Reduced], run: Run) -> list[Scored]:
    judges: list[Judge] = [SVM, KNN] if problem.task == "classify" else [OLS]
    scored = []
    for done, reduced in enumerate(reductions):
        run.advance("score", done / len(reductions))
        jobs = [(judge, rows) for judge in judges for rows in reduced.folds]
        predictions = iter(map_blocks(lambda job: predict_fold(*job, problem.y), jobs))
        for judge in judges:
            scored.append(
                score_candidate(problem, reduced, judge, [next(predictions) for _ in reduced.folds])
            )
    return scored


def _preview(whole: WholeTable, seed: int) -> tuple[Array, list[str]]:
    choice = MethodChoice(k=min(_PREVIEW_DIMENSIONS, *whole.X.shape))
    reducer, names = Reducer(choice.estimators(whole.X.shape, seed, None)), whole.preparation.names
    return reducer.fit_transform(whole.X, None, names), reducer.column_names(names)


def _sampling_notes(problem: Problem, prepared: list[FoldRows]) -> list[Note]:
    rows = max(len(one.fold.train) for one in prepared)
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
