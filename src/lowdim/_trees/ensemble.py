"""Fitted boosted trees, as plain arrays that can be saved, checked and used to predict."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.compile import kernel
from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix

_BLOCK_ROWS = 2_048


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """A sum of trees. Arrays that do not make one raise ValueError, so a loaded record is safe.

    Amounts and two classes have one output; more classes have one each.
    """

    n_features: int
    n_classes: int
    """0 for amounts."""
    baseline: Array
    """The score before any tree: the mean amount, or the logits of the classes' shares."""
    seen: Array
    """For each class, whether it had a training row. One without is never predicted."""
    features: Array
    """The columns of the table that the trees read."""
    roots: Array
    columns: Array
    """For each node, its place in `features`, or -1 for a leaf."""
    thresholds: Array
    children: Array
    """A node's child for values up to its threshold; the other is next. A leaf's row of values."""
    values: Array

    def __post_init__(self) -> None:
        _check_shapes(self)
        _check_links(self)

    def predict(self, X: Matrix) -> Array:
        """Amounts, or the class that is likeliest if all are equally common."""
        if self.n_classes:
            return np.asarray(self.probabilities(X).argmax(axis=1))
        return np.asarray(self.baseline[0] + self._sum_trees(X)[:, 0])

    def probabilities(self, X: Matrix, *, balanced: bool = True) -> Array:
        """Rows by classes: as if all were equally common, or else as common as in training."""
        if not self.n_classes:
            raise InputError("These trees predict amounts, so they have no class probabilities.")
        logits = self._sum_trees(X) + (0 if balanced else self.baseline)
        if self.n_classes == 2:
            logits = np.hstack([np.zeros_like(logits), logits])
        return np.asarray(softmax(np.where(self.seen, logits, -np.inf), axis=1))

    def _sum_trees(self, X: Matrix) -> Array:
        if X.ndim != 2 or X.shape[1] != self.n_features:
            raise InputError(
                f"The trees were fitted on {self.n_features} columns, but the data has the shape "
                f"{X.shape}. Give the columns that they were fitted on."
            )
        X = sparse.csr_array(X) if sparse.issparse(X) else X
        sums = np.zeros((X.shape[0], len(self.baseline)))
        # The kernel is compiled for one layout, whatever the arrays were loaded as.
        roots, columns, thresholds, children, values = (
            np.require(array, requirements=["C", "A", "W"])
            for array in (self.roots, self.columns, self.thresholds, self.children, self.values)
        )

        def add(block: slice) -> None:
            rows = np.ascontiguousarray(dense(X[block][:, self.features]), dtype=np.float64)
            _add_leaves(rows, roots, columns, thresholds, children, values, sums[block])

        map_blocks(add, row_blocks(X.shape[0], _BLOCK_ROWS))
        return sums


def count_outputs(n_classes: int) -> int:
    """The values in each leaf."""
    return n_classes if n_classes > 2 else 1


def _check_shapes(trees: BoostedTrees) -> None:
    counts = trees.n_features, trees.n_classes
    if any(type(count) is not int or count < 0 for count in counts) or trees.n_classes == 1:
        raise ValueError(f"trees for {counts[0]!r} features and {counts[1]!r} classes")
    for name in ("features", "roots", "columns", "children", "baseline", "thresholds", "values"):
        array = getattr(trees, name)
        dtype = np.float64 if name in ("baseline", "thresholds", "values") else np.int32
        if not (
            isinstance(array, np.ndarray)
            and array.dtype == dtype
            and array.ndim == (2 if name == "values" else 1)
            and np.isfinite(array).all()
        ):
            raise ValueError(f"the trees' {name} are not a proper array of {dtype.__name__}")
    seen = trees.seen
    if not (isinstance(seen, np.ndarray) and seen.dtype == bool and seen.shape == counts[1:]):
        raise ValueError("the trees do not say which classes they have seen")
    if trees.n_classes and not seen.any():
        raise ValueError("the trees have seen no class")
    if not len(trees.columns) == len(trees.thresholds) == len(trees.children):
        raise ValueError("the trees' arrays differ in their number of nodes")
    if not len(trees.baseline) == trees.values.shape[1] == count_outputs(trees.n_classes):
        raise ValueError("the trees' values do not suit their number of classes")


def _check_links(trees: BoostedTrees) -> None:
    n_nodes, splits = len(trees.columns), trees.columns >= 0
    for name, indices, low, high in (
        ("features", trees.features, 0, trees.n_features),
        ("roots", trees.roots, 0, n_nodes),
        ("columns", trees.columns, -1, len(trees.features)),
        # Children follow their parent, so every walk ends.
        ("children", trees.children[splits], np.flatnonzero(splits) + 1, n_nodes - 1),
        ("leaves", trees.children[~splits], 0, len(trees.values)),
    ):
        if np.any(indices < low) or np.any(indices >= high):
            raise ValueError(f"the trees' {name} are out of range")


@kernel
def _add_leaves(
    X: Array,
    roots: Array,
    columns: Array,
    thresholds: Array,
    children: Array,
    values: Array,
    sums: Array,
) -> None:
    for tree in range(len(roots)):
        for row in range(len(X)):
            node = roots[tree]
            while columns[node] >= 0:
                node = children[node] + (X[row, columns[node]] > thresholds[node])
            for output in range(values.shape[1]):
                sums[row, output] += values[children[node], output]
