"""Whether a score stands above what the luckiest of many candidates reaches on shuffled targets.

Held-out predictions stay as they are while the targets are shuffled against them. The bar is set by
the best candidate of each shuffle (Westfall and Young's maximum statistic), so trying more
candidates raises it, and trying near copies of one hardly does.
"""

import numpy as np

from lowdim._core.types import Array
from lowdim._workflow.compare.metrics import balanced_accuracy
from lowdim._workflow.compare.problem import Problem

_SHUFFLES = 1_000
_FALSE_ALARMS = 0.01
# Two rows in different folds help to predict each other, so a lucky pair counts twice. That up to
# doubles the variance of a score, and shuffling against fixed predictions does not see it.
_SHARED_ROWS_ALLOWANCE = np.sqrt(2)


def beats_chance(problem: Problem, predictions: Array, seed: int) -> Array:
    """For each line of held-out `predictions`, whether it follows the target beyond luck."""
    if problem.task == "regress":
        predictions = predictions - predictions.mean(axis=1, keepdims=True)
    random = np.random.default_rng(seed)
    lucky = np.array(
        [_agreement(problem, _shuffle(problem, random), predictions) for _ in range(_SHUFFLES)]
    )
    center, spread = lucky.mean(axis=0), lucky.std(axis=0)
    spread[np.ptp(lucky, axis=0) == 0] = np.inf
    luckiest = ((lucky - center) / spread).max(axis=1)
    bar = _SHARED_ROWS_ALLOWANCE * np.quantile(luckiest, 1 - _FALSE_ALARMS)
    return np.asarray((_agreement(problem, problem.y, predictions) - center) / spread > bar)


def _agreement(problem: Problem, y: Array, predictions: Array) -> Array:
    if problem.task == "classify":
        return balanced_accuracy(y, predictions)
    return np.asarray(predictions @ (y - y.mean()))


def _shuffle(problem: Problem, random: np.random.Generator) -> Array:
    """Targets in a random order. Those of a group move together, as they are no separate draws."""
    if problem.groups is None:
        return random.permutation(problem.y)
    rows = random.permutation(len(problem.y))
    groups = problem.groups[rows]
    homes = np.argsort(problem.groups, kind="stable")
    shuffled = np.empty_like(problem.y)
    shuffled[homes] = problem.y[rows[random.permutation(groups.max() + 1)[groups].argsort()]]
    return shuffled
