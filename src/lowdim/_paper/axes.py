"""Plotly's axis settings, shapes and annotations on Matplotlib's axes."""

import numpy as np
from matplotlib.axis import Axis
from matplotlib.patches import Rectangle
from matplotlib.ticker import (
    FuncFormatter,
    LogLocator,
    MaxNLocator,
    MultipleLocator,
    NullLocator,
)
from matplotlib.transforms import Transform, blended_transform_factory

from lowdim._core.types import Array
from lowdim._paper.panel import Label, Panel
from lowdim._paper.style import LARGE, PIXEL, SMALL, rgba, stroke
from lowdim._paper.text import plain, title_of, width, wrapped
from lowdim.plot._style import INK, PAPER, Spec

_STEPS = [1, 2, 5, 10]


def set_axes(panel: Panel) -> None:
    """Call when the traces are drawn."""
    axes = panel.axes
    # Labels need paper beside the dots.
    axes.margins(0.07 if panel.labels else 0.04)
    for letter, _, settings in _both(panel):
        if settings.get("type") == "log":
            axes.set(**{f"{letter}scale": "log"})
    axes.autoscale_view()
    for letter, axis, settings in _both(panel):
        _set_limits(panel, letter, settings)
        _set_ticks(axis, settings)
        axis.set_label_text(title_of(settings))
        side = "bottom" if letter == "x" else "left"
        if settings.get("side") == "top":
            axes.xaxis.tick_top()
            axes.xaxis.set_label_position("top")
        if not settings.get("visible", True):
            axis.set_visible(False)
            axes.spines[side].set_visible(False)
        if "ticktext" in settings and not axes.spines[side].get_visible():
            axis.set_tick_params(length=0)


def settle_limits(panel: Panel) -> None:
    """Call when the panel's size is final. Axes on one scale widen to fill it."""
    axes = panel.axes
    axes.apply_aspect()
    limits = np.array([axes.get_xlim(), axes.get_ylim()])
    if "scaleanchor" in panel.y_axis:
        spans = panel.size * (np.ptp(limits, axis=1) / panel.size).max()
        limits = limits.mean(axis=1, keepdims=True) + np.outer(spans, [-0.5, 0.5])
    axes.set(xlim=limits[0], ylim=limits[1])


def fit_text(panel: Panel) -> None:
    """Call when the panel's size is about known: turn, thin and wrap what would collide."""
    for (letter, axis, settings), room in zip(_both(panel), panel.size, strict=True):
        axis.set_label_text(wrapped(title_of(settings), room + 4, LARGE))
        if "tickvals" not in settings or not settings.get("showticklabels", True):
            continue
        values, texts = np.asarray(settings["tickvals"], float), _tick_texts(settings)
        along = panel.in_points(np.column_stack([values, values]))[:, "xy".index(letter)]
        sizes = np.array([width(text) + 3 if letter == "x" else SMALL for text in texts])
        if letter == "x" and "ticktext" in settings and len(_apart(along, sizes)) < len(values):
            sizes[:] = SMALL
            axis.set_tick_params(labelrotation=90)
        shown = _apart(along, sizes)
        axis.set_ticks(values, [text if at in shown else "" for at, text in enumerate(texts)])


def draw_shape(panel: Panel, shape: Spec) -> None:
    axes = panel.axes
    on_paper, frame = _frame(panel, shape)
    corners = np.array([[shape["x0"], shape["y0"]], [shape["x1"], shape["y1"]]], float)
    if shape["type"] == "rect":
        across, up = corners[1] - corners[0]
        fill = rgba(shape["fillcolor"])
        look: Spec = {"color": fill, "linewidth": 0, "zorder": 0.4, "transform": frame}
        axes.add_artist(Rectangle(corners[0], across, up, **look))
    elif any(on_paper):
        draw, at = (axes.axhline, shape["y0"]) if on_paper[0] else (axes.axvline, shape["x0"])
        # White between the dashes lets it show on a dark bar.
        panel.rules.append(draw(at, **stroke(shape["line"]), gapcolor=PAPER, zorder=1.9))
    else:
        axes.plot(*corners.T, **stroke(shape["line"]))


def draw_annotation(panel: Panel, note: Spec) -> None:
    """A label may give several `anchors`, which Plotly has no word for, in place of `x` and `y`."""
    anchors = np.asarray(note["anchors"] if "anchors" in note else [[note["x"], note["y"]]], float)
    text, axes = plain(note.get("text", "")), panel.axes
    if note.get("showarrow") and note.get("axref") == "x":
        tail, thickness = (note["ax"], note["ay"]), PIXEL * note.get("arrowwidth", 1)
        arrow = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, "mutation_scale": 6}
        arrow |= {"color": note.get("arrowcolor", INK), "linewidth": thickness}
        axes.annotate("", anchors[0], tail, arrowprops=arrow, zorder=4)
        axes.update_datalim([tail, anchors[0]])
        panel.lines.append(np.array([tail, anchors[0]]))
    if text and axes.images:
        up = note.get("yanchor", "middle").replace("middle", "center")
        align: Spec = {"ha": note.get("xanchor", "center"), "va": up}
        gap = (0, -2 if up == "top" else 0)
        fixed = axes.annotate(text, anchors[0], gap, "data", "offset points", **align)
        panel.fixed_texts.append(fixed)
    elif text:
        panel.labels.append(Label(text, anchors, bold=note["text"].startswith("<b>")))


def _frame(panel: Panel, part: Spec) -> tuple[list[bool], Transform]:
    """Whether its x and its y are shares of the panel's sides, and the transform of both."""
    axes = panel.axes
    on_paper = [part.get(f"{letter}ref", "").endswith(("paper", "domain")) for letter in "xy"]
    across, up = (axes.transAxes if on else axes.transData for on in on_paper)
    return on_paper, blended_transform_factory(across, up)


def _both(panel: Panel) -> list[tuple[str, Axis, Spec]]:
    return [("x", panel.axes.xaxis, panel.x_axis), ("y", panel.axes.yaxis, panel.y_axis)]


def _set_limits(panel: Panel, letter: str, settings: Spec) -> None:
    low, high = getattr(panel.axes, f"get_{letter}lim")()
    if "range" in settings:
        ends = np.array(settings["range"], float)
        low, high = 10**ends if settings.get("type") == "log" else ends
    elif settings.get("autorange") == "reversed":
        low, high = (
            (len(settings["ticktext"]) - 0.5, -0.5) if settings.get("ticktext") else (high, low)
        )
    elif settings.get("rangemode") == "tozero":
        low, high = min(low, 0), max(high, 0)
    else:
        return
    panel.axes.set(**{f"{letter}lim": (low, high)})


def _set_ticks(axis: Axis, settings: Spec) -> None:
    axis.set_minor_locator(NullLocator())
    is_log = settings.get("type") == "log"
    if not settings.get("showticklabels", True):
        axis.set_ticks([])
    elif "tickvals" in settings:
        axis.set_ticks(settings["tickvals"], _tick_texts(settings))
    else:
        # Matplotlib would set a common power of ten where it collides with the title.
        extreme = not 1e-4 < np.abs(axis.get_view_interval()).max() < 1e6
        if is_log:
            decades = np.ptp(np.log10(axis.get_view_interval()))
            axis.set_major_locator(LogLocator(subs=(1,) if decades > 2 else (1, 2, 5)))
        elif "dtick" in settings:
            axis.set_major_locator(MultipleLocator(settings["dtick"]))
        else:
            axis.set_major_locator(MaxNLocator(4 if extreme else "auto", steps=_STEPS))
        if is_log or extreme or "%" in settings.get("tickformat", ""):
            axis.set_major_formatter(FuncFormatter(lambda value, _: _tick_text(value, settings)))


def _tick_texts(settings: Spec) -> list[str]:
    if "ticktext" in settings:
        return list(map(plain, settings["ticktext"]))
    return [_tick_text(value, settings) for value in settings["tickvals"]]


def _tick_text(value: float, settings: Spec) -> str:
    if "%" in settings.get("tickformat", ""):
        text = f"{100 * value:zg}%"
    elif value and not 1e-4 <= abs(value) < 1e6:
        text = np.format_float_scientific(float(f"{value:.12g}"), trim="-", exp_digits=1)
    else:
        text = f"{value:z,g}"
    return text.replace("+", "").replace("-", "−")


def _apart(places: Array, sizes: Array) -> list[int]:
    """The ticks that keep their labels, each clear of the one before."""
    kept: list[int] = []
    for at, place in enumerate(places):
        if not kept or abs(place - places[kept[-1]]) >= (sizes[at] + sizes[kept[-1]]) / 2:
            kept.append(at)
    return kept
