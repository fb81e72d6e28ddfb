"""Notes on the columns that were left out, and on cells that were not plain numbers."""

import polars as pl

from lowdim._core.notes import Note
from lowdim._core.wording import plural
from lowdim._tables.kinds import ColumnKind
from lowdim._tables.names import quoted
from lowdim._tables.numbers import Readings
from lowdim._tables.roles import NOT_IN_MODEL

CODE = "code with leading zeros"


def id_note(name: str, reason: str) -> Note:
    return Note("id-column", f"Took {name!r} as the id, not as a feature: {reason}.", "--id")


def ignored_notes(
    frame: pl.DataFrame,
    ignored: dict[str, str],
    kinds: dict[str, ColumnKind],
    readings: dict[str, Readings],
) -> list[Note]:
    wording = {
        "text": ("text-columns", "of text", "--encode"),
        "date": ("date-columns", "of dates or times", None),
        "id": ("id-columns", "of ids", "--id"),
        CODE: ("code-columns", "of codes with leading zeros", None),
        "empty": ("empty-columns", "with no values", None),
        NOT_IN_MODEL: ("extra-columns", "that the model does not use", None),
    }
    notes = []
    for reason, (code, what, option) in wording.items():
        if names := [name for name in ignored if ignored[name] == reason]:
            message = f"Left out {plural(len(names), 'column')} {what}: {quoted(names)}."
            notes.append(Note(code, message, option))
    if mixed := [name for name in ignored if ignored[name] == "text" and kinds[name] == "mixed"]:
        message = (
            f"{quoted(mixed)} held numbers among too many words to be read as numeric, such as "
            f"{_words(frame, mixed, readings)}. If those mean missing, name them with --na."
        )
        notes.append(Note("mixed-columns", message, "--na"))
    return notes


def cell_notes(frame: pl.DataFrame, readings: dict[str, Readings]) -> list[Note]:
    notes = []
    if signed := [
        name for name, cells in readings.items() if (cells.decorated & cells.is_number).any()
    ]:
        message = (
            f"Read {quoted(signed)} as numbers without their currency or percent signs, units or "
            "flags: 12% is 12, and (12) is -12."
        )
        notes.append(Note("number-signs", message))
    if strays := [name for name, cells in readings.items() if cells.is_word.any()]:
        count = sum(int(readings[name].is_word.sum()) for name in strays)
        message = (
            f"Read {plural(count, 'cell')} of text among the numbers of {quoted(strays)} as "
            f"missing: {_words(frame, strays, readings)}."
        )
        notes.append(Note("stray-words", message, "--na"))
    return notes


def _words(frame: pl.DataFrame, names: list[str], readings: dict[str, Readings]) -> str:
    words = pl.concat([frame[name].filter(readings[name].is_word) for name in names[:20]])
    return quoted(words.unique(maintain_order=True).head(4).to_list())
