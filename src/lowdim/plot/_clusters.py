"""Figures on clusters: their gaps, their places on the map, and their agreement with classes."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array
from lowdim._core.wording import percent, plural
from lowdim._findings.agreement import ClassAgreement
from lowdim._findings.clusters import ClusterFinding
from lowdim._findings.record import Reduction
from lowdim.plot._columns import Column, row_names
from lowdim.plot._points import map_coordinates, map_layout, point_traces
from lowdim.plot._style import (
    BLUE,
    FAINT,
    MUTED,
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
# In shares of the map's side: the room that a number needs, and how far it goes to find that.
_CLEARANCE, _COVERING = 0.04, 0.3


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
    """A small map by cluster, with each one's number beside it."""
    rows = sample_rows(len(clusters.values), _MAP_ROWS)
    places, shown = map_coordinates(record)[rows, :2], clusters.take(rows)
    traces = point_traces(places, row_names(record.table, rows), shown, size=4, legend=False)
    numbers = list(_numbers(places, shown.values))
    own = {"title": {"text": "Where they lie"}, "height": 460, "annotations": numbers}
    return {"data": traces, "layout": map_layout(record, 2)["layout"] | own}


def _numbers(places: Array, codes: Array) -> Iterator[Spec]:
    """Each cluster's number on the nearest free ground, with a line to one of its central rows."""
    low, sides = places.min(axis=0), np.ptp(places, axis=0)
    sides = np.maximum(sides, sides.max() / 1e9 or 1)
    points = (places - low) / sides
    spots = np.mgrid[-0.06:1.06:75j, -0.06:1.06:75j].reshape(2, -1).T
    penalties = _COVERING * (KDTree(points).query(spots)[0] < _CLEARANCE)
    # A small cluster has the fewest places near it, so it chooses first.
    for code in np.unique(codes)[:MOST_CLUSTERS][::-1]:
        own = points[codes == code]
        from_middle = np.linalg.norm(own - np.median(own, axis=0), axis=1)
        core = own[from_middle <= np.median(from_middle)]
        distances, nearest = KDTree(core).query(spots)
        best = np.argmin(distances + penalties)
        penalties[np.linalg.norm(spots - spots[best], axis=1) < 1.5 * _CLEARANCE] += 1
        (x, y), (ax, ay) = low + sides * np.array([core[nearest[best]], spots[best]])
        line = {"showarrow": True, "arrowhead": 0, "arrowwidth": 1, "arrowcolor": MUTED}
        yield {
            **{"x": x, "y": y, "ax": ax, "ay": ay, "axref": "x", "ayref": "y", **line},
            "text": f"<b>{code + 1}</b>",
            "font": {"size": 14},
            "bgcolor": translucent(PAPER, 0.75),
        }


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
