"""One pair of axes, and what can be drawn on it only once its size is known."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Transform

from lowdim._core.types import Array
from lowdim._paper.style import DPI
from lowdim.plot._style import Spec


@dataclass(frozen=True)
class Dots:
    places: Array
    colours: Array
    """RGBA bytes for each."""
    diameter: float


@dataclass(frozen=True)
class Label:
    text: str
    anchors: Array
    """The places that it may point at."""
    bold: bool = False
    """It names a cloud of dots, and not one."""


@dataclass
class Panel:
    axes: Axes
    x_axis: Spec
    y_axis: Spec
    layout: Spec
    traces: list[Spec] = field(default_factory=list)
    dots: list[Dots] = field(default_factory=list)
    lines: list[Array] = field(default_factory=list)
    """The corners of each line that labels should avoid."""
    rules: list[Line2D] = field(default_factory=list)
    fixed_texts: list[Text] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    legend: list[tuple[int, str, Artist]] = field(default_factory=list)
    """Each entry's rank, text and sample."""
    colour_bar: tuple[ScalarMappable, Spec] | None = None

    @property
    def size(self) -> Array:
        """Width and height in points."""
        return np.multiply(self.axes.bbox.size, 72 / DPI)

    def in_points(self, places: Any, frame: Transform | None = None) -> Array:
        """From the lower left corner."""
        frame = (frame or self.axes.transData) + self.axes.transAxes.inverted()
        return np.asarray(frame.transform(np.asarray(places, float)) * self.size)
