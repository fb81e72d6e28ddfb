"""Find the columns that name rows rather than measure them."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from lowdim._core.types import Array
from lowdim._tables.cells import Cells
from lowdim._tables.kinds import ColumnKind

# patient_id, ID number, PassengerId; but not acid or lipid.
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|guid|identifier)(?:$|[\W_]))|[a-z](?:Id|ID)$|^#$")
_COUNTER_NAME = re.compile(
    r"(?i)(?:no|nr|n°|index|idx|key|obs|row|row.?names?|row.?(?:no|num|number)|unnamed: 0|\.\.\.1"
    r"|__index_level_0__|(?:s|sl|sr|serial|case|sample|sample code|record|patient|subject|customer"
    r"|account|order)\W*_?(?:no|nr|number|code|#)|(?:user|customer|patient|sample|subject)id)\.?"
)
_LABEL_NAME = re.compile(r"(?i)name|sample|subject|patient|barcode|country|gene")
_COUNTER_ROWS = 100


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(name) or _COUNTER_NAME.fullmatch(name))


def names_rows(name: str) -> bool:
    """Whether this is a usual heading for the names of the rows."""
    return is_id_name(name) or bool(_LABEL_NAME.fullmatch(name))


def find_ids(
    cells: Cells, kinds: dict[str, ColumnKind], numbers: Callable[[str], Array]
) -> dict[str, str]:
    """Columns, among `kinds`, that are ids by name or by their numbers, each with the reason."""
    first = cells.frame.columns[0]
    reasons = {}
    for name, kind in kinds.items():
        if kind in ("empty", "date") or not (name == first or is_id_name(name)):
            continue
        if kind == "number" and (np.floor(numbers(name)) < numbers(name)).any():
            continue
        if _ID_NAME.search(name):
            reasons[name] = "its name says so"
        elif not is_distinct(cells.frame[name], share=1 if cells.has_header else 0.9):
            continue
        elif is_id_name(name):
            reasons[name] = "its name says so and no value repeats"
        elif cells.has_header and name in cells.unnamed:
            reasons[name] = "it comes first, has no name and no value repeats"
        elif kind == "number" and _has_leading_zeros(cells.frame[name]):
            reasons[name] = "it comes first, has leading zeros and no value repeats"
        elif kind == "number" and _counts_rows(numbers(name)):
            reasons[name] = "it counts the rows"
        elif kind == "number" and not cells.has_header and _dwarfs_rest(name, kinds, numbers):
            reasons[name] = "it comes first and holds large, distinct whole numbers"
    return reasons


def find_label(cells: Cells, kinds: dict[str, ColumnKind]) -> str | None:
    """The first column of short, distinct texts that is placed or named like row names."""
    first = cells.frame.columns[0]
    for name, kind in kinds.items():
        if kind in ("text", "mixed", "code") and (name == first or _LABEL_NAME.search(name)):
            column = cells.frame[name]
            if column.dtype == pl.String and is_distinct(column):
                return name
    return None


def is_distinct(column: pl.Series, share: float = 1) -> bool:
    return column.drop_nulls().n_unique() >= share * len(column)


def _has_leading_zeros(column: pl.Series) -> bool:
    return column.dtype == pl.String and column.str.contains(r"^\s*0[0-9]+\s*$").any()


def _counts_rows(values: Array) -> bool:
    start = values[:_COUNTER_ROWS]
    counts_up = values[0] in (0, 1) and (np.diff(start) == 1).all()
    return bool(len(values) >= 10 and counts_up and (np.diff(values) > 0).all())


def _dwarfs_rest(name: str, kinds: dict[str, ColumnKind], numbers: Callable[[str], Array]) -> bool:
    values = numbers(name)
    others = [other for other, kind in kinds.items() if kind == "number" and other != name]
    if len(values) < 10 or not others or not (values >= 1000).all():
        return False
    largest = max(np.nanmedian(np.abs(numbers(other))) for other in others)
    return bool(np.median(values) > 100 * max(largest, 100))
