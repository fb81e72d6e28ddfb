"""A panel's round markers: as vectors while they are few, and otherwise as one picture."""

import numpy as np
from matplotlib.image import AxesImage

from lowdim._core.types import Array
from lowdim._paper.panel import Panel
from lowdim._paper.style import DPI

VECTOR_DOTS = 5_000
_CLOUD = 50


def draw_dots(panel: Panel) -> None:
    if not panel.dots:
        return
    places = np.concatenate([dots.places for dots in panel.dots])
    colours = np.concatenate([dots.colours for dots in panel.dots])
    diameters = np.concatenate([np.full(len(dots.places), dots.diameter) for dots in panel.dots])
    # Drawn in their order, the last class would hide the others wherever they mix.
    order = np.arange(len(places))
    if len(places) > _CLOUD and np.ptp(diameters[: _CLOUD + 1]) == 0:
        order = np.lexsort((np.random.default_rng(0).random(len(places)), diameters))
    places, colours, diameters = places[order], colours[order], diameters[order]
    if len(places) <= VECTOR_DOTS:
        (x, y), faces = places.T, colours / 255
        panel.axes.scatter(x, y, diameters**2, faces, linewidths=0, zorder=2.5, clip_on=False)
        return
    image = AxesImage(panel.axes, interpolation="none", origin="lower", extent=(0, 1, 0, 1))
    image.set_data(_painted(panel.in_points(places), colours, np.median(diameters), panel.size))
    image.set(transform=panel.axes.transAxes, zorder=2.5)
    panel.axes.add_image(image)


def _painted(places: Array, colours: Array, diameter: float, size: Array) -> Array:
    """Opaque discs without smoothed edges, which at this resolution no eye misses.

    Blending would make millions of colours and a file many times as large.
    """
    across, up = np.ceil(size * DPI / 72).astype(int)
    x, y = (places / size * (across, up)).astype(int).T
    inside = (x >= 0) & (x < across) & (y >= 0) & (y < up)
    radius = max(diameter * DPI / 72 / 2, 1)
    reach = int(radius)
    # Each pixel holds the number of the last dot that covers it, or 0.
    centres = np.zeros((up + 2 * reach, across + 2 * reach), np.int32)
    numbers = np.flatnonzero(inside).astype(np.int32) + 1
    np.maximum.at(centres, (y[inside] + reach, x[inside] + reach), numbers)
    top = np.zeros((up, across), np.int32)
    for down, right in np.ndindex(2 * reach + 1, 2 * reach + 1):
        if np.hypot(down - reach, right - reach) <= radius:
            np.maximum(top, centres[down : down + up, right : right + across], out=top)
    palette = np.vstack([np.full((1, 4), 255, np.uint8), colours])
    palette[:, 3] = 255
    palette[0, 3] = 0
    return np.asarray(palette[top])
