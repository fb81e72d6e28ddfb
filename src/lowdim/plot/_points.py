"""Rows as coloured points: the map, and the traces that other scatter plots share."""

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array
from lowdim._core.wording import percent, shorten
from lowdim._findings.record import Reduction
from lowdim._methods.declaration import AXES, Kind
from lowdim.plot._colours import ramp_marker
from lowdim.plot._columns import Column, Record, map_axes, row_names, target_column
from lowdim.plot._style import (
    BLUE,
    FAINT,
    Spec,
    axis,
    class_colours,
    figure,
    hover,
    scene,
)
from lowdim.plot._text import literal, literals

MAP_ROWS = 100_000
"""A map shows a sample beyond this many rows."""

DETAIL_ROWS = 1_000
"""The same for the smaller scatter plots, which are drawn as SVG."""

LEGEND_CLASSES = 12
_MAP_LEGEND_CLASSES = 60


def point_traces(
    coordinates: Array,
    names: list[str],
    colouring: Column | None,
    *,
    kind: str = "scatter",
    size: float = 5,
    legend: bool = True,
    most_classes: int = LEGEND_CLASSES,
) -> list[Spec]:
    """A trace for each of the `most_classes` largest classes, over one for all the rest."""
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
        marker = ramp_marker(colouring.name, colouring.values)
        return [trace(everything, {**marker, "showscale": legend})]
    # The code of a missing value, -1, finds the last entry.
    levels = [*literals(colouring.levels, 30), "(missing)"]
    colours = [*class_colours(len(colouring.levels)), FAINT]
    texts = texts + "<br>" + np.array(levels, dtype=object)[colouring.values]
    codes = colouring.values
    present, counts = np.unique(codes, return_counts=True)
    # Missing values take no class's place in the legend.
    ranked = present[np.lexsort((-counts, present >= 0))]
    named = np.sort(ranked[: most_classes + (present < 0).sum()])
    traces = [
        trace(
            codes == code,
            {"color": colours[code]},
            name=levels[code],
            legendgroup=str(code),
            showlegend=legend,
        )
        for code in named
    ]
    if (rest := ~np.isin(codes, named)).any():
        traces.insert(0, trace(rest, {"color": [colours[code] for code in codes[rest]]}))
    return traces


def target_points(
    record: Record, rows: Array, coordinates: Array, *, size: float = 5
) -> list[Spec]:
    """These rows at these coordinates, coloured by the target."""
    target = target_column(record)
    names = row_names(record.table, rows)
    return point_traces(coordinates, names, target and target.take(rows), size=size)


def point_size(rows: int) -> float:
    return float(np.clip(30 / rows**0.24, 2.4, 9))


def map_coordinates(record: Record) -> Array:
    """Two or three columns. A single dimension gains a random second, so that points part."""
    coordinates = map_axes(record)[0]
    if coordinates.shape[1] > 1:
        return coordinates
    return np.column_stack([coordinates, np.random.default_rng(0).uniform(-1, 1, len(coordinates))])


def axis_titles(record: Record) -> list[str]:
    titles = [shorten(name, 36) for name in map_axes(record)[1]]
    if isinstance(record, Reduction) and (axes := record.written_axes):
        shares = axes.variance_shares
        return [f"{title} ({percent(share)})" for title, share in zip(titles, shares, strict=False)]
    return titles


def kind_of(record: Record) -> Kind:
    return record.method.kind if isinstance(record, Reduction) else AXES


def native_dimensions(record: Record) -> int:
    """3 for a map made in exactly three dimensions, whose first two alone would mislead."""
    made_in_3d = isinstance(record, Reduction) and record.reduced.shape[1] == 3
    return 3 if made_in_3d and kind_of(record).is_map else 2


def map_title(record: Record) -> str:
    return f"{record.method.title} map" if isinstance(record, Reduction) else "Map of the rows"


def map_layout(record: Record, dimensions: int) -> Spec:
    """The map without its points."""
    units = kind_of(record).has_units
    heading = map_title(record)
    titled = [axis(literal(title), showticklabels=units) for title in axis_titles(record)]
    if dimensions == 3:
        aspect = {"aspectmode": "data"} if kind_of(record).keeps_distances else {}
        return figure(heading, [], height=640, scene=scene(*titled) | aspect)
    x_axis, y_axis = ({**one, "visible": units} for one in (titled * 2)[:2])
    if len(titled) == 1:
        y_axis = {"visible": False, "range": [-2.5, 2.5]}
    elif kind_of(record).keeps_distances:
        y_axis["scaleanchor"] = "x"
    return figure(heading, [], height=640, xaxis=x_axis, yaxis=y_axis)


def embedding(record: Record, colouring: Column | None, dimensions: int | None) -> Spec:
    coordinates = map_coordinates(record)
    dimensions = dimensions or native_dimensions(record)
    if not 2 <= dimensions <= coordinates.shape[1]:
        choices = "2 or 3" if coordinates.shape[1] == 3 else "2, or reduce again with k=3"
        raise InputError(f"This map cannot be drawn in {dimensions} dimensions. Give {choices}.")
    rows = sample_rows(len(coordinates), MAP_ROWS)
    traces = point_traces(
        coordinates[rows, :dimensions],
        row_names(record.table, rows),
        colouring and colouring.take(rows),
        kind="scattergl" if len(rows) > DETAIL_ROWS else "scatter",
        size=point_size(len(rows)) * (0.6 if dimensions == 3 else 1),
        most_classes=_MAP_LEGEND_CLASSES,
    )
    layout = map_layout(record, dimensions)["layout"]
    if colouring and colouring.levels and len(colouring.levels) > LEGEND_CLASSES:
        title, count = literal(colouring.name, 30), len(colouring.levels)
        if count > _MAP_LEGEND_CLASSES:
            title += f"<br>the largest {_MAP_LEGEND_CLASSES} of {count:,}"
        # Beside the map a legend scrolls, and above it would crowd the points out.
        beside = {"orientation": "v", "y": 1, "yanchor": "top", "itemsizing": "constant"}
        layout["legend"] = {**beside, "title": {"text": title}}
    if len(rows) < record.input_rows:
        layout["title"]["text"] += f", on a sample of {len(rows):,} of {record.input_rows:,} rows"
    return {"data": traces, "layout": layout}
