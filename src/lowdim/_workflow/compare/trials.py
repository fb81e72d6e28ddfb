"""One model on one fold's reduced rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from scipy import sparse

from lowdim._core.types import Array
from lowdim._workflow.compare.metrics import balanced_accuracy
from lowdim._workflow.compare.models import Model
from lowdim._workflow.compare.views import View

TRAINING_ROWS_SCORED = 1_000


@dataclass(frozen=True, eq=False)
class Trial:
    """What a model predicted for the first of a fold's training rows, and for its held-out rows."""

    setting: Any
    train: Array
    test: Array
    seconds: float


def run_trial(model: Model, view: View, y: Array) -> Trial:
    """Search the training rows for the best setting, then predict with it."""
    start = perf_counter()
    setting = _search(model, view, y[view.fold.train])
    train, test = _predict(model, view, y, [setting])
    return Trial(setting, train[0], test[0], view.seconds + perf_counter() - start)


def trace_settings(model: Model, view: View, y: Array) -> tuple[Array, Array]:
    """Every setting's score on training and held-out rows: to be shown, never to choose by."""
    train, test = _predict(model, view, y, model.settings)
    return (
        balanced_accuracy(y[view.fold.train[: train.shape[1]]], train),
        balanced_accuracy(y[view.fold.test], test),
    )


def _search(model: Model, view: View, y_train: Array) -> Any:
    if len(model.settings) == 1:
        return model.settings[0]
    truth, predicted = [], []
    for fitted, checked in view.fold.searches:
        fitted, checked = fitted[: model.most_search_rows], checked[: model.most_search_rows]
        truth.append(y_train[checked])
        predicted.append(
            model.predict(view.train[fitted], y_train[fitted], view.train[checked], model.settings)
        )
    return model.settings[int(balanced_accuracy(np.hstack(truth), np.hstack(predicted)).argmax())]


def _predict(model: Model, view: View, y: Array, settings: Sequence[Any]) -> tuple[Array, Array]:
    X, y_train = view.train[: model.most_rows], y[view.fold.train[: model.most_rows]]
    scored = X[:TRAINING_ROWS_SCORED]
    stack = sparse.vstack if sparse.issparse(X) else np.vstack
    predicted = model.predict(X, y_train, stack([scored, view.test]), settings)
    return predicted[:, : scored.shape[0]], predicted[:, scored.shape[0] :]
