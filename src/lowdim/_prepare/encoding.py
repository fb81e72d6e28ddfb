"""Turn category columns into columns of 0 and 1."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Matrix
from lowdim._core.wording import listed, plural

if TYPE_CHECKING:
    import polars as pl

_MOST_LEVELS = 50


@dataclass(frozen=True, eq=False)
class Encoder:
    """One indicator for each level of each column. A missing or unseen level sets none."""

    levels: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def fit(cls, table: Table) -> Encoder:
        most = min(_MOST_LEVELS, max(2, table.X.shape[0] // 2))
        found = {name: _levels(_column(table, name)) for name in text_columns(table)}
        encoder = cls({name: levels for name, levels in found.items() if 2 <= len(levels) <= most})
        if taken := sorted(set(encoder.names) & set(table.features)):
            raise InputError(
                f"--encode would make columns that the table has already: {listed(taken)}. "
                "Rename those, or leave them out with --drop."
            )
        return encoder

    @property
    def names(self) -> list[str]:
        return [f"{name}={level}" for name, levels in self.levels.items() for level in levels]

    def append(self, X: Matrix, table: Table) -> Matrix:
        """`X` followed by the indicators of the table's rows."""
        if not self.levels:
            return X
        flags = [
            _column(table, name).eq_missing(level).to_numpy()
            for name, levels in self.levels.items()
            for level in levels
        ]
        indicators = np.column_stack(flags).astype(np.float32)
        if sparse.issparse(X):
            return sparse.hstack([X, sparse.csr_array(indicators)], format="csr")
        return np.hstack([X, indicators])

    def fit_notes(self, table: Table) -> list[Note]:
        notes = []
        if self.levels:
            indicators = plural(len(self.names), "column")
            message = f"Encoded {listed(list(self.levels))} as {indicators} of 0 and 1."
            notes.append(Note("encoded-categories", message, "--encode"))
        if skipped := [name for name in text_columns(table) if name not in self.levels]:
            message = (
                f"Did not encode {listed(skipped)}: a category column has 2 to {_MOST_LEVELS} "
                "values, which repeat."
            )
            notes.append(Note("not-encoded", message, "--encode"))
        return notes

    def unseen_notes(self, table: Table) -> list[Note]:
        unseen = [
            f"{name}={level}"
            for name, levels in self.levels.items()
            for level in _levels(_column(table, name))
            if level not in levels
        ]
        message = f"The training rows did not have {listed(unseen)}, so no category is set there."
        return [Note("unseen-categories", message)] if unseen else []


def text_columns(table: Table) -> list[str]:
    return [name for name, reason in table.ignored.items() if reason == "text"]


def _column(table: Table, name: str) -> pl.Series:
    """As text. New rows may spell the name in another case, as they may a feature's."""
    for found in (name, *table.other_columns.columns):
        if found in table.other_columns and found.strip().casefold() == name.strip().casefold():
            return table.other_columns[found].cast(str)
    raise InputError(f"{table.source} lacks the category column {name}, which the model needs.")


def _levels(column: pl.Series) -> list[str]:
    return column.drop_nulls().unique().sort().to_list()
