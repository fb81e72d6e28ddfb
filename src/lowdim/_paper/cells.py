"""The numbers in a heat map's cells, where they fit."""

import numpy as np

from lowdim._paper.panel import Panel
from lowdim._paper.style import SMALL
from lowdim._paper.text import width
from lowdim._paper.traces import cell_colours, cell_texts
from lowdim.plot._style import INK, PAPER, Spec

_LUMA = (0.299, 0.587, 0.114, 0)


def write_cells(panel: Panel, trace: Spec) -> None:
    """All their lines, or else the first. If even that is too much, a colour bar stands in."""
    if not (whole := cell_texts(trace)):
        return
    values, scale = np.asarray(trace["z"], float), cell_colours(trace)
    room = panel.size / values.shape[::-1]
    for texts in (whole, [[text.partition("\n")[0] for text in line] for line in whole]):
        distinct = {text for line in texts for text in line}
        height = (SMALL + 1) * (1 + max(text.count("\n") for text in distinct))
        if height <= room[1] and all(width(text) + 1 <= room[0] for text in distinct):
            break
    else:
        panel.colour_bar = scale, trace.get("colorbar", {})
        return
    dark = np.asarray(scale.to_rgba(values)) @ _LUMA < 0.52
    for (down, across), text in np.ndenumerate(np.array(texts, object)):
        if text:
            colour = PAPER if dark[down, across] else INK
            cell = panel.axes.text(across, down, text, color=colour, ha="center", va="center")
            cell.set(in_layout=False, linespacing=1.1)
