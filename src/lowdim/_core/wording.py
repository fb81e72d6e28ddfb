"""Counts, numbers and lists as they read in a sentence."""

import math
from collections.abc import Iterable, Sequence

_LONGEST_ITEM = 190
_MOST_DIGITS = 12


def plural(count: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(
    names: Sequence[str], most: int = 5, total: int | None = None, *, rest: str = "more"
) -> str:
    """`a`, `a and b`, `a, b, c, d, e and 7 more`. The `names` may be the first of a `total`."""
    total = total or len(names)
    shown = list(names) if total <= most + 1 else [*names[:most], f"{total - most:,} {rest}"]
    shown = [name if len(name) <= _LONGEST_ITEM else shorten(name, 60) for name in shown]
    return " and ".join([", ".join(shown[:-1]), shown[-1]] if len(shown) > 1 else shown)


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters. Long names often differ at the end, so it stays."""
    line = " ".join(text.split())
    if len(line) <= width:
        return line
    tail = width // 3
    return f"{line[: width - tail - 1]}…{line[-tail:]}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def percent(share: float, decimals: int = 0) -> str:
    """A share as a percentage, with a further decimal rather than a false 0% or 100%."""
    if 0.9995 <= share < 1 - 1e-9:
        return ">99.9%"
    if 1e-9 < share < 0.0005:
        return "<0.1%"
    misleads = 1e-9 < share < 1 - 1e-9 and round(100 * share) in (0, 100)
    return f"{share:.{1 if misleads else decimals}%}"


def number(value: float, digits: int = 4) -> str:
    """So many significant digits, or the whole part of a larger number."""
    text = f"{value:.{digits}g}"
    if 999.5 <= abs(value) < 1e12:
        decimals = max(digits - len(str(int(abs(value)))), 0)
        text = f"{value:,.{decimals}f}"
        text = text.rstrip("0").rstrip(".") if decimals else text
    return text.replace("-", "−")


def digits_apart(values: Iterable[float], fewest: int = 3) -> int:
    """The significant digits with which `number` tells these values apart."""
    # Values that differ only by the rounding of a sum are equal.
    distinct = {float(f"{value:.{_MOST_DIGITS}g}") for value in values if math.isfinite(value)}
    for digits in range(fewest, _MOST_DIGITS):
        if len({number(value, digits) for value in distinct}) == len(distinct):
            return digits
    return _MOST_DIGITS


def some_of(count: int, total: int, noun: str) -> str:
    """`30 columns`, `18 of 30 columns`."""
    return f"{count:,} of {plural(total, noun)}" if count < total else plural(total, noun)
