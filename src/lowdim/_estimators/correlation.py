"""Keep the features that correlate with the target, and not with each other."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from lowdim._blocks.collections import empty_row, is_dask
from lowdim._blocks.threads import row_blocks, threads
from lowdim._core.errors import InputError, input_errors
from lowdim._core.notes import Note
from lowdim._core.state import SavedAs, State
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed
from lowdim._estimators import _parameters as allow
from lowdim._estimators._base import Precision, check_parameters, new_rows
from lowdim._estimators._correlations import (
    Correlations,
    FromMoments,
    class_means,
    correlation_ratios,
    correlations_of,
    values_for,
)
from lowdim._estimators._from_moments import Summary, fit_selector_to_dask
from lowdim._estimators._selector import DECIMALS, NamedColumns, Selector
from lowdim._estimators._targets import holds_classes
from lowdim._linalg.classes import ClassMoments

_NEAR_MISS = 0.02
_ROUNDING = 10.0**-DECIMALS


class CorrelationSelector(Selector):
    """Keep the most relevant features, and of any collinear ones only the more relevant.

    Relevance is the correlation with a numeric target, or the correlation ratio with classes.
    Without a target only redundancy counts: features that correlate least with the rest come
    first. Constant features are never kept, and the choice ignores the order of the columns.

    The correlation ratio has no sign, and meets the positive limit of a pair of thresholds. A
    threshold needs a target, and it is an error if no feature reaches it.

    Parameters
    ----------
    threshold : The least size of correlation to keep, or a pair such as `(-0.5, 0.7)` that keeps
        those at or below the first and at or above the second. Nothing is rounded.
    k : The most features to keep.
    max_collinearity : No two kept features correlate above this size; None allows any.
    method : "pearson", "spearman" or "kendall". The last two work on ranks.
    task : "classify" takes a numeric target for classes and "regress" for amounts. "auto" takes up
        to 20 different whole numbers for classes, with a note.

    Attributes
    ----------
    support_ : A mask of the kept features.
    scores_ : Each feature's relevance; None without a target.
    dropped_for_ : Each feature that was dropped as collinear, and the kept one that it correlates
        with most, by name.
    notes_ : The choices that were made, and the features that narrowly missed the threshold.
    """

    _allowed: ClassVar[allow.Allowed] = {
        "threshold": [allow.number(0, 1), allow.ARRAY, allow.NONE],
        "k": [allow.whole(1), allow.NONE],
        "max_collinearity": [allow.number(0, 1), allow.NONE],
        "method": [allow.one_of("pearson", "spearman", "kendall")],
        "task": [allow.TASK],
    }
    _state: ClassVar[State] = {
        **Selector._state,
        "dropped_for_": SavedAs(dict),
        "_collinearity": SavedAs(dict),
        "_against_classes": SavedAs(bool),
    }

    def __init__(
        self,
        threshold: float | tuple[float, float] | None = None,
        k: int | None = None,
        max_collinearity: float | None = 0.9,
        method: str = "pearson",
        *,
        task: str = "auto",
    ) -> None:
        self.threshold = threshold
        self.k = k
        self.max_collinearity = max_collinearity
        self.method = method
        self.task = task

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the columns of `X` to keep. `y` holds amounts, or classes of any type.

        With Pearson's r, `X` may be a Dask array or frame.
        """
        if not is_dask(X):
            return super().fit(X, y)
        fit_selector_to_dask(self, X, y)
        return self

    def transform(self, X: Any) -> Any:
        """The kept columns of `X`, in their original order. A Dask collection stays lazy."""
        if not is_dask(X):
            return super().transform(X)
        new_rows(self, empty_row(X))
        kept = self.get_support(indices=True)
        return X.iloc[:, list(kept)] if hasattr(X, "columns") else X[:, kept]

    def _select(self, X: Matrix, target: Array | None, columns: NamedColumns) -> None:
        if target is not None and holds_classes(target):
            values = values_for(self.method, X, None)
            classes = class_means(values, target)
        else:
            values, classes = values_for(self.method, X, target), None
        self._choose(correlations_of(values, self.method), columns, classes)

    def _fit_moments(
        self, moments: Summary, precision: Precision, names: Sequence[str] = ()
    ) -> Self:
        """Fit by Pearson's r. A numeric target is the moments' last column."""
        check_parameters(self)
        if self.method != "pearson":
            raise InputError(
                f"The {self.method} correlation needs all the rows at once. "
                "Use pearson, or work on a sample."
            )
        classes = None
        if isinstance(moments, ClassMoments):
            classes, moments = (moments.counts, moments.means), moments.pooled()
        width = self.n_features_in_ = len(names) or self.n_features_in_
        self.notes_ = []
        summary = np.array([moments.mean, moments.scatter.diagonal()])[:, :width]
        columns = NamedColumns(width, list(names) or None, summary)
        with threads():
            self._choose(FromMoments(moments), columns, classes)
        return self

    def _choose(
        self, correlations: Correlations, columns: NamedColumns, classes: tuple[Array, Array] | None
    ) -> None:
        names = columns.names
        self._against_classes = classes is not None
        self.scores_ = _relevance(correlations, len(names), classes)
        self._set_varying(correlations.squares[: len(names)] > 0)
        merit = -correlations.redundancy() if self.scores_ is None else np.abs(self.scores_)
        self._order = columns.ranked(np.where(self._varies, merit, -np.inf))

        candidates = self._candidates(names)
        kept, dropped = _drop_collinear(correlations, candidates, self.max_collinearity, self.k)
        self.support_ = np.isin(np.arange(len(names)), kept)
        self.dropped_for_ = {names[column]: names[other] for column, other, _ in dropped}
        self._collinearity = {names[column]: r for column, _, r in dropped}
        self.notes_ += self._choice_notes(names)

    def _candidates(self, names: list[str]) -> Array:
        """The features that vary and reach the threshold, the best first."""
        passes = self._varies & (self._shortfalls() == 0)
        if not passes.any():
            best = self._order[0]
            raise InputError(
                f"No feature reaches the threshold of {self.threshold}: the most relevant is "
                f"{self._with_score(best, names)}. Lower the threshold (--threshold), or ask "
                "for a count (-k)."
            )
        return np.asarray(self._order[passes[self._order]])

    def _shortfalls(self) -> Array:
        """By how much each feature misses the threshold; zero if it does not."""
        if self.threshold is None:
            return np.zeros(self.n_features_in_)
        if self.scores_ is None:
            raise InputError(
                "The threshold (--threshold) is on the correlation with a target, and there is "
                "none. Give a target, or set the limit on collinearity (--max-collinearity) to "
                "drop redundant features alone."
            )
        negative, positive = _limits(self.threshold)
        gaps = np.where(self.scores_ < 0, self.scores_ - negative, positive - self.scores_)
        return np.where(gaps > _ROUNDING, gaps, 0)

    def _reasons(self, names: Sequence[str]) -> list[str]:
        shortfalls = self._shortfalls()
        merit = "least redundant" if self.scores_ is None else "most relevant"
        leaders = f"the {self.support_.sum():,} {merit}."

        def reason(column: int, name: str) -> str:
            if name in self.dropped_for_:
                r = self._collinearity[name]
                return f"Repeats {self.dropped_for_[name]}: they correlate at {r:.3f}."
            if shortfalls[column]:
                return f"Misses the threshold of {self.threshold} by {shortfalls[column]:.2g}."
            if not self.support_[column]:
                return f"Not among {leaders}"
            if self.k is not None:
                return f"Among {leaders}"
            if self.threshold is not None:
                return f"Reaches the threshold of {self.threshold}."
            return "No other kept feature repeats it."

        return [reason(column, name) for column, name in enumerate(names)]

    def _rivals(self) -> dict[str, str]:
        return self.dropped_for_

    @property
    def _measure(self) -> str:
        own = f"{self.method.capitalize()} correlation"
        return "correlation ratio" if self._against_classes else own

    @property
    def _correlation(self) -> str:
        return self.method

    def _with_score(self, column: int, names: list[str]) -> str:
        assert self.scores_ is not None
        return f"{names[column]} ({self.scores_[column]:.4f})"

    def _choice_notes(self, names: list[str]) -> Iterator[Note]:
        gaps = self._shortfalls()
        near = self._varies & (gaps > 0) & (gaps <= _NEAR_MISS)
        if missed := [self._with_score(column, names) for column in self._order[near[self._order]]]:
            message = f"{listed(missed)} narrowly missed the threshold of {self.threshold}."
            yield Note("threshold-near-miss", message, "--threshold")
        if pairs := [f"{name} for {other}" for name, other in self.dropped_for_.items()]:
            message = f"Dropped {listed(pairs)}: they correlate above {self.max_collinearity}."
            yield Note("collinear-dropped", message, "--max-collinearity")
        if self.k is not None and (count := int(self.support_.sum())) != self.k:
            message = f"Kept {count:,} of the {self.k:,} features asked for, as no others qualify."
            yield Note("fewer-features", message, "-k")


def _relevance(
    correlations: Correlations, width: int, classes: tuple[Array, Array] | None
) -> Array | None:
    if classes is not None:
        return correlation_ratios(*classes, correlations.squares)
    if len(correlations.squares) == width:
        return None
    return correlations.between(np.arange(width), np.array([width]))[:, 0]


def _limits(threshold: Any) -> tuple[float, float]:
    """The negative and the positive limit."""
    with input_errors():
        limits = np.sort(np.asarray(threshold, dtype=float).ravel())
    if len(limits) == 1:
        limits = np.array([-limits[0], limits[0]])
    if len(limits) != 2 or not -1 <= limits[0] <= 0 <= limits[1] <= 1:
        raise InputError(
            f"The threshold (--threshold) is {threshold}. Give one number from 0 to 1, "
            "or a negative and a positive one such as (-0.5, 0.7)."
        )
    return float(limits[0]), float(limits[1])


def _drop_collinear(
    correlations: Correlations, candidates: Array, limit: float | None, most: int | None
) -> tuple[list[int], list[tuple[int, int, float]]]:
    """Keep each candidate in turn unless it is collinear with one that is already kept.

    Returns the kept columns, and each dropped one with its kept rival and their correlation.
    """
    if limit is None:
        return candidates[:most].tolist(), []
    kept: list[int] = []
    dropped = []
    for block in row_blocks(len(candidates), correlations.batch):
        batch = candidates[block]
        rivals = np.array([*kept, *batch])
        is_kept = np.arange(len(rivals)) < len(kept)
        rows = np.ascontiguousarray(correlations.between(rivals, batch).T)
        for place, row in enumerate(rows, start=len(kept)):
            sizes = np.abs(row) * is_kept
            closest = int(np.argmax(sizes >= sizes.max() - _ROUNDING))
            if sizes[closest] > limit + _ROUNDING:
                dropped.append((int(rivals[place]), int(rivals[closest]), float(row[closest])))
                continue
            is_kept[place] = True
            kept.append(int(rivals[place]))
            if len(kept) == most:
                return kept, dropped
    return kept, dropped
