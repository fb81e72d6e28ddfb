"""How people spell numbers, dates and missing values. The patterns suit `re` and Polars alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

_MISSING_WORDS = (
    "|na|n/a|n.a.|n.a|n/d|n.d.|nd|k.a.|nan|-nan|<na>|nat|null|(null)|none|nil|missing|\\n|?|??"
    "|.|..|...|…|:|-|--|---|–|—|#n/a|#na|#nv|#div/0!|#value!|#ref!|#name?|#num!|#null!|#wert!"
)
MISSING = frozenset(_MISSING_WORDS.split("|"))
TRUTH = {
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero"), 1.0),
    **dict.fromkeys(("false", "falsch", "faux", "falso"), 0.0),
}

_CURRENCY_CODES = "usd|eur|gbp|chf|jpy|cny|inr|cad|aud|sek|nok|dkk|pln|czk|brl|kr\\.?|zł|kč"
SIGN = rf"(?:(?:us|r|a|c|nz|hk)?\$|[€£¥₹₩₽₺₪¢%‰]|{_CURRENCY_CODES})"
# Eurostat's flags, a laboratory's J for an estimate and significance stars, which follow a value.
_FLAG_LETTERS = "[bcdefjnprsuz]{1,3}"
FLAG = rf"(?:\s+{_FLAG_LETTERS}|\s*\*{{1,3}})$"
# What is dropped from a number, and may have been its unit.
MARK = rf"({SIGN}|\b{_FLAG_LETTERS}$)"

# Fortran writes D for E. Without a sign or a point, 1D2 is a code, such as a plate's well.
_EXPONENT = r"(?:(?:e[-+]?|d[-+])[0-9]+)?"
_FORTRAN = r"(?:[0-9]+\.[0-9]*|\.[0-9]+)d[0-9]+"
_GROUPS = r"[1-9][0-9]{{0,2}}(?:(?:{mark}[0-9]{{2}})*{mark}[0-9]{{3}}|(?:{mark}[0-9]{{3}})+)"
_SPACED = r"[1-9][0-9]{0,2}(?:[\s'’][0-9]{3})+"
_POINTED = rf"(?:(?:[0-9]+|{_GROUPS.format(mark=',')}|{_SPACED})(?:\.[0-9]*)?|\.[0-9]+)"
WITH_POINT = rf"(?:{_POINTED}{_EXPONENT}|{_FORTRAN})"
WITH_COMMA = (
    rf"(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:\.[0-9]{{3}})+|{_SPACED})(?:,[0-9]+)?|,[0-9]+){_EXPONENT}"
)
# 1.234 is a little over one with a decimal point, and over a thousand with a decimal comma.
POINT_OR_THOUSANDS = r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}"
# A laboratory's result below the limit of detection or above the range, and words for the first.
BOUND = r"^(?:[<>]=?|[≤≥])\s*"
_LIMIT = "lod|loq|lloq|dl|mdl|rl|lor|ld|lq|bg|ng|nwg"
_UNDETECTED = (
    rf"bdl|b\.d\.l\.|blq|bloq|blod|n\.n\.|no[tn][ -]detect(?:ed)?|undetected|< ?(?:{_LIMIT})"
)
UNDETECTED = f"^(?:{_UNDETECTED})$"
# Either "not detected" or "not determined", so alone it is missing.
AMBIGUOUS_GAPS = ("nd", "n.d.")
_SAID = rf"(?:{_UNDETECTED}|nd|n\.d\.)"
# ND<0.5, <LOD (0.5) and <0.5 (ND) all say <0.5.
WORDED_BOUND = rf"^{_SAID}\s*\(?\s*<?\s*([0-9.,]+)\s*\)?$|^<\s*([0-9.,]+)\s*\(?(?:{_SAID}|u)\)?$"
WITH_UNIT = r"[-<>]?[0-9][0-9.,]*(\s[^\s0-9]{1,6}[23]?|°[CF]?|[kcm]?[mg]|ml)"

YEAR = r"(?:18|19|20)[0-9]{2}"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"[0-9]{1,2}[:.][0-9]{2}(?:[:.][0-9]{2}(?:\.[0-9]+)?)?\s*(?:[ap]m|z|utc|[-+][0-9:]+)?"
DATE = (
    r"(?i)^(?:(?:[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}"
    rf"|[0-9]{{4}}-[01][0-9]|[0-9]{{4}}[- ]?q[1-4]|(?:[0-9]{{1,2}}[- ])?{_MONTH}[- ][0-9, ]{{2,8}})"
    rf"(?:[t ,]+{_TIME})?|[0-9]{{1,2}}:[0-9]{{2}}(?::[0-9.]+)?\s*(?:[ap]m)?)$"
)

_NUMBER = re.compile(
    rf"['(]?[-+−–]?\s*{SIGN}?\s*[-+−–(]?(?:{WITH_POINT}|{WITH_COMMA}|inf|infinity|∞)"
    rf"[-)]?\s*{SIGN}?\)?(?:{FLAG})?"
)

# Matching a longer text against these patterns would take quadratic time in `re`.
LONGEST_NUMBER = 400

Kind = Literal["blank", "missing", "number", "word"]


def missing_words(extra: Sequence[str]) -> frozenset[str]:
    return MISSING | {word.strip().lower() for word in extra}


def kind_of(cell: str, missing: frozenset[str] = MISSING) -> Kind:
    """A quick look at one cell, for finding a table's layout from its first and last rows."""
    return "word" if len(cell := cell.strip()) > LONGEST_NUMBER else _kind_of(cell, missing)


def is_bound(cell: str) -> bool:
    """Whether it stands for a measurement beyond a limit."""
    text = cell.strip().lower()[:LONGEST_NUMBER]
    return any(re.match(pattern, text) for pattern in (BOUND, UNDETECTED, WORDED_BOUND))


@lru_cache(maxsize=2**16)
def _kind_of(cell: str, missing: frozenset[str]) -> Kind:
    if not (text := cell.lower()):
        return "blank"
    if text in missing or text.startswith(": "):
        return "missing"
    return "number" if text in TRUTH or _NUMBER.fullmatch(text) else "word"


@dataclass(frozen=True)
class Vocabulary:
    """The words that mean missing, and the answers that stand for numbers, in lower case."""

    missing: frozenset[str] = MISSING
    answers: frozenset[str] = frozenset()

    def kind(self, cell: str) -> Kind:
        if self.answers and answer_key(cell) in self.answers:
            return "number"
        return kind_of(cell, self.missing)


def answer_key(answer: str) -> str:
    return " ".join(answer.lower().split())
