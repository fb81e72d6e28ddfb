"""Any flat figure of `plot` as a Matplotlib figure: the title, the panels, then the legend."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Annotation

from lowdim._paper.axes import draw_annotation, draw_shape, fit_text, set_axes, settle_limits
from lowdim._paper.cells import write_cells
from lowdim._paper.dots import draw_dots
from lowdim._paper.labels import place_labels
from lowdim._paper.panel import Panel
from lowdim._paper.style import COLUMN, DPI, LARGE, LINE, PAGE_HEIGHT, SMALL, TWO_COLUMNS
from lowdim._paper.text import plain, title_of, width, wrapped
from lowdim._paper.traces import draw_trace
from lowdim.plot._style import MUTED, Spec

_EDGE = 2
_NAMES_ACROSS_A_COLUMN = 22


def render(spec: Spec) -> Figure:
    """Call under `SETTINGS`."""
    layout = spec["layout"]
    wide = len(layout.get("xaxis", {}).get("ticktext", ())) > _NAMES_ACROSS_A_COLUMN
    figure = Figure(((TWO_COLUMNS if wide else COLUMN) / 72, PAGE_HEIGHT / 72), dpi=DPI)
    FigureCanvasAgg(figure)
    panels, rows = draw(figure, spec)
    margins = _title(figure, layout), _legend(figure, panels, layout)
    _arrange(figure, panels, rows, *margins)
    for panel in panels:
        for trace in panel.traces:
            if trace.get("type") == "heatmap":
                write_cells(panel, trace)
        if panel.colour_bar:
            _colour_bar(figure, panel)
    if any(panel.colour_bar for panel in panels):
        _arrange(figure, panels, rows, *margins)
    # Text that wraps or turns takes room from the panels, so that more may have to.
    for _ in range(3):
        before = panels[0].size
        for panel in panels:
            fit_text(panel)
        _arrange(figure, panels, rows, *margins)
        if (panels[0].size > before - 2).all():
            break
    for panel in panels:
        settle_limits(panel)
        draw_dots(panel)
        place_labels(panel)
    return figure


def draw(figure: Figure, spec: Spec) -> tuple[list[Panel], int]:
    """All that does not depend on the panels' sizes. Returns them, and how many rows they make."""
    layout = spec["layout"]
    by_axes, rows = _panels(figure, spec)
    panels = list(by_axes.values())
    for trace in spec["data"]:
        draw_trace(by_axes[_axes_of(trace)], trace)
    for shape in layout.get("shapes", []):
        draw_shape(panels[0], shape)
    for note in layout.get("annotations", []):
        draw_annotation(panels[0], note)
    for panel in panels:
        set_axes(panel)
    return panels, rows


def _axes_of(trace: Spec) -> tuple[str, str]:
    return trace.get("xaxis", "x")[1:], trace.get("yaxis", "y")[1:]


def _panels(figure: Figure, spec: Spec) -> tuple[dict[tuple[str, str], Panel], int]:
    """A panel for each pair of axes, and how many rows of equal panels they make."""
    layout = spec["layout"]
    pairs = list(dict.fromkeys(map(_axes_of, spec["data"]))) or [("", "")]
    settings = [(layout.get(f"xaxis{x}", {}), layout.get(f"yaxis{y}", {})) for x, y in pairs]
    if "grid" in layout:
        columns = min(len(pairs), 2 if len(pairs) <= 12 else 3)
        rows = -(-len(pairs) // columns)
        grid = figure.add_gridspec(rows, columns)
        axes = [figure.add_subplot(grid[at]) for at in range(len(pairs))]
        if all(y_axis == settings[0][1] for _, y_axis in settings):
            # One title and one scale at the left serve a whole row.
            for at, one in enumerate(axes[1:], start=1):
                one.sharey(axes[0])
                if at % columns:
                    settings[at] = settings[at][0], {**settings[at][1], "title": {}}
                    one.tick_params(labelleft=False)
    else:
        # Strips above each other, on one x axis.
        rows, shares = 1, [np.ptp(y_axis.get("domain", [0, 1])) for _, y_axis in settings]
        strips = figure.subplots(len(pairs), sharex=True, squeeze=False, height_ratios=shares)
        axes = list(strips[:, 0])
        for at, one in enumerate(axes[:-1]):
            settings[at] = {**settings[at][0], "title": {}}, settings[at][1]
            one.spines["bottom"].set_visible(False)
            one.tick_params(bottom=False)
    panels = [Panel(one, *both, layout) for one, both in zip(axes, settings, strict=True)]
    return dict(zip(pairs, panels, strict=True)), rows


def _title(figure: Figure, layout: Spec) -> float:
    """Returns the height that it takes."""
    room, height = 72 * figure.get_figwidth() - 2 * _EDGE, float(_EDGE)
    subtitle = plain(layout["title"].get("subtitle", {}).get("text", ""))
    for text, size, weight in ((title_of(layout), LARGE, "bold"), (subtitle, SMALL, "normal")):
        if text:
            line = figure.add_artist(_below_top(wrapped(text, room, size, weight), height))
            line.set(size=size, weight=weight, **({"color": MUTED} if size == SMALL else {}))
            height += line.get_window_extent().height * 72 / DPI + 2
    return height + 1


def _below_top(text: str, depth: float) -> Annotation:
    offset: Spec = {"xycoords": "figure fraction", "textcoords": "offset points"}
    return Annotation(text, (0, 1), (_EDGE, -depth), va="top", annotation_clip=False, **offset)


def _legend(figure: Figure, panels: list[Panel], layout: Spec) -> float:
    """Under the panels, in as many columns as fit. Returns the height that it takes."""
    entries = sorted((one for panel in panels for one in panel.legend), key=lambda one: one[0])
    if not entries or not layout.get("showlegend", True):
        return 0
    _, names, samples = zip(*entries, strict=True)
    has_lines = any(isinstance(one, Line2D) and one.get_linestyle() != "None" for one in samples)
    handle, room = 2.2 if has_lines else 0.8, 72 * figure.get_figwidth() - 2 * _EDGE
    texts = [wrapped(name, room - (handle + 0.5) * SMALL) for name in names]
    widths = np.array([width(text) + (handle + 1.6) * SMALL for text in texts])
    fitting = (
        count
        for count in range(len(texts), 1, -1)
        if sum(map(max, np.array_split(widths, count))) - SMALL <= room
    )
    lines = -(-len(texts) // next(fitting, 1))
    heading = title_of(layout.get("legend", {}))
    legend = figure.legend(
        samples,
        texts,
        loc="lower center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=_EDGE / SMALL,
        ncols=-(-len(texts) // lines),
        handlelength=handle,
        title=wrapped(heading, room, weight="bold") or None,
        title_fontproperties={"weight": "bold"},
        alignment="left",
    )
    return float(legend.get_window_extent().height * 72 / DPI + _EDGE + 3)


def _colour_bar(figure: Figure, panel: Panel) -> None:
    assert panel.colour_bar
    scale, settings = panel.colour_bar
    across, up = panel.size
    share = min(0.9, 120 / up)
    place = panel.axes.inset_axes((1 + 7 / across, (1 - share) / 2, 6 / across, share))
    bar = figure.colorbar(scale, cax=place)
    bar.set_label(wrapped(title_of(settings), panel.size[1], LARGE))
    bar.outline.set_visible(False)
    if "ticktext" in settings:
        bar.set_ticks(settings["tickvals"], labels=list(map(plain, settings["ticktext"])))


def _arrange(figure: Figure, panels: list[Panel], rows: int, top: float, bottom: float) -> None:
    """Leave room for all text, and make the figure as tall as its panels need."""
    pad = _EDGE / 72
    for attempt in range(2):
        height = 72 * figure.get_figheight()
        area = (0, bottom / height, 1, 1 - (top + bottom) / height)
        ConstrainedLayoutEngine(h_pad=pad, w_pad=pad, hspace=0.02, rect=area).execute(figure)
        now = panels[0].axes.get_position(original=True).height * height
        change = rows * (_wanted_height(panels[0], len(panels)) - now)
        wanted = min(height + change, max(PAGE_HEIGHT, top + bottom + COLUMN))
        if attempt or abs(wanted - height) < 2:
            return
        figure.set_figheight(round(wanted) / 72)


def _wanted_height(panel: Panel, count: int) -> float:
    across, layout = float(panel.size[0]), panel.layout
    if "grid" in layout:
        return max(
            across * (0.7 if count > 1 else 0.6), LINE * len(panel.y_axis.get("ticktext", ()))
        )
    if panel.axes.images:
        down, wide = panel.axes.images[0].get_size()
        return (COLUMN - 2 * _EDGE) * down / wide
    for trace in panel.traces:
        if trace.get("type") == "heatmap":
            down, wide = np.shape(trace["z"])
            return float(down * np.clip(across / wide, LINE + 1, np.clip(200 / down, LINE + 2, 40)))
    if panel.y_axis.get("autorange") == "reversed" and "ticktext" in panel.y_axis:
        return (LINE + 2) * len(panel.y_axis["ticktext"])
    return float(np.clip(0.34 * layout.get("height", 0), 120, across))
