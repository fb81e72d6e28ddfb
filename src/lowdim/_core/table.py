"""A user's table after reading: numbers apart from everything else."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from lowdim._core.notes import Note
from lowdim._core.types import Array, Matrix

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Features as a matrix, with the id, target and other columns beside it."""

    X: Matrix
    """Rows by features, dense or CSR, with NaN in missing cells. Pixels keep their integer type."""
    features: list[str]
    other_columns: pl.DataFrame
    """Id, target and ignored columns, row for row with `X`; without columns if there are none."""
    id_name: str | None = None
    target_name: str | None = None
    ignored: dict[str, str] = field(default_factory=dict)
    """Why each column that is no feature, id or target was left out."""
    notes: list[Note] = field(default_factory=list)
    image_shape: tuple[int, ...] | None = None
    """Height, width and, for colour, channels, when each row is a picture."""
    source: str = "data"
    positions: Array | None = None
    """Where each row stands in the input, counted from 0; None if these are all its rows."""
    descriptions: dict[str, str] = field(default_factory=dict)
    """The full wording of columns whose names are short for it, such as a survey's questions."""
    carried: tuple[str, ...] = ()
    """Those of `other_columns` that are copied into the output."""
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each column of answers, those that were read as 1, 2, 3 and so on."""
    sampled_from: int | None = None
    """How many rows the input has, if only a sample was asked for."""
    pivot_keys: tuple[str, ...] = ()
    """The columns of a long table that told its records apart."""

    @property
    def ids(self) -> Array | None:
        """Each row's id, or None."""
        return self._values(self.id_name)

    @property
    def target(self) -> Array | None:
        """Each row's target, or None."""
        return self._values(self.target_name)

    @property
    def places(self) -> Array:
        """Each row's position in the input, even where `positions` is None."""
        return np.arange(self.X.shape[0]) if self.positions is None else self.positions

    def take(self, rows: Array) -> Table:
        """The table of the rows at these positions."""
        others = self.other_columns[rows] if self.other_columns.width else self.other_columns
        return replace(self, X=self.X[rows], other_columns=others, positions=self.places[rows])

    def row_names(self, rows: Array) -> list[str]:
        """What these rows are called: their ids, or their numbers from 1 in the input."""
        ids = self.other_columns[self.id_name].gather(rows) if self.id_name else [None] * len(rows)
        return [
            f"row {place + 1}" if id_ is None else str(id_)
            for place, id_ in zip(self.places[rows], ids, strict=True)
        ]

    def _values(self, name: str | None) -> Array | None:
        return None if name is None else self.other_columns[name].to_numpy()

    def __repr__(self) -> str:
        rows, features = self.X.shape
        return f"<Table {self.source}: {rows:,} rows, {features:,} features>"
