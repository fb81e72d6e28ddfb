"""Annotated heat maps of what axes are made of: factors' loadings, and variables' shares."""

from collections.abc import Callable

import numpy as np

from lowdim._core.types import Array
from lowdim._core.wording import percent
from lowdim._findings.factors import Factors
from lowdim._findings.variables import VariableShares
from lowdim.plot._style import DIVERGING, INK, SEQUENTIAL, Spec, figure, heat_map, named_axis

_MOST_AXES, _MOST_ITEMS, _MOST_VARIABLES = 12, 60, 30
_SHARED_AXES = 6
# The strongest cell gets only this much of the colour, so that its number stays legible.
_TINT = 0.6


def loadings(factors: Factors) -> Spec:
    """Each factor's items together, so that a clear structure shows as a staircase."""
    count = min(len(factors.names), _MOST_AXES)
    each = None if len(factors.columns) <= _MOST_ITEMS else _MOST_ITEMS // count
    items = np.concatenate([factors.items(at)[:each] for at in range(count)])
    return _annotated(
        "Each column's loading on each factor",
        factors.loadings[items, :count],
        [factors.columns[item] for item in items],
        factors.names[:count],
        two_decimals,
        {"zmin": -1 / _TINT, "zmax": 1 / _TINT, "colorscale": DIVERGING},
    )


def two_decimals(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")


def variable_shares(found: VariableShares) -> Spec:
    shares = found.shares[:, :_SHARED_AXES]
    shown = np.argsort(-shares.max(axis=1), kind="stable")[:_MOST_VARIABLES]
    shown = shown[np.argsort(-shares[shown, 0], kind="stable")]
    return _annotated(
        "Each variable's share of each axis",
        shares[shown],
        [found.variables[at] for at in shown],
        found.axis_names[:_SHARED_AXES],
        lambda share: percent(round(share, 2)),
        {"zmin": 0, "zmax": float(shares.max()) / _TINT, "colorscale": SEQUENTIAL},
    )


def _annotated(
    title: str,
    values: Array,
    down: list[str],
    across: list[str],
    text: Callable[[float], str],
    colours: Spec,
) -> Spec:
    texts = [list(map(text, line)) for line in values.tolist()]
    cells = heat_map(values, down, across, lambda a, b, at: f"{a} on {b}: {texts[at[0]][at[1]]}")
    cells |= {"text": texts, "texttemplate": "%{text}"}
    return figure(
        title,
        [cells | colours | {"showscale": False, "textfont": {"size": 11, "color": INK}}],
        height=140 + 24 * len(down),
        xaxis=named_axis(across, side="top"),
        yaxis=named_axis(down, autorange="reversed", ticklabelstandoff=6),
        meta={"min_width": 120 + 44 * len(across)},
    )
