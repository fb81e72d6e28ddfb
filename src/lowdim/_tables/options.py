"""What the user says about how to read a table. None leaves the choice to lowdim."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

from lowdim._core.errors import InputError
from lowdim._tables.spelling import Vocabulary, answer_key, missing_words
from lowdim._tables.trained import Sheet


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
    sheet: Sheet = None
    """A workbook's sheet, by name or counted from 1; or an array in an NPZ or h5ad file."""
    na: Sequence[str] = ()
    sample: int | None = None
    header: bool | int | None = None
    """Whether there is a header, or the number of its line, counted from 1."""
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    seed: int = 42
    trained: Mapping[str, Any] = field(default_factory=dict)
    """The header, sep, decimal and encoding that were given for a model's training file."""

    def __post_init__(self) -> None:
        for option in ("drop", "na", "columns", "carry", "category"):
            object.__setattr__(self, option, _as_texts(getattr(self, option)))
        object.__setattr__(self, "levels", _as_scales(self.levels))
        if self.pivot is not None:
            object.__setattr__(self, "pivot", _as_pair(self.pivot))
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

    @property
    def encodings(self) -> tuple[str | None, str | None]:
        """The encoding that was given, and that of the model's training file."""
        return self.encoding, self.trained.get("encoding")

    @property
    def vocabulary(self) -> Vocabulary:
        answers = frozenset(answer_key(answer) for scale in self.levels for answer in scale)
        return Vocabulary(missing_words(self.na), answers)

    @property
    def named_beside(self) -> list[str]:
        """The columns that were given a role other than feature, as the user spelled them."""
        roles = (self.id, self.target, *self.drop, *self.carry, *self.category)
        return [str(name) for name in roles if name is not None]

    @property
    def reshapes(self) -> bool:
        """Whether a row of the table draws on rows from all over the input."""
        return self.transpose or self.pivot is not None


def _split(text: str) -> tuple[str, ...]:
    """At commas outside double quotes."""
    return tuple(
        part.strip()
        for part in next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    )


def _as_pair(names: Any) -> tuple[str, ...]:
    pair = _split(names) if isinstance(names, str) else _as_texts(names)
    if len(pair) != 2 or pair[0] == pair[1] or not all(pair):
        raise InputError(
            "--pivot takes two columns, as in variable,value: the one that names the features, "
            f"and the one with their values. It was given {names!r}. Put double quotes around a "
            "name that holds a comma."
        )
    return pair


def _as_scales(levels: Any) -> tuple[tuple[str, ...], ...]:
    """One scale or several, each as a sequence of answers or as a text with commas."""
    is_scalar = isinstance(levels, str | int | float)
    given = [levels] if is_scalar else list(() if levels is None else levels)
    if given and not any(isinstance(one, list | tuple) or "," in str(one) for one in given):
        given = [given]
    scales = tuple(_split(one) if isinstance(one, str) else _as_texts(one) for one in given)
    for scale in scales:
        keys = {answer_key(answer) for answer in scale} - {""}
        if len(keys) < max(2, len(scale)):
            raise InputError(
                "--levels takes two or more different answers in rising order, as in "
                f"'Never,Sometimes,Often'. It was given {','.join(scale)!r}."
            )
    return scales


def _as_texts(values: Any) -> tuple[str, ...]:
    if isinstance(values, str | int | float):
        return (str(values),)
    return () if values is None else tuple(str(value) for value in values)
