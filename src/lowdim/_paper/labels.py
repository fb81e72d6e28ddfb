"""Set each label on the nearest free paper, with a line to what it names if that is not plain.

The panel is a grid of square points. Sums over boxes give every place's cost at once.
"""

from itertools import pairwise

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.transforms import IdentityTransform
from scipy import ndimage

from lowdim._core.types import Array
from lowdim._paper.panel import Label, Panel
from lowdim._paper.style import LARGE, SMALL
from lowdim._paper.text import width
from lowdim.plot._style import INK, MUTED, PAPER

# Penalties, each as the distance in points that a label would move to avoid it.
_TOUCHING, _COVERING, _AMID, _CROSSING = 10, 150, 30, 60
_LINE_WEIGHT = 8
"""Hiding a line costs as much as hiding this many dots."""
_PLAIN_GAP = 4.5
_CLOUD_GAP = 17
_TRIED_PLACES = 300


def place_labels(panel: Panel) -> None:
    if not panel.labels:
        return
    ink = _ink(panel)
    taken = np.zeros(ink.shape, bool)
    for fixed in panel.fixed_texts:
        corners = panel.in_points(fixed.get_window_extent().get_points(), IdentityTransform())
        (left, bottom), (right, top) = corners.clip(0).astype(int)
        taken[left : right + 1, bottom : top + 1] = True
    clouds = ndimage.minimum_filter(ndimage.maximum_filter(ink > 0, _CLOUD_GAP), _CLOUD_GAP)
    for label in panel.labels:
        size, weight = (LARGE, "bold") if label.bold else (SMALL, "normal")
        extent = width(label.text, size, weight) + 2, (size + 1) * len(label.text.split("\n"))
        box = np.ceil(extent).astype(int)
        if (found := _best_place(panel, label, box, ink, clouds, taken)) is None:
            continue
        corner, anchor = found
        cells = tuple(slice(start, start + side) for start, side in zip(corner, box, strict=True))
        backing = {"facecolor": PAPER, "alpha": 0.75, "linewidth": 0, "pad": 0.5}
        x, y = (corner + box / 2) / panel.size
        text = panel.axes.text(x, y, label.text, ha="center", va="center", size=size, weight=weight)
        text.set(transform=panel.axes.transAxes, zorder=5)
        text.set_bbox(backing if ink[cells].any() else None)
        taken[cells] = True
        start = np.clip(anchor, corner, corner + box)
        # Between two clouds, only a line tells which is meant.
        if label.bold or np.hypot(*(anchor - start)) > _PLAIN_GAP:
            x, y = (np.array([start, anchor]) / panel.size).T
            leader = Line2D(x, y, lw=0.4, color=INK if label.bold else MUTED, zorder=4)
            leader.set_transform(panel.axes.transAxes)
            panel.axes.add_artist(leader)
            _mark(taken, _along(start, anchor))


def _best_place(
    panel: Panel, label: Label, box: Array, ink: Array, clouds: Array, taken: Array
) -> tuple[Array, Array] | None:
    """The label's lower left corner and the anchor that it names. None if there is no room."""
    anchors = panel.in_points(label.anchors)
    anchors = anchors[np.isfinite(anchors).all(axis=1)]
    if not len(anchors) or (box >= ink.shape).any():
        return None
    free = np.argwhere(_box_sums(taken, box) == 0)
    if not len(free):
        return None
    covered = _box_sums(ink, box)[tuple(free.T)] / box.prod()
    distances, nearest = np.full(len(free), np.inf), np.zeros(len(free), int)
    for position, anchor in enumerate(anchors):
        offset = np.abs(free + box / 2 - anchor)
        # Of places equally near, prefer one that is centred on the anchor.
        distance = np.hypot(*np.maximum(offset - box / 2, 0).T) + 0.1 * offset.sum(axis=1)
        nearest[distance < distances] = position
        distances = np.minimum(distances, distance)
    costs = distances + _TOUCHING * (covered > 0) + _COVERING * covered
    if label.bold:
        costs += _AMID * _box_sums(clouds, box)[tuple(free.T)] / box.prod()
        costs += 2 * _COVERING * covered + 2 * np.maximum(_PLAIN_GAP + 1 - distances, 0)
    tried = np.argsort(costs, kind="stable")[:_TRIED_PLACES]
    ends = anchors[nearest[tried]]
    starts = np.clip(ends, free[tried], free[tried] + box)
    leaders = np.linspace(starts, ends, 40).astype(int).clip(0, np.array(ink.shape) - 1)
    crosses = taken[leaders[..., 0], leaders[..., 1]].any(axis=0)
    best = np.argmin(costs[tried] + _CROSSING * crosses)
    return free[tried[best]], ends[best]


def _ink(panel: Panel) -> Array:
    """What a label would hide in each square point. The first index runs across."""
    ink = np.zeros(panel.size.astype(int), bool)
    for diameter in {dots.diameter for dots in panel.dots}:
        centres = np.zeros_like(ink)
        for dots in panel.dots:
            if dots.diameter == diameter:
                _mark(centres, panel.in_points(dots.places))
        ink |= ndimage.maximum_filter(centres, 2 * int(np.ceil(diameter / 2)) + 1)
    lines = np.zeros_like(ink)
    rules = [panel.in_points(rule.get_xydata(), rule.get_transform()) for rule in panel.rules]
    for line in [*map(panel.in_points, panel.lines), *rules]:
        for start, end in pairwise(line):
            if np.isfinite([start, end]).all():
                _mark(lines, _along(start, end))
    return np.asarray(ink + _LINE_WEIGHT * ndimage.maximum_filter(lines, 3))


def _along(start: Array, end: Array) -> Array:
    return np.linspace(start, end, min(2 + int(np.abs(end - start).sum()), 2000))


def _mark(grid: Array, places: Array) -> None:
    inside = ((places >= 0) & (places < grid.shape)).all(axis=1)
    grid[tuple(places[inside].astype(int).T)] = True


def _box_sums(grid: Array, box: Array) -> Array:
    """The sum over a box with its lower left corner at each place where it fits."""
    sums, (x, y) = np.pad(grid.cumsum(axis=0).cumsum(axis=1), (1, 0)), box
    return np.asarray(sums[x:, y:] - sums[:-x, y:] - sums[x:, :-y] + sums[:-x, :-y])
