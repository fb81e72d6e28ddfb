"""What each column adds to boosted extra trees, on rows that they have not seen.

Importance by training impurity favours columns with many values. Here a split is credited with how
well its step agrees with the residuals of held-out rows, which for noise of any kind is about 0
(out-of-bag impurity importance). Boosting removes the strong effects, so that weak ones show.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from lowdim._blocks.threads import map_blocks
from lowdim._core.types import Array

_FOLDS = 3
_ROUNDS = 6
_LEARNING_RATE = 0.35
_DEPTH = 10
_MOST_TRAINING_ROWS = 2_000
# A unit of effort is this many rows times columns tried, in each tree of one cross-validation.
_UNIT_CELLS = 28_000
# A tree's fixed cost, in the same measure.
_OVERHEAD_CELLS = 4_000


@dataclass(frozen=True, eq=False)
class Weighing:
    """What the trees made of the held-out rows."""

    importances: Array
    """For each column, about the share of the targets' variance that its splits explain."""
    residuals: Array


def weigh_columns(
    ranks: Array, targets: Array, rng: np.random.Generator, effort: int = 1
) -> Weighing:
    """Cross-validate boosted trees on float32 columns. A small table gets more repeats."""
    n_rows, n_columns = ranks.shape
    n_folds = min(_FOLDS, n_rows)
    n_train = min(n_rows - n_rows // n_folds, _MOST_TRAINING_ROWS)
    column_cells = n_train * (1 + targets.shape[1] / 8)
    affordable = effort * _UNIT_CELLS / column_cells
    n_tried = int(min(n_columns, max(affordable, 30, 2 * np.sqrt(n_columns))))
    n_repeats = max(1, round(effort * _UNIT_CELLS / (_OVERHEAD_CELLS + n_tried * column_cells)))

    # A random cut is uniform over a column's range, so every other tree sees the tails stretched.
    tables = [
        np.ascontiguousarray(table) for table in (ranks, np.arctanh(0.995 * ranks.clip(-1, 1)))
    ]
    jobs = [
        (folds == fold, int(rng.integers(2**32)))
        for folds in [rng.permutation(n_rows) % n_folds for _ in range(n_repeats)]
        for fold in range(n_folds)
    ]
    fits = map_blocks(partial(_boost, tables, targets, n_train, n_tried), jobs)
    return Weighing(
        np.sum([fit.importances for fit in fits], axis=0) / n_repeats,
        np.sum([fit.residuals for fit in fits], axis=0) / n_repeats,
    )


def _boost(
    tables: list[Array], targets: Array, n_train: int, n_tried: int, job: tuple[Array, int]
) -> Weighing:
    """One fold's part of the weighing."""
    held_out, random_state = job[0][:, None], np.random.RandomState(job[1])
    train = random_state.permutation(np.flatnonzero(~held_out))[:n_train]
    versions = [(np.asfortranarray(table[train]), table) for table in tables]
    residuals = targets - targets[train].mean(axis=0)
    credits = np.zeros(tables[0].shape[1])
    for training, table in versions * (_ROUNDS // len(versions)):
        tree = ExtraTreeRegressor(
            max_depth=_DEPTH,
            min_samples_leaf=max(2, min(5, n_train // 20), n_train // 200),
            max_features=n_tried,
            random_state=random_state,
        )
        # The checks would take longer than a small tree does.
        with config_context(skip_parameter_validation=True):
            tree.fit(training, residuals[train], check_input=False)
        leaves = tree.tree_.apply(table)
        credits += _credit_splits(tree.tree_, _node_sums(tree.tree_, leaves, residuals * held_out))
        residuals -= _LEARNING_RATE * tree.tree_.value[leaves, :, 0]
    return Weighing(
        _LEARNING_RATE * credits / (np.square(targets).sum() or 1), residuals * held_out
    )


def _node_sums(nodes: Any, leaves: Array, values: Array) -> Array:
    """For each node, the sum of `values` over the rows that pass through it.

    Nodes are numbered depth first, so a subtree is the run from its root to its rightmost leaf.
    """
    firsts = np.arange(nodes.node_count)
    lasts = np.maximum(nodes.children_right, firsts)
    for _ in range(_DEPTH.bit_length()):
        lasts = lasts[lasts]
    in_leaves = [np.bincount(leaves + 1, column, len(firsts) + 1) for column in values.T]
    running = np.cumsum(in_leaves, axis=1).T
    return np.asarray(running[lasts + 1] - running[firsts])


def _credit_splits(nodes: Any, residual_sums: Array) -> Array:
    """For each column, its splits' steps times the held-out residuals that took those steps."""
    values, splits = nodes.value[:, :, 0], np.flatnonzero(nodes.children_left >= 0)
    credits = sum(
        ((values[children] - values[splits]) * residual_sums[children]).sum(axis=1)
        for children in (nodes.children_left[splits], nodes.children_right[splits])
    )
    return np.bincount(nodes.feature[splits], credits, nodes.n_features)
