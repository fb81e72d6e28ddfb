"""A fitted selector's choices, in words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lowdim._blocks.threads import threads
from lowdim._core.sampling import sample_rows
from lowdim._core.target import Target
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import number, shorten

if TYPE_CHECKING:
    from lowdim._estimators._selector import Selector

_HEAT_MAP_FEATURES = 30
_HEAT_MAP_ROWS = {"pearson": 1_000_000, "spearman": 100_000, "kendall": 2_000}


@dataclass(frozen=True)
class FeatureVerdict:
    """Why a selector kept or dropped one feature."""

    name: str
    kept: bool
    score: float | None
    """Relevance to the target, in the selection's `measure`; None without a target."""
    reason: str
    dropped_for: str | None = None


@dataclass(frozen=True, eq=False)
class Selection:
    measure: str
    target_name: str | None
    verdicts: list[FeatureVerdict]
    """The most relevant feature first."""
    correlation_names: list[str]
    """The leading features, and a numeric target last."""
    correlations: Array
    own_verdict: str | None = None
    """Where the features were judged together, the selector's words for the outcome."""

    @property
    def kept_first(self) -> list[FeatureVerdict]:
        return sorted(self.verdicts, key=lambda verdict: not verdict.kept)

    def verdict(self) -> str | None:
        if self.own_verdict:
            return self.own_verdict
        if self.target_name is None or (best := self.verdicts[0]).score is None:
            return None
        names = f"{shorten(best.name, 40)} follows {shorten(self.target_name, 40)}"
        return f"{names} most closely ({self.measure} {number(best.score, 3)})."


def describe_selection(
    selector: Selector, X: Matrix, y: Array | None, names: Sequence[str], target: Target | None
) -> Selection:
    """The selector must have been fitted under these `names`."""
    reasons, rivals, order = selector._reasons(names), selector._rivals(), selector._order
    verdicts = [
        FeatureVerdict(
            name=names[column],
            kept=bool(selector.support_[column]),
            score=None if selector.scores_ is None else float(selector.scores_[column]),
            reason=reasons[column] if selector._varies[column] else "It is constant.",
            dropped_for=rivals.get(names[column]),
        )
        for column in order
    ]
    order = order[selector._varies[order]]
    leading = order[np.argsort(~selector.support_[order], kind="stable")[:_HEAT_MAP_FEATURES]]
    labels, amounts = [names[column] for column in leading], None
    if target and target.task == "regress":
        labels, amounts = [*labels, target.name], y
    correlations = _heat_map(X[:, leading], amounts, selector._correlation)
    name = target.name if target else None
    own_verdict = name and selector._verdict(names, shorten(name, 40))
    return Selection(selector._measure, name, verdicts, labels, correlations, own_verdict)


def _heat_map(X: Matrix, amounts: Array | None, method: str) -> Array:
    from lowdim._estimators._correlations import correlations_of, values_for

    rows = sample_rows(X.shape[0], _HEAT_MAP_ROWS[method])
    with threads():
        values = values_for(method, X[rows], None if amounts is None else amounts[rows])
        every = np.arange(values.shape[1])
        return correlations_of(values, method).between(every, every)
