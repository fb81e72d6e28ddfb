"""Figures on clusters: their gaps, their places on the map, and their agreement with classes."""

import numpy as np

from lowdim._core.sampling import sample_rows
from lowdim._core.wording import percent, plural
from lowdim._findings.agreement import ClassAgreement
from lowdim._findings.clusters import ClusterFinding
from lowdim._findings.record import Reduction
from lowdim.plot._columns import Column, row_names
from lowdim.plot._points import map_coordinates, map_layout, point_traces
from lowdim.plot._style import (
    BLUE,
    FAINT,
    ORANGE,
    PAPER,
    SEQUENTIAL,
    Spec,
    colour_bar,
    figure,
    heat_map,
    named_axis,
    ranked_bars,
    rule,
    translucent,
)
from lowdim.plot._text import literal

MOST_CLUSTERS = 48
"""Beyond this many, figures and the page show the largest."""

_BOUNDARIES, _CLASSES, _COUNTED_CELLS = 12, 40, 400
_MAP_ROWS = 2_500


def gaps(finding: ClusterFinding) -> Spec:
    """The weakest boundaries or, for one cloud, the strongest that was tried."""
    from lowdim._clusters.judge import REAL

    weakest = sorted(finding.boundaries, key=lambda each: each.strength)[:_BOUNDARIES]
    names = [f"{each.pair[0] + 1} and {each.pair[1] + 1}" for each in weakest]
    strengths = [each.strength for each in weakest] or [finding.nearest_miss]
    texts = [f"{strength:.1f}" if strength > 0 else "no gap" for strength in strengths]
    spec = ranked_bars(
        f"The weakest gaps between {finding.noun}s" if weakest else "The clearest gap in the data",
        names or ["Best cut"],
        np.maximum(strengths, 0),
        texts,
        colours=[BLUE if strength >= REAL else FAINT for strength in strengths],
        unit="How much thinner the rows are there, in standard errors",
    )
    spec["data"][0] |= {"textposition": "outside", "cliponaxis": False}
    spec["layout"]["xaxis"]["range"] = [0, 1.15 * max(*strengths, 1.5 * REAL)]
    spec["layout"]["shapes"] = [rule("x", REAL, ORANGE)]
    return spec


def cluster_map(record: Reduction, clusters: Column) -> Spec:
    """A small map by cluster, with each one's number at its middle."""
    rows = sample_rows(len(clusters.values), _MAP_ROWS)
    places, shown = map_coordinates(record)[rows, :2], clusters.take(rows)
    traces = point_traces(places, row_names(record.table, rows), shown, size=4, legend=False)
    numbers = [
        dict(zip("xy", np.median(places[shown.values == at], axis=0), strict=True))
        | {"text": f"<b>{at + 1}</b>", "font": {"size": 14}, "bgcolor": translucent(PAPER, 0.75)}
        for at in np.unique(shown.values)[:MOST_CLUSTERS]
    ]
    own = {"title": {"text": "Where they lie"}, "height": 460, "annotations": numbers}
    return {"data": traces, "layout": map_layout(record, 2)["layout"] | own}


def agreement(found: ClassAgreement) -> Spec:
    """Clusters down and classes across, shaded by each class's share of the cluster."""
    counts = found.counts[:MOST_CLUSTERS]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    largest = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[:_CLASSES])
    # Each class stands under the cluster that holds most of it, so agreement is a diagonal.
    order = largest[np.argsort(counts[:, largest].argmax(axis=0), kind="stable")]
    counts, shares = counts[:, order], shares[:, order]
    clusters = [str(at + 1) for at in range(len(counts))]
    classes = [found.classes[at] for at in order]

    def tell(cluster: str, name: str, at: tuple[int, int]) -> str:
        return f"{name}: {plural(counts[at], 'row')}, {percent(shares[at])} of cluster {cluster}"

    cells = heat_map(shares, clusters, classes, tell, colorscale=SEQUENTIAL, zmin=0, zmax=1)
    cells |= colour_bar("Share of the cluster") | {"showscale": counts.size > _COUNTED_CELLS}
    if counts.size <= _COUNTED_CELLS:
        texts = [[f"{count:,}" if count else "" for count in line] for line in counts]
        cells |= {"text": texts, "texttemplate": "%{text}", "textfont": {"size": 11}}
    return figure(
        "Clusters against classes",
        [cells],
        height=max(460, 140 + 16 * len(clusters)),
        xaxis=named_axis(classes, 16, title={"text": literal(found.target, 40)}),
        yaxis=named_axis(clusters, autorange="reversed", title={"text": "Cluster"}),
    )
