"""Gradient boosting that needs no tuning.

Up to four boosters run side by side, each without one fold of the rows, and the result is their
mean. They advance by steps of a few trees. The held-out rows say whether to keep a step, which kind
of tree to grow next, and when to stop.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from lowdim._blocks.threads import map_blocks, threads
from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix
from lowdim._trees.bins import Bins, bin_columns
from lowdim._trees.budget import STEP_TREES, Budget, plan_budget
from lowdim._trees.ensemble import BoostedTrees
from lowdim._trees.growth import (
    BEST_CUT,
    LEAF,
    MEDIAN_CUT,
    RANDOM_CUT,
    SEED_LIMIT,
    Growth,
    Nodes,
    add_trees,
    make_scratch,
)
from lowdim._trees.rows import checked_rows, sample_evenly, stratified_folds
from lowdim._trees.screening import ColumnScreen, best_first


class _Kind(NamedTuple):
    """A kind of tree."""

    cut: int
    depth: int
    leaf_rows: int
    focus: float
    """The power of its past gains that weighs a column. Above 0, noise wins fewer nodes."""


# Random cuts suit smooth effects, and best cuts suit thresholds. In parity no first cut gains
# anything, and only an even one leaves the rest to be found.
_KINDS = (
    _Kind(RANDOM_CUT, 3, 3, 0.5),
    _Kind(BEST_CUT, 2, 5, 0.5),
    _Kind(RANDOM_CUT, 7, 3, 0.25),
    _Kind(BEST_CUT, 6, 10, 0.5),
    _Kind(MEDIAN_CUT, 7, 3, 0.5),
)
_BEST_CUT_TRIALS = 3
_LEARNING_RATE = 0.15
_L2 = 3.0
# A step is progress if it removes this share of the loss, so that a near-perfect fit also stops.
_TOLERANCE = 1e-3
# Before this step, every kind gets a second chance: an interaction can take a while to show.
_EARLY_STEPS = 15
# On fewer cells, handing a step to a thread costs more than the step.
_THREADED_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class _Booster:
    """One booster after a step."""

    train: Array
    held_out: Array
    scores: Array
    gains: Array
    """What each column has gained so far."""
    steps: tuple[tuple[Nodes, Array], ...] = ()
    """Each kept step's nodes and roots."""


def fit_boosted_trees(X: Matrix, y: Array, n_classes: int = 0, *, seed: int = 0) -> BoostedTrees:
    """Fit dense or sparse rows to amounts, or to classes numbered from 0 to `n_classes` - 1.

    A large table is cut to the rows and columns that `plan_budget` allows.
    """
    X, y = checked_rows(X, y, n_classes)
    n_features, rng = X.shape[1], np.random.default_rng(seed)
    budget = plan_budget(X.shape[0], n_features, n_classes)
    baseline, unit = _baseline(y, n_classes), 1.0
    if budget.n_rows < len(y):
        rows = sample_evenly(y, n_classes, budget.n_rows, rng)
        X, y = X[rows], y[rows]
    if n_classes:
        targets, start = _indicators(y, n_classes), _baseline(y, n_classes)
    else:
        # The kernel's sums are float32, so they must not depend on the target's units.
        unit = float(abs(y - baseline).max()) or 1.0
        targets, start = (y[:, None] - baseline) / unit, np.zeros(1)

    features = np.arange(n_features, dtype=np.int32)
    if budget.n_columns < n_features:
        with threads():
            features = features[best_first(ColumnScreen.of(X).scores(targets))[: budget.n_columns]]
        X = X[:, features]
    bins, thresholds = bin_columns(dense(X))

    # A booster with few companions must learn from more of the rows.
    folds = stratified_folds(y, min(len(y), 4 if budget.n_boosters > 2 else 8), rng)
    rows, scores = np.arange(len(y), dtype=np.uint32), np.tile(start, (len(y), 1))
    boosters = [
        _Booster(rows[folds != fold], rows[folds == fold], scores, np.zeros(len(bins.by_column)))
        for fold in range(min(len(y), budget.n_boosters))
    ]
    boosters = _boost(boosters, bins, targets, n_classes > 0, budget, rng)

    nodes, roots = _join(boosters, len(baseline))
    leaves = nodes.columns == LEAF
    return BoostedTrees(
        n_features,
        int(n_classes),
        baseline,
        np.isin(np.arange(n_classes), y),
        features,
        roots,
        nodes.columns,
        np.where(leaves, 0.0, thresholds[nodes.columns, nodes.cuts]),
        np.where(leaves, np.cumsum(leaves) - 1, nodes.children).astype(np.int32),
        nodes.values[leaves] * (unit / len(boosters)),
    )


def _baseline(y: Array, n_classes: int) -> Array:
    if not n_classes:
        return np.array([y.mean()])
    logs = np.log(np.maximum(np.bincount(y, minlength=n_classes), 0.5))
    return np.asarray(logs[1:] - logs[0] if n_classes == 2 else logs)


def _indicators(y: Array, n_classes: int) -> Array:
    classes = [1] if n_classes == 2 else np.arange(n_classes)
    return np.asarray(y[:, None] == classes, dtype=np.float64)


def _boost(
    boosters: list[_Booster],
    bins: Bins,
    targets: Array,
    classify: bool,
    budget: Budget,
    rng: np.random.Generator,
) -> list[_Booster]:
    """Step with the kind of tree that last gained most, until none makes progress."""
    # A logit's hessian is at most a quarter of an amount's, and smaller with many classes.
    rate, l2 = _LEARNING_RATE, _L2
    if classify:
        rate, l2 = 2 * rate, l2 / max(4, targets.shape[1])
    loss = first_loss = _held_out_loss(boosters, targets, classify)
    last_gains, failures = np.full(len(_KINDS), np.inf), np.zeros(len(_KINDS))
    threaded = bins.by_column.size * targets.shape[1] >= _THREADED_CELLS
    for step in range(budget.n_steps):
        chosen = int(np.where(failures > 0, -failures, last_gains).argmax())
        kind = _KINDS[chosen]
        trials = budget.blocks_tried
        if kind.cut == BEST_CUT:
            trials *= _BEST_CUT_TRIALS if kind.depth < 4 else 2
        growth = Growth(kind.cut, kind.depth, kind.leaf_rows, rate, l2, trials, classify)
        advance = partial(_advance, bins, targets, growth, kind.focus)
        jobs = [(booster, int(rng.integers(1, SEED_LIMIT))) for booster in boosters]
        advanced = map_blocks(advance, jobs) if threaded else [advance(job) for job in jobs]

        gain = last_gains[chosen] = loss - _held_out_loss(advanced, targets, classify)
        if gain > 0:
            boosters, loss = advanced, loss - gain
        progressed = gain > _TOLERANCE * (loss + first_loss / 10)
        failures[chosen] = 0 if progressed else failures[chosen] + 1
        if failures.min() >= (2 if step < _EARLY_STEPS else 1):
            break
    return boosters


def _advance(
    bins: Bins, targets: Array, growth: Growth, focus: float, job: tuple[_Booster, int]
) -> _Booster:
    booster, seed = job
    train, held_out = booster.train, booster.held_out
    scores, gains = booster.scores.copy(), booster.gains.copy()
    preferences = ((gains / (gains.max() or 1) + 0.01) ** focus).astype(np.float32)
    most_nodes = 2 ** (growth.depth + 1)
    scratch = make_scratch(len(scores), scores.shape[1], most_nodes, preferences, gains)
    nodes = _blank_nodes(STEP_TREES * most_nodes, scores.shape[1])
    roots = np.empty(STEP_TREES, np.int32)
    count = add_trees(bins, targets, train, held_out, scores, growth, seed, scratch, nodes, roots)
    nodes = Nodes(*(array[:count].copy() for array in nodes))
    return _Booster(train, held_out, scores, gains, (*booster.steps, (nodes, roots)))


def _held_out_loss(boosters: list[_Booster], targets: Array, classify: bool) -> float:
    scores = np.concatenate([booster.scores[booster.held_out] for booster in boosters])
    targets = targets[np.concatenate([booster.held_out for booster in boosters])]
    if not classify:
        return float(np.square(targets - scores).sum())
    if scores.shape[1] == 1:
        return float((np.logaddexp(0, scores) - targets * scores).sum())
    scores -= scores.max(axis=1, keepdims=True)
    return float(np.log(np.exp(scores).sum(axis=1)).sum() - (targets * scores).sum())


def _blank_nodes(count: int, n_outputs: int) -> Nodes:
    columns, cuts, children = np.zeros((3, count), np.int32)
    return Nodes(columns, cuts, children, np.zeros((count, n_outputs)))


def _join(boosters: list[_Booster], n_outputs: int) -> tuple[Nodes, Array]:
    """All the boosters' trees as one run of nodes, and their roots."""
    parts, roots, start = [_blank_nodes(0, n_outputs)], [np.zeros(0, np.int32)], 0
    for booster in boosters:
        for nodes, own_roots in booster.steps:
            parts.append(nodes._replace(children=nodes.children + start))
            roots.append(own_roots + start)
            start += len(nodes.columns)
    return Nodes(*map(np.concatenate, zip(*parts, strict=True))), np.concatenate(roots)
