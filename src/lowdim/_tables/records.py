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
from lowdim._tables.spelling import Vocabulary

Filler = Literal["blank-rows", "repeated-header", "section-titles"]

_DIGITS = re.compile("[0-9]+")
_MEASURED_WORD = re.compile(r"[<>≤≥0-9]")
_MOST_STEMS = 20


@dataclass(frozen=True)
class Records:
    words: Vocabulary
    numeric: Sequence[int] = ()
    """Positions of the columns that mostly hold numbers."""
    labels: Sequence[int] = ()
    """Of the columns of text that most records fill. The first one names the record."""
    names: Sequence[str] = ()
    """Those of the first records."""
    spells_gaps: bool = False
    """Whether a missing cell is written as a word or a sign, and never left blank."""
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
        lone = [row for row in rows if len(row.filled) == 1 and self._is_bare_name(row)]
        if not lone or known.filler(lone[0]):
            return known
        lines = {row.line for row in lone}
        after_gaps = all(a.line < b.line - 1 for a, b in pairwise(rows) if b.line in lines)
        leads = lone[0] is rows[0] and len(lone) > 1 and lone[-1] is not rows[-1]
        apart = not any(a.line in lines and b.line in lines for a, b in pairwise(rows))
        is_spaced = sum(a.line < b.line - 1 for a, b in pairwise(rows)) > len(rows) / 2
        set_off = after_gaps and lone[-1] is not rows[0] and not is_spaced
        return replace(known, has_sections=apart and (leads or set_off))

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
        if any(_MEASURED_WORD.match(word) and len(word.split()) < 3 for word in words):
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
        """Whether it differs from the records' names in its numbers alone."""
        return bool(_DIGITS.search(name)) and _DIGITS.sub("0", name) in self._stems

    def is_unusual(self, name: str) -> bool:
        """Whether it is written as no record's name is."""
        if not name or len(self.names) < 3:
            return False
        longest = max(len(other.split()) for other in self.names)
        marks: tuple[Callable[[str], bool], ...] = (
            lambda text: not _DIGITS.search(text),
            str.isdigit,
            lambda text: text.isupper() and len(text) > 4 and not _DIGITS.search(text),
            lambda text: text.endswith(":") or text[0] in "[=*-",
            lambda text: len(text.split()) > max(4, 2 * longest),
        )
        return any(mark(name) and not any(map(mark, self.names)) for mark in marks)

    @cached_property
    def _stems(self) -> frozenset[str]:
        stems = frozenset(_DIGITS.sub("0", name) for name in self.names)
        return stems if len(stems) <= _MOST_STEMS else frozenset()

    def _is_bare_name(self, row: Row) -> bool:
        return bool(name := self.name(row)) and not self.is_usual(name)


def _is_text(cell: str) -> bool:
    """Not blank, and no stray mark."""
    return any(map(str.isalnum, cell))
