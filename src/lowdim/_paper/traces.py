"""Each kind of Plotly trace that `plot` uses, drawn on Matplotlib's axes."""

import base64
import io
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from PIL import Image

from lowdim._core.types import Array
from lowdim._paper.panel import Dots, Label, Panel
from lowdim._paper.style import PIXEL, colour_map, rgba, stroke
from lowdim._paper.text import plain
from lowdim.plot._style import BLUE, FAINT, PAPER, Spec

_SYMBOLS = {
    **{"circle": "o", "square": "s", "diamond": "D", "cross": "P", "x": "X", "star": "*"},
    **{"triangle-up": "^", "triangle-down": "v"},
}
_CELL_TEXT = re.compile(r"%\{z:(.+?)\}")
_FILLS = (None, "toself")


def draw_trace(panel: Panel, trace: Spec) -> None:
    kind = trace.get("type", "scatter")
    if kind not in DRAWERS or trace.get("fill") not in _FILLS:
        raise NotImplementedError(f"This {kind} trace cannot be drawn for print.")
    panel.traces.append(trace)
    DRAWERS[kind](panel, trace)


def cell_texts(trace: Spec) -> list[list[str]]:
    """What a heat map writes in its cells."""
    if numbers := _CELL_TEXT.fullmatch(trace.get("texttemplate", "")):
        lines = [[f"{z:z{numbers[1]}}" if np.isfinite(z) else "" for z in at] for at in trace["z"]]
        return [[text.replace("-", "−") for text in line] for line in lines]
    return [list(map(plain, line)) for line in trace["text"]] if "texttemplate" in trace else []


def cell_colours(trace: Spec) -> ScalarMappable:
    return _scale(np.asarray(trace["z"], float), trace, "z")


def _scatter(panel: Panel, trace: Spec) -> None:
    axes, modes = panel.axes, trace["mode"].split("+")
    marker, line = trace.get("marker", {}), trace.get("line", {})
    places = np.column_stack([np.asarray(trace[axis], float) for axis in "xy"])
    colour = line.get("color", BLUE)
    sample: dict[str, Any] = {"linestyle": "none"}
    if trace.get("fill"):
        axes.fill(*places.T, color=rgba(trace["fillcolor"]), linewidth=0)
    if error := trace.get("error_y"):
        ends = places[:, 1] - error["array"], places[:, 1] + error["array"]
        thickness = PIXEL * error.get("thickness", 1.5)
        axes.vlines(places[:, 0], *ends, color=rgba(error["color"]), linewidth=thickness)
    if "lines" in modes:
        sample = stroke(line, colour)
        axes.plot(*places.T, **sample, alpha=trace.get("opacity"))
        panel.lines.append(places)
    if "markers" in modes:
        sample |= _markers(panel, places, {"color": colour, **marker})
    if "text" in modes:
        pairs = zip(trace["text"], places, strict=False)
        panel.labels += [Label(plain(text), place[None]) for text, place in pairs if text]
    _enter_in_legend(panel, trace, lambda: Line2D([], [], **sample))


def _markers(panel: Panel, places: Array, marker: Spec) -> dict[str, Any]:
    """Returns how a legend shows them."""
    colours = _colours(panel, marker, len(places))
    symbol, diameter = marker.get("symbol", "circle"), PIXEL * marker.get("size", 6)
    if "grid" in panel.layout:
        diameter *= 0.7
    first = colours[0] / 255 if len(colours) else BLUE
    look: Spec = {
        "marker": _SYMBOLS[symbol.removesuffix("-open")],
        "markerfacecolor": "none" if symbol.endswith("-open") else first,
        "markeredgecolor": first,
        "markeredgewidth": 0.8 if symbol.endswith("-open") else 0,
    }
    if symbol == "circle":
        known = np.isfinite(places).all(axis=1)
        colours[:, 3] = colours[:, 3] * marker.get("opacity", 1)
        panel.dots.append(Dots(places[known], colours[known], diameter))
        panel.axes.update_datalim(places[known])
    else:
        panel.axes.plot(*places.T, linestyle="none", markersize=diameter, zorder=3, **look)
    return look | {"markersize": float(np.clip(diameter, 4.5, 6))}


def _colours(panel: Panel, marker: Spec, count: int) -> Array:
    """RGBA bytes for each of `count` marks."""
    given = np.atleast_1d(marker["color"])
    if "colorscale" in marker:
        values = given.astype(float)
        scale = _scale(values, marker, "c")
        if marker.get("showscale", "colorbar" in marker):
            panel.colour_bar = scale, marker.get("colorbar", {})
        colours = np.asarray(scale.to_rgba(values, bytes=True))
    else:
        names, codes = np.unique(given, return_inverse=True)
        colours = (255 * to_rgba_array(names.tolist())).round().astype(np.uint8)[codes]
    return np.broadcast_to(colours, (count, 4)).copy()


def _scale(values: Array, settings: Spec, letter: str) -> ScalarMappable:
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if len(known) else (0, 1)
    if (middle := settings.get(f"{letter}mid")) is not None:
        reach = max(high - middle, middle - low)
        low, high = middle - reach, middle + reach
    low, high = settings.get(f"{letter}min", low), settings.get(f"{letter}max", high)
    colours = colour_map(settings["colorscale"]).with_extremes(bad=FAINT)
    return ScalarMappable(Normalize(low, high if high > low else low + 1), colours)


def _bar(panel: Panel, trace: Spec) -> None:
    lying = trace.get("orientation") == "h"
    lengths = np.asarray(trace["x" if lying else "y"], float)
    lengths = np.where(np.isfinite(lengths), lengths, 0)
    positions = trace.get("y" if lying else "x", np.arange(len(lengths)))
    thickness = trace.get("width", 1 - panel.layout.get("bargap", 0.2))
    colours = _colours(panel, trace["marker"], len(lengths)) / 255
    draw = panel.axes.barh if lying else panel.axes.bar
    bars = draw(positions, lengths, thickness, color=colours, linewidth=0)
    for text, position, length in zip(trace.get("text", []), positions, lengths, strict=False):
        # The text of a negative bar stands on the other side of zero, clear of the names.
        end = (max(length, 0), position) if lying else (position, max(length, 0))
        align: Spec = {"va": "center_baseline"} if lying else {"ha": "center", "va": "bottom"}
        offset: Spec = {"xytext": (2, 0) if lying else (0, 2), "textcoords": "offset points"}
        panel.axes.annotate(plain(text), end, annotation_clip=False, **offset, **align)
    _enter_in_legend(panel, trace, lambda: Patch(color=bars[0].get_facecolor()))


def _heat_map(panel: Panel, trace: Spec) -> None:
    values, scale = np.asarray(trace["z"], float), cell_colours(trace)
    edges = [np.arange(count + 1) - 0.5 for count in values.shape[::-1]]
    gap = 0.3 * trace.get("xgap", 0)
    panel.axes.pcolormesh(*edges, scale.to_rgba(values), edgecolors=PAPER, linewidth=gap)
    panel.axes.spines[:].set_visible(False)
    if trace.get("showscale", True):
        panel.colour_bar = scale, trace.get("colorbar", {})


def _image(panel: Panel, trace: Spec) -> None:
    encoded = base64.b64decode(trace["source"].partition(",")[2])
    panel.axes.imshow(np.asarray(Image.open(io.BytesIO(encoded))), interpolation="none")


def _enter_in_legend(panel: Panel, trace: Spec, sample: Callable[[], Any]) -> None:
    if "name" in trace and trace.get("showlegend", True):
        panel.legend.append((trace.get("legendrank", 1000), plain(trace["name"]), sample()))


DRAWERS: dict[str, Callable[[Panel, Spec], None]] = {
    "scatter": _scatter,
    "scattergl": _scatter,
    "bar": _bar,
    "heatmap": _heat_map,
    "image": _image,
}
