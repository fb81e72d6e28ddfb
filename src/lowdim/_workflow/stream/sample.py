"""A random sample of rows that is drawn piece by piece, and merges."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._tables.rows import stack

# More values than a category column or a numeric target of classes may have.
_VALUES_SHOWN = 64
# Each piece offers more than its part of the sample, as the number of rows is only estimated.
_OFFER = 1.5


@dataclass(frozen=True)
class Draw:
    """How to sample. `varied` names the columns whose rare values must not be missed."""

    size: int
    estimated_rows: int
    seed: int
    varied: tuple[str, ...] = ()

    def from_piece(self, table: Table, number: int) -> Sample:
        rows = table.X.shape[0]
        tickets = np.random.default_rng([self.seed, number]).random(rows)
        return Sample(self, table, np.arange(rows), tickets, rows).thinned()


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows with the lowest tickets, and the first row with each value of a varied column."""

    draw: Draw
    table: Table
    positions: Array
    tickets: Array
    rows_seen: int

    def merge(self, later: Sample) -> Sample:
        table = stack([self.table, later.table])
        positions = np.concatenate([self.positions, later.positions + self.rows_seen])
        tickets = np.concatenate([self.tickets, later.tickets])
        return Sample(
            self.draw, table, positions, tickets, self.rows_seen + later.rows_seen
        ).thinned()

    def thinned(self) -> Sample:
        draw = self.draw
        kept = self.tickets * draw.estimated_rows < _OFFER * draw.size
        if kept.sum() > draw.size:
            kept = self.tickets < np.partition(self.tickets, draw.size)[draw.size]
        for name in draw.varied:
            kept[self.table.other_columns[name].arg_unique().head(_VALUES_SHOWN).to_numpy()] = True
        rows = np.flatnonzero(kept)
        table = self.table.take(rows)
        return replace(
            self, table=table, positions=self.positions[rows], tickets=self.tickets[rows]
        )

    def named_table(self) -> Table:
        """The rows with ids to be called by in a note: their own, or their numbers in the input."""
        if self.table.id_name is not None:
            return self.table
        names = pl.Series(" row", [f"row {position + 1}" for position in self.positions])
        columns = pl.DataFrame([*self.table.other_columns, names])
        return replace(self.table, other_columns=columns, id_name=names.name)
