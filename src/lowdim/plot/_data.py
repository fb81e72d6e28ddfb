"""Figures of the table as it was read."""

from itertools import combinations, pairwise
from math import comb

import numpy as np
from scipy import sparse

from lowdim._core.sampling import sample_rows
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._core.wording import digits_apart, number, percent, plural
from lowdim.plot._columns import (
    Column,
    Record,
    leading_features,
    row_names,
    table_of,
    target_column,
)
from lowdim.plot._points import DETAIL_ROWS, point_traces
from lowdim.plot._style import (
    BLUE,
    ORANGE,
    Spec,
    axis,
    class_colours,
    figure,
    hover,
    panels,
    ranked_bars,
)
from lowdim.plot._text import literal, literals

PAIRED_FEATURES = 4

_BINS = 24
_ALL_HISTOGRAMS = 40
_RANKED_BARS = 25


def histogram_names(source: Record | Table) -> list[str]:
    features, target = table_of(source).features, target_column(source)
    if len(features) > _ALL_HISTOGRAMS:
        features = leading_features(source)
    return [*features, target.name] if target and target.levels is None else features


def histograms(columns: list[Column]) -> Spec:
    contents = []
    for column in columns:
        title = literal(column.name, 24)
        x_axis = axis(title, showgrid=False, showline=True, nticks=4, tickangle=0)
        contents.append(([_histogram(column.values)], x_axis, {"visible": False}))
    return panels("How each column is spread", contents, columns=5, height=140)


def class_counts(target: Column, levels: list[str]) -> Spec:
    counts = np.bincount(target.values[target.values >= 0], minlength=len(levels))
    texts = [f"{count:,} ({percent(count / counts.sum())})" for count in counts]
    title, colours = "Rows in each class", class_colours(len(levels))
    if len(levels) <= _RANKED_BARS:
        return ranked_bars(title, levels, counts, texts, colours=colours, unit="Rows")
    order = np.argsort(-counts, kind="stable")
    names = literals(levels)
    bars = {
        "type": "bar",
        "y": counts[order],
        "marker": {"color": [colours[code] for code in order], "line": {"width": 0}},
        **hover([f"{names[code]}: {texts[code]}" for code in order]),
    }
    x_axis = axis(f"{len(levels):,} classes, the largest first", showticklabels=False)
    return figure(title, [bars], xaxis=x_axis, yaxis=axis("Rows"))


def paired_rows(columns: int) -> int:
    """The most rows that the pairs of so many columns show."""
    return min(DETAIL_ROWS, 4 * DETAIL_ROWS // comb(columns, 2))


def pairs(table: Table, columns: list[Column], target: Column | None) -> Spec:
    couples = list(combinations(columns, 2))
    rows = sample_rows(table.X.shape[0], paired_rows(len(columns)))
    names, colouring = row_names(table, rows), target and target.take(rows)
    contents = []
    for position, (across, up) in enumerate(couples):
        coordinates = np.column_stack([across.values[rows], up.values[rows]])
        traces = point_traces(coordinates, names, colouring, size=4, legend=position == 0)
        x_axis = axis(literal(across.name, 30), nticks=5, tickangle=0)
        contents.append((traces, x_axis, axis(literal(up.name, 26), nticks=5)))
    return panels("The leading features in pairs", contents, columns=3, height=270)


def missing_counts(table: Table) -> Array:
    """Each feature's number of missing cells."""
    X, width = table.X, len(table.features)
    if X.dtype.kind != "f":
        return np.zeros(width, dtype=int)
    if sparse.issparse(X):
        return np.bincount(X.indices[np.isnan(X.data)], minlength=width)
    return np.asarray(np.isnan(X).sum(axis=0))


def missing_cells(table: Table) -> Spec:
    counts, rows = missing_counts(table), table.X.shape[0]
    worst = np.argsort(-counts, kind="stable")[: min(_RANKED_BARS, np.count_nonzero(counts))]
    gapped = int(np.count_nonzero(counts))
    return ranked_bars(
        "Missing cells" + f": the worst {len(worst)} of {gapped:,} columns" * (len(worst) < gapped),
        [table.features[column] for column in worst],
        counts[worst],
        [f"{count:,} ({percent(count / rows)})" for count in counts[worst]],
        colours=ORANGE,
        unit="Rows without a value" if counts.any() else "No cell is missing",
    )


def _histogram(values: Array) -> Spec:
    """Bars counted here, so that a figure holds two dozen numbers and not every row."""
    present = values[np.isfinite(values)]
    low, high = (present.min(), present.max()) if len(present) else (0, 0)
    if (high - low <= 2 * _BINS and np.all(present == present.round())) or low == high:
        centres, counts = np.unique(present, return_counts=True)
        digits = digits_apart(centres, 4)
        spans, width = [number(centre, digits) for centre in centres], 0.9
    else:
        step = (high - low) / _BINS
        positions = np.minimum((present - low) // step, _BINS - 1).astype(int)
        centres, counts = low + step * (np.arange(_BINS) + 0.5), np.bincount(positions)
        edges = low + step * np.arange(_BINS + 1)
        digits = digits_apart(edges, 4)
        spans = [f"{number(a, digits)} to {number(b, digits)}" for a, b in pairwise(edges)]
        width = 0.9 * step
    return {
        "type": "bar",
        "x": centres,
        "y": counts,
        "width": float(width),
        "marker": {"color": BLUE, "line": {"width": 0}},
        "showlegend": False,
        **hover([f"{span}: {plural(n, 'row')}" for span, n in zip(spans, counts, strict=True)]),
    }
