"""Figures of the findings: components, unusual rows, drivers and the tests against noise."""

import numpy as np

from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array
from lowdim._core.wording import percent, plural
from lowdim._findings.components import Decomposition
from lowdim._findings.drivers import Drivers
from lowdim._findings.noise import ParallelAnalysis
from lowdim._findings.outliers import Outliers
from lowdim._findings.record import Reduction
from lowdim.plot._columns import row_names
from lowdim.plot._points import DETAIL_ROWS, axis_titles, target_points
from lowdim.plot._style import (
    BLUE,
    DIVERGING,
    FAINT,
    INK,
    MUTED,
    ORANGE,
    PAPER,
    Spec,
    axis,
    colour_bar,
    count_axis,
    figure,
    heat_map,
    hover,
    named_axis,
    ranked_bars,
    rule,
    translucent,
)
from lowdim.plot._text import literal, literals

_ARROWS = 8
_LABEL_SIZE = (0.28, 0.055)
_USUAL_SHARE = 0.95
_LOADING_AXES = 9
_LOADING_COLUMNS = 18
_NAMED_OUTLIERS, _FARTHEST_LIMIT, _LINEAR_SPAN = 5, 3, 30


def scree(components: Decomposition) -> Spec:
    kept = len(components.axes)
    shares = components.variance_shares[: max(30, kept + kept // 2)]
    bars = [
        {
            "type": "bar",
            "name": name,
            **_by_component(part, first),
            "marker": {"color": colour, "line": {"width": 0}},
        }
        for name, part, first, colour in (
            ("Kept", shares[:kept], 1, BLUE),
            ("Left out", shares[kept:], kept + 1, FAINT),
        )
        if len(part)
    ]
    return figure(
        "Variance in each component",
        bars,
        showlegend=True,
        barmode="overlay",
        xaxis=count_axis("Component", len(shares)),
        yaxis=axis("Share of the variance", tickformat="~%"),
        shapes=[rule("x", kept + 0.5)],
        bargap=0.2 if len(shares) < 60 else 0,
    )


def variance_kept(components: Decomposition) -> Spec:
    kept = len(components.axes)
    totals = np.cumsum(components.variance_shares)
    curve = {
        "type": "scatter",
        "mode": "lines+markers" if len(totals) <= 40 else "lines",
        **_by_component(totals),
        "line": {"color": BLUE},
        "marker": {"size": 5},
    }
    cut = {
        "type": "scatter",
        "mode": "markers+text",
        "x": [kept],
        "y": [float(totals[kept - 1])],
        "text": [f" {percent(totals[kept - 1], 1)} with {plural(kept, 'dimension')} "],
        "textposition": "bottom right" if kept <= 0.55 * len(totals) else "top left",
        "cliponaxis": False,
        "marker": {"color": ORANGE, "size": 11},
        "hoverinfo": "skip",
    }
    needed = int(np.searchsorted(totals, _USUAL_SHARE)) + 1
    takes = f"takes {needed:,}" if needed <= len(totals) else f"takes more than {len(totals):,}"
    level = {
        "type": "scatter",
        "mode": "lines",
        "name": f"{percent(_USUAL_SHARE)} {takes}",
        "x": [0.5, len(totals) + 0.5],
        "y": [_USUAL_SHARE] * 2,
        "line": {"color": MUTED, "width": 1.2, "dash": "dash"},
        "hoverinfo": "skip",
    }
    return figure(
        "Variance kept against dimensions",
        [curve | {"showlegend": False}, cut | {"showlegend": False}, level],
        xaxis=count_axis("Dimensions kept", len(totals)),
        yaxis=axis("Share of the variance", tickformat="~%", range=[0, 1.05]),
        shapes=[rule("x", kept)],
        showlegend=True,
    )


def recall_by_dimensions(recalls: dict[int, float], metric: str) -> Spec:
    counts, shares = list(recalls), list(recalls.values())
    curve = {
        "type": "scatter",
        "mode": "lines+markers+text",
        "x": counts,
        "y": shares,
        "text": [percent(share) for share in shares],
        "textposition": "top center",
        "cliponaxis": False,
        "line": {"color": BLUE},
        "marker": {"size": 8, "color": [*[BLUE] * (len(counts) - 1), ORANGE]},
        "hovertemplate": "%{x}: %{y:.1%}<extra></extra>",
    }
    return figure(
        "Neighbours kept against dimensions",
        [curve],
        xaxis=axis("Dimensions kept", type="log", tickvals=counts, showgrid=False),
        yaxis=axis(f"Nearest rows kept ({metric})", tickformat="~%", range=[0, 1.1]),
    )


def biplot(record: Reduction, components: Decomposition) -> Spec:
    rows = sample_rows(len(record.reduced), DETAIL_ROWS)
    scores = record.reduced[rows, :2]
    # Stretching each axis's loadings as its scores are stretched keeps the arrows' directions true.
    directions = components.axes[:2].T * scores.std(axis=0)
    strength = np.linalg.norm(components.loadings[:2], axis=0)
    ranked = np.argsort(-strength, kind="stable")[: 5 * _ARROWS]
    reach = np.maximum(np.quantile(np.abs(scores), 0.99, axis=0), 1e-300)
    tips = directions[ranked] / max(np.max(np.abs(directions[ranked]) / reach), 1e-300)
    legible = _apart(tips / np.maximum(np.ptp(scores, axis=0), 1e-300))
    columns, tips = ranked[legible], tips[legible]
    annotations = []
    for column, (x, y) in zip(columns, tips.tolist(), strict=True):
        origin = {"ax": 0, "ay": 0, "axref": "x", "ayref": "y"}
        arrow = {"showarrow": True, "arrowhead": 2, "arrowwidth": 1.2, "arrowcolor": INK}
        label = {
            "text": literal(record.preparation.names[column], 24),
            "yanchor": "bottom" if y > 0 else "top",
            "bgcolor": translucent(PAPER, 0.75),
        }
        annotations += [{"x": x, "y": y, "text": "", **origin, **arrow}, {"x": x, "y": y, **label}]
    titles = literals(axis_titles(record))
    return figure(
        "Rows and columns together",
        target_points(record, rows, scores),
        height=520,
        xaxis=axis(titles[0]),
        yaxis=axis(titles[1]),
        annotations=annotations,
    )


def loadings(record: Reduction, components: Decomposition) -> Spec:
    count = min(len(components.axes), _LOADING_AXES)
    each = _LOADING_COLUMNS // count
    leading = np.concatenate([components.heaviest(axis)[:each] for axis in range(count)])
    everything = [*leading.tolist(), *components.heaviest(0).tolist()]
    columns = list(dict.fromkeys(everything))[:_LOADING_COLUMNS]
    values = components.loadings[:count, columns].T
    names = [record.preparation.names[column] for column in columns]
    axes = record.reduced_names[:count]
    cells = heat_map(
        values, names, axes, lambda name, axis, at: f"{name} on {axis}: {values[at]:.3g}"
    )
    cells |= {"zmid": 0, "colorscale": DIVERGING, **colour_bar("Loading")}
    return figure(
        "What each axis is made of",
        [cells],
        height=min(520, 160 + 28 * len(names)),
        xaxis=named_axis(axes, **_part("first", count, len(components.axes), "axes")),
        yaxis=named_axis(
            names,
            autorange="reversed",
            ticklabelstandoff=6,
            **_part("heaviest", len(names), components.axes.shape[1], "columns"),
        ),
    )


def _part(which: str, shown: int, total: int, nouns: str) -> Spec:
    """The title of an axis that holds only some of what there is."""
    return axis(f"The {which} {shown} of {total:,} {nouns}") if shown < total else {}


def outliers(record: Reduction, unusual: Outliers) -> Spec:
    """The unusual rows beside the others, on axes that fit the rows and not the limits."""
    found = unusual.rows
    names = literals(row_names(record.table, np.array([row.row for row in found], dtype=int)), 24)
    places = np.array([[row.t2, row.residual] for row in found] + unusual.usual).reshape(-1, 2)
    limits = unusual.t2_limit, unusual.residual_limit
    titles = "Distance along the kept axes (T²)", "Distance off them (residual)"
    layout: Spec = {"shapes": [], "showlegend": True}
    shares = np.zeros(places.shape)
    for at, letter in enumerate("xy"):
        values, limit = places[:, at], limits[at]
        middle, top = np.quantile(values, [0.5, 1]) if len(values) else (0, 0)
        # Long tails raise a limit so far that the rows would shrink to a speck beside it.
        if 0 < limit < _FARTHEST_LIMIT * top:
            layout["shapes"].append(rule(letter, limit))
            top = max(top, limit)
        if 0 < _LINEAR_SPAN * middle < top:
            # A logarithmic axis has no place for 0, so the nearest rows gather at its foot.
            values[:] = values.clip(min=middle / _LINEAR_SPAN)
            shares[:, at] = np.log(values) / np.log(top / values.min())
            scale: Spec = {"type": "log", **({"dtick": 1} if top > 100 * values.min() else {})}
        else:
            shares[:, at], scale = values / (top or 1), {"rangemode": "tozero"}
        layout[f"{letter}axis"] = axis(titles[at], **scale)
    named = _apart(shares[: len(found)])[:_NAMED_OUTLIERS]
    others = {
        "type": "scatter",
        "mode": "markers",
        "name": "Other rows",
        **dict(zip("xy", places[len(found) :].T, strict=True)),
        "marker": {"color": FAINT, "size": 5},
        "hoverinfo": "skip",
    }
    points = {
        "type": "scatter",
        "mode": "markers+text",
        "name": "Unusual",
        **dict(zip("xy", places[: len(found)].T, strict=True)),
        "text": [name if at in named else "" for at, name in enumerate(names)],
        "textposition": "top center",
        "textfont": {"size": 11},
        "cliponaxis": False,
        "marker": {"color": ORANGE, "size": 8, "opacity": 0.85},
        **hover(names),
    }
    return figure("Unusual rows", [others, points], height=420, **layout)


def drivers(found: Drivers) -> Spec:
    names, shares = list(found.shares), list(found.shares.values())
    title, unit = "The columns that the map follows", "Share explained by place on the map"
    title = title if found.beyond_chance else "Found no column beyond chance"
    spec = ranked_bars(title, names, shares, [*map(percent, shares)], colours=BLUE, unit=unit)
    spec["layout"]["xaxis"] |= {"range": [0, 1], "tickformat": ".0%"}
    # In the report, a click on a bar colours the map by its column.
    spec["layout"]["meta"] = {"columns": names}
    return spec


def parallel_analysis(test: ParallelAnalysis) -> Spec:
    shown = max(12, 2 * test.real_components)
    # Beside a dominant component, the weakest real one would lie flat on the noise.
    steep = test.shares[0] > 20 * test.shares[max(test.real_components - 1, 0)]
    scale = (
        {"type": "log"} if steep and test.shares[:shown].min() > 1e-9 else {"rangemode": "tozero"}
    )
    curves = [
        {
            "type": "scatter",
            "mode": "lines+markers" if shown <= 40 else "lines",
            "name": name,
            **_by_component(shares[:shown]),
            "line": line,
            "marker": {"size": 5},
        }
        for name, shares, line in (
            ("Your data", test.shares, {"color": BLUE}),
            ("Needed to beat noise", test.noise_shares, {"color": MUTED, "dash": "dash"}),
        )
    ]
    return figure(
        "Components against noise",
        curves,
        height=420,
        xaxis=count_axis("Component", len(test.shares[:shown])),
        yaxis=axis("Share of the variance", tickformat="~%", **scale),
        shapes=[rule("x", test.real_components + 0.5)],
    )


def _by_component(shares: Array, first: int = 1) -> Spec:
    positions = np.arange(len(shares)) + first
    return {"x": positions, "y": shares, "hovertemplate": "%{x}: %{y:.2%}<extra></extra>"}


def _apart(places: Array) -> list[int]:
    """The first of these places, in shares of the plot's sides, whose labels would not collide."""
    chosen: list[int] = []
    for position, place in enumerate(places):
        collides = (np.abs(places[chosen] - place) < _LABEL_SIZE).all(axis=1).any()
        if len(chosen) < _ARROWS and not collides:
            chosen.append(position)
    return chosen
