"""Turn category columns into columns of 0 and 1."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import polars as pl
from scipy import sparse

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.state import SavedAs, State
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed, plural
from lowdim._prepare.step import Affine, Step
from lowdim._prepare.survey import Survey, text_columns

_MOST_LEVELS = 50


@dataclass(frozen=True, eq=False)
class Encoder(Step):
    """One indicator for each level of each column. A missing or unseen level sets none."""

    levels: dict[str, list[str]]

    state: ClassVar[State] = {"levels": SavedAs(dict)}
    keeps_units = True

    @classmethod
    def fit(cls, table: Table) -> Self:
        most = min(_MOST_LEVELS, max(2, table.X.shape[0] // 2))
        columns = (table.other_columns[name] for name in text_columns(table))
        found = {column.name: column.drop_nulls().unique().sort().to_list() for column in columns}
        encoder = cls({name: levels for name, levels in found.items() if 2 <= len(levels) <= most})
        if taken := sorted(set(encoder.names([])) & set(table.features)):
            raise InputError(
                f"--encode would make columns that the table has already: {listed(taken)}. "
                "Rename those, or leave them out with --drop."
            )
        return encoder

    def names(self, before: list[str]) -> list[str]:
        return before + [f"{name}={level}" for name, own in self.levels.items() for level in own]

    def indicators(self, table: Table) -> Array:
        flags = [
            column.eq_missing(level).to_numpy()
            for name, levels in self.levels.items()
            for column in [_respelled(table.other_columns[name], levels)]
            for level in levels
        ]
        return np.column_stack(flags).astype(np.float32)

    def apply(self, X: Matrix, table: Table) -> Matrix:
        if not self.levels:
            return X
        indicators = self.indicators(table)
        if sparse.issparse(X):
            return sparse.hstack([X, sparse.csr_array(indicators)], format="csr")
        return np.hstack([X, indicators]) if X.shape[1] else indicators.astype(float)

    def undo(self, X: Array, before: Matrix | None) -> Array:
        return X[:, : X.shape[1] - len(self.names([]))]

    def affine(self, before: Affine) -> Affine:
        added = (0, len(self.names([])))
        divisor = np.pad(before.divisor, added, constant_values=1)
        return Affine(np.pad(before.offset, added), divisor)

    def narrowed(self, columns: Array, wanted: Collection[str]) -> Self:
        return replace(self, levels={n: own for n, own in self.levels.items() if n in wanted})

    def fit_notes(self, table: Table, *, weighed: bool) -> list[Note]:
        notes = []
        encoded = f"Encoded {listed(list(self.levels))} as {plural(len(self.names([])), 'column')}"
        if self.levels and weighed:
            how = "as much as each amount (FAMD)" if table.features else "alike (MCA)"
            message = f"{encoded}, weighted so that each category counts {how}."
            notes.append(Note("weighted-categories", message, "--scale"))
        elif self.levels:
            message = (
                f"{encoded} of 0 and 1. To weigh categories and amounts alike, use --scale mixed."
            )
            notes.append(Note("encoded-categories", message, "--encode"))
        if skipped := [name for name in text_columns(table) if name not in self.levels]:
            message = (
                f"Did not encode {listed(skipped)}: a category column has 2 to {_MOST_LEVELS} "
                "values, which repeat."
            )
            notes.append(Note("not-encoded", message, "--encode"))
        return notes

    def review(self, survey: Survey) -> list[Note]:
        unseen = [
            f"{name}={level}"
            for name, levels in self.levels.items()
            for column in [_respelled(survey.sample.other_columns[name], levels)]
            for level in column.drop_nulls().unique(maintain_order=True)
            if level not in levels
        ]
        # A survey of pieces keeps only the first values of a column, so the rest are not counted.
        names = listed(unseen if len(unseen) <= 5 else [*unseen[:5], "others"])
        message = f"The training rows did not have {names}, so no category is set there."
        return [Note("unseen-categories", message)] if unseen else []


def _respelled(column: pl.Series, levels: list[str]) -> pl.Series:
    """A batch of only `01` or `True` comes back as `1.0` or `true` from whatever gave it a type."""
    values = [_value(level) for level in levels]
    others = set(column.drop_nulls().unique()) - set(levels)
    known = {t: levels[values.index(_value(t))] for t in others if values.count(_value(t)) == 1}
    return column.replace(known) if known else column


def _value(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.lower() if text.lower() in ("true", "false") else text
