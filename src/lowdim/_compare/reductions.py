"""Each fold's rows, prepared and reduced by what was fitted on its training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from lowdim._compare.folds import Fold
from lowdim._compare.judges import seeded_copy
from lowdim._compare.problem import Problem
from lowdim._compare.sweeps import Sweep
from lowdim._core.notes import Note
from lowdim._core.options import Task
from lowdim._core.types import Array, Matrix
from lowdim._estimators.outside import checked_output
from lowdim._methods import MethodChoice
from lowdim._model.reducer import Reducer
from lowdim._prepare.options import PrepareOptions
from lowdim._prepare.preparation import Preparation
from lowdim._prepare.survey import Survey


@dataclass(frozen=True, eq=False)
class FoldRows:
    """A fold's rows after one method at one size."""

    fold: Fold
    train: Matrix
    test: Matrix
    features: Sequence[str] = ()
    """The prepared columns that it holds as they are: all of them, or a selector's picks."""
    seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class FittedSweep:
    """A sweep's method, fitted at its largest size."""

    reducer: Any
    """A `Reducer`, or the user's transformer."""
    rows: Matrix
    """The rows that it was fitted on, reduced."""
    columns: list[Array]
    """For each size, its columns among `rows`."""
    picks: list[str]
    """For a selection, the names of the columns of `rows`."""
    notes: list[Note]


def prepare_fold(problem: Problem, fold: Fold, options: PrepareOptions, seed: int) -> FoldRows:
    """The fold with all features."""
    train, test = problem.table.take(fold.train), problem.table.take(fold.test)
    fitted = Preparation.fit(Survey.of(train, seed), options)
    return FoldRows(fold, fitted.transform(train), fitted.transform(test), fitted.names)


def reduce_fold(
    sweep: Sweep, problem: Problem, prepared: FoldRows, seed: int
) -> tuple[list[FoldRows], list[Note]]:
    """The fold at each of the sweep's sizes, and the method's own notes."""
    start = perf_counter()
    y = problem.y[prepared.fold.train]
    fit = fit_sweep(sweep, prepared.train, y, prepared.features, problem.task, seed)
    test = checked_output(fit.reducer.transform(prepared.test.copy()))
    seconds = perf_counter() - start
    sized = [
        FoldRows(
            prepared.fold,
            fit.rows[:, columns],
            test[:, columns],
            [fit.picks[column] for column in columns] if fit.picks else (),
            seconds,
        )
        for columns in fit.columns
    ]
    return sized, fit.notes


def fit_sweep(
    sweep: Sweep, X: Matrix, y: Array, names: Sequence[str], task: Task, seed: int
) -> FittedSweep:
    if sweep.method is None or sweep.plan is None:
        transformer = seeded_copy(sweep.transformer, seed)
        if task == "classify" and hasattr(transformer, "predict") and is_regressor(transformer):
            # PLS would take the classes' numbers for amounts.
            y = (y[:, None] == np.unique(y)).astype(float)
        # A user's transformer may work in place, and every method shares these rows.
        rows = checked_output(transformer.fit_transform(X.copy(), y))
        picks = [names[at] for at in transformer.get_support(indices=True)] if sweep.selects else []
        return FittedSweep(transformer, rows, [np.arange(rows.shape[1])], picks, [])

    largest = sweep.sizes[-1]
    if sweep.method.most_dims:
        # Whole groups are held out, so a fold may lack a class.
        largest = min(largest, max(1, sweep.method.most_dims(len(np.unique(y)))))
    choice = MethodChoice(sweep.method, largest, sweep.plan.options)
    reducer = Reducer(choice.estimators(X.shape, seed, task))
    rows = checked_output(reducer.fit_transform(X, y, names))
    best_first, picks, notes = np.arange(rows.shape[1]), [], reducer.notes
    if sweep.selects:
        best_first = np.argsort(reducer.estimator._order)[reducer.estimator.support_].argsort()
        # Its notes are about single features, which `Candidate.picked` tells for all folds.
        picks, notes = reducer.column_names(names), []
    return FittedSweep(reducer, rows, [best_first[:size] for size in sweep.sizes], picks, notes)
