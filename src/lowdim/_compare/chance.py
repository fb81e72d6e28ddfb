"""Whether a score stands above what the luckiest of many candidates reaches on shuffled targets.

Held-out predictions stay as they are while the targets are shuffled against them. The bar is set by
the best candidate of each shuffle (Westfall and Young's maximum statistic), so trying more
candidates raises it, and trying near copies of one hardly does.
"""

from collections.abc import Iterator

import numpy as np

from lowdim._compare.drift import detrended_within, trailing_means
from lowdim._compare.held_out import HeldOut
from lowdim._compare.metrics import balanced_accuracy
from lowdim._core.types import Array

_SHUFFLES = 1_000
_FALSE_ALARMS = 0.01
_TIE = 1e-6
# Two rows in different folds help to predict each other, so a lucky pair counts twice. That up to
# doubles the variance of a score, and shuffling against fixed predictions does not see it.
_SHARED_ROWS_ALLOWANCE = np.sqrt(2)
_CLEAR_LEAD = 2.0
# A series is forecast from the means of so many rows before each.
_MEMORIES = (1, 2, 4, 8, 16, 32, 64, 128)


def beats_chance(held_out: HeldOut, predictions: Array, seed: int) -> Array:
    """For each line of held-out `predictions`, whether it follows the target beyond luck."""
    problem, random = held_out.problem, np.random.default_rng(seed)
    beats = np.ones(len(predictions), dtype=bool)
    if problem.times is None or problem.groups is not None:
        beats &= _follows_rows(held_out, predictions, random)
    if problem.times is not None:
        follows = _follows_surprises(held_out, predictions, random)
        beats &= follows | _beats_lines(held_out, predictions)
    return beats


def _follows_rows(held_out: HeldOut, predictions: Array, random: np.random.Generator) -> Array:
    classes = held_out.problem.classes
    if not classes:
        predictions = predictions - predictions.mean(axis=1, keepdims=True)

    def agreement(y: Array) -> Array:
        return balanced_accuracy(y, predictions) if classes else predictions @ (y - y.mean())

    lucky = np.array([agreement(y) for y in _shuffles(held_out, random)])
    found, luckiest = _standardised(agreement(held_out.y), lucky)
    # Widen on Fisher's scale, so that a perfect score on a small table stays within reach.
    perfect = np.sqrt((len(held_out.y) - 1) * max(len(classes) - 1, 1))
    share = min(np.quantile(luckiest, 1 - _FALSE_ALARMS) / perfect, 1 - _TIE)
    bar = perfect * np.tanh(_SHARED_ROWS_ALLOWANCE * np.arctanh(share))
    # On a tiny table luck alone can be perfect, so a score must also beat every shuffle.
    return np.asarray(found > max(bar, luckiest.max() + _TIE))


def _shuffles(held_out: HeldOut, random: np.random.Generator) -> Iterator[Array]:
    """Each group takes its targets from one other, as a group's rows are no separate draws."""
    if held_out.problem.groups is None:
        yield from (random.permutation(held_out.y) for _ in range(_SHUFFLES))
        return
    groups, sizes = held_out.units, np.bincount(held_out.units)
    by_group, starts = held_out.y[np.argsort(groups, kind="stable")], np.cumsum(sizes) - sizes
    for _ in range(_SHUFFLES):
        donors = random.permutation(len(sizes))[groups]
        yield by_group[starts[donors] + random.integers(sizes[donors])]


def _follows_surprises(held_out: HeldOut, predictions: Array, random: np.random.Generator) -> Array:
    """Any two series that drift agree for long stretches, so both are prewhitened (Box, Jenkins).

    What the target's own past cannot forecast is nearly independent from row to row. It is
    shuffled in runs, which keeps what dependence is left.
    """
    problem, folds = held_out.problem, held_out.fold_of_row
    windows = [window for window in _MEMORIES if window <= max(1, len(folds) // 10)]

    def with_past(line: Array) -> tuple[Array, Array]:
        """Its values, and the means before each as a last axis."""
        values = problem.as_numbers(line)
        values = values - values[: windows[-1]].mean(axis=0)
        return values, np.stack([trailing_means(values, window) for window in windows], axis=-1)

    values, past = with_past(problem.y)
    rows, centred = held_out.rows, (past - past.mean(axis=0)).reshape(-1, len(windows))
    forecast = np.linalg.lstsq(centred, (values - values.mean(axis=0)).ravel())[0]

    def surprises(values: Array, past: Array) -> Array:
        """What the forecast misses, less the level and the slope of each stretch."""
        return detrended_within(values - past @ forecast, folds)

    target = surprises(values[rows], past[rows])
    lines = np.array([surprises(*with_past(line)).ravel() for line in predictions])
    runs, lucky = held_out.runs, []
    for _ in range(_SHUFFLES):
        order = np.argsort(random.permutation(runs[-1] + 1)[runs], kind="stable")
        lucky.append(lines @ target[np.roll(order, random.integers(len(order)))].ravel())
    found, luckiest = _standardised(lines @ target.ravel(), np.array(lucky))
    return np.asarray(found > luckiest.max() + _TIE)


def _beats_lines(held_out: HeldOut, predictions: Array) -> Array:
    """Whether they come clearly closer than straight lines drawn through the stretches afterwards.

    That credits a season, which the target's past forecasts too. No mere drift or trend can do it.
    """
    problem = held_out.problem

    def numbers(line: Array) -> Array:
        return problem.as_numbers(line) if problem.classes else line[:, None]

    truth = numbers(held_out.y)
    by_lines = (detrended_within(truth, held_out.fold_of_row) ** 2).sum(axis=1)
    gains = [by_lines - ((truth - numbers(line)) ** 2).sum(axis=1) for line in predictions]
    return np.array([gain.sum() > _CLEAR_LEAD * _error_by_runs(held_out, gain) for gain in gains])


def _error_by_runs(held_out: HeldOut, gains: Array) -> float:
    return float(np.linalg.norm(np.bincount(held_out.runs, gains - gains.mean())))


def _standardised(found: Array, lucky: Array) -> tuple[Array, Array]:
    """Each candidate's agreement and each shuffle's best, in deviations of the shuffles."""
    center, spread = lucky.mean(axis=0), lucky.std(axis=0)
    spread[np.ptp(lucky, axis=0) == 0] = np.inf
    return (found - center) / spread, ((lucky - center) / spread).max(axis=1)
