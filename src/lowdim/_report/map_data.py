"""The rows behind the page's map, and what a reader must be told about them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lowdim._compare.record import Comparison
from lowdim._core.matrices import dense
from lowdim._core.table import Table
from lowdim._core.wording import plural
from lowdim._findings.record import Reduction
from lowdim._report.excerpt import Excerpt, choose_excerpt
from lowdim._report.neighbours import neighbour_data
from lowdim._report.packing import Packer
from lowdim.plot._columns import (
    Column,
    Record,
    cluster_column,
    map_axes,
    side_column,
    target_column,
)
from lowdim.plot._images import picture, pixel_range
from lowdim.plot._points import (
    axis_titles,
    kind_of,
    map_coordinates,
    map_layout,
    native_dimensions,
    point_size,
)
from lowdim.plot._style import BLUE, FAINT, INK, PAPER, VIRIDIS, class_colours

_SIDE_COLUMN_BYTES = 3_000_000
_MOST_COLOURS = 500
_THUMBNAIL_SIDE = 32


def map_data(record: Record, packer: Packer) -> tuple[dict[str, Any], list[str]]:
    """What assets/rows.js and assets/map.js read, and the caveats to print under the map."""
    table, cells = record.table, choose_excerpt(record)
    rows, coordinates = cells.rows, map_coordinates(record)
    side_columns = _side_columns(record, cells, packer)
    neighbours = neighbour_data(record, cells, packer)
    data = {
        "count": len(rows),
        "positions": packer.array(table.places[rows].astype(np.uint32)),
        "coordinates": [packer.array(axis.astype(np.float64)) for axis in coordinates[rows].T],
        "axisNames": map_axes(record)[1],
        "layouts": {n: map_layout(record, n)["layout"] for n in range(2, coordinates.shape[1] + 1)},
        "axisTitles": axis_titles(record),
        "showsUnits": kind_of(record).has_units,
        "equalAxes": kind_of(record).keeps_distances,
        "dimensions": native_dimensions(record),
        "pointSize": point_size(len(rows)),
        "id": table.id_name,
        "target": table.target_name,
        "carried": table.carried,
        "clusters": (clusters := cluster_column(record)) and clusters.name,
        "leadingFeature": None,
        "sideColumns": side_columns,
        "features": [table.features[column] for column in cells.columns],
        "cells": packer.array(cells.values),
        "step": cells.step,
        "pictures": _pictures(table, cells, packer),
        "neighbours": neighbours,
        "recall": None,
        "colours": {
            "classes": class_colours(_MOST_COLOURS),
            "scale": VIRIDIS,
            "plain": BLUE,
            "missing": FAINT,
            "ink": INK,
            "paper": PAPER,
        },
    }
    if isinstance(record, Reduction):
        data["recall"] = packer.array(record.quality.row_recall[rows].astype(np.float32))
        if record.drivers and not record.drivers.anonymous:
            data["leadingFeature"] = next(iter(record.drivers.shares))
    caveats = [*_shape_caveats(record), *_size_caveats(record, cells, len(side_columns))]
    if neighbours.get("approximate"):
        caveats.append("Neighbours are found in a compressed copy of the rows, so are approximate.")
    return data, caveats


def _side_columns(record: Record, cells: Excerpt, packer: Packer) -> list[dict[str, Any]]:
    """The id, the target and the clusters, then the others while there is room, carried first."""
    table = record.table
    essential = (
        [side_column(table.other_columns[table.id_name], classes=True)] if table.id_name else []
    )
    essential += filter(None, [target_column(record), cluster_column(record)])
    packed = [_packed(column.take(cells.rows), packer) for column in essential]
    limit = packer.size + _SIDE_COLUMN_BYTES
    for series in sorted(table.other_columns, key=lambda one: one.name not in table.carried):
        if series.name not in (table.id_name, table.target_name) and packer.size < limit:
            packed.append(_packed(side_column(series.gather(cells.rows)), packer))
    return packed


def _packed(column: Column, packer: Packer) -> dict[str, Any]:
    if column.levels is None:
        return {"name": column.name, "values": packer.array(column.values)}
    # Levels of rows that the page leaves out could outweigh the rest of it.
    used, codes = np.unique(column.values, return_inverse=True)
    if len(column.levels) > _MOST_COLOURS:
        levels = [column.levels[code] for code in used if code >= 0]
        column = Column(column.name, codes - (used[0] < 0), levels)
    values = packer.array(column.values.astype(np.int32))
    return {"name": column.name, "values": values, "levels": packer.texts(column.levels or [])}


def _pictures(table: Table, cells: Excerpt, packer: Packer) -> dict[str, Any] | None:
    """The cells serve as pictures if the page has them all; otherwise it gets thumbnails."""
    if table.image_shape is None:
        return None
    limits = pixel_range(table)
    if len(cells.columns) == len(table.features):
        return {"shape": table.image_shape, "range": [limit / cells.step for limit in limits]}
    thumbnails = []
    for row in cells.rows:
        image = picture(dense(table.X[[row]]), table.image_shape, limits)
        image.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
        thumbnails.append(np.asarray(image))
    pixels = packer.array(np.stack(thumbnails))
    return {"shape": thumbnails[0].shape, "range": [0, 255], "pixels": pixels}


def _shape_caveats(record: Record) -> Iterator[str]:
    if isinstance(record, Comparison):
        yield "This map is for orientation only; no score was measured on it."
    elif len(record.reduced_names) > 3:
        dimensions = plural(len(record.reduced_names), "dimension")
        yield f"These are the first of {dimensions}: rows that overlap here may differ in the rest."
    if len(map_axes(record)[1]) == 1:
        yield "There is one dimension: points are spread up and down only to part them."


def _size_caveats(record: Record, cells: Excerpt, side_columns: int) -> Iterator[str]:
    table = record.table
    total = record.total_rows if isinstance(record, Reduction) else record.source.X.shape[0]
    if len(cells.rows) < total:
        yield f"The map shows a sample of {len(cells.rows):,} of the {total:,} rows."
        yield "Neighbours are sought within it."
    held = len(cells.columns) + side_columns
    columns = len(table.features) + table.other_columns.width + bool(cluster_column(record))
    if held < columns:
        yield f"To stay small, this page holds {held:,} of the {columns:,} columns."
    if cells.rounded:
        yield "Values in this page are rounded to seven digits."
