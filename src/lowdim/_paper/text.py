"""Plotly's labels as plain text, their size in print, and the characters that no font has."""

import html
import re
from collections.abc import Iterable
from typing import Any

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from lowdim._paper.style import SETTINGS, SMALL

_TAG = re.compile(r"</?\w+>")
# XML cannot hold these.
_NO_CHARACTER = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def plain(label: object) -> str:
    """Undo `literal`. Any tag is lowdim's own, since a user's is escaped."""
    text = html.unescape(_TAG.sub("", str(label).replace("<br>", "\n")))
    return _NO_CHARACTER.sub("\ufffd", text).strip()


def title_of(part: dict[str, Any]) -> str:
    """The title of a layout, an axis or a colour bar."""
    return plain(part.get("title", {}).get("text", ""))


def width(text: str, size: float = SMALL, weight: str = "normal") -> float:
    """Of the longest line, in points."""
    font = FontProperties(size=size, weight=weight)
    measure = text_to_path.get_text_width_height_descent
    return max(float(measure(line, font, False)[0]) if line else 0 for line in text.split("\n"))


def wrapped(text: str, room: float, size: float = SMALL, weight: str = "normal") -> str:
    """Broken into lines that fit `room`: between words, or else within one."""
    if len(text) < 2 or width(text, size, weight) <= room:
        return text
    end = len(text) - 1
    while end > 1 and width(text[:end], size, weight) > room:
        end -= 1
    if (space := text.rfind(" ", 0, end + 1)) > 0:
        end = space
    return f"{text[:end]}\n{wrapped(text[end:].lstrip(), room, size, weight)}"


def without_glyphs(texts: Iterable[str]) -> set[str]:
    fonts = [
        get_font(findfont(FontProperties(family=[family]))) for family in SETTINGS["font.family"]
    ]
    characters = set("".join(texts)) - {"\n"}
    return {one for one in characters if not any(font.get_char_index(ord(one)) for font in fonts)}
