"""Column names: tidy them, match them, and list them in messages."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.wording import listed


def default_names(count: int) -> list[str]:
    return [f"col{position}" for position in range(1, count + 1)]


def tidy(name: str) -> str:
    """A name on one line, without outer or repeated spaces or invisible marks."""
    visible = name.replace("\ufeff", "").replace("\u200b", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def name_key(name: str) -> str:
    """What two spellings of one name have in common."""
    return tidy(name).casefold()


def name_keys(names: Iterable[str]) -> set[str]:
    return set(map(name_key, names))


def free_name(wanted: str, taken: Iterable[str]) -> str:
    return distinct_names([*dict.fromkeys(taken), wanted])[0][-1]


def distinct_names(names: Sequence[str]) -> tuple[list[str], list[Note]]:
    """Number the repeats of a name: x, x_2, x_3."""
    # Polars takes a name like ^a$ for a pattern in every operation, unless a space follows it.
    names = [f"{name} " if name.startswith("^") and name.endswith("$") else name for name in names]
    taken, copies = set(names), dict[str, int]()
    distinct, renamed = [], []
    for name in names:
        if name in copies:
            stem = name
            while name in taken:
                copies[stem] += 1
                name = f"{stem}_{copies[stem]}"
            taken.add(name)
            renamed.append(name)
        copies[name] = 1
        distinct.append(name)
    message = f"Some columns share a name, so the repeats became {quoted(renamed)}."
    return distinct, [Note("duplicate-names", message)] if renamed else []


def as_written(name: str) -> str:
    """Without the space that `distinct_names` puts after a name like a pattern."""
    return name[:-1] if name.startswith("^") and name.endswith("$ ") else name


def name_columns(header: Sequence[str]) -> tuple[list[str], frozenset[str], list[Note]]:
    """Distinct names for a header's cells, and which of them had to be made up."""
    given = [tidy(cell) for cell in header]
    filled = [name or f"col{position}" for position, name in enumerate(given, 1)]
    names, notes = distinct_names(filled)
    unnamed = frozenset(name for name, cell in zip(names, given, strict=True) if not cell)
    return names, unnamed, notes


class NameIndex:
    """Finds a column by its exact name, or else regardless of case and spaces."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = dict.fromkeys(names)
        self._by_key: dict[str, list[str]] = {}
        for name in names:
            self._by_key.setdefault(name_key(name), []).append(name)

    def get(self, wanted: str | None) -> str | None:
        if wanted is None or wanted in self._names:
            return wanted
        matches = self._by_key.get(name_key(str(wanted)), [])
        if len(matches) > 1:
            raise InputError(f"{wanted!r} could mean {quoted(matches)}. Spell it exactly.")
        return matches[0] if matches else None

    def require(self, wanted: str, option: str) -> str:
        if (name := self.get(wanted)) is not None:
            return name
        close = difflib.get_close_matches(name_key(str(wanted)), list(self._by_key), n=1)
        hint = f" Did you mean {self._by_key[close[0]][0]!r}?" if close else ""
        raise InputError(
            f"{option} names {wanted!r}, but there is no such column.{hint} "
            f"The columns are {quoted(list(self._names), 12)}."
        )


def quoted(values: Sequence[object], most: int = 5) -> str:
    """The first few values in quotes, cut to a readable length, and a count of the rest."""
    texts = (str(value) for value in values)
    return listed([repr(t if len(t) <= 50 else f"{t[:49]}…") for t in texts], most)
