"""Figures of a comparison of methods and sizes."""

from itertools import cycle

import numpy as np

from lowdim._compare.record import ALL_FEATURES, Candidate, Comparison, SearchCurve
from lowdim._core.types import Array
from lowdim._core.wording import capitalised, percent
from lowdim.plot._style import (
    BLUE,
    INK,
    MUTED,
    ORANGE,
    SEQUENTIAL,
    Spec,
    axis,
    class_colours,
    colour_bar,
    figure,
    heat_map,
    hover,
    named_axis,
    translucent,
)
from lowdim.plot._text import literal, literals

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star", "triangle-down")
_ANNOTATED_CLASSES = 20
_NAMED_CLASSES = 40


def scores(comparison: Comparison) -> Spec:
    """Each method's line takes its best model at each size."""
    best: dict[str, dict[int, Candidate]] = {}
    for candidate in sorted(comparison.candidates, key=lambda one: (one.k, one.score)):
        best.setdefault(candidate.method, {})[candidate.k] = candidate
    sizes = sorted({candidate.k for candidate in comparison.candidates}) or [1]
    ends = [sizes[0] / 1.15, sizes[-1] * 1.15]
    traces = [
        _level("All columns", comparison.baseline.score, ends, {"color": INK, "dash": "dash"}),
        _level("Chance", comparison.chance.score, ends, {"color": MUTED, "dash": "dot"}),
    ]
    for by_size, colour, symbol in zip(best.values(), class_colours(len(best)), cycle(_SYMBOLS)):
        traces.append(_method_line(comparison, list(by_size.values()), colour, symbol))
    if (choice := comparison.recommended) and choice.method != ALL_FEATURES:
        ring = {"symbol": "circle-open", "size": 20, "color": INK, "line": {"width": 2}}
        place = {"x": [choice.k], "y": [choice.score], "hoverinfo": "skip"}
        traces.append({"mode": "markers", "name": "Recommended", **place, "marker": ring})
    ticks = {"tickformat": "~%"} if comparison.task == "classify" else {}
    axes = {
        "xaxis": axis("Dimensions kept", type="log", tickvals=sizes, showgrid=False),
        "yaxis": axis(f"{capitalised(comparison.metric)} on held-out rows, ± 1 SD", **ticks),
    }
    if _far_above_chance(comparison):
        # Chance gets a strip of its own, or it would squeeze the methods into one line.
        chance = comparison.chance.score
        traces[1]["yaxis"] = axes["xaxis"]["anchor"] = "y2"
        axes["yaxis"] |= {"domain": [0.14, 1], "showline": True}
        tick = {"tickvals": [chance], "ticktext": [comparison.score_text(chance)]}
        axes["yaxis2"] = {"domain": [0, 0.08], "showline": True, "showgrid": False, **tick}
    return figure("Score against dimensions", traces, height=540, **axes)


def _far_above_chance(comparison: Comparison) -> bool:
    found = [candidate.score for candidate in [comparison.baseline, *comparison.candidates]]
    return min(found) - comparison.chance.score > max(0.2, max(found) - min(found))


def search_curve(search: SearchCurve, metric: str) -> Spec:
    named = any(isinstance(value, str) for value in search.values)
    positions = np.arange(len(search.values)) if named else np.array(search.values)
    traces: list[Spec] = []
    for name, colour, means, deviations in (
        ("Training rows", ORANGE, np.array(search.train), np.array(search.train_sd)),
        ("Held-out rows", BLUE, np.array(search.test), np.array(search.test_sd)),
    ):
        points = {
            "name": f"{name} ± 1 SD",
            "x": positions,
            "y": means,
            "marker": {"color": colour, "size": 9 if named else 6},
            "hovertemplate": f"{name}: %{{y:.4f}}<extra></extra>",
        }
        if named:
            # Kernels have no order, so no line joins them.
            bars = {
                "array": deviations,
                "color": translucent(colour, 0.3),
                "thickness": 14,
                "width": 0,
            }
            shift = 0.12 if traces else -0.12
            traces.append({**points, "mode": "markers", "x": positions + shift, "error_y": bars})
        else:
            band = _band(positions, means, deviations, colour)
            traces += [band, {**points, "mode": "lines+markers", "line": {"color": colour}}]
    parameter = literal(search.parameter)
    ticks = named_axis([str(value) for value in search.values]) if named else {"showgrid": False}
    return figure(
        f"Score against {parameter}",
        traces,
        height=380,
        xaxis=axis("Neighbours (k)" if parameter == "k" else capitalised(parameter), **ticks),
        yaxis=axis(capitalised(metric)),
    )


def confusion_title(candidate: str) -> str:
    return "Confusion matrix" + f": {literal(candidate, 90)}" * bool(candidate)


def confusion_matrix(counts: Array, labels: list[str], candidate: str = "") -> Spec:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def tell(true: str, predicted: str, at: tuple[int, int]) -> str:
        rows = f"{counts[at]:,.0f} ({percent(shares[at], 1)})"
        return f"True: {true}<br>Predicted: {predicted}<br>{rows}" if counts[at] else ""

    cells = heat_map(shares, labels, labels, tell, zmin=0, zmax=1, xgap=0, ygap=0)
    cells |= {"colorscale": SEQUENTIAL, "showscale": False, **colour_bar("Share of the true class")}
    # The report reads `meta` to draw other candidates' counts in this form.
    meta: Spec = {"classes": literals(labels, 40)}
    if len(labels) <= _ANNOTATED_CLASSES:
        texts = [
            [
                f"{count:,.0f}<br>{percent(share)}" if count else ""
                for count, share in zip(*line, strict=True)
            ]
            for line in zip(counts, shares, strict=True)
        ]
        cells |= {"text": texts, "texttemplate": "%{text}", "xgap": 2, "ygap": 2}
        cells["textfont"] = {"size": 13 if len(labels) <= 5 else 10}
        meta["min_width"] = 90 + 38 * len(labels)
    ticks = named_axis(labels, 16, showticklabels=len(labels) <= _NAMED_CLASSES)
    return figure(
        confusion_title(candidate),
        [cells],
        height=int(np.clip(140 + 38 * len(labels), 380, 820)),
        xaxis=axis("Predicted class", **ticks),
        yaxis=axis("True class", **ticks, autorange="reversed", ticklabelstandoff=6),
        meta=meta,
    )


def _level(name: str, score: float, ends: list[float], line: Spec) -> Spec:
    place = {"x": ends, "y": [score, score], **hover(f"{name}: {score:z.3f}")}
    return {"mode": "lines", "name": name, **place, "line": {**line, "width": 1.2}}


def _method_line(
    comparison: Comparison, candidates: list[Candidate], colour: str, symbol: str
) -> Spec:
    spreads = [candidate.score_sd for candidate in candidates]
    texts = [f"{one.describe()}: {comparison.score_text(one.score)}" for one in candidates]
    return {
        "mode": "lines+markers",
        "name": literal(candidates[0].title, 30),
        "x": [candidate.k for candidate in candidates],
        "y": [candidate.score for candidate in candidates],
        "error_y": {"array": spreads, "color": translucent(colour, 0.35), "width": 0},
        "line": {"color": colour, "width": 2},
        "marker": {"symbol": symbol, "size": 7},
        **hover(literals(texts, 120)),
    }


def _band(positions: Array, means: Array, deviations: Array, colour: str) -> Spec:
    return {
        "mode": "none",
        "x": np.concatenate([positions, positions[::-1]]),
        "y": np.concatenate([means + deviations, (means - deviations)[::-1]]),
        "fill": "toself",
        "fillcolor": translucent(colour, 0.16),
        "hoverinfo": "skip",
        "showlegend": False,
    }
