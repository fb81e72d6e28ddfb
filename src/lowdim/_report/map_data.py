"""The rows behind the page's map, and what a reader must be told about them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from lowdim._blocks.threads import map_blocks
from lowdim._compare.record import Comparison
from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._core.wording import plural
from lowdim._findings.anonymous import anonymous_columns
from lowdim._findings.record import Reduction
from lowdim._report.excerpt import Excerpt, choose_excerpt
from lowdim._report.neighbours import neighbour_data
from lowdim._report.packing import Packer
from lowdim._tables.names import free_name
from lowdim.plot._colours import KINDS, KNOTS, colour_scales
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
    map_title,
    native_dimensions,
    point_size,
)
from lowdim.plot._style import BLUE, FAINT, INK, PAPER, VIRIDIS, class_colours

_SIDE_COLUMN_BYTES = 3_000_000
_MOST_COLOURS = 500
_THUMBNAIL_SIDE = 32
_SCALES_AT_ONCE = 200
_EXAMINED_TEXTS, _FEWEST_WORDS = 500, 4
_EXACT_IN_FLOATS = 2**53


def map_data(record: Record, packer: Packer) -> tuple[dict[str, Any], list[str]]:
    """What assets/rows.js and assets/map.js read, and the caveats to print under the map."""
    table, cells = record.table, choose_excerpt(record)
    rows, coordinates = cells.rows, map_coordinates(record)
    features = [table.features[column] for column in cells.columns]
    anonymous = anonymous_columns(table)
    text = _text_column(table, is_embedded=bool(anonymous))
    side_columns = _side_columns(record, cells, text, packer)
    neighbours = neighbour_data(record, cells, packer)
    sample_caveats = list(_sample_caveats(record, cells))
    taken = [*table.other_columns.columns, *table.features, *map_axes(record)[1]]
    data = {
        "title": map_title(record),
        "count": len(rows),
        "isSample": bool(sample_caveats),
        "positions": packer.array(table.places[rows].astype(np.uint32)),
        "rowColumn": free_name("row", taken),
        "coordinates": [packer.array(axis.astype(np.float64)) for axis in coordinates[rows].T],
        "axisNames": map_axes(record)[1],
        "axisTitles": axis_titles(record),
        "showsUnits": kind_of(record).has_units,
        "equalAxes": kind_of(record).keeps_distances,
        "dimensions": native_dimensions(record),
        "pointSize": point_size(len(rows)),
        "id": table.id_name,
        "text": text,
        "target": table.target_name,
        "carried": table.carried,
        "clusters": (clusters := cluster_column(record)) and clusters.name,
        "leadingFeature": None,
        "sideColumns": side_columns,
        "features": features,
        "anonymous": packer.array(np.array([name in anonymous for name in features], np.uint8)),
        "cells": packer.array(cells.values),
        "step": cells.step,
        "scales": packer.array(_scales(cells.values, cells.step)),
        "pictures": _pictures(table, cells, packer),
        "neighbours": neighbours,
        "recall": None,
        "colours": {
            "classes": class_colours(_MOST_COLOURS),
            "scale": VIRIDIS,
            "kinds": KINDS,
            "plain": BLUE,
            "missing": FAINT,
            "ink": INK,
            "paper": PAPER,
        },
    }
    if isinstance(record, Reduction):
        data["recall"] = _recall(record, rows, packer)
        if record.drivers and not record.drivers.anonymous:
            data["leadingFeature"] = next(iter(record.drivers.shares))
    size_caveats = _size_caveats(record, cells, len(side_columns))
    caveats = [*_shape_caveats(record), *sample_caveats, *size_caveats]
    if neighbours.get("approximate"):
        caveats.append("Neighbours are found in a compressed copy of the rows, so are approximate.")
    return data, caveats


def _recall(record: Reduction, rows: Array, packer: Packer) -> dict[str, Any]:
    """Each row's share of neighbours kept, under a name that says where it was measured."""
    dimensions, metric = len(record.reduced_names), record.quality.metric
    name = "How faithfully placed"
    # Components are searched by cosine too, which is not the distance that the map shows.
    by_cosine = metric == "cosine" and record.components is not None
    if dimensions > native_dimensions(record) or by_cosine:
        name = f"Neighbours kept in {plural(dimensions, 'dimension')}" + ", by cosine" * by_cosine
    values = packer.array(record.quality.row_recall[rows].astype(np.float32))
    return {"name": name, "values": values, "dimensions": dimensions, "byCosine": by_cosine}


def _scales(X: Array, step: float = 1.0) -> Array:
    """A line for each column: its kind of colour scale, its least and most value, and its knots.

    The line is NaN for a column that holds one value throughout, and so would colour nothing.
    """

    def lines(start: int) -> Array:
        block = X[:, start : start + _SCALES_AT_ONCE]
        kinds, knots, ends = colour_scales(block)
        found = np.column_stack([kinds, ends * step, knots * step])
        flat = np.flatnonzero(ends[:, 0] == ends[:, 1])
        gaps = np.isnan(block[:, flat])
        found[flat[gaps.all(axis=0) | ~gaps.any(axis=0)]] = np.nan
        return found

    blocks = map_blocks(lines, range(0, X.shape[1], _SCALES_AT_ONCE))
    return np.vstack([np.empty((0, 3 + KNOTS)), *blocks])


def _text_column(table: Table, *, is_embedded: bool) -> str | None:
    """The column with the most words in a row, if they make sentences or were likely embedded."""
    rows, words = sample_rows(table.X.shape[0], _EXAMINED_TEXTS), {}
    for series in table.other_columns:
        if series.dtype == pl.String and series.name != table.target_name:
            texts = series.gather(rows).drop_nulls()
            if texts.n_unique() > len(texts) / (10 if is_embedded else 2):
                words[series.name] = texts.str.count_matches(r"\p{Han}|\S+").to_numpy().mean()
    if is_embedded and max(words.values(), default=0) < _FEWEST_WORDS:
        words.pop(table.id_name or "", None)
    name = max(words, key=words.__getitem__, default=None)
    return name if name and (is_embedded or words[name] >= _FEWEST_WORDS) else None


def _side_columns(
    record: Record, cells: Excerpt, text: str | None, packer: Packer
) -> list[dict[str, Any]]:
    """The id, the target and the clusters, then the others while there is room."""
    table, others = record.table, record.table.other_columns
    essential = [side_column(others[table.id_name], classes=True)] if table.id_name else []
    essential += filter(None, [target_column(record), cluster_column(record)])
    packed = [_packed(column.take(cells.rows), packer) for column in essential]
    limit = packer.size + _SIDE_COLUMN_BYTES
    for series in sorted(others, key=lambda one: (one.name not in table.carried, one.name != text)):
        if series.name not in (table.id_name, table.target_name) and packer.size < limit:
            packed.append(_packed(side_column(series.gather(cells.rows)), packer))
    for column in packed:
        if "levels" not in column:
            column["digits"] = _digits(others[column["name"]].gather(cells.rows), packer)
    return packed


def _digits(series: pl.Series, packer: Packer) -> dict[str, Any] | None:
    """Numbers as they are written, where a browser's 64-bit floats would print them otherwise."""
    is_long = (series.cast(pl.Float64).abs() >= _EXACT_IN_FLOATS).any()
    if series.dtype == pl.Float64 or (series.dtype.is_integer() and not is_long):
        return None
    return packer.texts(series.cast(pl.String).replace("NaN", "").fill_null("").to_list())


def _packed(column: Column, packer: Packer) -> dict[str, Any]:
    if column.levels is None:
        scale = packer.array(_scales(column.values[:, None]))
        return {"name": column.name, "values": packer.array(column.values), "scale": scale}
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
        yield f"The result has {dimensions}: rows that overlap here may differ in those not shown."
    if len(map_axes(record)[1]) == 1:
        yield "There is one dimension: points are spread up and down only to part them."


def _sample_caveats(record: Record, cells: Excerpt) -> Iterator[str]:
    if len(cells.rows) < record.input_rows:
        yield f"The map shows a sample of {len(cells.rows):,} of the {record.input_rows:,} rows."
        yield "Neighbours are sought within it, and each row keeps its number in the file."


def _size_caveats(record: Record, cells: Excerpt, side_columns: int) -> Iterator[str]:
    table = record.table
    held = len(cells.columns) + side_columns
    columns = len(table.features) + table.other_columns.width + bool(cluster_column(record))
    if held < columns:
        yield f"To stay small, this page holds {held:,} of the {columns:,} columns."
    if cells.rounded:
        yield "Values in this page are rounded to seven digits."
