"""The columns that a name, a list, a glob or a range stands for."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from lowdim._core.errors import InputError
from lowdim._tables.names import NameIndex, name_key, quoted

_NUMBER = r"-?[0-9]+(?:[.,][0-9]+)?"
_RANGE = re.compile(rf"\s*({_NUMBER})?\s*\.\.\s*({_NUMBER})?\s*")
# 1100 nm, and X1100 as R writes it.
_NUMBERED = re.compile(rf"([^0-9]*)({_NUMBER.removeprefix('-?')})([^0-9]*|\s*cm-?1)")


class PatternIndex(NameIndex):
    """Finds columns by patterns too."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self.names = list(names)

    def matching(self, pattern: str) -> list[str]:
        """A column's own name comes first, whatever signs it holds."""
        if (name := self.get(pattern)) is not None:
            return [name]
        if found := self._elements(pattern) or self._in_range(pattern) or self._globbed(pattern):
            return found
        parts = [self.matching(part) for part in pattern.split(",")] if "," in pattern else []
        return [name for part in parts for name in part] if all(parts) else []

    def matching_any(self, patterns: Iterable[str]) -> set[str]:
        return {name for pattern in patterns for name in self.matching(pattern)}

    def required(self, patterns: Sequence[str], option: str) -> list[str]:
        found = []
        for pattern in patterns:
            if not (names := self.matching(pattern)):
                wrong = next(part for part in pattern.split(",") if not self.matching(part))
                if re.search(r"[*?]|\.\.", wrong):
                    raise InputError(
                        f"{option} {wrong!r} matches no column. "
                        f"The columns are {quoted(self.names, 12)}."
                    )
                self.require(wrong, option)
            found += names
        return list(dict.fromkeys(found))

    def _elements(self, vector: str) -> list[str]:
        """The columns that a column of vectors was spread over."""
        found: list[str] = []
        while name := self.get(f"{vector.strip()}_{len(found) + 1}"):
            found.append(name)
        return found

    def _in_range(self, pattern: str) -> list[str]:
        if (ends := _RANGE.fullmatch(pattern)) and any(ends.groups()):
            low, high = sorted((_value(ends[1] or "-inf"), _value(ends[2] or "inf")))
            return [name for name, place in self._axis().items() if low <= place <= high]
        first, _, last = (self.get(part.strip()) for part in pattern.partition(".."))
        if first is None or last is None:
            return []
        start, stop = sorted((self.names.index(first), self.names.index(last)))
        return self.names[start : stop + 1]

    def _axis(self) -> dict[str, float]:
        """The largest family of names that differ in a number alone."""
        families: dict[tuple[str, str], dict[str, float]] = {}
        for name in self.names:
            if re.fullmatch(_NUMBER, name):
                families.setdefault(("", ""), {})[name] = _value(name)
            elif parts := _NUMBERED.fullmatch(name):
                families.setdefault((parts[1], parts[3]), {})[name] = _value(parts[2])
        return max(families.values(), key=len, default={})

    def _globbed(self, pattern: str) -> list[str]:
        key = name_key(pattern)
        # Brackets are more often part of a name, as in "mass [kg]", than a set of characters.
        for glob in (key.replace("[", "[[]"), key) if re.search(r"[*?\[]", key) else ():
            if found := [name for name in self.names if fnmatchcase(name_key(name), glob)]:
                return found
        return []


def _value(text: str) -> float:
    return float(text.replace(",", "."))
