"""What a step of the preparation is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from functools import reduce
from typing import ClassVar, NamedTuple, Self

from lowdim._core.notes import Note
from lowdim._core.state import State
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._prepare.statistics import ColumnStats
from lowdim._prepare.survey import Survey

Columns = Callable[[Table], Matrix]
Measure = Callable[[Columns], ColumnStats]
"""The statistics, over all training rows, of the columns that a function makes of them."""


class Affine(NamedTuple):
    """`(x − offset) / divisor`, column by column."""

    offset: Array
    divisor: Array


class Step(ABC):
    """Fitted once, and then the same for a row in any batch."""

    state: ClassVar[State]
    """What a model file must hold of it. The size `columns` is the width of its input."""
    keeps_units: ClassVar[bool]
    """Whether the columns that it gives are still in the user's units."""

    @abstractmethod
    def apply(self, X: Matrix, table: Table) -> Matrix:
        """`X` holds the table's rows, as the steps before left them."""

    @abstractmethod
    def undo(self, X: Array, before: Matrix | None) -> Array:
        """The inverse of `apply`. `before` is what it was given for these rows, if known."""

    @abstractmethod
    def affine(self, before: Affine) -> Affine | None:
        """The map from the user's units through this step; None if the step is not affine."""

    def names(self, before: list[str]) -> list[str]:
        return before

    def narrowed(self, columns: Array, wanted: Collection[str]) -> Self | None:
        """The step for only these `columns` of its input; None if a cell depends on the others.

        `wanted` names them, and the category columns that are still read.
        """
        return None

    def review(self, survey: Survey) -> list[Note]:
        """What a user should know of its work on the surveyed rows."""
        return []


def through(steps: list[Step], table: Table) -> Matrix:
    return reduce(lambda X, step: step.apply(X, table), steps, table.X)
