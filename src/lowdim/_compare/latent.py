"""Predict from the first 1, 2, 3… components of one fit, to choose among sizes or pretreatments."""

from collections.abc import Sequence

import numpy as np

from lowdim._compare.problem import Problem
from lowdim._compare.reductions import fit_sweep
from lowdim._compare.sweeps import Sweep
from lowdim._core.types import Array, Matrix
from lowdim._methods import Method
from lowdim._methods.declaration import Shortcuts


def predict_at_sizes(
    method: Method, sizes: Sequence[int], problem: Problem, X: Matrix, y: Array, queries: Matrix
) -> Array:
    """A line of predictions for each of the rising `sizes`, by least squares on the components.

    Classes weigh alike, as in the balanced accuracy that scores them.
    """
    sweep = Sweep(method.name, method, Shortcuts(tuple(sizes), sizes_nest=True), sizes)
    fit = fit_sweep(sweep, X, y, (), problem.task, seed=0)
    spread = fit.rows.std(axis=0, dtype=float)
    train, test = (
        np.column_stack([np.ones(len(scores)), scores / np.where(spread > 0, spread, np.inf)])
        for scores in (fit.rows, fit.reducer.transform(queries))
    )
    outcomes, classes = y[:, None], np.unique(y)
    if problem.classes:
        weights = np.bincount(y)[y, None] ** -0.5
        train, outcomes = train * weights, (outcomes == classes) * weights
    fitted = [test[:, : k + 1] @ np.linalg.lstsq(train[:, : k + 1], outcomes)[0] for k in sizes]
    return np.array([classes[one.argmax(1)] if problem.classes else one[:, 0] for one in fitted])
