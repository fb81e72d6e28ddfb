"""One judge on one fold's reduced rows."""

from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from scipy import sparse

from lowdim._compare.held_out import HeldOut
from lowdim._compare.judges import Judge
from lowdim._compare.problem import Problem
from lowdim._compare.reductions import FoldRows
from lowdim._core.errors import InputError
from lowdim._core.types import Array, Matrix
from lowdim._predictors import Predictor

TRAINING_ROWS_SCORED = 1_000


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a judge predicted for the first of a fold's training rows, and for its held-out rows."""

    setting: Any
    train: Array
    test: Array
    seconds: float


def predict_fold(judge: Judge, rows: FoldRows, held_out: HeldOut, seed: int) -> Predictions:
    """Search the training rows for the best setting, then predict with it."""
    start, problem = perf_counter(), held_out.problem
    setting = _search(judge, rows, held_out)
    try:
        predictor = fit_judge(judge, rows.train, problem.y[rows.fold.train], problem, setting, seed)
        queries, n_scored = _queries(judge, rows)
        train, test = np.split(predictor.predict(queries), [n_scored])
    except (ValueError, TypeError) as error:
        if not judge.is_foreign:
            raise
        raise InputError(f"{judge.name} failed on a fold's rows: {error}") from error
    return Predictions(setting, train, test, rows.seconds + perf_counter() - start)


def fit_judge(
    judge: Judge, X: Matrix, y: Array, problem: Problem, setting: Any, seed: int
) -> Predictor:
    """On rows of which any first part is a fair sample."""
    return judge.fit(
        X[: judge.most_rows], y[: judge.most_rows], len(problem.classes), setting, seed
    )


def trace_settings(judge: Judge, rows: FoldRows, held_out: HeldOut) -> tuple[Array, Array]:
    """Every setting's score on training and held-out rows: to be shown, never to choose by."""
    assert judge.predict is not None
    y, train, (queries, n_scored) = held_out.problem.y, rows.fold.train, _queries(judge, rows)
    most = judge.most_rows
    predicted = judge.predict(rows.train[:most], y[train[:most]], queries, judge.settings)
    return (
        held_out.score(y[train[:n_scored]], predicted[:, :n_scored]),
        held_out.score(y[rows.fold.test], predicted[:, n_scored:]),
    )


def _search(judge: Judge, rows: FoldRows, held_out: HeldOut) -> Any:
    if judge.predict is None or not rows.fold.searches:
        return judge.settings[0]
    y, truth, predicted = held_out.problem.y[rows.fold.train], [], []
    for fitted, checked in rows.fold.searches:
        fitted, checked = fitted[: judge.most_search_rows], checked[: judge.most_search_rows]
        truth.append(y[checked])
        predicted.append(
            judge.predict(rows.train[fitted], y[fitted], rows.train[checked], judge.settings)
        )
    return judge.settings[int(held_out.score(np.hstack(truth), np.hstack(predicted)).argmax())]


def _queries(judge: Judge, rows: FoldRows) -> tuple[Matrix, int]:
    """Some of the rows that the judge learnt from, then the held-out ones; and the first count."""
    scored = rows.train[: judge.most_rows][:TRAINING_ROWS_SCORED]
    stack = sparse.vstack if sparse.issparse(scored) else np.vstack
    return stack([scored, rows.test]), scored.shape[0]
