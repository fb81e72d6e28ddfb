"""Figures of a regression on components: its predictions, its size and its columns."""

import numpy as np

from lowdim._core.sampling import sample_rows
from lowdim._core.wording import capitalised
from lowdim._findings.calibration import Influence, Predicted, Validation
from lowdim._findings.spectra import Spectra
from lowdim.plot import _spectra
from lowdim.plot._points import DETAIL_ROWS, point_traces
from lowdim.plot._style import (
    BLUE,
    FAINT,
    MUTED,
    ORANGE,
    Spec,
    axis,
    count_axis,
    figure,
    ranked_bars,
    rule,
)
from lowdim.plot._text import literal

_RANKED_COLUMNS, _DRAWN_OUTCOMES = 15, 6


def predicted(found: Predicted) -> Spec:
    rows = sample_rows(len(found.measured), DETAIL_ROWS)
    places = np.column_stack([found.measured, found.predicted])[rows]
    ends = [float(places.min()), float(places.max())]
    line = {"color": MUTED, "width": 1.2, "dash": "dot"}
    diagonal = {"mode": "lines", "x": ends, "y": ends, "line": line, "hoverinfo": "skip"}
    target = literal(found.target, 40)
    return figure(
        f"Predicted against measured, on {'held-out' if found.held_out else 'the training'} rows",
        [*point_traces(places, [found.names[row] for row in rows], None, size=6), diagonal],
        height=420,
        xaxis=axis(f"Measured {target}"),
        yaxis=axis(f"Predicted {target}"),
        showlegend=False,
    )


def scores_by_size(found: Validation) -> Spec:
    curve = {
        "mode": "lines+markers",
        "x": found.sizes,
        "y": found.scores,
        "line": {"color": BLUE},
        "marker": {"size": 7, "color": [ORANGE if k == found.k else BLUE for k in found.sizes]},
        "hovertemplate": "%{x}: %{y:.3f}<extra></extra>",
    }
    return figure(
        "Score against components",
        [curve],
        height=420,
        xaxis=count_axis("Components", len(found.sizes)),
        yaxis=axis(f"{capitalised(found.metric)} on held-out rows"),
        shapes=[rule("y", found.chance)],
    )


def vip(found: Influence, spectra: Spectra | None) -> Spec:
    title = "The columns that the fit relies on"
    if spectra:
        return _spectra.curves(title, spectra, {"VIP": found.vip}, "VIP", level=1)
    top = found.ranking[:_RANKED_COLUMNS]
    names, values = [found.columns[at] for at in top], found.vip[top]
    colours = [BLUE if value > 1 else FAINT for value in values]
    texts = [f"{value:.2f}" for value in values]
    return ranked_bars(title, names, values, texts, colours=colours, unit="VIP")


def coefficients(found: Influence, spectra: Spectra) -> Spec:
    lines = dict(zip(found.outcomes[:_DRAWN_OUTCOMES], found.coefficients, strict=False))
    return _spectra.curves("The regression coefficients", spectra, lines, "Coefficient", level=0)
