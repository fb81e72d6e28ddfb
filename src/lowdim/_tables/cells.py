"""A table as a reader found it: named columns whose roles are not yet decided."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from lowdim._core.notes import Note
from lowdim._tables.spelling import POINT_OR_THOUSANDS

NO_ROWS = "It is empty. Give a table with at least one row."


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
    categories: frozenset[str] = frozenset()
    """Columns of text that the format declares to be labels: no amounts, even if all digits."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """The full wording that the format keeps for a column, such as a survey's question."""
    clashes: Mapping[str, str] = field(default_factory=dict)
    """For a column that some files store as numbers and another as words: the error to raise,
    unless the column has a role that needs no numbers."""
    odd_rows: Counter[str] = field(default_factory=Counter)
    """How many rows were skipped or filled, by the code of the note that will say so."""
    first_short_line: int | None = None
    titles: list[str] = field(default_factory=list)
    """The section titles that were skipped among the rows."""
    pivot_annotations: frozenset[str] = frozenset()
    """Columns that describe the rows of a pivoted table, and are no features unless chosen."""
    pivot_keys: tuple[str, ...] = ()

    @property
    def has_header(self) -> bool:
        return len(self.unnamed) < self.frame.width - (self.row_names is not None)

    @property
    def text_columns(self) -> list[str]:
        return [name for name, dtype in self.frame.schema.items() if dtype == pl.String]

    def cast(self, types: Mapping[str, pl.DataType]) -> "Cells":
        """The columns in this order, with these types."""
        if list(self.frame.schema.items()) == list(types.items()):
            return self
        columns = [
            spelled(self.frame[name]) if dtype == pl.String else self.frame[name].cast(dtype)
            for name, dtype in types.items()
        ]
        return replace(self, frame=pl.DataFrame(columns))


def common_types(*parts: Cells) -> dict[str, pl.DataType]:
    """For each column, a type that holds every part's values. Their order does not matter."""

    def common(dtypes: set[pl.DataType]) -> pl.DataType:
        if len(dtypes := dtypes - {pl.Null()} or dtypes) == 1:
            return dtypes.pop()
        if pl.UInt64() in dtypes or not all(t.is_numeric() or t == pl.Boolean for t in dtypes):
            return pl.String()
        return pl.Float64() if any(dtype.is_float() for dtype in dtypes) else pl.Int64()

    schemas = [part.frame.schema for part in parts]
    return {name: common({schema[name] for schema in schemas}) for name in schemas[0]}


def spelled(column: pl.Series) -> pl.Series:
    """As text. A stored 2.0 is 2, and 1.234 is 1.2340, which cannot be taken for a thousand."""
    if not column.dtype.is_float():
        return column.dt.to_string() if column.dtype == pl.Duration else column.cast(pl.String)
    exact = column.fill_nan(None).cast(pl.String).str.replace(r"\.0$", "")
    return exact.str.replace(f"^({POINT_OR_THOUSANDS})$", "${1}0")


def as_integers(column: pl.Series) -> pl.Series:
    """If all its floats are whole. Many formats store classes and ids as doubles too."""
    is_whole = column.dtype.is_float() and ((column % 1 == 0) & (column.abs() < 2**53)).all()
    return column.cast(pl.Int64) if is_whole else column
