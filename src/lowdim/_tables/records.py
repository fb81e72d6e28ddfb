"""What a table's records look like, to tell from them the rows that hold no measurement.

A title and a record with every measurement missing both have a name and no number. A row is taken
for a title only on some evidence, since a record must keep its line.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

from lowdim._tables.lines import Row
from lowdim._tables.spelling import DATE, YEAR, Vocabulary, is_bound

Filler = Literal["blank-rows", "repeated-header", "section-titles"]

_DIGITS = re.compile("[0-9]+")
_FEWEST_IN_SECTION = 3
_MOST_STEMS = 20


@dataclass(frozen=True)
class Records:
    words: Vocabulary
    numeric: Sequence[int] = ()
    """Positions of the columns that mostly hold numbers."""
    labels: Sequence[int] = ()
    """Positions of the columns of text that most records fill. The first names the record."""
    names: Sequence[str] = ()
    """The names of the first records."""
    spells_gaps: bool = False
    """Whether a missing cell is written as a word or a sign, and never left blank."""
    opens_with_title: bool = False
    """Whether the first row is a bare name, which makes a title of later ones more likely."""
    has_sections: bool = False
    """Whether titles that bear no mark of their own divide the table."""
    headings: frozenset[str] = frozenset()
    """The keys of the header's rows."""

    @classmethod
    def of(cls, body: Sequence[Row], numeric: list[int], width: int, words: Vocabulary) -> Self:
        others = set(range(width)) - set(numeric)
        labels = sorted(j for j in others if 2 * sum(_is_text(r.at(j)) for r in body) > len(body))
        names = [name for row in body if labels and (name := row.at(labels[0]))]
        kinds = Counter(words.kind(row.at(j)) for row in body for j in numeric[:50])
        return cls(words, numeric, labels, names, kinds["missing"] >= 3 and not kinds["blank"])

    def among(self, header: Sequence[Row], rows: Sequence[Row]) -> Self:
        """With what the header, and the filled `rows` below it, show of titles."""
        known = replace(self, headings=frozenset(row.key for row in header))
        bare = [n for n, row in enumerate(rows) if self._is_bare_name(row)]
        if not bare or self._are_in_order(rows, bare):
            return known
        known = replace(known, opens_with_title=bare[0] == 0)
        if known.filler(rows[bare[0]]):
            return known
        return replace(known, has_sections=_divide(rows, bare))

    def filler(self, row: Row) -> Filler | None:
        """What the row is, if it is no record."""
        if not self.numeric:
            return None
        if row.key in self.headings:
            return "repeated-header"
        name, values = self.name(row), [cell for j in self.numeric if (cell := row.at(j))]
        numbers = {j for j, cell in enumerate(row.cells) if self.words.kind(cell) == "number"}
        if numbers - {*self.labels[:1]} or self.is_usual(name):
            return None
        words = [cell for cell in values if self.words.kind(cell) == "word" and _is_text(cell)]
        if any(is_bound(word) or (word[0].isdigit() and len(word.split()) < 3) for word in words):
            return None
        if len(words) > 1:
            is_header = len(set(words)) >= max(3, 0.8 * len(words), len(self.numeric) / 2)
            is_named_so = len(words) > len(self.numeric) / 2 and self.is_unusual(name)
            return "repeated-header" if is_header or is_named_so else None
        if any(self.words.kind(cell) == "missing" for cell in values):
            return None
        if any(_is_text(row.at(j)) for j in self.labels[1:]) or (name and words):
            return None
        if not name:
            return "section-titles" if words else "blank-rows"
        is_title = self.is_unusual(name) or self.spells_gaps or self.has_sections
        return "section-titles" if is_title else None

    def name(self, row: Row) -> str:
        return row.at(self.labels[0]) if self.labels and _is_text(row.at(self.labels[0])) else ""

    def is_usual(self, name: str) -> bool:
        """Whether it is a date among dates, or differs from other names in its numbers alone."""
        if self.names and all(re.match(DATE, text[:50]) for text in (name, self.names[0])):
            return True
        return bool(_DIGITS.search(name)) and _DIGITS.sub("0", name) in self._stems

    def is_unusual(self, name: str) -> bool:
        """Whether it is written as no record's name is."""
        if not name or len(self.names) < 3:
            return False
        longest = max(len(other.split()) for other in self.names)
        # Alone, an acronym or a long name is more often a record's.
        is_likely = self.opens_with_title
        marks: tuple[Callable[[str], bool], ...] = (
            lambda text: (
                not _DIGITS.search(text) and (is_likely or " " in text or bool(self._stems))
            ),
            lambda text: bool(re.fullmatch(YEAR, text)),
            lambda text: _is_in_capitals(text) and (is_likely or " " in text),
            lambda text: text.endswith(":") or text[0] in "[=*-",
            lambda text: len(text.split()) > max(4 if is_likely else 6, 2 * longest),
        )
        return any(mark(name) and not any(map(mark, self.names)) for mark in marks)

    @cached_property
    def _stems(self) -> frozenset[str]:
        stems = frozenset(_DIGITS.sub("0", name) for name in self.names)
        return stems if len(stems) <= _MOST_STEMS else frozenset()

    def _is_bare_name(self, row: Row) -> bool:
        return len(row.filled) == 1 and bool(name := self.name(row)) and not self.is_usual(name)

    def _are_in_order(self, rows: Sequence[Row], bare: Sequence[int]) -> bool:
        """Whether the names are sorted, and most `bare` ones stand where they belong."""
        names = ["", *(self.name(row).casefold() for row in rows), "\U0010ffff"]
        fits = [a <= b <= c for a, b, c in zip(names, names[1:], names[2:], strict=False)]
        return sum(fits) > 0.7 * len(rows) and 2 * sum(fits[n] for n in bare) > len(bare)


def _divide(rows: Sequence[Row], bare: Sequence[int]) -> bool:
    """Whether the `bare` rows head sections: from the table's top on, or each after a gap."""
    shortest = min(end - start - 1 for start, end in pairwise([*bare, len(rows)]))
    if bare[0] == 0 and len(bare) > 1 and shortest >= _FEWEST_IN_SECTION:
        return True
    after_gaps = {n for n in range(1, len(rows)) if rows[n - 1].line < rows[n].line - 1}
    is_set_off = bare[-1] > 0 and after_gaps >= set(bare) - {0}
    return is_set_off and shortest > 0 and len(after_gaps) <= len(rows) / 2


def _is_in_capitals(text: str) -> bool:
    return text.isupper() and len(text) > 4 and not _DIGITS.search(text)


def _is_text(cell: str) -> bool:
    """Not blank, and no stray mark."""
    return any(map(str.isalnum, cell))
