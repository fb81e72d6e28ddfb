"""From each fold's predictions to a candidate's scores, and from scores to a recommendation."""

from dataclasses import dataclass, replace

import numpy as np

from lowdim._compare.chance import beats_chance
from lowdim._compare.folds import Fold
from lowdim._compare.judges import Judge
from lowdim._compare.metrics import (
    balanced_accuracy,
    balanced_accuracy_error,
    evaluate_classes,
    evaluate_numbers,
    r2,
    r2_error,
)
from lowdim._compare.predictions import Predictions
from lowdim._compare.problem import Problem
from lowdim._compare.record import ALL_FEATURES, CHANCE, Candidate, Evaluation
from lowdim._compare.reductions import FoldRows
from lowdim._compare.sweeps import Sweep
from lowdim._core.notes import Note
from lowdim._core.types import Array

_SUSPECT_SCORE = 0.9999
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Reduced:
    """One method at one size, in every fold."""

    sweep: Sweep
    position: int
    folds: list[FoldRows]

    @property
    def k(self) -> int:
        """The dimensions that it really has, as a method may find fewer than it was asked for."""
        return round(float(np.median([rows.train.shape[1] for rows in self.folds])))


@dataclass(frozen=True, eq=False)
class Scored:
    """A candidate, with what it was made from."""

    reduced: Reduced
    judge: Judge
    candidate: Candidate
    predictions: Array
    """For each row, what the fold that held it out predicted."""


def score_candidate(
    problem: Problem, reduced: Reduced, judge: Judge, predictions: list[Predictions]
) -> Scored:
    folds, sweep = [rows.fold for rows in reduced.folds], reduced.sweep
    held_out = np.empty_like(problem.y)
    for fold, predicted in zip(folds, predictions, strict=True):
        held_out[fold.test] = predicted.test
    candidate = _candidate(problem, folds, predictions, (sweep.name, reduced.k, judge.name))
    title = "All columns" if sweep.name == ALL_FEATURES else sweep.title
    return Scored(reduced, judge, replace(candidate, title=title, selects=sweep.selects), held_out)


def chance_candidate(problem: Problem, folds: list[Fold]) -> Candidate:
    """Always the commonest class, or the training rows' mean."""
    predictions = []
    for fold in folds:
        y = problem.y
        guess = np.bincount(y).argmax() if problem.task == "classify" else y[fold.train].mean()
        predictions.append(
            Predictions(None, np.full(len(fold.train), guess), np.full(len(fold.test), guess), 0)
        )
    return replace(_candidate(problem, folds, predictions, (CHANCE, 0, "constant")), title="Chance")


def best(scored: list[Scored]) -> Scored:
    """The highest score; of equals, the fewest dimensions."""
    return max(scored, key=lambda one: (one.candidate.score, -one.candidate.k))


def recommend(
    problem: Problem, scored: list[Scored], chance: Candidate, seed: int
) -> tuple[Scored | None, list[Note]]:
    """The smallest candidate within one standard error of the best, of those that beat chance."""
    follows = beats_chance(problem, np.array([one.predictions for one in scored]), seed)
    real = [
        one
        for one, follows_target in zip(scored, follows, strict=True)
        if follows_target and one.candidate.score > max(chance.score, 0)
    ]
    if not real:
        return None, [_chance_note(problem, scored, chance)]
    leader = best(real)
    error = _standard_error(problem, leader)
    close = [one for one in real if one.candidate.score >= leader.candidate.score - error]
    choice = min(close, key=lambda one: (one.candidate.k, -one.candidate.score))
    notes = [_rule_note(problem, leader.candidate, error, choice.candidate)]
    return choice, notes + _giveaway_notes(problem, real)


def _standard_error(problem: Problem, one: Scored) -> float:
    """By the folds' spread, which a few folds can understate by luck, or else by the rows'."""
    by_rows = balanced_accuracy_error if problem.task == "classify" else r2_error
    by_folds = one.candidate.score_sd / len(one.reduced.folds) ** 0.5
    return float(max(by_folds, by_rows(problem.y, one.predictions), _ROUNDING))


def _candidate(
    problem: Problem,
    folds: list[Fold],
    predictions: list[Predictions],
    identity: tuple[str, int, str],
) -> Candidate:
    """Scores pool the folds' rows, which stays fair when a fold holds little of a class."""
    pairs = list(zip(folds, predictions, strict=True))
    train_rows = np.hstack([fold.train[: len(one.train)] for fold, one in pairs])
    test_rows = np.hstack([fold.test for fold in folds])
    train, test = (
        np.hstack([t.train for t in predictions]),
        np.hstack([t.test for t in predictions]),
    )
    by_fold = [_score(problem, fold.test, one.test) for fold, one in pairs]
    return Candidate(
        *identity,
        score=_score(problem, test_rows, test),
        score_sd=float(np.std(by_fold, ddof=1)),
        seconds=sum(one.seconds for one in predictions) / len(predictions),
        train=_evaluate(problem, train_rows, train),
        test=_evaluate(problem, test_rows, test),
        chosen=[one.setting for one in predictions if one.setting is not None],
    )


def _score(problem: Problem, rows: Array, predicted: Array) -> float:
    if problem.task == "classify":
        return float(balanced_accuracy(problem.y[rows], predicted))
    return r2(problem.y[rows], predicted, float(problem.y.var()))


def _evaluate(problem: Problem, rows: Array, predicted: Array) -> Evaluation:
    if problem.task == "classify":
        return evaluate_classes(problem.y[rows], predicted, problem.classes)
    return evaluate_numbers(problem.y[rows], predicted)


def _chance_note(problem: Problem, scored: list[Scored], chance: Candidate) -> Note:
    message = (
        f"Nothing beats chance, so nothing is recommended. The best {problem.metric} is "
        f"{best(scored).candidate.score:.3f} against {chance.score:.3f} by chance, and with "
        f"{len(problem.y):,} rows and {len(scored)} tries that cannot be told from luck."
    )
    return Note("no-better-than-chance", message)


def _rule_note(problem: Problem, leader: Candidate, error: float, choice: Candidate) -> Note:
    top = (
        f"The best {problem.metric} is {leader.score:.3f} ({leader.method} at k = {leader.k:,}), "
        f"with a standard error of {error:.3f}."
    )
    if choice.method == ALL_FEATURES:
        return Note("keep-all-features", f"{top} No reduction comes that close to it.", "-k")
    return Note("smallest-near-best", f"{top} Recommended the smallest that comes that close.")


def _giveaway_notes(problem: Problem, real: list[Scored]) -> list[Note]:
    for one in real:
        features = {name for rows in one.reduced.folds for name in rows.features}
        if len(features) == 1 and one.candidate.score >= _SUSPECT_SCORE:
            message = (
                f"{features.pop()} alone predicts {problem.table.target_name} perfectly. If it "
                "was made from the target, or is known only afterwards, leave it out."
            )
            return [Note("feature-gives-target-away", message, "--drop")]
    return []
