"""Sizes, type and colours for print. Every length is in points."""

from typing import Any

from matplotlib.colors import LinearSegmentedColormap

from lowdim.plot._style import INK

COLUMN, TWO_COLUMNS, PAGE_HEIGHT = (millimetres * 72 / 25.4 for millimetres in (85, 175, 235))
DPI = 600
SMALL, LARGE = 7, 8
LINE = 9
"""The room that a line of small text takes."""
PIXEL = 0.55
"""What a pixel of a line's width or a marker's size on the screen becomes."""

SETTINGS: dict[str, Any] = {
    # The first of these that is installed. DejaVu Sans comes with Matplotlib, and fills any gaps.
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "font.family": ["sans-serif", "DejaVu Sans"],
    "font.size": SMALL,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "none",
    "axes.labelsize": LARGE,
    "axes.labelcolor": INK,
    "axes.labelpad": 3,
    "axes.edgecolor": INK,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    **{
        f"{axis}tick.{name}": value
        for axis in "xy"
        for name, value in {
            "color": INK,
            "major.size": 2.5,
            "major.width": 0.5,
            "major.pad": 2,
        }.items()
    },
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.labelspacing": 0.3,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.4,
    # Text stays text, in TrueType as journals ask.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    # Without a salt, an SVG's ids are random.
    "svg.hashsalt": "lowdim",
}

_DASHES = {"solid": "-", "dot": ":", "dash": "--", "dashdot": "-."}


def stroke(line: dict[str, Any], colour: Any = INK) -> dict[str, Any]:
    """Plotly's `line`, as Matplotlib's keywords."""
    return {
        "color": line.get("color", colour),
        "linewidth": PIXEL * line.get("width", 2),
        "linestyle": _DASHES[line.get("dash", "solid")],
    }


def rgba(colour: str) -> tuple[float, float, float, float]:
    """What `translucent` gives, as Matplotlib takes it."""
    red, green, blue, opacity = map(float, colour.removeprefix("rgba(")[:-1].split(","))
    return red / 255, green / 255, blue / 255, opacity


def colour_map(scale: list[list[Any]]) -> LinearSegmentedColormap:
    """Few enough steps that a picture of many dots compresses well."""
    return LinearSegmentedColormap.from_list("", [tuple(step) for step in scale], N=101)
