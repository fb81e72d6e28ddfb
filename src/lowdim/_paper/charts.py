"""Which figures a result gets: its map, then the charts in the report's sections on it."""

from collections.abc import Iterator
from itertools import combinations
from string import ascii_lowercase, ascii_uppercase

import numpy as np
from scipy.spatial import KDTree

from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array
from lowdim._findings.record import Reduction
from lowdim._report.blocks import Chart
from lowdim._report.comparison_sections import comparison_sections
from lowdim._report.reduction_sections import reduction_sections
from lowdim.plot._columns import Column, Record, cluster_column, map_axes, row_names, target_column
from lowdim.plot._points import (
    axis_titles,
    map_coordinates,
    map_layout,
    native_dimensions,
    point_traces,
)
from lowdim.plot._style import FAINT, Spec, class_colours
from lowdim.plot._text import literal

_NAMED_CLASSES, _NAMED_ROWS = 40, 60
_LABEL_CHARACTERS = 160
"""If the names of the classes are longer than this in all, the map shows letters for them."""
_NEIGHBOURS, _ANCHORS = 10, 60


def charts(record: Record) -> dict[str, Spec]:
    found = maps(record) if map_axes(record)[1] else {}
    sections = (
        reduction_sections(record) if isinstance(record, Reduction) else comparison_sections(record)
    )
    for section in sections:
        for block in section.blocks:
            # A scene in 3-D is of use only while it can be turned.
            if isinstance(block, Chart) and "scene" not in block.spec["layout"]:
                found.setdefault(block.name, block.spec)
    return found


def maps(record: Record) -> dict[str, Spec]:
    """A map made in three dimensions is seen from three sides."""
    target, clusters = target_column(record), cluster_column(record)
    colourings = {"map": target or clusters}
    if target and clusters:
        colourings["cluster_map"] = clusters
    found = {}
    for name, colouring in colourings.items():
        for x, y in combinations(range(native_dimensions(record)), 2):
            side = f"_{x + 1}_{y + 1}" if y > 1 else ""
            found[name + side] = _map(record, [x, y], colouring, colouring is clusters)
    return found


def _map(record: Record, sides: list[int], colouring: Column | None, numbered: bool) -> Spec:
    """Every row that the record holds, without the texts that a screen shows on hover."""
    places, layout = map_coordinates(record)[:, sides], map_layout(record, 2)["layout"]
    size = float(np.clip(42 / len(places) ** 0.3, 0.7, 7))
    traces = point_traces(places, [""] * len(places), colouring, size=size)
    titles = axis_titles(record)
    for name, side in zip(("xaxis", "yaxis"), sides, strict=True):
        if side < len(titles):
            layout[name] |= {"visible": True, "title": {"text": literal(titles[side])}}
    remarks = list(_remarks(record, len(places)))
    if colouring and colouring.levels is not None:
        keys, layout["annotations"] = _classes(places, colouring, numbered)
        traces = [*({**trace, "showlegend": False} for trace in traces), *keys]
        layout["legend"] = {"title": {"text": literal(colouring.name)}}
        if (count := len(np.unique(colouring.values[colouring.values >= 0]))) > _NAMED_CLASSES:
            remarks.append(f"The largest {_NAMED_CLASSES} of {count:,} are named.")
    elif record.table.id_name and len(places) <= _NAMED_ROWS:
        names = row_names(record.table, np.arange(len(places)))
        layout["annotations"] = [
            {"text": literal(name, 16), "x": x, "y": y}
            for name, (x, y) in zip(names, places, strict=True)
        ]
    layout["title"]["subtitle"] = {"text": " ".join(remarks)}
    return {"data": traces, "layout": layout}


def _remarks(record: Record, rows: int) -> Iterator[str]:
    if rows < (total := record.input_rows):
        yield f"A sample of {rows:,} of the {total:,} rows."
    if native_dimensions(record) == 3:
        yield "One side of a map in three dimensions."
    if len(map_axes(record)[1]) == 1:
        yield "Points are spread up and down only to part them."


def _classes(places: Array, column: Column, numbered: bool) -> tuple[list[Spec], list[Spec]]:
    """The legend's entries, and a label for each class that has a place of its own."""
    assert column.levels is not None
    counts = np.bincount(column.values[column.values >= 0], minlength=len(column.levels))
    largest = np.argsort(-counts, kind="stable")[: min(_NAMED_CLASSES, np.count_nonzero(counts))]
    codes = np.sort(largest).tolist()
    names = {code: column.levels[code] for code in codes}
    lengths = [len(name) for name in names.values()]
    texts = dict(names)
    if numbered:
        texts = {code: str(code + 1) for code in codes}
    elif sum(lengths) > _LABEL_CHARACTERS or max(lengths, default=0) > 24:
        # Numbers would be taken for those of the clusters.
        texts = dict(zip(codes, ascii_uppercase + ascii_lowercase, strict=False))
        names = {code: f"{texts[code]}: {names[code]}" for code in codes}
    colours = [*class_colours(len(column.levels)), FAINT]
    if (column.values < 0).any():
        names[-1] = "(missing)"
    nowhere = {"mode": "markers", "x": [None], "y": [None]}
    keys = [
        {**nowhere, "name": literal(name, 120), "marker": {"color": colours[code]}}
        for code, name in names.items()
    ]
    tree = KDTree(places, balanced_tree=False, compact_nodes=False)
    # A small class has the fewest places for its label, so it chooses first.
    cores = {code: _core(tree, places, column.values, code) for code in largest[::-1].tolist()}
    labels = [
        {"text": f"<b>{literal(texts[code])}</b>", "anchors": core}
        for code, core in cores.items()
        if len(core)
    ]
    return keys, labels


def _core(tree: KDTree, places: Array, codes: Array, code: int) -> Array:
    """Some central rows of a class that lie among their own. None if it mixes with the others."""
    rows = np.flatnonzero(codes == code)
    own = places[rows[sample_rows(len(rows), 2 * _ANCHORS)]]
    neighbours = tree.query(own, list(range(1, min(_NEIGHBOURS, len(rows)) + 1)))[1]
    by_chance = len(rows) / len(codes)
    own_ground = own[(codes[neighbours] == code).mean(axis=1) > (1 + by_chance) / 2]
    if len(own_ground) < len(own) / 3:
        return own[:0]
    distances = np.linalg.norm(own_ground[:, None] - own_ground, axis=2)
    from_middle = distances[distances.sum(axis=1).argmin()]
    return np.asarray(own_ground[from_middle <= np.median(from_middle)])
