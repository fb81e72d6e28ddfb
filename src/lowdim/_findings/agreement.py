"""How clusters and a target agree. The target takes no part in finding them."""

from dataclasses import dataclass

import numpy as np

from lowdim._core.table import Table
from lowdim._core.target import Target, class_codes, known_targets
from lowdim._core.types import Array
from lowdim._core.wording import percent, shorten
from lowdim._findings.markers import cross_counts

_GRADES = ((0.8, "match {} closely"), (0.4, "match {} in part"), (0.05, "match {} only loosely"))
# The share of rows that are of their cluster's commonest class: in all, and in each cluster.
_PURE, _MOSTLY = 0.9, 0.75
# Clusters by classes. A target with more is a name for each row, and no set of classes.
_MOST_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class ClassAgreement:
    target: str
    classes: list[str]
    counts: Array
    """Clusters by classes."""
    adjusted_rand: float

    def commonest(self, cluster: int) -> tuple[str, float] | None:
        """The cluster's commonest class, and its share of the rows that have one."""
        counts = self.counts[cluster]
        return (
            (self.classes[counts.argmax()], counts.max() / counts.sum()) if counts.any() else None
        )

    def verdict(self, noun: str) -> str:
        grade = next((text for least, text in _GRADES if self.adjusted_rand >= least), None)
        # Several clusters to a class lower the index, though they tell the classes apart.
        commonest, sizes = self.counts.max(axis=1), self.counts.sum(axis=1)
        is_pure = commonest.sum() >= _PURE * sizes.sum() and (commonest > _MOSTLY * sizes).all()
        is_varied = self.counts.sum(axis=0).max() < (2 * _PURE - 1) * self.counts.sum()
        if is_pure and is_varied and self.adjusted_rand < _GRADES[0][0]:
            grade = "are each mostly one class of {}"
        words = (grade or "do not match {}").format(shorten(self.target, 40))
        return f"The {noun}s {words} (adjusted Rand index {self.adjusted_rand:z.2f})."


@dataclass(frozen=True, eq=False)
class AmountAgreement:
    target: str
    means: Array
    """In each cluster; NaN where none of its rows has a target."""
    variance_explained: float

    def verdict(self, noun: str) -> str:
        share, name = percent(self.variance_explained), shorten(self.target, 40)
        return f"The {noun}s account for {share} of the variance of {name}."


Agreement = ClassAgreement | AmountAgreement


def find_agreement(table: Table, target: Target, labels: Array) -> Agreement | None:
    """None unless the target varies."""
    count = int(labels.max()) + 1
    if target.task == "classify":
        codes, classes = class_codes(table.other_columns[target.name])
        if not 1 < len(classes) <= _MOST_CELLS // count:
            return None
        counts = cross_counts(labels, codes, len(classes))
        return ClassAgreement(target.name, classes, counts, _adjusted_rand(counts))
    known = known_targets(table)
    values, labels = target.values(table)[known], labels[known]
    if len(values) == 0 or np.ptp(values) == 0:
        return None
    sizes = np.bincount(labels, minlength=count)
    means = np.bincount(labels, values, count) / np.where(sizes > 0, sizes, np.nan)
    return AmountAgreement(target.name, means, float(means[labels].var() / values.var()))


def _adjusted_rand(counts: Array) -> float:
    both, first, second, every = (
        np.sum(sizes * (sizes - 1.0))
        for sizes in (counts, counts.sum(1), counts.sum(0), counts.sum())
    )
    expected = first * second / every
    room = (first + second) / 2 - expected
    return float((both - expected) / room) if room else 1.0
