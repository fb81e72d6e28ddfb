"""What a model remembers of how its training table was read, to read the next one alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, ClassVar

from lowdim._core.notes import Note
from lowdim._core.options import pick
from lowdim._core.state import SavedAs, State
from lowdim._core.table import Table
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import DROPPED, Expected
from lowdim._tables.trained import TrainedSheet

_DIALECT = ("header", "sep", "decimal", "encoding")


@dataclass(frozen=True)
class Reading:
    """How the training table was laid out, as far as the next one will be too."""

    id: str | None
    target: str | None
    transpose: bool
    na: list[str]
    dropped: list[str] = field(default_factory=list)
    without_id: bool = False
    """Whether the user asked that no column be taken for an id."""
    in_memory: bool = False
    sheet: str | int | None = None
    dialect: dict[str, Any] = field(default_factory=dict)
    """The options of `_DIALECT` that the user gave."""
    carried: list[str] = field(default_factory=list)
    levels: dict[str, list[str]] = field(default_factory=dict)
    pivot: list[str] | None = None
    pivot_keys: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    """The patterns of --columns, which may choose among the samples of a table on its side."""

    state: ClassVar[State] = {
        **dict.fromkeys(("id", "target"), SavedAs(str, optional=True)),
        **dict.fromkeys(("na", "dropped", "carried", "columns", "pivot_keys"), SavedAs(list)),
        **dict.fromkeys(("dialect", "levels"), SavedAs(dict)),
        "pivot": SavedAs(list, optional=True),
    }

    @classmethod
    def of(cls, source: Any, table: Table, options: ReadOptions) -> Reading:
        assert not isinstance(options.sheet, TrainedSheet)
        dialect = {name: getattr(options, name) for name in _DIALECT}
        dropped = [name for name, reason in table.ignored.items() if reason == DROPPED]
        return cls(
            id=table.id_name,
            target=table.target_name,
            transpose=options.transpose,
            na=list(options.na),
            dropped=list(dict.fromkeys([*dropped, *(options.drop if options.reshapes else ())])),
            without_id=options.id is not None and table.id_name is None,
            in_memory=not isinstance(source, str | PathLike) and table.source == "data",
            sheet=options.sheet,
            dialect={name: value for name, value in dialect.items() if value is not None},
            carried=list(table.carried),
            levels={name: list(scale) for name, scale in table.levels.items()},
            pivot=None if options.pivot is None else list(options.pivot),
            pivot_keys=list(table.pivot_keys),
            columns=list(options.columns) if options.transpose else [],
        )

    def expected(self, features: Sequence[str], categories: Sequence[str]) -> Expected:
        return Expected(
            features,
            self.id,
            self.target,
            self.dropped,
            categories,
            self.carried,
            self.levels,
            self.columns,
            self.pivot_keys,
        )

    def read_options(self, source: Any, given: Mapping[str, Any]) -> ReadOptions:
        """The options in `given` that are set, and the training table's for the others."""
        # That a file lay on its side says nothing of a frame or an array; a `Table` is upright.
        alike = isinstance(source, str | PathLike) or (
            self.in_memory and not isinstance(source, Table)
        )
        inherited = {
            "id": "none" if self.without_id else None,
            "transpose": self.transpose and alike,
            "na": self.na,
            "pivot": self.pivot,
            "levels": list(dict.fromkeys(map(tuple, self.levels.values()))),
            "sheet": None if self.sheet is None else TrainedSheet(self.sheet),
            "trained": self.dialect,
        }
        return pick(ReadOptions, inherited | {k: v for k, v in given.items() if v is not None})

    def notes(self, options: ReadOptions) -> list[Note]:
        if not isinstance(options.sheet, TrainedSheet):
            return []
        message = f"Looked first for --sheet {self.sheet!r}, as in training."
        return [Note("read-as-in-training", message, "--sheet")]
