"""Notice new rows that are unlike the training rows, as after a change of units."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from lowdim._core.notes import Note
from lowdim._core.state import Saved, State
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed
from lowdim._linalg.medians import column_medians
from lowdim._prepare.statistics import ColumnStats, exceeds

# Fewer rows than this may all be extreme by chance, so they must leave the training range too.
_BATCH = 10


@dataclass(frozen=True, eq=False)
class Profile:
    """What the training columns looked like, in the user's units."""

    mean: Array
    spread: Array
    minimum: Array
    maximum: Array
    slack: Array
    """How far past its range a column may go in a few rows."""
    magnitude: Array
    """The median absolute value: 0 for a column that is mostly 0."""

    state: ClassVar[State] = dict.fromkeys(
        ("mean", "spread", "minimum", "maximum", "slack", "magnitude"),
        Saved("columns", finite=False),
    )

    @classmethod
    def fit(cls, sample: Matrix, stats: ColumnStats, *, one_unit: bool) -> Self:
        spread = slack = stats.deviation
        if one_unit:
            # A border pixel or a rare gene may light up without anything being wrong.
            spread = np.maximum(spread, np.sqrt(np.mean(spread**2)))
            slack = np.full(len(spread), np.fmax.reduce(stats.maximum - stats.minimum))
        if sparse.issparse(sample):
            magnitude = np.zeros(len(spread))
        else:
            magnitude = column_medians(sample, absolute=True)
        return cls(stats.mean, spread, stats.minimum, stats.maximum, slack, magnitude)

    def narrowed(self, columns: Array) -> Self:
        return replace(self, **{name: getattr(self, name)[columns] for name in self.state})

    def notes(self, new: ColumnStats, names: list[str]) -> list[Note]:
        notes = []
        if len(unlike := np.flatnonzero(self._unlike(new))):
            first, columns = unlike[0], listed([names[i] for i in unlike])
            message = (
                f"The new rows are unlike the training rows in {columns}: {names[first]} runs "
                f"from {new.minimum[first]:.4g} to {new.maximum[first]:.4g} here, and "
                f"from {self.minimum[first]:.4g} to {self.maximum[first]:.4g} in training. "
                "Check the units before you trust the result."
            )
            notes.append(Note("unlike-training", message))
        empty = np.flatnonzero((new.count == 0) & (self.maximum > self.minimum))
        if new.rows >= _BATCH and len(empty):
            message = (
                f"No new row has a value in {listed([names[i] for i in empty])}, so every cell "
                "there was filled. Check the table before you trust the result."
            )
            notes.append(Note("wholly-filled-columns", message))
        return notes

    def _unlike(self, new: ColumnStats) -> Array:
        batch = new.count >= _BATCH
        outside = np.maximum(self.minimum - new.mean, new.mean - self.maximum) > self.slack
        shifted = (np.abs(new.mean - self.mean) > 3 * self.spread) & (batch | outside)
        wider = new.maximum - new.minimum > 2 * (self.maximum - self.minimum)
        stretched = (new.deviation > 5 * self.spread) & wider
        reach = np.maximum(np.abs(new.minimum), np.abs(new.maximum))
        shrunk = (reach > 0) & (reach * 4 < np.where(batch, self.magnitude, self.minimum))
        # A column that was constant has no spread to judge by, and a rare flag may well be set.
        moved = exceeds(new.minimum, self.maximum) | exceeds(self.minimum, new.maximum)
        return np.where(self.spread > 0, shifted | stretched | shrunk, moved) & (new.count > 0)
