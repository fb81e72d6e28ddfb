"""Which rows each fold trains on, searches on and holds out."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from lowdim._core.types import Array

FOLDS = 5
FEWEST_FOLDS = 3  # One to hold out, one to search on and one to fit.
_ENOUGH_SEARCH_ROWS = 200
_MOST_SEARCH_ROWS = 1_000
# In time, this share of the rows is only ever learnt from, so that the first fold has enough.
_FIRST_PAST = 3 / 8
_FEWEST_PAST_ROWS = 4


@dataclass(frozen=True, eq=False)
class Fold:
    """Positions of training and held-out rows. Any first part of `train` is a fair sample."""

    train: Array
    test: Array
    searches: list[tuple[Array, Array]]
    """Splits of the training rows, as positions within `train`, that choose k or the kernel."""


def make_folds(strata: Array, groups: Array | None, seed: int) -> list[Fold]:
    """Shuffled folds that share out each stratum evenly and split no group."""
    fold_of_row = _assign(strata, groups, seed)
    order = sampling_order(strata, seed)
    return [_fold(number, fold_of_row, order) for number in np.unique(fold_of_row)]


def make_forward_folds(
    y: Array, strata: Array, times: Array, groups: Array | None, seed: int
) -> list[Fold]:
    """Folds of rows in the order of time. Their searches, too, are checked on later rows.

    With groups, a stretch also learns only from other groups.
    """
    folds, order = [], sampling_order(strata, seed)
    for past, following in forward_splits(y, times, groups):
        train = order[np.isin(order, past)]
        place = np.argsort(train)
        inner = forward_splits(y[past], past, None if groups is None else groups[past], 3)
        searches = [(np.sort(place[fit]), np.sort(place[check])) for fit, check in inner]
        folds.append(Fold(train, following, searches))
    return folds


def forward_splits(
    y: Array, times: Array, groups: Array | None, count: int = FOLDS
) -> list[tuple[Array, Array]]:
    """Stretches of rows, each after all that it may learn from. No moment or group is split."""
    starts = np.flatnonzero(np.diff(times)) + 1
    if not len(starts):
        return []
    wanted = np.linspace(_FIRST_PAST, 1, count + 1)[:-1] * len(y)
    cuts = np.unique(starts[np.abs(starts[:, None] - wanted).argmin(axis=0)])
    splits = []
    for number, (start, stop) in enumerate(zip(cuts, [*cuts[1:], len(y)], strict=False)):
        past, following = np.arange(start), np.arange(start, stop)
        if groups is not None:
            if np.isin(groups[past], groups[following]).mean() > 0.5:
                # Groups that last would leave no past, so half of them are tested at a time.
                half = np.unique(groups, return_inverse=True)[1][following] % 2
                following = following[half == number % 2]
            past = past[~np.isin(groups[past], groups[following])]
        if len(following) and len(past) >= _FEWEST_PAST_ROWS and np.ptp(y[past]) > 0:
            splits.append((past, following))
    return splits


def sampling_order(strata: Array, seed: int) -> Array:
    """A shuffle whose every first part is a stratified sample in which no stratum is very rare."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    counts = np.bincount(strata)
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    ranks = np.arange(len(strata)) - np.repeat(np.cumsum(counts) - counts, counts)
    pace = np.maximum(counts, len(strata) / (10 * len(counts)))
    return by_stratum[np.argsort(ranks / np.repeat(pace, counts), kind="stable")]


def _assign(strata: Array, groups: Array | None, seed: int) -> Array:
    count = min(FOLDS, np.bincount(strata).max())
    if groups is None:
        splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
    else:
        count = min(count, len(np.unique(groups)))
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    fold_of_row = np.empty(len(strata), dtype=np.intp)
    with warnings.catch_warnings():
        # Scores pool the folds, so a small class need not be in each of them.
        warnings.filterwarnings("ignore", "The least populated class")
        for number, (_, test) in enumerate(splitter.split(strata, strata, groups)):
            fold_of_row[test] = number
    return fold_of_row


def _fold(number: int, fold_of_row: Array, order: Array) -> Fold:
    """The search holds out the other folds in turn, so it too is stratified and keeps groups."""
    held_out = fold_of_row[order] == number
    train = order[~held_out]
    inner = fold_of_row[train]
    searches: list[tuple[Array, Array]] = []
    for other in np.roll(np.unique(inner), -number):
        checked = np.flatnonzero(inner == other)[:_MOST_SEARCH_ROWS]
        searches.append((np.flatnonzero(inner != other), checked))
        if sum(len(rows) for _, rows in searches) >= _ENOUGH_SEARCH_ROWS:
            break
    return Fold(train, order[held_out], searches)
