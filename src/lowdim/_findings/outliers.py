"""The rows that do not fit the others, and the columns that make them so."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from lowdim._blocks.threads import threads
from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import digits_apart, listed, number, plural, shorten
from lowdim._findings.screen import FEWEST_ROWS, Screen
from lowdim._prepare.preparation import Preparation

_LISTED_OUTLIERS = 100
_LISTED_COLUMNS = 3
_FARTHEST_ROWS = 3
_MEDIAN_ROWS = 100_000
USUAL_ROWS = 1_000


@dataclass(frozen=True)
class Cell:
    """A row's value in the user's units, NaN if it was missing, beside its column's median."""

    value: float
    median: float | None
    """None for a level of a category, whose value is 1 or 0."""

    def describe(self) -> str:
        if self.median is None:
            return "yes" if self.value else "no"
        if np.isnan(self.value):
            return "missing, and filled in"
        if self.value == self.median:
            return f"{number(self.value)}, the median"
        digits = digits_apart([self.value, self.median], 4)
        side = "above" if self.value > self.median else "below"
        return f"{number(self.value, digits)}, {side} the median of {number(self.median, digits)}"


@dataclass(frozen=True)
class Outlier:
    """A row that lies far along the leading axes (T²), far off them, or far out in one column."""

    row: int
    t2: float
    residual: float
    t2_columns: list[str]
    """The columns in which the row is extreme; empty if it is only off the pattern."""
    residual_columns: list[str]
    """The columns that take the row off the pattern; empty if it is only extreme."""
    in_group: bool
    """Whether it is one of many unusual rows that are alike."""
    cells: dict[str, Cell] = field(default_factory=dict)
    """For each of the columns above."""

    def reason(self) -> str:
        others = [name for name in self.residual_columns if name not in self.t2_columns]
        reasons = [
            f"{cause} {listed([f'{shorten(n, 60)} ({self.cells[n].describe()})' for n in names])}."
            for cause, names in (("Extreme in", self.t2_columns), ("Off the pattern in", others))
            if names
        ]
        return " ".join(["In a separate group."] * self.in_group + reasons)


@dataclass(frozen=True)
class Outliers:
    rows: list[Outlier]
    """The most unusual first, and those of a separate group last."""
    count: int
    t2_limit: float
    residual_limit: float
    sample: int | None
    """How many rows were examined, if not all."""
    long_tails: bool = False
    """Whether the limits are far wider than a Gaussian table's would be."""
    judged: bool = True
    """Whether there were enough rows to say what is usual."""
    grouped: int = 0
    """How many of the `count` form a separate group."""
    farthest: list[str] = field(default_factory=list)
    """If no row is unusual, the ones that come nearest, each with its column."""
    usual: list[list[float]] = field(default_factory=list)
    """The T² and residual of the other rows, or of a sample of them."""

    def verdict(self) -> str | None:
        if not self.judged:
            return None
        among = f" in a sample of {self.sample:,}" if self.sample else ""
        if self.long_tails and not self.count:
            return (
                f"No row{among} is clearly unusual, though some lie far out in long tails: "
                f"{listed(self.farthest)}."
            )
        if not self.count:
            nearest = f" The farthest out is {self.farthest[0]}." if self.farthest else ""
            return f"No row{among} is unusual.{nearest}"
        lone = self.count - self.grouped
        unusual = f"{'are' if lone > 1 else 'is'} unusual."
        if not self.grouped:
            return f"{plural(lone, 'row')}{among} {unusual}"
        return (
            f"{plural(self.grouped, 'row')}{among} form a separate group{self._group_columns()}: "
            "another kind of row, or one error repeated."
        ) + f" {plural(lone, 'other row')} {unusual}" * (lone > 0)

    def _group_columns(self) -> str:
        """The columns in which most of the group's listed rows are extreme."""
        members = [one for one in self.rows if one.in_group]
        votes = Counter(name for one in members for name in one.t2_columns)
        names = [shorten(name, 30) for name, n in votes.most_common() if 2 * n > len(members)]
        return f", apart in {listed(names)}" if names else ""


def find_outliers(
    X: Matrix,
    kept: int,
    names: Sequence[str],
    total_rows: int,
    row_names: Callable[[Array], list[str]],
    *,
    one_unit: bool = False,
) -> Outliers:
    """`kept` axes count towards T². Columns of `one_unit` are not scaled afresh."""
    sample = X.shape[0] if X.shape[0] < total_rows else None
    if X.shape[0] < FEWEST_ROWS:
        return Outliers([], 0, 0.0, 0.0, sample, judged=False)
    with threads():
        screen = Screen(X, kept, one_unit)
        names = [names[column] for column in screen.columns]
        order = np.argsort(screen.in_group, kind="stable")[:_LISTED_OUTLIERS]
        rows = [_explain(screen, at, names) for at in order]
        farthest = [
            f"{shorten(row_names(np.array([row]))[0], 30)} (in {shorten(names[column], 30)})"
            for row, column in ([] if rows else screen.farthest(_FARTHEST_ROWS))
        ]
    t2_limit, residual_limit = screen.limits.tolist()
    usual = np.delete(screen.squares, screen.unusual, axis=0)
    return Outliers(
        rows,
        len(screen.unusual),
        t2_limit,
        residual_limit,
        sample,
        long_tails=screen.has_long_tails,
        grouped=int(screen.in_group.sum()),
        farthest=farthest,
        usual=usual[sample_rows(len(usual), USUAL_ROWS)].tolist(),
    )


def with_cells(found: Outliers, table: Table, preparation: Preparation) -> Outliers:
    """The same rows, each with its values in the columns that make it unusual."""
    if not found.rows:
        return found
    unusual = table.take(np.array([one.row for one in found.rows]))
    features = {name: column for column, name in enumerate(table.features)}
    rows, names = sample_rows(table.X.shape[0], _MEDIAN_ROWS), preparation.names
    encoded = cache(lambda: preparation.unscaled(unusual))

    @cache
    def cells_of(name: str) -> list[Cell]:
        if name not in features:
            return [Cell(float(on), None) for on in dense(encoded()[:, [names.index(name)]])[:, 0]]
        column = dense(table.X[:, [features[name]]])[:, 0].astype(float)
        known = column[rows][~np.isnan(column[rows])]
        median = float(np.median(known)) if len(known) else np.nan
        return [Cell(float(column[one.row]), median) for one in found.rows]

    explained = [
        replace(one, cells={n: cells_of(n)[at] for n in (*one.t2_columns, *one.residual_columns)})
        for at, one in enumerate(found.rows)
    ]
    return replace(found, rows=explained)


def _explain(screen: Screen, place: int, names: Sequence[str]) -> Outlier:
    """`place` is the row's among the unusual ones."""
    row = int(screen.unusual[place])
    along, across = (_main_columns(terms, names) for terms in screen.causes(row))
    t2, residual = screen.squares[row].tolist()
    return Outlier(row, t2, residual, along, across, bool(screen.in_group[place]))


def _main_columns(terms: Array, names: Sequence[str]) -> list[str]:
    """The few columns with the largest terms, less those far behind the first."""
    leading = np.argsort(-terms, kind="stable")[:_LISTED_COLUMNS]
    return [names[column] for column in leading if terms[column] > terms[leading[0]] / 4]
