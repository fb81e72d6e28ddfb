"""The rows that do not fit the others, and the columns that make them so."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lowdim._blocks.threads import threads
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import plural
from lowdim._findings.screen import FEWEST_ROWS, Screen

_LISTED_OUTLIERS = 100
_LISTED_COLUMNS = 3


@dataclass(frozen=True)
class Outlier:
    """A row that lies far along the leading axes (T²), far off them, or far out in one column."""

    row: int
    t2: float
    residual: float
    t2_columns: list[str]
    """The columns in which the row is extreme; empty if it is only off the pattern."""
    residual_columns: list[str]
    """The columns that cause a residual above its limit; empty if it is within the limit."""


@dataclass(frozen=True)
class Outliers:
    rows: list[Outlier]
    """The most unusual first."""
    count: int
    t2_limit: float
    residual_limit: float
    sample: int | None
    """How many rows were examined, if not all."""
    long_tails: bool = False
    """Whether the limits are far wider than a Gaussian table's would be."""
    judged: bool = True
    """Whether there were enough rows to say what is usual."""

    def verdict(self) -> str | None:
        if not self.judged:
            return None
        among = f" in a sample of {self.sample:,}" if self.sample else ""
        if not self.count:
            caveat = ", though some lie far out in long tails" if self.long_tails else ""
            return f"No row{among} is unusual{caveat}."
        return f"{plural(self.count, 'row')}{among} {'are' if self.count > 1 else 'is'} unusual."


def find_outliers(
    X: Matrix, kept: int, names: Sequence[str], total_rows: int, *, one_unit: bool = False
) -> Outliers:
    """`kept` axes count towards T². Columns of `one_unit` are not scaled afresh."""
    sample = X.shape[0] if X.shape[0] < total_rows else None
    if X.shape[0] < FEWEST_ROWS:
        return Outliers([], 0, 0.0, 0.0, sample, judged=False)
    with threads():
        screen = Screen(X, kept, one_unit)
        names = [names[column] for column in screen.columns]
        rows = [_explain(screen, int(row), names) for row in screen.unusual[:_LISTED_OUTLIERS]]
    t2_limit, residual_limit = screen.limits.tolist()
    return Outliers(
        rows, len(screen.unusual), t2_limit, residual_limit, sample, screen.has_long_tails
    )


def _explain(screen: Screen, row: int, names: Sequence[str]) -> Outlier:
    along, across = (_main_columns(terms, names) for terms in screen.causes(row))
    t2, residual = screen.squares[row].tolist()
    return Outlier(row, t2, residual, along, across)


def _main_columns(terms: Array, names: Sequence[str]) -> list[str]:
    """The few columns with the largest terms, less those far behind the first."""
    leading = np.argsort(-terms, kind="stable")[:_LISTED_COLUMNS]
    return [names[column] for column in leading if terms[column] > terms[leading[0]] / 4]
