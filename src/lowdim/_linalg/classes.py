"""Moments of rows that fall into classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lowdim._blocks.memory import memory_limit
from lowdim._core.errors import InputError
from lowdim._core.types import Array, Matrix
from lowdim._linalg.moments import Moments

# The products of all pairs, and the room that their eigenvectors take to find.
_BYTES_PER_PAIR = 40
# A class's mean and axis, and the vectors of the iteration that finds it.
_BYTES_PER_CLASS_CELL = 120


@dataclass(frozen=True, eq=False)
class ClassMoments:
    """Each class's count and mean, and the scatter within the classes, pooled."""

    classes: Array
    """Sorted."""
    counts: Array
    means: Array
    within: Array

    @classmethod
    def of(cls, X: Matrix, y: Array) -> ClassMoments:
        refuse_beyond_memory(X.shape[1], "columns")
        classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        means, within = np.empty((len(classes), X.shape[1])), np.zeros((X.shape[1],) * 2)
        for code, rows in enumerate(class_rows(codes)):
            moments = Moments.of(X[rows])
            means[code] = moments.mean
            within += moments.scatter
        return cls(classes, counts, means, within)

    def merge(self, other: ClassMoments) -> ClassMoments:
        """The moments of both sets of rows together. Either may lack some classes."""
        if not (len(self.classes) and len(other.classes)):
            return self if len(self.classes) else other
        classes = np.union1d(self.classes, other.classes)
        own_counts, own_means = self._spread_over(classes)
        other_counts, other_means = other._spread_over(classes)
        counts, steps = own_counts + other_counts, other_means - own_means
        shares = (other_counts / counts)[:, None]
        between = (steps * own_counts[:, None] * shares).T @ steps
        within = self.within + other.within + between
        return ClassMoments(classes, counts, own_means + steps * shares, within)

    def pooled(self) -> Moments:
        """The moments of all the rows, whatever their class."""
        count = int(self.counts.sum())
        # Measured from one class, so that a constant column's mean is exactly its value.
        mean = self.means[0] + self.counts @ (self.means - self.means[0]) / count
        steps = self.means - mean
        return Moments(count, mean, self.within + (steps.T * self.counts) @ steps)

    def _spread_over(self, classes: Array) -> tuple[Array, Array]:
        counts, means = np.zeros(len(classes), int), np.zeros((len(classes), self.means.shape[1]))
        positions = np.searchsorted(classes, self.classes)
        counts[positions], means[positions] = self.counts, self.means
        return counts, means


def class_rows(codes: Array) -> list[Array]:
    """The positions of the rows of class 0, of class 1, and so on."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))[:-1]


def pairs_fit_in_memory(count: int) -> bool:
    """Whether the products of so many rows or columns can be formed and decomposed."""
    return (needed := _BYTES_PER_PAIR * count**2) <= 1e9 or needed <= memory_limit()


def refuse_many_classes(count: int, length: int) -> None:
    """Before each of so many classes is given its working vectors of this length."""
    if (needed := _BYTES_PER_CLASS_CELL * count * length) > max(1e9, memory := memory_limit()):
        raise InputError(
            f"The axes of {count:,} classes in a table this large need about {needed / 1e9:,.0f} "
            f"GB, and there are {memory / 1e9:,.0f} GB. Merge rare classes, or reduce the columns "
            "first, with -m svd or -m chi2."
        )


def refuse_beyond_memory(count: int, what: str) -> None:
    """Before the products of so many rows or columns are formed."""
    if not pairs_fit_in_memory(count):
        needed, memory = _BYTES_PER_PAIR * count**2, memory_limit()
        raise InputError(
            f"The products of all pairs of {count:,} {what} need about {needed / 1e9:,.0f} GB, and "
            f"there are {memory / 1e9:,.0f} GB. Reduce the columns first, with -m pca or -m chi2."
        )
