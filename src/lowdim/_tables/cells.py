"""A table as a reader found it: named columns whose roles are not yet decided."""

from dataclasses import dataclass, field

import polars as pl

from lowdim._core.notes import Note


@dataclass(frozen=True)
class Cells:
    frame: pl.DataFrame
    """Typed where the format has types, else text."""
    notes: list[Note] = field(default_factory=list)
    unnamed: frozenset[str] = frozenset()
    """The columns that had no name of their own."""
    separator: str | None = None
    """Of a text file: it is evidence of what a comma or a point in a number means."""
    row_names: str | None = None
    """The column that the format itself marks as the id, such as a pandas index."""

    @property
    def has_header(self) -> bool:
        return len(self.unnamed) < self.frame.width - (self.row_names is not None)
