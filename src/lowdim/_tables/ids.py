"""Find the columns that name rows rather than measure them."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from lowdim._core.types import Array
from lowdim._core.wording import plural
from lowdim._tables.cells import Cells
from lowdim._tables.evidence import COMPARED_ROWS, TOP_ROWS, Evidence, value_hashes
from lowdim._tables.kinds import ColumnKind
from lowdim._tables.numbers import as_numbers

# patient_id, ID number, PassengerId; but not acid or lipid.
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|guid|identifier)(?:$|[\W_]))|[a-z](?:Id|ID)$|^#$")
_COUNTER_NAME = re.compile(
    r"(?i)(?:no|nr|n°|index|idx|key|obs|row|row.?names?|row.?(?:no|num|number)|unnamed: 0|\.\.\.1"
    r"|__index_level_0__|(?:s|sl|sr|serial|case|sample|sample code|record|patient|subject|customer"
    r"|account|order)\W*_?(?:no|nr|number|code|#)|(?:user|customer|patient|sample|subject)id)\.?"
)
_LABEL_NAME = re.compile(r"(?i)name|sample|subject|patient|barcode|country|gene")
_COUNTER_ROWS = 100
_FEWEST_DATES = 6


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(name) or _COUNTER_NAME.fullmatch(name))


def names_rows(name: str) -> bool:
    """Whether this is a usual heading for the names of the rows."""
    return is_id_name(name) or bool(_LABEL_NAME.fullmatch(name))


@dataclass(frozen=True)
class IdFinder:
    top: Cells
    evidence: Evidence
    compared: set[str] = field(default_factory=set)
    """The columns that `is_distinct` was asked about."""

    def find_ids(self, kinds: dict[str, ColumnKind]) -> dict[str, str]:
        """The columns of `kinds` that are ids by name or by their numbers, with the reason."""
        first, reasons = self.top.frame.columns[0], {}
        for name, kind in kinds.items():
            if kind in ("empty", "date") or not (name == first or is_id_name(name)):
                continue
            if kind == "number" and self.evidence.columns[name].counts["fraction with ."]:
                continue
            if _ID_NAME.search(name):
                reasons[name] = "its name says so"
            elif (reason := self._reason_if_distinct(name, kinds)) and self.is_distinct(
                name, share=1 if self.top.has_header else 0.9
            ):
                reasons[name] = reason
        return reasons

    def find_label(self, kinds: dict[str, ColumnKind]) -> str | None:
        """The first column of distinct texts that is placed or named like row names."""
        first, texts = self.top.frame.columns[0], set(self.top.text_columns)
        for name, kind in kinds.items():
            is_text = name in texts and kind in ("text", "mixed", "code")
            is_placed = is_text and (name == first or _LABEL_NAME.search(name))
            if is_placed and self.is_distinct(name, blanks=self._allowed_blanks(name)):
                return name
        return None

    def label_reason(self, name: str) -> str:
        blanks = self._allowed_blanks(name)
        but = f", except {plural(blanks, 'row')} without one" if blanks else ""
        return f"it holds a different text in each row{but}"

    def holds_numbers(self, name: str, kind: ColumnKind) -> bool:
        """Whether its cells are numbers, even if taken for codes or for dates like 20240131."""
        counts = self.evidence.columns[name].counts
        is_spelled = self.top.frame[name].dtype.is_temporal() or counts["date word"]
        return kind in ("number", "code") or (kind == "date" and not is_spelled)

    def opens_with_dates(self, name: str) -> bool:
        """Whether it is the first column, and all of it reads as yyyymm or yyyymmdd."""
        counts = self.evidence.columns[name].counts
        return (
            counts["unnamed date"] == counts["finite"] >= _FEWEST_DATES
            and name == self.top.frame.columns[0]
        )

    def _allowed_blanks(self, name: str) -> int:
        counts, rows = self.evidence.columns[name].counts, self.evidence.rows
        blanks = rows - counts["number"] - counts["word"]
        return blanks if blanks <= max(rows >= 5, rows / 10) else 0

    def is_distinct(self, name: str, share: float = 1, blanks: int = 0) -> bool:
        """By the evidence if it has the column's hashes, else by the rows at hand."""
        self.compared.add(name)
        hashes, rows = self.evidence.hashes.get(name), self.evidence.rows
        if hashes is None:
            hashes, rows = [value_hashes(self.top.frame[name])], self.top.frame.height
        needed = share * min(rows, COMPARED_ROWS) - blanks
        return pl.Series(np.concatenate(hashes)).n_unique() >= needed

    def _reason_if_distinct(self, name: str, kinds: dict[str, ColumnKind]) -> str | None:
        if is_id_name(name):
            return "its name says so and no value repeats"
        if self.top.has_header and name in self.top.unnamed:
            return "it comes first, has no name and no value repeats"
        if kinds[name] != "number":
            return None
        if self.evidence.columns[name].counts["padded"]:
            return "it comes first, has leading zeros and no value repeats"
        if len(values := self._first_numbers(name)) < 10:
            return None
        if values[0] in (0, 1) and (np.diff(values[:_COUNTER_ROWS]) == 1).all():
            return "it counts the rows"
        others = [other for other, kind in kinds.items() if kind == "number" and other != name]
        if self.top.has_header or not others or not (values >= 1000).all():
            return None
        sizes = (np.abs(self._first_numbers(other)) for other in others)
        largest = max(np.nanmedian(size) if (size >= 0).any() else 0 for size in sizes)
        if np.median(values) > 100 * max(largest, 100):
            return "it comes first and holds large, distinct whole numbers"
        return None

    def _first_numbers(self, name: str) -> Array:
        return as_numbers(self.top.frame[name].head(TOP_ROWS).to_frame())[0]
