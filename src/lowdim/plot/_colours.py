"""How values become colours, on the page's map and in every figure."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array
from lowdim._core.wording import number
from lowdim.plot._style import THIN_COLOUR_BAR, VIRIDIS, Spec
from lowdim.plot._text import literal

ScaleKind = Literal["linear", "log", "rank"]
KINDS: tuple[ScaleKind, ...] = ("linear", "log", "rank")
KNOTS = 9

_JUDGED_ROWS = 2_000
# One extreme row must not take all the colour.
_TRIM = 0.01
# The least share of the ramp for half of the rows. A Gaussian's middle half takes 0.29.
_LEAST_SPREAD = 0.12
_BINS = 8
_FEW_CLASSES = 10


@dataclass(frozen=True, eq=False)
class ColourScale:
    kind: ScaleKind
    knots: Array
    """Rising values at equal steps along the ramp."""
    least: float
    most: float

    @classmethod
    def of(cls, values: Array) -> "ColourScale":
        kinds, knots, ends = colour_scales(values[:, None])
        return cls(KINDS[kinds[0]], np.unique(knots[0]), *ends[0])

    def places(self, values: Array) -> Array:
        """From 0 to 1 along the ramp, or NaN."""
        warp = np.log if self.kind == "log" else np.asarray
        within = warp(np.clip(values, self.knots[0], self.knots[-1]))
        places = np.interp(within, warp(self.knots), np.linspace(0, 1, len(self.knots)))
        return np.where(np.isnan(values), np.nan, places)

    def ticks(self) -> tuple[Array, list[str]]:
        """The values at both ends and the middle, and their labels."""
        values = np.unique(self.knots[[0, len(self.knots) // 2, -1]])
        for digits in range(3, 16):
            labels = [_label(value, digits) for value in values]
            if len(set(labels)) == len(labels):
                break
        labels[0] = "≤ " * bool(self.least < values[0]) + labels[0]
        labels[-1] = "≥ " * bool(self.most > values[-1]) + labels[-1]
        return values, labels


def ramp_marker(name: str, values: Array) -> Spec:
    """The part of a Plotly marker that colours by these values, with its colour bar."""
    scale = ColourScale.of(values)
    (ticks, labels), title = scale.ticks(), literal(name, 30)
    if scale.kind != "linear":
        values, ticks = scale.places(values), scale.places(ticks)
        title += f" ({scale.kind} scale)"
    bar = {"title": {"text": title, "side": "right"}, "tickvals": ticks.tolist()}
    return {
        "color": values,
        "cmin": float(ticks[0]),
        "cmax": float(ticks[-1]),
        "colorscale": [[at / (len(VIRIDIS) - 1), colour] for at, colour in enumerate(VIRIDIS)],
        "colorbar": {**THIN_COLOUR_BAR, **bar, "ticktext": labels},
    }


@np.errstate(all="ignore")
def colour_scales(X: Array) -> tuple[Array, Array, Array]:
    """For each column: its place in `KINDS`, its `KNOTS` knots, and its least and most value.

    A scale is linear unless that crowds the rows into one colour. It is then logarithmic if that
    spreads them, and otherwise by rank.
    """
    sample = X[sample_rows(len(X), _JUDGED_ROWS)]
    if len(sample) < len(X):
        sample = np.vstack([sample, np.fmin.reduce(X), np.fmax.reduce(X)])
    lines = sample.T.astype(np.promote_types(X.dtype, np.float32), order="C")
    ordered = np.sort(np.where(np.isfinite(lines), lines, np.nan))
    last = np.maximum(np.isfinite(ordered).sum(axis=1, keepdims=True) - 1, 0)
    ordered[np.isnan(ordered[:, 0]), 0] = 0

    def at(places: Array) -> Array:
        return np.take_along_axis(ordered, np.rint(places).astype(np.intp), axis=1).astype(float)

    trim = np.floor((last + 1) * _TRIM)
    ends, trimmed = at(last * np.array([0, 1])), at(np.hstack([trim, last - trim]))
    low, high = np.hsplit(np.where(trimmed[:, :1] < trimmed[:, 1:], trimmed, ends), 2)
    # No scale can part the rows that tie for the least value, as the zeros of counts do.
    first = np.minimum((ordered <= ends[:, :1]).sum(axis=1, keepdims=True), last)
    steps = np.linspace(0, 1, KNOTS)
    by_rank = np.clip(at(first + steps * (last - first)), low, high)
    by_rank[:, :1] = low

    crowded = _is_crowded(by_rank, high - low)
    some = np.flatnonzero(crowded)
    crowded[some, 0] = ~_has_valley((ordered[some] - low[some]) / (high - low)[some])
    logs = crowded & (low > 0) & ~_is_crowded(np.log(by_rank), np.log(high / low))
    knots = np.select(
        [logs, crowded], [low * (high / low) ** steps, by_rank], low + steps * (high - low)
    )
    knots[:, -1:] = high
    return np.select([logs, crowded], [1, 2], 0)[:, 0].astype(np.uint8), knots, ends


def _is_crowded(quantiles: Array, span: Array) -> Array:
    """Whether half of the rows, which are not all equal, lie within a sliver of the span."""
    halves = quantiles[:, KNOTS // 2 :] - quantiles[:, : KNOTS // 2 + 1]
    return np.asarray(((halves > 0) & (halves < _LEAST_SPREAD * span)).any(axis=1, keepdims=True))


def _has_valley(places: Array) -> Array:
    """Which lines hold a separate group of values. Ranks would hide the gap that marks it."""
    bins = np.floor(places * _BINS)
    counts = np.column_stack([(bins == at).sum(axis=1) for at in range(_BINS)])
    before = np.maximum.accumulate(counts, axis=1)
    after = np.maximum.accumulate(counts[:, ::-1], axis=1)[:, ::-1]
    return np.asarray((np.minimum(before, after) > 2 * counts + 4).any(axis=1))


def _label(value: float, digits: int) -> str:
    for power, suffix in ((12, "T"), (9, "B"), (6, "M")):
        if 1 <= abs(value) / 10**power < 1000:
            return number(value / 10**power, digits) + suffix
    return number(value, digits) if digits <= 4 else f"{value:,.{digits}g}".replace("-", "−")


def by_frequency(codes: Array, levels: list[str], *, ordered: bool) -> tuple[Array, list[str]]:
    """Classes with the commonest first, where it gets the best colour and heads the legend.

    A few classes with an order of their own keep it, as every colour of theirs is a good one.
    """
    if len(levels) <= _FEW_CLASSES and (ordered or all(map(str.isdecimal, levels))):
        return codes, levels
    order = np.argsort(-np.bincount(codes[codes >= 0], minlength=len(levels)), kind="stable")
    return np.append(np.argsort(order), -1)[codes], [levels[code] for code in order]
