"""Users' text made safe for Plotly."""

import re
from collections.abc import Sequence

from lowdim._core.wording import shorten

# Plotly reads tags and entities in any label, %{...} in templates, and $...$ as TeX.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "{": "&#123;", "$": "&#36;"})
_OBJECT_MEMBERS = re.compile(
    r"__\w+__|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String|valueOf"
)


def literal(text: str, width: int = 60) -> str:
    """A label that Plotly shows as it is, shortened to `width` characters."""
    return shorten(text, width).translate(_ENTITIES)


def scene_literal(label: str) -> str:
    """Plotly keeps a 3-D label's glyphs in an object under its text, where some keys are taken."""
    return f"{label} " if _OBJECT_MEMBERS.fullmatch(label) else label


def literals(texts: Sequence[str], width: int = 60) -> list[str]:
    return [literal(text, width) for text in texts]
