"""Each fold's rows, prepared and reduced by what was fitted on its training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any, cast

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import check_array

from lowdim._core.notes import Note
from lowdim._core.types import Array, Matrix
from lowdim._prepare.options import Task
from lowdim._prepare.preparation import Preparation, PrepareOptions
from lowdim._workflow.compare.folds import Fold
from lowdim._workflow.compare.ladder import Ladder
from lowdim._workflow.compare.problem import Problem
from lowdim._workflow.methods import SELECTORS, Reducer
from lowdim._workflow.options import Method, MethodOptions


@dataclass(frozen=True, eq=False)
class View:
    """A fold's rows as one method at one size shows them."""

    fold: Fold
    train: Matrix
    test: Matrix
    features: Sequence[str] = ()
    """The prepared columns that it shows as they are: all of them, or a selector's picks."""
    seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class Fit:
    """A ladder's method, fitted at its largest size."""

    reducer: Any
    estimator: Any
    """The last step of `reducer`."""
    rows: Matrix
    """The rows that it was fitted on, reduced."""
    rungs: list[Array]
    """For each size, its columns among `rows`."""
    notes: list[Note]


def prepare_fold(problem: Problem, fold: Fold, options: PrepareOptions, seed: int) -> View:
    """The view with all features."""
    train, test = problem.table.take(fold.train), problem.table.take(fold.test)
    preparation = Preparation.fit(train, options, seed=seed)
    return View(fold, preparation.transform(train), preparation.transform(test), preparation.names)


def reduce_fold(
    ladder: Ladder, problem: Problem, prepared: View, seed: int
) -> tuple[list[View], list[Note]]:
    """A view for each of the ladder's sizes, and the method's own notes."""
    start = perf_counter()
    y = problem.y[prepared.fold.train]
    fit = fit_ladder(ladder, prepared.train, y, prepared.features, problem.task, seed)
    test = fit.reducer.transform(prepared.test.copy())
    test, seconds = _checked(test), perf_counter() - start
    picks = _picks(fit.estimator, prepared.features)
    views = [
        View(
            prepared.fold,
            fit.rows[:, columns],
            test[:, columns],
            [picks[column] for column in columns] if picks else (),
            seconds,
        )
        for columns in fit.rungs
    ]
    return views, fit.notes


def fit_ladder(
    ladder: Ladder, X: Matrix, y: Array, names: Sequence[str], task: Task, seed: int
) -> Fit:
    if ladder.transformer is not None:
        transformer = _seeded_copy(ladder.transformer, seed)
        # A user's transformer may work in place, and every method shares these rows.
        rows = _checked(transformer.fit_transform(X.copy(), y))
        return Fit(transformer, transformer, rows, [np.arange(rows.shape[1])], [])

    largest = ladder.sizes[-1]
    if ladder.method == "lda":
        # Whole groups are held out, so a fold may lack a class.
        largest = min(largest, max(1, len(np.unique(y)) - 1))
    options = MethodOptions(cast(Method, ladder.method), largest, landmarks=ladder.landmarks)
    reducer = Reducer.plan(options, X.shape, seed=seed, task=task)
    rows, estimator = _checked(reducer.fit_transform(X, y, names=list(names))), reducer.estimator
    best_first = np.arange(rows.shape[1])
    if ladder.method in SELECTORS:
        best_first = np.argsort(estimator._order)[estimator.support_].argsort()
    rungs = [best_first[:size] for size in ladder.sizes]
    # A selector's notes are about single features, which `Candidate.picked` tells for all folds.
    return Fit(reducer, estimator, rows, rungs, [] if ladder.method in SELECTORS else reducer.notes)


def _seeded_copy(transformer: Any, seed: int) -> Any:
    copy = clone(transformer)
    unseeded = [
        name
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return copy.set_params(**dict.fromkeys(unseeded, seed))


def _checked(reduced: Any) -> Matrix:
    rows = check_array(reduced, accept_sparse="csr", dtype=[np.float64, np.float32])
    return sparse.csr_array(rows) if sparse.issparse(rows) else rows


def _picks(estimator: Any, names: Sequence[str]) -> list[str]:
    kept = estimator.get_support(indices=True) if hasattr(estimator, "get_support") else []
    return [names[column] for column in kept]
