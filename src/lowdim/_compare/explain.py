"""What a candidate means in the user's terms: its equation, and the features it relies on.

Both describe the model that a user would go on to use, so they are fitted on all rows. Neither is
scored.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from lowdim._compare.folds import sampling_order
from lowdim._compare.judges import SVM_ROWS, fit_least_squares
from lowdim._compare.problem import Problem
from lowdim._compare.record import Equation, PickedFeature
from lowdim._compare.svm import fit_hyperplanes
from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix
from lowdim._prepare.preparation import Preparation

_SUBSTITUTE_CORRELATION = 0.8
_MOST_SUBSTITUTES = 3


@dataclass(frozen=True, eq=False)
class WholeTable:
    """Every row of a problem, prepared."""

    problem: Problem
    preparation: Preparation
    X: Matrix


def linear_axes(reducer: Any, X: Matrix, reduced: Matrix) -> Matrix | None:
    """Of a user's transformer: `reduced = X @ axes + constant`, or None if that does not hold."""
    if hasattr(reducer, "get_support"):
        axes = sparse.eye_array(X.shape[1], format="csr")[:, reducer.get_support(indices=True)]
    elif hasattr(reducer, "scalings_"):
        axes = reducer.scalings_[:, : reduced.shape[1]]
    elif hasattr(reducer, "components_"):
        axes = reducer.components_[: reduced.shape[1]].T
    else:
        return None
    if axes.shape != (X.shape[1], reduced.shape[1]):
        return None
    expected = dense(reduced)
    constant = expected - safe_sparse_dot(X, axes, dense_output=True)
    return axes if (constant.std(axis=0) <= 1e-3 * expected.std(axis=0) + 1e-9).all() else None


def equations(whole: WholeTable, reduced: Matrix, axes: Matrix, seed: int) -> list[Equation]:
    """The least squares fit, or a linear SVM's hyperplanes, carried back to the user's columns."""
    problem = whole.problem
    if problem.task == "regress":
        outcomes = [str(problem.table.target_name)]
        weights, intercepts = fit_least_squares(reduced, problem.y)
    else:
        pairs = combinations(problem.classes, 2)
        outcomes = [f"{later} (+) against {earlier} (−)" for earlier, later in pairs]
        rows = sampling_order(problem.y, seed)[:SVM_ROWS]
        weights, intercepts = fit_hyperplanes(reduced[rows], problem.y[rows])

    shift = _column_means(reduced) - _column_means(whole.X) @ axes
    coefficients, intercepts = (axes @ weights.T).T, intercepts + weights @ shift
    names = whole.preparation.names
    if affine := whole.preparation.affine():
        offset, divisor = affine
        coefficients = coefficients / divisor
        intercepts = intercepts - coefficients @ offset
    else:
        features = set(problem.table.features)
        plain_log = whole.preparation.scale == "log" and whole.X.min() >= 0
        term = "ln(1 + {})" if plain_log else "scaled({})"
        names = [term.format(name) if name in features else name for name in names]
    return [
        Equation(outcome, float(intercept), {names[i]: float(line[i]) for i in line.nonzero()[0]})
        for outcome, intercept, line in zip(outcomes, intercepts, coefficients, strict=True)
    ]


def picked_features(
    folds: list[Sequence[str]], substitutes: dict[str, list[str]]
) -> list[PickedFeature]:
    """The features that any fold selected, the most often selected first."""
    counts = Counter(name for picks in folds for name in picks)
    return [
        PickedFeature(name, count / len(folds), substitutes.get(name, []))
        for name, count in counts.most_common()
    ]


def find_substitutes(whole: WholeTable, picked: set[str]) -> dict[str, list[str]]:
    """For each picked feature, the others that correlate with it closely, the closest first."""
    names = whole.preparation.names
    columns = [position for position, name in enumerate(names) if name in picked]
    X = whole.X.astype(np.float64)
    X = X if sparse.issparse(X) else X - X.mean(axis=0)
    sums = _column_means(X) * np.sqrt(X.shape[0])
    lengths = np.sqrt(np.maximum(row_norms(X.T, squared=True) - sums**2, 0))
    lengths[lengths == 0] = np.inf
    products = safe_sparse_dot(X[:, columns].T, X, dense_output=True)
    substitutes = {}
    for column, line in zip(columns, products, strict=True):
        closeness = np.abs(line - sums[column] * sums) / lengths / lengths[column]
        closeness[column] = 0
        closest = np.argsort(-closeness, kind="stable")[:_MOST_SUBSTITUTES]
        substitutes[names[column]] = [
            names[other] for other in closest if closeness[other] >= _SUBSTITUTE_CORRELATION
        ]
    return substitutes


def _column_means(X: Matrix) -> Array:
    return np.asarray(X.mean(axis=0, dtype=np.float64))
