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
_DRIFTING_COLUMN = 0.3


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


def is_only_sorted(problem: Problem) -> bool:
    """Whether the rows are sorted by the target, and show no drift beside what that explains."""
    y = problem.y
    if problem.task == "classify":
        # A training and a test set, each sorted, are often saved as one table.
        is_sorted, bands = np.count_nonzero(np.diff(y)) < 3 * len(problem.classes), y
    else:
        steps = np.diff(y)
        is_sorted, bands = (steps >= 0).all() or (steps <= 0).all(), np.arange(len(y)) // 20
    if not is_sorted:
        return False
    columns = np.linspace(0, len(problem.table.features) - 1, _MOST_COLUMNS).astype(int)
    X = dense(problem.table.X[:_MOST_ROWS][:, np.unique(columns[columns >= 0])])
    X = centred_within(rankdata(np.nan_to_num(X), axis=0), bands[:_MOST_ROWS])
    bar = max(_DRIFTING_COLUMN, _SURE_Z / np.sqrt(len(X)))
    return bool(
        2 * np.count_nonzero((X[1:] * X[:-1]).sum(axis=0) > bar * (X**2).sum(axis=0)) < X.shape[1]
    )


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
