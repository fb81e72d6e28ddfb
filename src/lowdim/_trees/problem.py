"""A table and its target in the form that ranking and selecting work on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix
from lowdim._trees.rows import sample_evenly, without_copies
from lowdim._trees.screening import ColumnScreen, best_first, centred_ranks

MOST_ROWS = 10_000
MOST_COLUMNS = 1_000
_MOST_OUTPUTS = 10
# A smaller class is not weighed up further, as its luck would drown the others.
_SMALL_CLASS = 20


@dataclass(frozen=True, eq=False)
class SelectionProblem:
    """A sample of the rows, with classes and amounts alike as centred numbers."""

    varying: Array
    """The columns that are not constant in the sample. Only these are in `table`."""
    constant: Array
    table: Matrix
    """Their centred ranks or, if there is a `screen`, their values."""
    screen: ColumnScreen | None
    targets: Array
    n_copies: int
    """The rows left out for copying another, which trees would recognise when held out."""

    @classmethod
    def of(
        cls, X: Matrix, y: Array, n_classes: int, order: Array, rng: np.random.Generator
    ) -> Self:
        """From checked rows. The columns are taken in this `order`, which also breaks ties."""
        if len(y) > MOST_ROWS:
            rows = sample_evenly(y, n_classes, MOST_ROWS, rng)
            X, y = X[rows], y[rows]
        varies = varying_columns(X)[order]
        varying, constant = order[varies], order[~varies]
        table = X[:, varying]
        rows = without_copies(table, y)
        if n_copies := len(y) - len(rows):
            table, y = table[rows], y[rows]
        targets = _class_targets(y, rng) if n_classes else _amount_targets(y)
        targets = targets - targets[0]
        targets -= targets.mean(axis=0)
        if len(varying) > MOST_COLUMNS:
            return cls(varying, constant, table, ColumnScreen.of(table), targets, n_copies)
        return cls(varying, constant, centred_ranks(dense(table)), None, targets, n_copies)

    def screened(self, targets: Array) -> Array:
        """The places in `table`, in the order in which they deserve the trees' attention."""
        if self.screen is None:
            return np.arange(len(self.varying))
        return best_first(self.screen.scores(targets))

    def ranks(self, places: Array) -> Array:
        """The centred ranks of some columns of `table`."""
        if self.screen is None:
            return np.asarray(self.table[:, places])
        return centred_ranks(dense(self.table[:, places]))


def varying_columns(X: Matrix) -> Array:
    """A mask of the columns that hold more than one value."""
    return np.ravel(dense(X.max(axis=0)) > dense(X.min(axis=0)))


def _amount_targets(y: Array) -> Array:
    """Ranks keep a few huge values from ruling; the clipped values keep rare steps in sight."""
    ranks = centred_ranks(y[:, None]).astype(np.float64)
    clipped = np.clip(y, *np.quantile(y, [0.01, 0.99]))[:, None] / (abs(y).max() or 1)
    return np.asarray(ranks / (ranks.std() or 1) + clipped / (clipped.std() or 1))


def _class_targets(y: Array, rng: np.random.Generator) -> Array:
    """Indicators that weigh the classes about alike; for many, a random projection of those."""
    _, classes, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(counts) <= 2:
        return classes[:, None].astype(np.float64)
    if len(counts) <= _MOST_OUTPUTS:
        codes = np.eye(len(counts))
    else:
        codes = rng.normal(size=(len(counts), _MOST_OUTPUTS))
    return np.asarray((codes / np.sqrt(np.maximum(counts, _SMALL_CLASS))[:, None])[classes])
