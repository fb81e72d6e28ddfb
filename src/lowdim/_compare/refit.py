"""Fit a candidate on all rows: the model that a user goes on to use."""

from dataclasses import dataclass, replace

import numpy as np

from lowdim._compare.candidates import Reduced, Scored
from lowdim._compare.folds import sampling_order
from lowdim._compare.predictions import fit_judge
from lowdim._compare.record import ALL_FEATURES
from lowdim._compare.reductions import fit_sweep
from lowdim._compare.sweeps import Sweep
from lowdim._compare.whole_table import WholeTable
from lowdim._core.notes import Note
from lowdim._core.types import Array, Matrix
from lowdim._estimators.outside import KeptColumns, Transformed
from lowdim._model.model import FittedModel
from lowdim._model.outcome import Outcome
from lowdim._model.reading import Reading
from lowdim._model.reducer import Reducer
from lowdim._predictors.foreign import Foreign

UNSAVED = "model-not-saved"


@dataclass(frozen=True, eq=False)
class Refit:
    """A sweep's method, fitted on a whole table."""

    whole: WholeTable
    reducer: Reducer
    rows: Matrix
    columns: list[Array]
    """For each of the sweep's sizes, its columns among `rows`."""

    @classmethod
    def of(cls, whole: WholeTable, sweep: Sweep, seed: int) -> "Refit":
        problem, X = whole.problem, whole.X
        if sweep.name == ALL_FEATURES:
            everything = KeptColumns.of(np.ones(X.shape[1], dtype=bool))
            return cls(whole, Reducer([everything]), X, [np.arange(X.shape[1])])
        fit = fit_sweep(sweep, X, problem.y, whole.preparation.names, problem.task, seed)
        reducer = fit.reducer
        if sweep.method is None and sweep.selects:
            reducer = Reducer([KeptColumns.of(reducer.get_support())])
        elif sweep.method is None:
            reducer = Reducer([Transformed.of(reducer, X, fit.rows)])
        return cls(whole, reducer, fit.rows, fit.columns)

    @classmethod
    def at_size(cls, whole: WholeTable, reduced: Reduced, seed: int) -> "Refit":
        # A slice, since a user's transformer has no sizes.
        sizes = reduced.sweep.sizes[reduced.position : reduced.position + 1]
        return cls.of(whole, replace(reduced.sweep, sizes=sizes), seed)


def fit_model(refit: Refit, one: Scored, reading: Reading, seed: int) -> FittedModel:
    """From the candidate's reduction at its own size."""
    problem = refit.whole.problem
    order = sampling_order(problem.strata, seed)
    setting = one.judge.usual_setting(one.candidate.chosen)
    predictor = fit_judge(one.judge, refit.rows[order], problem.y[order], problem, setting, seed)
    if isinstance(predictor, Foreign):
        predictor = predictor.savable(refit.rows)
    outcome = Outcome(predictor, problem.labels, [])
    return FittedModel(refit.whole.preparation, refit.reducer, reading, outcome=outcome)


def unsaved_notes(model: FittedModel) -> list[Note]:
    parts = model.reducer.estimator, model.outcome and model.outcome.predictor
    foreign = [name for part in parts if (name := getattr(part, "foreign", None))]
    message = (
        f"The model predicts through the result's `model`, but is not written: only a pickle could "
        f"hold {' and '.join(foreign)}. Pick one of lowdim's own, or a linear one, to save."
    )
    return [Note(UNSAVED, message, "--pick")] if foreign else []
