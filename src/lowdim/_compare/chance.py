"""Whether a score stands above what the luckiest of many candidates reaches on shuffled targets.

Held-out predictions stay as they are while the targets are shuffled against them. The bar is set by
the best candidate of each shuffle (Westfall and Young's maximum statistic), so trying more
candidates raises it, and trying near copies of one hardly does.
"""

from collections.abc import Iterator

import numpy as np

from lowdim._compare.metrics import balanced_accuracy
from lowdim._compare.problem import Problem
from lowdim._core.types import Array

_SHUFFLES = 1_000
_FALSE_ALARMS = 0.01
_TIE = 1e-6
# Two rows in different folds help to predict each other, so a lucky pair counts twice. That up to
# doubles the variance of a score, and shuffling against fixed predictions does not see it.
_SHARED_ROWS_ALLOWANCE = np.sqrt(2)


def beats_chance(problem: Problem, predictions: Array, seed: int) -> Array:
    """For each line of held-out `predictions`, whether it follows the target beyond luck."""
    if problem.task == "regress":
        predictions = predictions - predictions.mean(axis=1, keepdims=True)
    lucky = np.array([_agreement(problem, y, predictions) for y in _shuffles(problem, seed)])
    center, spread = lucky.mean(axis=0), lucky.std(axis=0)
    spread[np.ptp(lucky, axis=0) == 0] = np.inf
    luckiest = ((lucky - center) / spread).max(axis=1)
    # On a tiny table luck alone can be perfect, so a score must also beat every shuffle.
    bar = max(_widened(np.quantile(luckiest, 1 - _FALSE_ALARMS), problem), luckiest.max() + _TIE)
    return np.asarray((_agreement(problem, problem.y, predictions) - center) / spread > bar)


def _widened(bar: float, problem: Problem) -> float:
    """Widen on Fisher's scale, so that a perfect score on a small table stays within reach."""
    perfect = np.sqrt((len(problem.y) - 1) * max(len(problem.classes) - 1, 1))
    return float(
        perfect * np.tanh(_SHARED_ROWS_ALLOWANCE * np.arctanh(min(bar / perfect, 1 - _TIE)))
    )


def _agreement(problem: Problem, y: Array, predictions: Array) -> Array:
    if problem.task == "classify":
        return balanced_accuracy(y, predictions)
    return np.asarray(predictions @ (y - y.mean()))


def _shuffles(problem: Problem, seed: int) -> Iterator[Array]:
    """Each group takes its targets from one other, as a group's rows are no separate draws."""
    random = np.random.default_rng(seed)
    if problem.groups is None:
        yield from (random.permutation(problem.y) for _ in range(_SHUFFLES))
        return
    _, groups, sizes = np.unique(problem.groups, return_inverse=True, return_counts=True)
    by_group, starts = problem.y[np.argsort(groups, kind="stable")], np.cumsum(sizes) - sizes
    for _ in range(_SHUFFLES):
        donors = random.permutation(len(sizes))[groups]
        yield by_group[starts[donors] + random.integers(sizes[donors])]
