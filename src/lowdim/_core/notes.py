"""The record of a choice that lowdim made for the user."""

from collections.abc import Iterable
from dataclasses import dataclass

# The table may not be the one that the user meant, which no result can make up for.
READING_DOUBTS = (
    "little-used",
    "long-table",
    "column-families",
    "annotation-rows",
    "other-files",
    "many-words",
    "not-detected",
    "mixed-units",
    "survey-metadata",
)


@dataclass(frozen=True)
class Note:
    """What lowdim did and why, under a stable `code`, with the `option` that overrides it."""

    code: str
    message: str
    option: str | None = None


def reading_doubts(notes: Iterable[Note]) -> list[Note]:
    """The notes on reading that stand in a headline."""
    return [note for note in notes if note.code in READING_DOUBTS]
