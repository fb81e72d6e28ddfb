"""Users' text made safe for Plotly."""

from collections.abc import Sequence

from lowdim._core.wording import shorten

# Plotly reads tags and entities in any label, %{...} in templates, and $...$ as TeX.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "{": "&#123;", "$": "&#36;"})


def literal(text: str, width: int = 60) -> str:
    """A label that Plotly shows as it is, shortened to `width` characters."""
    return shorten(text, width).translate(_ENTITIES)


def literals(texts: Sequence[str], width: int = 60) -> list[str]:
    return [literal(text, width) for text in texts]
