"""Tell a header of numbers (years, wavelengths, positions) from a first row of data."""

import re
from itertools import pairwise

_PLAIN = re.compile(r"\s*-?[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?\s*")


def is_numeric_header(cells: list[str], rows: list[list[str]], words: int) -> bool:
    """Such a header is in order, and unlike the `rows` below. It has `words` above numbers."""
    numbers, below = _numbers(cells), [_numbers(row) for row in rows]
    values = list(numbers.values())
    if not below or len(values) < 2:
        return False
    unlike = sum(_is_unlike(value, [r[j] for r in below if j in r]) for j, value in numbers.items())
    stands_out = len(below) >= 3 and unlike > len(values) / 2
    if not _is_ordered(values):
        return words > 1 and stands_out
    # Row names have no name: their header cell is blank, or left out.
    blank_corner = not cells[0].strip() and all(row[0].strip() for row in rows)
    if blank_corner or words > 1 or all(len(row) == len(cells) + 1 for row in rows[:3]):
        return True
    whole = all(value.is_integer() for value in values)
    if stands_out and (whole or words or len(values) > 2):
        return True
    others = [list(row.values()) for row in below if len(row) >= 2]
    order_is_usual = sum(map(_is_ordered, others)) > len(below) / 4
    if _is_even(values) and not any(_is_even(row) for row in others[:1] if len(row) > 2):
        years = whole and all(1800 <= value <= 2100 for value in values)
        if (years and len(values) >= 3) or (len(values) >= 4 and (whole or not order_is_usual)):
            return True
    return len(values) >= 8 and not order_is_usual


def _numbers(cells: list[str]) -> dict[int, float]:
    """A row's plainly written numbers, by column."""
    return {j: float(c.replace(",", ".")) for j, c in enumerate(cells) if _PLAIN.fullmatch(c)}


def _is_ordered(values: list[float]) -> bool:
    pairs = list(pairwise(values))
    return all(a < b for a, b in pairs) or all(a > b for a, b in pairs)


def _is_even(values: list[float]) -> bool:
    return len({round(b - a, 9) for a, b in pairwise(values)}) == 1


def _is_unlike(value: float, column: list[float]) -> bool:
    if not column or (value.is_integer() and not any(other.is_integer() for other in column)):
        return True
    low, high = min(column), max(column)
    return not low - (high - low) <= value <= high + (high - low)
