"""The rows that the folds hold out, and the scores and errors of predictions for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lowdim._compare.drift import centred_within
from lowdim._compare.folds import Fold, make_folds, make_forward_folds
from lowdim._compare.metrics import balanced_accuracy, r2
from lowdim._compare.problem import Problem
from lowdim._core.types import Array
from lowdim._findings.calibration import Predicted

_ROUNDING = 1e-9
# Folds share training rows, and the model in use is yet another fit. On seeded tables, its score on
# fresh rows strayed from the folds' by this much more than the rows' own error.
_REFIT_ALLOWANCE = 1.25


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Every array of predictions here is in the order of `rows`."""

    problem: Problem
    folds: list[Fold]

    @classmethod
    def of(cls, problem: Problem, seed: int) -> "HeldOut":
        y, strata, times, groups = problem.y, problem.strata, problem.times, problem.groups
        if times is None:
            return cls(problem, make_folds(strata, groups, seed))
        return cls(problem, make_forward_folds(y, strata, times, groups, seed))

    @cached_property
    def rows(self) -> Array:
        """All rows or, in time, all but the earliest."""
        return np.sort(np.hstack([fold.test for fold in self.folds]))

    @cached_property
    def y(self) -> Array:
        return np.asarray(self.problem.y[self.rows])

    @cached_property
    def fold_of_row(self) -> Array:
        return self.joined([np.full(len(fold.test), at) for at, fold in enumerate(self.folds)])

    @cached_property
    def variance(self) -> float:
        """What R² measures against: that of one small fold is too unsteady.

        In time it is the variance within the tested stretches, as it would be for the next one.
        A series that wanders has far more between them, and any slow guess explains some of that.
        """
        whole = float(self.problem.y.var())
        if self.problem.times is None:
            return whole
        within = float(np.mean(centred_within(self.y, self.fold_of_row) ** 2))
        return within if within > _ROUNDING * whole else whole

    @cached_property
    def runs(self) -> Array:
        """In time: a number for each row, equal within short runs that split no moment."""
        assert self.problem.times is not None
        times = self.problem.times[self.rows]
        first_of_moment = np.searchsorted(times, times)
        return np.unique(first_of_moment // (np.sqrt(len(times)) / 2), return_inverse=True)[1]

    @cached_property
    def units(self) -> Array:
        """A number for each row, equal for rows whose errors are no separate draws."""
        if self.problem.groups is not None:
            return np.unique(self.problem.groups[self.rows], return_inverse=True)[1]
        return np.arange(len(self.rows)) if self.problem.times is None else self.runs

    def joined(self, by_fold: list[Array]) -> Array:
        return np.hstack(by_fold)[np.argsort(np.hstack([fold.test for fold in self.folds]))]

    def predicted(self, amounts: Array) -> Predicted:
        names = self.problem.table.row_names(self.rows)
        return Predicted(self.problem.target.name, names, self.y, amounts, held_out=True)

    def score(self, truth: Array, predicted: Array) -> Array:
        """Of each line of predictions for any rows."""
        if self.problem.task == "classify":
            return balanced_accuracy(truth, predicted)
        return r2(truth, predicted, self.variance)

    def losses(self, predicted: Array) -> Array:
        """What each row takes off a perfect score of 1."""
        if self.problem.task == "regress":
            return np.asarray((self.y - predicted) ** 2 / self.variance / len(self.y))
        counts = np.bincount(self.y)
        return np.asarray((predicted != self.y) / counts[self.y] / np.count_nonzero(counts))

    def error(self, losses: Array) -> float:
        """The standard error of their sum that comes from having only these rows."""
        strata = self.y if self.problem.classes else np.zeros(len(self.y))
        sums = np.bincount(self.units, centred_within(losses, strata))
        return max(float(np.sqrt(sums @ sums * len(sums) / max(len(sums) - 1, 1))), _ROUNDING)

    def score_error(self, predicted: Array, by_folds: float) -> float:
        """The standard error of a score, whose folds' spread suggests `by_folds`."""
        # A few folds can agree closely by luck.
        errors = [by_folds, self.error(self.losses(predicted))]
        if self.problem.classes:
            # A small class with no mistake would count as certain (Agresti and Coull).
            counts = np.bincount(self.y)
            missed = (np.bincount(self.y, predicted != self.y) + 2) / (counts + 4)
            variances = (missed * (1 - missed) / (counts + 4))[counts > 0]
            errors.append(float(np.sqrt(variances.sum()) / len(variances)))
        return _REFIT_ALLOWANCE * max(errors)

    def lead(self, better: Array, worse: Array) -> float:
        """By how many standard errors one line of predictions beats another, row against row."""
        gains = self.losses(worse) - self.losses(better)
        return float(gains.sum()) / self.error(gains)
