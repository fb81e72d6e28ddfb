"""From each fold's predictions to a candidate's scores."""

from dataclasses import dataclass, replace

import numpy as np

from lowdim._compare.held_out import HeldOut
from lowdim._compare.judges import Judge
from lowdim._compare.metrics import evaluate_classes, evaluate_numbers
from lowdim._compare.predictions import Predictions
from lowdim._compare.record import ALL_FEATURES, CHANCE, Candidate, Evaluation
from lowdim._compare.reductions import FoldRows
from lowdim._compare.sweeps import Sweep
from lowdim._core.types import Array


@dataclass(frozen=True, eq=False)
class Reduced:
    """One method at one size, in every fold."""

    sweep: Sweep
    position: int
    """Among the sweep's sizes."""
    folds: list[FoldRows]

    @property
    def k(self) -> int:
        """The dimensions that it really has, as a method may find fewer than it was asked for."""
        return round(float(np.median([rows.train.shape[1] for rows in self.folds])))

    @property
    def steady(self) -> list[str]:
        """The columns that it keeps in every fold."""
        common = set.intersection(*(set(rows.features) for rows in self.folds))
        return [name for name in self.folds[0].features if name in common]


@dataclass(frozen=True, eq=False)
class Scored:
    """A candidate, with what it was made from."""

    reduced: Reduced
    judge: Judge
    candidate: Candidate
    predictions: Array
    """For each held-out row, what its fold predicted."""


def score_candidate(
    held_out: HeldOut, reduced: Reduced, judge: Judge, predictions: list[Predictions]
) -> Scored:
    sweep = reduced.sweep
    candidate = _candidate(held_out, predictions, sweep.name, reduced.k, judge.name)
    title = "All columns" if sweep.name == ALL_FEATURES else sweep.title
    candidate = replace(candidate, title=title, selects=sweep.selects)
    return Scored(reduced, judge, candidate, held_out.joined([one.test for one in predictions]))


def chance_candidate(held_out: HeldOut) -> Candidate:
    """Always the commonest class, or the training rows' mean."""
    problem, predictions = held_out.problem, []
    for fold in held_out.folds:
        guess = (
            np.bincount(held_out.y).argmax() if problem.classes else problem.y[fold.train].mean()
        )
        predictions.append(
            Predictions(None, np.full(len(fold.train), guess), np.full(len(fold.test), guess), 0)
        )
    return replace(_candidate(held_out, predictions, CHANCE, 0, "constant"), title="Chance")


def best(scored: list[Scored]) -> Scored:
    """The highest score; of equals, the fewest dimensions."""
    return max(scored, key=lambda one: (one.candidate.score, -one.candidate.k))


def _candidate(
    held_out: HeldOut, predictions: list[Predictions], method: str, k: int, model: str
) -> Candidate:
    """Scores pool the folds' rows, which stays fair when a fold holds little of a class."""
    problem, pairs = held_out.problem, list(zip(held_out.folds, predictions, strict=True))
    train_rows = np.hstack([fold.train[: len(one.train)] for fold, one in pairs])
    train = np.hstack([one.train for one in predictions])
    test = held_out.joined([one.test for one in predictions])
    spread = np.std([held_out.score(problem.y[fold.test], one.test) for fold, one in pairs], ddof=1)

    def evaluate(truth: Array, predicted: Array, variance: float | None = None) -> Evaluation:
        if problem.task == "classify":
            return evaluate_classes(truth, predicted, problem.classes)
        return evaluate_numbers(truth, predicted, variance)

    return Candidate(
        method,
        k,
        model,
        score=float(held_out.score(held_out.y, test)),
        score_sd=float(spread),
        score_se=held_out.score_error(test, float(spread) / len(pairs) ** 0.5),
        seconds=sum(one.seconds for one in predictions) / len(predictions),
        train=evaluate(problem.y[train_rows], train),
        test=evaluate(held_out.y, test, held_out.variance),
        chosen=[one.setting for one in predictions if one.setting is not None],
    )
