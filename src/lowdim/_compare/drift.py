"""Whether values follow themselves along an order, as those of a series do."""

import numpy as np
from scipy.stats import rankdata

from lowdim._compare.problem import Problem
from lowdim._core.matrices import dense
from lowdim._core.types import Array

# A slow drift under much noise shows only against the mean of many earlier rows.
_WINDOWS = (1, 4, 16, 64, 256)
_MOST_ROWS = 20_000
_MOST_COLUMNS = 100
_SURE_Z = 3.2
_SHUFFLES = 200
_DRIFTING = 0.3
_MOST_REVERSALS, _FEWEST_STEPS = 0.1, 5


def autocorrelation(values: Array, groups: Array | None = None) -> float:
    """How closely rows correlate with those just before them; 0 if luck could do as much.

    A run of rows of one group counts as one row.
    """
    if groups is not None:
        starts = np.flatnonzero(np.diff(groups, prepend=groups[0] - 1))
        values = np.add.reduceat(values, starts) / np.diff(starts, append=len(groups))[:, None]
    # Stretches from all over a long table keep both its fast drift and its slow.
    stretches = np.arange(len(values)) // _WINDOWS[-1] % -(-len(values) // _MOST_ROWS) == 0
    values = values[stretches] - values[stretches].mean(axis=0)
    found = _strongest(values)
    if found * np.sqrt(len(values)) < _SURE_Z:
        return 0.0
    # The normal limit fails for rare classes, two of whose rows may be neighbours by luck.
    random = np.random.default_rng(0)
    lucky = any(_strongest(random.permutation(values)) >= found for _ in range(_SHUFFLES))
    return 0.0 if lucky else found


def wanders(values: Array, along: Array) -> bool:
    """Whether rows still follow themselves once a smooth curve in `along` is taken out."""
    known = np.isfinite(along)
    values, along = values[known], along[known] - along[known].mean()
    powers = np.vander(along / (np.abs(along).max() or 1), 4)
    return autocorrelation(values - powers @ np.linalg.lstsq(powers, values)[0]) > _DRIFTING


def is_explained_by_a_sorted_feature(problem: Problem) -> bool:
    """As when the rows are in the order of an age or a price, on which the target depends."""
    X = some_features(problem)
    rises, falls = ((sign * np.diff(X, axis=0) > 0).sum(axis=0) for sign in (1, -1))
    # A trend with noise on it is not sorted, however steep.
    is_sorted = np.minimum(rises, falls) < _MOST_REVERSALS * np.maximum(rises, falls)
    values = problem.as_numbers(problem.y)[: len(X)]
    return any(
        not wanders(values, rankdata(column))
        for column in X.T[is_sorted & (rises + falls > _FEWEST_STEPS)]
    )


def is_only_sorted(problem: Problem, *, most_runs: int) -> bool:
    """Whether the rows are sorted by the target, and show no drift beside what that explains.

    Classes count as sorted with up to `most_runs` runs each.
    """
    y, steps = problem.y, np.diff(problem.y)
    if problem.classes:
        is_sorted, bands = np.count_nonzero(steps) < most_runs * len(problem.classes), y
    else:
        is_sorted, bands = (steps >= 0).all() or (steps <= 0).all(), np.arange(len(y)) // 20
    if not is_sorted:
        return False
    X = centred_within(rankdata(some_features(problem), axis=0), bands[:_MOST_ROWS])
    bar = max(_DRIFTING, 4 / np.sqrt(len(X)))
    drifts = (X[1:] * X[:-1]).sum(axis=0) > bar * (X**2).sum(axis=0)
    # A column that an amount all but follows from is sorted with it, within the bands too.
    return bool(drifts.sum() <= (0 if problem.classes else (len(drifts) - 1) // 2))


def some_features(problem: Problem) -> Array:
    """The first rows of columns from all over the table, with no missing cell."""
    width = len(problem.table.features)
    columns = np.unique(np.linspace(0, width - 1, min(width, _MOST_COLUMNS)).astype(int))
    return np.nan_to_num(dense(problem.table.X[:_MOST_ROWS][:, columns]))


def detrended_within(values: Array, strata: Array) -> Array:
    """Rows of values, less the level and the slope of their stratum."""
    clock = centred_within(np.arange(len(strata))[:, None], strata)
    slopes = mean_within(values * clock, strata) / np.maximum(mean_within(clock**2, strata), 1e-9)
    return np.asarray(centred_within(values, strata) - slopes * clock)


def mean_within(values: Array, strata: Array) -> Array:
    """For each row of values, the mean of its stratum."""
    _, strata, counts = np.unique(strata, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), *values.shape[1:]))
    np.add.at(sums, strata, values)
    return np.asarray((sums.T / counts).T[strata])


def centred_within(values: Array, strata: Array) -> Array:
    return np.asarray(values - mean_within(values, strata))


def trailing_means(values: Array, window: int) -> Array:
    """For each row of centred values, the mean of the `window` rows before it."""
    sums = np.cumsum(np.concatenate([np.zeros((window + 1, *values.shape[1:])), values]), axis=0)
    return np.asarray((sums[window:-1] - sums[: -window - 1]) / window)


def _strongest(values: Array) -> float:
    """The closest correlation with a straight trend, or with the mean of some rows before."""
    clock, total = np.arange(len(values)) - (len(values) - 1) / 2, np.sum(values**2)
    if total < 1e-12:
        return 0.0
    found = [float(np.linalg.norm(clock @ values) / np.sqrt(total * (clock @ clock)))]
    for window in (window for window in _WINDOWS if window <= max(1, len(values) // 8)):
        before = trailing_means(values, window)
        size = np.sqrt(total * np.sum(before**2))
        found.append(float(np.sum(values * before) / size) if size > 1e-12 else 0.0)
    return max(found)
