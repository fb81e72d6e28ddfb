"""What the user says about how to read a table. None leaves the choice to lowdim."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any

from lowdim._core.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    target: str | None = None
    id: str | None = None
    """The id column, or "none" to have no column taken for an id."""
    drop: Sequence[str] = ()
    columns: Sequence[str] = ()
    """Names, globs or ranges of numeric names that choose the features."""
    carry: Sequence[str] = ()
    category: Sequence[str] = ()
    levels: Sequence[Sequence[str]] = ()
    """Scales of answers, each in rising order."""
    pivot: Sequence[str] | None = None
    """Of a long table: the column that names the features, and the one with their values."""
    labels: Any = None
    """A file, or a sequence with one value per row."""
    transpose: bool = False
    sheet: str | int | None = None
    """A workbook's sheet, by name or counted from 1; or an array in an NPZ or h5ad file."""
    na: Sequence[str] = ()
    sample: int | None = None
    header: bool | int | None = None
    """Whether there is a header, or the number of its line, counted from 1."""
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    seed: int = 42

    def __post_init__(self) -> None:
        object.__setattr__(self, "drop", _as_texts(self.drop))
        object.__setattr__(self, "na", _as_texts(self.na))
        for role, name in (("target", self.target), ("id", self.id)):
            if not isinstance(name, str | Number | None):
                raise InputError(
                    f"{role} is the name of a column, not a {type(name).__name__}. "
                    "Give one value for each row as labels."
                )
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.sample is not None and not (isinstance(self.sample, int) and self.sample > 0):
            raise InputError(f"--sample must be a positive number of rows, not {self.sample!r}.")
        if not isinstance(self.header, bool | None) and not (
            isinstance(self.header, int) and self.header > 0
        ):
            raise InputError(
                f"header must be True, False or a line number from 1, not {self.header!r}."
            )


def _as_texts(values: Any) -> tuple[str, ...]:
    if isinstance(values, str | int | float):
        return (str(values),)
    return () if values is None else tuple(str(value) for value in values)
