"""The look that all figures share, and the parts from which they are assembled.

Figures are built as plain dictionaries, which the report embeds without Plotly's slow validation.
"""

import colorsys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from lowdim.plot._text import literals, scene_literal

Spec: TypeAlias = dict[str, Any]

PAPER = "#ffffff"
INK = "#1d232b"
MUTED = "#626b77"
FAINT = "#c4cad2"
GRID = "#eceef1"
BLUE = "#2166ac"
ORANGE = "#d9730d"
_NEUTRAL = "#f5f5f3"

# Petroff's ten colours, chosen to stay apart under the common kinds of colour blindness.
_PALETTE = (
    *("#3f90da", "#ffa90e", "#bd1f01", "#832db6", "#94a4a2"),
    *("#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"),
)

# What the report's dark theme shows in place of each colour.
DARK = {
    PAPER: "#191d24",
    INK: "#e8eaed",
    MUTED: "#a0a8b4",
    FAINT: "#4d5561",
    GRID: "#272c35",
    BLUE: "#6aaef0",
    ORANGE: "#f0a04b",
    _NEUTRAL: "#222730",
    "#bd1f01": "#e0412a",
    "#832db6": "#a964d8",
    # The dark end of `VIRIDIS`, lifted to a contrast of 3 to 1.
    "#482475": "#7a58bd",
    "#414487": "#5f7cd0",
    "#2a788e": "#359fb8",
    "#22a884": "#2fc08f",
}

DIVERGING = [[0, ORANGE], [0.5, _NEUTRAL], [1, BLUE]]
SEQUENTIAL = [[0, _NEUTRAL], [1, BLUE]]
VIRIDIS = ["#482475", "#414487", "#2a788e", "#22a884", "#7ad151", "#ece51b"]

_FONTS = "-apple-system, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, sans-serif"
_AXIS = {
    "automargin": True,
    "gridcolor": GRID,
    "linecolor": FAINT,
    "tickfont": {"size": 11, "color": MUTED},
    "title": {"font": {"size": 12, "color": MUTED}, "standoff": 8},
    "ticks": "",
    "zeroline": False,
}
_SCENE_AXIS = {
    "gridcolor": FAINT,
    "showbackground": False,
    "showspikes": False,
    "title": {"font": {"size": 12, "color": MUTED}},
    "tickfont": {"size": 10, "color": MUTED},
    "zeroline": False,
}
TEMPLATE: Spec = {
    "layout": {
        "font": {"family": _FONTS, "color": INK},
        "title": {"x": 0, "xref": "paper", "y": 1, "yanchor": "top", "pad": {"t": 16}},
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "margin": {"l": 56, "r": 24, "t": 80, "b": 48},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "scene": {"xaxis": _SCENE_AXIS, "yaxis": _SCENE_AXIS, "zaxis": _SCENE_AXIS},
        "legend": {"orientation": "h", "y": 1.01, "yanchor": "bottom"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": PAPER, "bordercolor": FAINT, "font": {"color": INK}},
        "annotationdefaults": {"showarrow": False, "font": {"size": 11}},
    }
}

THIN_COLOUR_BAR = {"thickness": 10, "outlinewidth": 0, "len": 0.7, "tickfont": {"size": 11}}


def colour_bar(title: str) -> Spec:
    """In print it also stands in for the numbers of cells that are too small for them."""
    return {"colorbar": {**THIN_COLOUR_BAR, "title": {"text": title, "side": "right"}}}


def class_colours(count: int) -> list[str]:
    """The palette, then hues a golden angle apart at three lightnesses."""
    extra = (
        colorsys.hls_to_rgb(position * 0.381966 % 1, (0.4, 0.55, 0.7)[position % 3], 0.6)
        for position in range(count - len(_PALETTE))
    )
    return [*_PALETTE[:count], *("#" + bytes(int(255 * c) for c in rgb).hex() for rgb in extra)]


def translucent(colour: str, opacity: float) -> str:
    """Not as eight hex digits, which Plotly 6 refuses."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def figure(title: str, traces: Sequence[Spec], *, height: int = 340, **layout: Any) -> Spec:
    return {"data": list(traces), "layout": {"title": {"text": title}, "height": height, **layout}}


def axis(title: str, **settings: Any) -> Spec:
    return {"title": {"text": title}, **settings}


def count_axis(title: str, count: int) -> Spec:
    """An axis of whole numbers; left alone, a short one would get ticks at halves."""
    return axis(title, showgrid=False, **({"dtick": 1} if count <= 12 else {}))


def named_axis(names: Sequence[str], width: int = 22, **settings: Any) -> Spec:
    """Names at 0, 1, 2 and so on. A category axis would merge names that shorten alike."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": literals(names, width)}
    return {**ticks, "showgrid": False, **settings}


def scene(x_axis: Spec, y_axis: Spec, z_axis: Spec) -> Spec:
    camera = {"eye": {"x": 1.4, "y": -1.4, "z": 0.6}, "center": {"z": -0.15}}
    axes = {"xaxis": _in_scene(x_axis), "yaxis": _in_scene(y_axis), "zaxis": _in_scene(z_axis)}
    return {**axes, "aspectmode": "cube", "camera": camera}


def _in_scene(settings: Spec) -> Spec:
    safe = {**settings, "title": {"text": scene_literal(settings["title"]["text"])}}
    if "ticktext" in settings:
        safe["ticktext"] = [scene_literal(text) for text in settings["ticktext"]]
    return safe


def hover(texts: str | list[str] | list[list[str]]) -> Spec:
    """Show these texts on hover, and nothing else."""
    return {"hovertext": texts, "hoverinfo": "text"}


def rule(direction: str, at: float, colour: str = MUTED) -> Spec:
    """A dotted line across the plot, at this position on the `x` or `y` axis."""
    across = "y" if direction == "x" else "x"
    ends = {f"{direction}0": at, f"{direction}1": at, f"{across}0": 0, f"{across}1": 1}
    line = {"color": colour, "width": 1.2, "dash": "dot"}
    return {"type": "line", f"{across}ref": "paper", **ends, "line": line}


def ranked_bars(
    title: str, names: Sequence[str], values: Any, texts: Sequence[str], *, colours: Any, unit: str
) -> Spec:
    """Horizontal bars from the top down, each with its text at the end."""
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": list(range(len(names))),
        "text": list(texts),
        "textposition": "auto",
        "textangle": 0,
        "textfont": {"size": 11},
        "constraintext": "none",
        "marker": {"color": colours, "line": {"width": 0}},
        **hover([f"{name}: {text}" for name, text in zip(literals(names), texts, strict=True)]),
    }
    return figure(
        title,
        [bars],
        height=max(200, 130 + 22 * len(names)),
        xaxis=axis(unit),
        yaxis=named_axis(names, autorange="reversed", ticklabelstandoff=6),
        bargap=0.25,
    )


def heat_map(
    values: Any, down: Sequence[str], across: Sequence[str], tell: Callable[..., str], **style: Any
) -> Spec:
    """Cells that say on hover what `tell` makes of their row's name, column's name and place."""
    columns = list(enumerate(literals(across, 40)))
    texts = [
        [tell(row, column, (i, j)) for j, column in columns]
        for i, row in enumerate(literals(down, 40))
    ]
    return {"type": "heatmap", "z": values, "xgap": 2, "ygap": 2, **hover(texts), **style}


def panels(
    title: str, contents: Sequence[tuple[list[Spec], Spec, Spec]], *, columns: int, height: int
) -> Spec:
    """A grid of panels, each given as its traces, its x axis and its y axis."""
    traces: list[Spec] = []
    axes: Spec = {}
    for position, (own_traces, x_axis, y_axis) in enumerate(contents, start=1):
        suffix = str(position) if position > 1 else ""
        traces += [{**trace, "xaxis": f"x{suffix}", "yaxis": f"y{suffix}"} for trace in own_traces]
        axes |= {f"xaxis{suffix}": x_axis, f"yaxis{suffix}": y_axis}
    columns = min(columns, len(contents))
    rows = -(-len(contents) // columns)
    grid = {"rows": rows, "columns": columns, "pattern": "independent", "ygap": 64 / height}
    # The report reads `meta` to wrap the panels on a narrow screen.
    meta = {"panels": len(contents), "panel_width": height, "panel_height": height}
    return figure(title, traces, height=80 + rows * height, grid=grid, meta=meta, **axes)
