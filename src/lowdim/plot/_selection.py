"""Figures of a selection of features."""

import numpy as np

from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array
from lowdim._core.wording import capitalised, number
from lowdim._findings.record import Reduction
from lowdim._findings.selection import Selection
from lowdim.plot._columns import Column, named_column, row_names
from lowdim.plot._points import DETAIL_ROWS, point_traces, target_points
from lowdim.plot._style import (
    BLUE,
    DIVERGING,
    FAINT,
    Spec,
    axis,
    colour_bar,
    figure,
    heat_map,
    named_axis,
    panels,
    ranked_bars,
    scene,
)
from lowdim.plot._text import literal

RANKED_FEATURES = 30
PANELS = 24
ROWS_IN_3D = 5 * DETAIL_ROWS


def correlations(selection: Selection) -> Spec:
    names, values = selection.correlation_names, selection.correlations
    cells = heat_map(values, names, names, lambda a, b, at: f"{a}<br>{b}<br>{values[at]:.3f}")
    cells |= {"zmin": -1, "zmax": 1, "colorscale": DIVERGING, "showscale": False}
    cells |= {"texttemplate": "%{z:.2f}", "xgap": 1, "ygap": 1, **colour_bar("Correlation")}
    return figure(
        "Correlations",
        [cells],
        height=min(900, 220 + 30 * len(names)),
        xaxis=named_axis(names, 18),
        yaxis=named_axis(names, 18, autorange="reversed", ticklabelstandoff=6),
        meta={"min_width": 140 + 34 * len(names)},
    )


def relevance(selection: Selection) -> Spec:
    verdicts = selection.verdicts[:RANKED_FEATURES]
    scores = [verdict.score or 0.0 for verdict in verdicts]
    alone = "How closely each feature follows the target"
    return ranked_bars(
        "How much each feature helps to predict the target" if selection.own_verdict else alone,
        [verdict.name for verdict in verdicts],
        scores,
        [number(score, 3) for score in scores],
        colours=[BLUE if verdict.kept else FAINT for verdict in verdicts],
        unit=literal(capitalised(selection.measure)),
    )


def panel_rows(count: int) -> int:
    """The most rows that each of so many panels shows."""
    return min(DETAIL_ROWS, 6 * DETAIL_ROWS // count)


def features_against_target(record: Reduction, selection: Selection, target: Column) -> Spec:
    features = _kept_features(record, selection, PANELS)
    rows = sample_rows(len(target.values), panel_rows(len(features)))
    names, heights = row_names(record.table, rows), _heights(target)[rows]
    classes = target.take(rows) if target.levels else None
    contents = []
    for feature in features:
        coordinates = np.column_stack([feature.values[rows], heights])
        traces = point_traces(coordinates, names, classes, legend=False)
        contents.append((traces, axis(literal(feature.name, 32)), _target_axis(target)))
    return panels("Each kept feature against the target", contents, columns=3, height=300)


def target_in_3d(record: Reduction, selection: Selection, target: Column) -> Spec:
    first, second = _kept_features(record, selection, 2)
    rows = sample_rows(len(target.values), ROWS_IN_3D)
    coordinates = np.column_stack([first.values, second.values, _heights(target)])[rows]
    axes = scene(
        axis(literal(first.name, 24)), axis(literal(second.name, 24)), _target_axis(target)
    )
    traces = target_points(record, rows, coordinates, size=3)
    return figure("The top two features against the target", traces, height=520, scene=axes)


def _kept_features(record: Reduction, selection: Selection, count: int) -> list[Column]:
    """In the user's units, but for encoded categories, which exist only once prepared."""
    names = [verdict.name for verdict in selection.verdicts if verdict.kept][:count]
    return [
        named_column(record, name)
        if name in record.table.features
        else Column(name, record.reduced[:, record.reduced_names.index(name)])
        for name in names
    ]


def _heights(target: Column) -> Array:
    """The target's values; classes become bands, shaken so that their points part."""
    if target.levels is None:
        return target.values
    shake = np.random.default_rng(0).uniform(-0.28, 0.28, len(target.values))
    return np.where(target.values < 0, np.nan, target.values + shake)


def _target_axis(target: Column) -> Spec:
    title = literal(target.name, 24)
    if target.levels is None:
        return axis(title)
    if len(target.levels) > 15:
        return axis(title, showticklabels=False)
    return axis(title, **named_axis(target.levels, 12))
