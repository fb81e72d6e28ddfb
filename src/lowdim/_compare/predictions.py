"""One judge on one fold's reduced rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from scipy import sparse

from lowdim._compare.judges import Judge
from lowdim._compare.metrics import balanced_accuracy
from lowdim._compare.reductions import FoldRows
from lowdim._core.types import Array

TRAINING_ROWS_SCORED = 1_000


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a judge predicted for the first of a fold's training rows, and for its held-out rows."""

    setting: Any
    train: Array
    test: Array
    seconds: float


def predict_fold(judge: Judge, rows: FoldRows, y: Array) -> Predictions:
    """Search the training rows for the best setting, then predict with it."""
    start = perf_counter()
    setting = _search(judge, rows, y[rows.fold.train])
    train, test = _predict(judge, rows, y, [setting])
    return Predictions(setting, train[0], test[0], rows.seconds + perf_counter() - start)


def trace_settings(judge: Judge, rows: FoldRows, y: Array) -> tuple[Array, Array]:
    """Every setting's score on training and held-out rows: to be shown, never to choose by."""
    train, test = _predict(judge, rows, y, judge.settings)
    return (
        balanced_accuracy(y[rows.fold.train[: train.shape[1]]], train),
        balanced_accuracy(y[rows.fold.test], test),
    )


def _search(judge: Judge, rows: FoldRows, y_train: Array) -> Any:
    if len(judge.settings) == 1:
        return judge.settings[0]
    truth, predicted = [], []
    for fitted, checked in rows.fold.searches:
        fitted, checked = fitted[: judge.most_search_rows], checked[: judge.most_search_rows]
        truth.append(y_train[checked])
        predicted.append(
            judge.predict(rows.train[fitted], y_train[fitted], rows.train[checked], judge.settings)
        )
    return judge.settings[int(balanced_accuracy(np.hstack(truth), np.hstack(predicted)).argmax())]


def _predict(
    judge: Judge, rows: FoldRows, y: Array, settings: Sequence[Any]
) -> tuple[Array, Array]:
    X, y_train = rows.train[: judge.most_rows], y[rows.fold.train[: judge.most_rows]]
    scored = X[:TRAINING_ROWS_SCORED]
    stack = sparse.vstack if sparse.issparse(X) else np.vstack
    predicted = judge.predict(X, y_train, stack([scored, rows.test]), settings)
    return predicted[:, : scored.shape[0]], predicted[:, scored.shape[0] :]
