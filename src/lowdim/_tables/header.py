"""Name the columns from a header of one row or several."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from lowdim._tables.lines import Row
from lowdim._tables.names import name_columns, name_keys

_BRACKETS = ("(", "[", "{")


@dataclass(frozen=True)
class Header:
    names: list[str]
    row: Row
    """The first that the names come from. Those above it are titles."""
    is_joined: bool = False


def plain_header(row: Row, above: Sequence[Row], width: int) -> Header:
    """The row's cells. Blank ones take the text of the cell above, which is merged with them."""
    names = list((row.is_comment and uncommented(row.cells, width)) or row.cells)
    return Header(_filled_from(names, above[-1:]), row)


def full_header(
    plain: Header, block: Sequence[Row], numeric: Sequence[int], known: Collection[str]
) -> Header:
    """The names that a `block` of header rows gives, unless the `known` ones are the plain ones."""
    row = next((other for other in block if _names_better(other, plain.row, numeric)), plain.row)
    names = plain.names if row is plain.row else row.cells
    labels = [_labels(one, numeric) for one in block if len(one.filled) > 1]
    full = Header(_filled_from(names, labels), row)
    full = _joined(full, block, numeric) or full
    keys = name_keys(known)
    return max(full, plain, key=lambda one: len(keys & name_keys(name_columns(one.names)[0])))


def wording(header: Header, below: Sequence[Row]) -> list[str]:
    """Each column's full wording, as a survey's export gives it under the short names."""
    for row in below:
        sentences = sum(len(cell.split()) > 2 and cell[0] not in _BRACKETS for cell in row.filled)
        if not header.is_joined and sentences > len(row.filled) / 3:
            return row.cells
    return []


def names_the_index(row: Row, block: Sequence[Row]) -> bool:
    """Whether it is the last row that pandas writes for columns of several levels."""
    repeats = any(len(set(other.filled)) < len(other.filled) for other in block)
    corners_agree = len({bool(other.at(0)) for other in block}) == 1
    only_labels = bool(row.at(0)) and row.extent == len(row.filled) < len(block[0].cells) - 1
    return len(block) > 1 and repeats and corners_agree and only_labels


def uncommented(cells: list[str], width: int) -> list[str] | None:
    """The names in a header that is written as a comment, as NumPy does."""
    if len(cells) == width + 1 and cells[0].strip() == "#":
        return cells[1:]
    return [re.sub(r"^#\s+(?=\S)", "", cells[0]), *cells[1:]] if len(cells) == width else None


def _names_better(row: Row, fullest: Row, numeric: Sequence[int]) -> bool:
    """Whether a row above the `fullest` one holds the names, and that one units or wording."""
    names = [row.at(j) for j in numeric]
    if row.line >= fullest.line or not all(names) or len(set(names)) < 0.75 * len(names):
        return False
    bracketed = sum(fullest.at(j).startswith(_BRACKETS) for j in numeric)
    return 2 * bracketed >= max(1, len(numeric)) or len(row.filled) == len(fullest.filled)


def _labels(row: Row, numeric: Sequence[int]) -> Row:
    """The row up to its first number. Beyond it, a row of years holds footnote marks, no names."""
    end = next((j for j in numeric if row.at(j).isdigit()), len(row.cells))
    return Row([cell if j < end else "" for j, cell in enumerate(row.cells)], row.line)


def _filled_from(names: list[str], rows: Sequence[Row]) -> list[str]:
    for row in rows:
        if len(row.cells) == len(names):
            names = [a if a.strip() else b for a, b in zip(names, row.cells, strict=True)]
    return names


def _joined(header: Header, block: Sequence[Row], numeric: Sequence[int]) -> Header | None:
    """Where names span columns, repeat or are units, the nearest other rows tell them apart."""
    gaps = [b for a, b in pairwise(numeric) if header.row.at(a) and not header.row.at(b)]
    is_group = any(row.at(j) for row in block if row.line > header.row.line for j in gaps)
    poor = _count_poor(header.names[j] for j in numeric if j < len(header.names))
    if not is_group and 2 * poor <= len(numeric):
        return None
    nearest = sorted(block, key=lambda row: abs(row.line - header.row.line))
    found = None
    for count in range(2, len(block) + 1):
        rows = sorted(nearest[:count], key=lambda row: row.line)
        upper = [_spread_right(row) for row in rows[:-1]]
        if _count_poor((joined := _join([*upper, rows[-1].cells], numeric)).values()):
            continue
        names = [joined.get(j) or name for j, name in enumerate(header.names)]
        found = Header(names, rows[0], is_joined=True)
        # Columns that only a merged cell's gap tells apart may have their names in the next row.
        if not _count_poor(_join([*upper, _spread_right(rows[-1])], numeric).values()):
            break
    return found


def _join(levels: Sequence[Sequence[str]], numeric: Sequence[int]) -> dict[int, str]:
    parts = {j: dict.fromkeys(level[j].strip() for level in levels) for j in numeric}
    return {j: " ".join(filter(None, texts)) for j, texts in parts.items()}


def _count_poor(names: Iterable[str]) -> int:
    return sum(n for name, n in Counter(names).items() if n > 1 or name.startswith(_BRACKETS))


def _spread_right(row: Row) -> list[str]:
    """A merged cell's text stands in its first column alone."""
    cells = list(row.cells)
    for j in range(1, len(cells)):
        cells[j] = row.at(j) or cells[j - 1]
    return cells
