"""From each fold's predictions to a candidate's scores, and from scores to a recommendation."""

from dataclasses import dataclass

import numpy as np

from lowdim._core.comparison import Candidate, Evaluation
from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._workflow.compare.chance import beats_chance
from lowdim._workflow.compare.folds import Fold
from lowdim._workflow.compare.ladder import ALL_FEATURES, CHANCE, Ladder
from lowdim._workflow.compare.metrics import (
    balanced_accuracy,
    balanced_accuracy_error,
    evaluate_classes,
    evaluate_numbers,
    r2,
    r2_error,
)
from lowdim._workflow.compare.models import Model
from lowdim._workflow.compare.problem import Problem
from lowdim._workflow.compare.trials import Trial
from lowdim._workflow.compare.views import View

_SUSPECT_SCORE = 0.9999
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Rung:
    """One method at one size, in every fold."""

    ladder: Ladder
    position: int
    views: list[View]

    @property
    def k(self) -> int:
        """The dimensions that it really has, as a method may find fewer than it was asked for."""
        return round(float(np.median([view.train.shape[1] for view in self.views])))


@dataclass(frozen=True, eq=False)
class Entry:
    """A candidate, with what it was made from."""

    rung: Rung
    model: Model
    candidate: Candidate
    predictions: Array
    """For each row, what the fold that held it out predicted."""


def make_entry(problem: Problem, rung: Rung, model: Model, trials: list[Trial]) -> Entry:
    folds = [view.fold for view in rung.views]
    predictions = np.empty_like(problem.y)
    for fold, trial in zip(folds, trials, strict=True):
        predictions[fold.test] = trial.test
    candidate = _candidate(problem, folds, trials, (rung.ladder.method, rung.k, model.name))
    return Entry(rung, model, candidate, predictions)


def chance_candidate(problem: Problem, folds: list[Fold]) -> Candidate:
    """Always the commonest class, or the training rows' mean."""
    trials = []
    for fold in folds:
        y = problem.y
        guess = np.bincount(y).argmax() if problem.task == "classify" else y[fold.train].mean()
        trials.append(
            Trial(None, np.full(len(fold.train), guess), np.full(len(fold.test), guess), 0)
        )
    return _candidate(problem, folds, trials, (CHANCE, 0, "constant"))


def best(entries: list[Entry]) -> Entry:
    """The highest score; of equals, the fewest dimensions."""
    return max(entries, key=lambda entry: (entry.candidate.score, -entry.candidate.k))


def recommend(
    problem: Problem, entries: list[Entry], chance: Candidate, seed: int
) -> tuple[Entry | None, list[Note]]:
    """The smallest candidate within one standard error of the best, of those that beat chance."""
    follows = beats_chance(problem, np.array([entry.predictions for entry in entries]), seed)
    real = [
        entry
        for entry, follows_target in zip(entries, follows, strict=True)
        if follows_target and entry.candidate.score > max(chance.score, 0)
    ]
    if not real:
        return None, [_chance_note(problem, entries, chance)]
    leader = best(real)
    error = _standard_error(problem, leader)
    close = [entry for entry in real if entry.candidate.score >= leader.candidate.score - error]
    choice = min(close, key=lambda entry: (entry.candidate.k, -entry.candidate.score))
    notes = [_rule_note(problem, leader.candidate, error, choice.candidate)]
    return choice, notes + _giveaway_notes(problem, real)


def _standard_error(problem: Problem, entry: Entry) -> float:
    """By the folds' spread, which a few folds can understate by luck, or else by the rows'."""
    by_rows = balanced_accuracy_error if problem.task == "classify" else r2_error
    by_folds = entry.candidate.score_sd / len(entry.rung.views) ** 0.5
    return float(max(by_folds, by_rows(problem.y, entry.predictions), _ROUNDING))


def _candidate(
    problem: Problem, folds: list[Fold], trials: list[Trial], identity: tuple[str, int, str]
) -> Candidate:
    """Scores pool the folds' rows, which stays fair when a fold holds little of a class."""
    pairs = list(zip(folds, trials, strict=True))
    train_rows = np.hstack([fold.train[: len(trial.train)] for fold, trial in pairs])
    test_rows = np.hstack([fold.test for fold in folds])
    train, test = np.hstack([t.train for t in trials]), np.hstack([t.test for t in trials])
    by_fold = [_score(problem, fold.test, trial.test) for fold, trial in pairs]
    return Candidate(
        *identity,
        score=_score(problem, test_rows, test),
        score_sd=float(np.std(by_fold, ddof=1)),
        seconds=sum(trial.seconds for trial in trials) / len(trials),
        train=_evaluate(problem, train_rows, train),
        test=_evaluate(problem, test_rows, test),
        chosen=[trial.setting for trial in trials if trial.setting is not None],
    )


def _score(problem: Problem, rows: Array, predicted: Array) -> float:
    if problem.task == "classify":
        return float(balanced_accuracy(problem.y[rows], predicted))
    return r2(problem.y[rows], predicted, float(problem.y.var()))


def _evaluate(problem: Problem, rows: Array, predicted: Array) -> Evaluation:
    if problem.task == "classify":
        return evaluate_classes(problem.y[rows], predicted, problem.classes)
    return evaluate_numbers(problem.y[rows], predicted)


def _chance_note(problem: Problem, entries: list[Entry], chance: Candidate) -> Note:
    message = (
        f"Nothing beats chance, so nothing is recommended. The best {problem.metric} is "
        f"{best(entries).candidate.score:.3f} against {chance.score:.3f} by chance, and with "
        f"{len(problem.y):,} rows and {len(entries)} tries that cannot be told from luck."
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


def _giveaway_notes(problem: Problem, real: list[Entry]) -> list[Note]:
    for entry in real:
        features = {name for view in entry.rung.views for name in view.features}
        if len(features) == 1 and entry.candidate.score >= _SUSPECT_SCORE:
            message = (
                f"{features.pop()} alone predicts {problem.table.target_name} perfectly. If it "
                "was made from the target, or is known only afterwards, leave it out."
            )
            return [Note("feature-gives-target-away", message, "--drop")]
    return []
