"""What a candidate means in the user's terms: its equation, and the features it relies on.

Both describe the model that a user would go on to use, so they are fitted on all rows. Neither is
scored.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from lowdim._compare.candidates import Scored
from lowdim._compare.folds import sampling_order
from lowdim._compare.judges import SVM_ROWS
from lowdim._compare.record import Equation, PickedFeature
from lowdim._compare.whole_table import WholeTable
from lowdim._core.matrices import squared_norms
from lowdim._core.types import Array, Matrix
from lowdim._predictors.linear import Linear
from lowdim._predictors.svm import fit_svms

_SUBSTITUTE_CORRELATION = 0.8
_MOST_SUBSTITUTES = 3
# Printing may move an equation's value by this share of its error, or of an SVM's margin.
_ROUNDING_SHARE = 0.005


def equations(
    whole: WholeTable, one: Scored, reduced: Matrix, axes: Matrix, seed: int
) -> tuple[list[Equation], int]:
    """The judge's own line, or a linear SVM's hyperplanes, carried back to the user's columns.

    With them come the digits that they need in print.

    The hyperplanes are the linear kernel's, whichever kernel the search chose.
    """
    problem = whole.problem
    if problem.task == "regress":
        setting = one.judge.usual_setting(one.candidate.chosen)
        fit = one.judge.fit(reduced, problem.y, 0, setting, seed)
        assert isinstance(fit, Linear)
        outcomes, weights, intercepts = [problem.target.name], fit.coefficients, fit.intercepts
        error = float(np.sqrt(np.mean((problem.y - fit.predict(reduced)) ** 2)))
    else:
        pairs = combinations(problem.classes, 2)
        outcomes = [f"{later} (+) against {earlier} (−)" for earlier, later in pairs]
        rows = sampling_order(problem.y, seed)[:SVM_ROWS]
        (machine,) = fit_svms(reduced[rows], problem.y[rows], len(problem.classes), ["linear"])
        (weights, intercepts), error = machine.hyperplanes(), 1.0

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
        term = "pretreated({})" if whole.preparation.pretreats else term
        names = [term.format(name) if name in features else name for name in names]
    found = [
        Equation(outcome, float(intercept), {names[i]: float(line[i]) for i in line.nonzero()[0]})
        for outcome, intercept, line in zip(outcomes, intercepts, coefficients, strict=True)
    ]
    # Each number is off by up to half of its last digit, and large terms may cancel.
    terms = np.column_stack([coefficients * whole.term_sizes, intercepts])
    reach = 5 * np.linalg.norm(terms, axis=1)
    digits = np.log10(max(reach.max(), 1e-150) / max(_ROUNDING_SHARE * error, 1e-150))
    return found, int(np.clip(digits + 1, 4, 15))


def picked_features(
    folds: list[Sequence[str]], kept: Sequence[str], substitutes: dict[str, list[str]]
) -> list[PickedFeature]:
    """The features that any fold selected or the last fit `kept`, the most often picked first."""
    counts = Counter(name for picks in folds for name in picks)
    counts.update(dict.fromkeys(kept, 0))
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
    lengths = np.sqrt(np.maximum(squared_norms(X.T) - sums**2, 0))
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
