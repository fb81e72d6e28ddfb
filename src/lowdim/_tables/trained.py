"""What was said of a model's training file helps to read the next one, where it fits.

Forced on a file that was saved otherwise, it would misread. So each reader consults it at the
point where it would otherwise guess or refuse.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from lowdim._core.notes import Note
from lowdim._tables.names import name_key


@dataclass(frozen=True)
class TrainedSheet:
    """Read if the file has it."""

    name: str | int


Sheet: TypeAlias = str | int | TrainedSheet | None


def sheet_among(wanted: Sheet, names: Iterable[str]) -> str | int | None:
    if not isinstance(wanted, TrainedSheet):
        return wanted
    return wanted.name if name_key(str(wanted.name)) in map(name_key, names) else None


def trained_note(option: str, value: Any) -> Note:
    return Note("read-as-in-training", f"Took --{option} as in training: {value!r}.", f"--{option}")
