"""Rows as coloured points: the map, and the traces that other scatter plots share."""

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.reduction import Reduction
from lowdim._core.types import Array
from lowdim.plot._columns import Column, Record, map_axes, row_names, some_rows, target_column
from lowdim.plot._style import (
    BLUE,
    FAINT,
    THIN_COLOUR_BAR,
    VIRIDIS,
    Spec,
    axis,
    class_colours,
    figure,
    hover,
)
from lowdim.plot._text import literal, literals, percent, proper_name

MAP_ROWS = 100_000
"""A map shows a sample beyond this many rows."""

DETAIL_ROWS = 1_000
"""The same for the smaller scatter plots, which are drawn as SVG."""

_LEGEND_CLASSES = 12


def point_traces(
    coordinates: Array,
    names: list[str],
    colouring: Column | None,
    *,
    kind: str = "scatter",
    size: float = 5,
    legend: bool = True,
) -> list[Spec]:
    """One trace for each class while a legend can hold them, otherwise one for all rows."""
    texts = np.array(literals(names), dtype=object)

    def trace(rows: Array | slice, colour: Spec, **settings: object) -> Spec:
        return {
            "type": "scatter3d" if coordinates.shape[1] == 3 else kind,
            "mode": "markers",
            **dict(zip("xyz", coordinates[rows].T, strict=False)),
            "marker": {"size": size, "opacity": 0.8, **colour},
            **hover(texts[rows].tolist()),
            "showlegend": False,
            **settings,
        }

    everything = slice(None)
    if colouring is None:
        return [trace(everything, {"color": BLUE})]
    if colouring.levels is None:
        bar = {**THIN_COLOUR_BAR, "title": {"text": literal(colouring.name, 30), "side": "right"}}
        scale = {"colorscale": VIRIDIS, "showscale": legend, "colorbar": bar}
        return [trace(everything, {"color": colouring.values, **scale})]
    # The code of a missing value, -1, finds the last entry.
    levels = [*literals(colouring.levels, 30), "(missing)"]
    colours = [*class_colours(len(colouring.levels)), FAINT]
    texts = texts + "<br>" + np.array(levels, dtype=object)[colouring.values]
    if len(colouring.levels) > _LEGEND_CLASSES:
        return [trace(everything, {"color": [colours[code] for code in colouring.values]})]
    return [
        trace(
            colouring.values == code,
            {"color": colours[code]},
            name=levels[code],
            legendgroup=str(code),
            showlegend=legend,
        )
        for code in np.unique(colouring.values)
    ]


def target_points(
    record: Record, rows: Array, coordinates: Array, *, size: float = 5
) -> list[Spec]:
    """These rows at these coordinates, coloured by the target."""
    target = target_column(record)
    names = row_names(record.table, rows)
    return point_traces(coordinates, names, target and target.take(rows), size=size)


def point_size(rows: int) -> float:
    return float(np.clip(32 / rows**0.23, 2.5, 10))


def map_coordinates(record: Record) -> Array:
    """Two or three columns. A single dimension gains a random second, so that points part."""
    coordinates = map_axes(record)[0]
    if coordinates is None:
        raise InputError("This comparison has no map. Draw the map of a result of lowdim.reduce.")
    if coordinates.shape[1] > 1:
        return coordinates
    return np.column_stack([coordinates, np.random.default_rng(0).uniform(-1, 1, len(coordinates))])


def axis_titles(record: Record) -> list[str]:
    titles = literals(map_axes(record)[1], 36)
    if isinstance(record, Reduction) and record.components:
        shares = record.components.variance_shares
        return [f"{title} ({percent(share)})" for title, share in zip(titles, shares, strict=False)]
    return titles


def map_layout(record: Record, dimensions: int) -> Spec:
    """The map's title and axes. Those of t-SNE have no units, so they have no numbers."""
    titles = axis_titles(record)
    method = record.method if isinstance(record, Reduction) else None
    bare = {"showticklabels": False} if method == "tsne" else {}
    axes = {f"{name}axis": axis(title, **bare) for name, title in zip("xyz", titles, strict=False)}
    heading = f"{literal(proper_name(method))} map" if method else "Map of the rows"
    if dimensions == 3:
        scene = {**axes, "aspectmode": "cube", "camera": {"eye": {"x": 1.35, "y": 1.35, "z": 0.8}}}
        return figure(heading, [], height=640, scene=scene)
    x_axis = {"visible": False} if bare and len(titles) > 1 else axes["xaxis"]
    y_axis = {"visible": False} if bare or len(titles) == 1 else axes["yaxis"]
    if len(titles) == 1:
        y_axis["range"] = [-2.5, 2.5]
    elif method in ("tsne", "isomap"):
        y_axis["scaleanchor"] = "x"
    return figure(heading, [], height=640, xaxis=x_axis, yaxis=y_axis)


def native_dimensions(record: Record) -> int:
    """3 for a layout made in exactly three dimensions, whose first two alone would mislead."""
    is_layout = isinstance(record, Reduction) and record.method in ("tsne", "isomap", "kpca")
    return 3 if is_layout and isinstance(record, Reduction) and record.reduced.shape[1] == 3 else 2


def embedding(record: Record, colouring: Column | None, dimensions: int | None) -> Spec:
    coordinates = map_coordinates(record)
    dimensions = dimensions or native_dimensions(record)
    if not 2 <= dimensions <= coordinates.shape[1]:
        choices = "2 or 3" if coordinates.shape[1] == 3 else "2, or reduce again with k=3"
        raise InputError(f"This map cannot be drawn in {dimensions} dimensions. Give {choices}.")
    rows = some_rows(len(coordinates), MAP_ROWS)
    traces = point_traces(
        coordinates[rows, :dimensions],
        row_names(record.table, rows),
        colouring and colouring.take(rows),
        kind="scattergl" if len(rows) > DETAIL_ROWS else "scatter",
        size=point_size(len(rows)) * (0.6 if dimensions == 3 else 1),
    )
    return {**map_layout(record, dimensions), "data": traces}
