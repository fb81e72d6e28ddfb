"""A row of a text file or a sheet, before it is known what it is."""

from dataclasses import dataclass
from functools import cached_property

from lowdim._core.wording import plural
from lowdim._tables.names import name_key, quoted


@dataclass(frozen=True)
class Row:
    cells: list[str]
    line: int
    """Where the row starts, counted from 1."""

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, map(str.strip, self.cells)))

    @property
    def extent(self) -> int:
        """The position of the last cell that is not blank."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1].strip()), 0)

    @property
    def is_comment(self) -> bool:
        return bool(self.cells) and self.cells[0].lstrip().startswith(("#", "//"))

    @property
    def key(self) -> str:
        """What two copies of a row have in common."""
        return name_key("\0".join(self.filled))

    def at(self, position: int) -> str:
        return self.cells[position].strip() if position < len(self.cells) else ""


def describe_rows(rows: list[Row]) -> str:
    return f"{plural(len(rows), 'row')} ({quoted([' '.join(row.filled) for row in rows], 2)})"
