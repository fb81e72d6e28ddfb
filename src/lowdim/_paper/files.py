"""Write a result's figures. The same record gives the same bytes."""

import warnings
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.text import Text

from lowdim._core.notes import Note
from lowdim._core.wording import listed
from lowdim._paper.charts import charts
from lowdim._paper.render import render
from lowdim._paper.style import DPI, SETTINGS
from lowdim._paper.text import without_glyphs
from lowdim.plot._columns import Record

_UNDATED: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def write_figures(record: Record, folder: Path, format: str) -> tuple[list[str], list[Note]]:
    """Returns the files' names, and what the user must be told of them."""
    names, texts = [], []
    # A user's own settings for Matplotlib play no part.
    with style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        for name, spec in charts(record).items():
            figure = render(spec)
            names.append(f"figure-{name}.{format}")
            figure.savefig(
                folder / names[-1], format=format, dpi=DPI, metadata=_UNDATED.get(format)
            )
            texts += [text.get_text() for text in figure.findobj(Text)]
        missing = sorted(without_glyphs(texts))
    if not missing or format == "svg":
        return names, []
    message = (
        f"The figures' fonts lack {listed(missing)}, so boxes stand in their place. "
        "An SVG file keeps such text, and leaves the font to the program that shows it."
    )
    return names, [Note("missing-glyphs", message, "--figures svg")]
