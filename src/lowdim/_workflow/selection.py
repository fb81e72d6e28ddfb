"""A fitted selector's choices, in words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lowdim._blocks.threads import threads
from lowdim._core.findings import FeatureVerdict, Selection
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._estimators._correlations import correlations_of, values_for
from lowdim._estimators._targets import holds_classes, read_target
from lowdim._estimators.chi2 import Chi2Selector

_HEAT_MAP_FEATURES = 30
_HEAT_MAP_ROWS = {"pearson": 1_000_000, "spearman": 100_000, "kendall": 2_000}


def describe_selection(
    selector: Any, X: Matrix, y: Array | None, names: Sequence[str], target_name: str | None
) -> Selection:
    """Why each feature was kept or dropped, and how the leading ones correlate.

    The selector must have been fitted under these `names`.
    """
    reasons = _chi2_reasons(selector) if _is_chi2(selector) else _reasons(selector, names)
    verdicts = [
        FeatureVerdict(
            name=names[column],
            kept=bool(selector.support_[column]),
            score=None if selector.scores_ is None else float(selector.scores_[column]),
            reason=reasons[column] if selector._varies[column] else "It is constant.",
            dropped_for=None if _is_chi2(selector) else selector.dropped_for_.get(names[column]),
        )
        for column in selector._order
    ]
    leading = _leading_columns(selector)
    target = None if y is None else read_target(np.asarray(y), selector.task)[0]
    amounts = None if target is None or holds_classes(target) else target
    labels = [names[column] for column in leading]
    return Selection(
        measure=_measure_name(selector),
        verdicts=verdicts,
        correlation_names=labels if amounts is None else [*labels, target_name or "target"],
        correlations=_heat_map(X[:, leading], amounts, getattr(selector, "method", "pearson")),
    )


def _is_chi2(selector: Any) -> bool:
    return isinstance(selector, Chi2Selector)


def _measure_name(selector: Any) -> str:
    if _is_chi2(selector):
        return "chi-squared"
    if selector._against_classes:
        return "correlation ratio"
    return f"{selector.method.capitalize()} correlation"


def _chi2_reasons(selector: Any) -> list[str]:
    count = selector.support_.sum()
    return [
        f"{'Among' if kept else 'Not among'} the {count:,} most surely tied to the target "
        f"({f'p = {pvalue:.2g}' if pvalue > 1e-300 else 'p < 1e-300'})."
        for kept, pvalue in zip(selector.support_, selector.pvalues_, strict=True)
    ]


def _reasons(selector: Any, names: Sequence[str]) -> list[str]:
    shortfalls, count = selector._shortfalls(), selector.support_.sum()
    merit = "least redundant" if selector.scores_ is None else "most relevant"
    if selector.k is not None:
        kept = f"Among the {count:,} {merit}."
    elif selector.threshold is not None:
        kept = f"Reaches the threshold of {selector.threshold}."
    else:
        kept = "No other kept feature repeats it."

    def reason(column: int, name: str) -> str:
        if selector.support_[column]:
            return kept
        if name in selector.dropped_for_:
            r = selector._collinearity[name]
            return f"Repeats {selector.dropped_for_[name]}: they correlate at {r:.3f}."
        if shortfalls[column]:
            return f"Misses the threshold of {selector.threshold} by {shortfalls[column]:.2g}."
        return f"Not among the {count:,} {merit}."

    return [reason(column, name) for column, name in enumerate(names)]


def _leading_columns(selector: Any) -> Array:
    """The best of the kept features, then the best of the others while there is room."""
    order = selector._order[selector._varies[selector._order]]
    kept_first = np.argsort(~selector.support_[order], kind="stable")
    return np.asarray(order[kept_first[:_HEAT_MAP_FEATURES]])


def _heat_map(X: Matrix, amounts: Array | None, method: str) -> Array:
    rows = sample_rows(X.shape[0], _HEAT_MAP_ROWS[method], seed=0)
    with threads():
        values = values_for(method, X[rows], None if amounts is None else amounts[rows])
        every = np.arange(values.shape[1])
        return correlations_of(values, method).between(every, every)
