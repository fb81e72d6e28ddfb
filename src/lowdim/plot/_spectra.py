"""Figures against wavelength: the spectra, and any line with a value for each channel."""

from collections.abc import Mapping

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.types import Array
from lowdim._findings.spectra import Spectra
from lowdim._prepare.wavelengths import stretches
from lowdim.plot._colours import ColourScale, ramp_marker
from lowdim.plot._columns import Column, Record, row_names, target_column
from lowdim.plot._points import LEGEND_CLASSES
from lowdim.plot._style import (
    BLUE,
    FAINT,
    ORANGE,
    VIRIDIS,
    Spec,
    axis,
    class_colours,
    figure,
    rule,
    translucent,
)
from lowdim.plot._text import literal

_CURVES = 4
_DIGITS = 5


def spectra(record: Record, found: Spectra, *, pretreated: bool) -> Spec:
    """Some rows as read or as prepared, coloured by the target."""
    positions = found.prepared_positions if pretreated else found.positions
    rows = dense((record.prepared if pretreated else record.table.X)[found.rows])
    target = target_column(record)
    styles, key = _row_styles(target and target.take(found.rows), len(rows))
    traces = [
        {
            **_line(positions, values),
            "hovertemplate": f"{literal(name)}<br>%{{x}}: %{{y:.4g}}<extra></extra>",
            "showlegend": False,
            **style,
        }
        for name, values, style in zip(
            row_names(record.table, found.rows), rows, styles, strict=True
        )
    ]
    title = "The spectra after pretreatment" if pretreated else "The spectra as read"
    spec = _against_channels(title, traces + key, found, "Value")
    if found.noisy and not pretreated:
        # Spikes would flatten the rest of the spectrum to a line.
        clean = rows[:, ~np.isin(record.table.features, found.noisy.channels)]
        low, high = float(np.nanmin(clean)), float(np.nanmax(clean))
        spec["layout"]["yaxis"]["range"] = [low - (high - low) / 10, high + (high - low) / 10]
    return spec


def loadings(found: Spectra, values: Array, names: list[str]) -> Spec:
    """`values` are axes by prepared columns."""
    lines = dict(zip(names[:_CURVES], values, strict=False))
    return curves("What each axis is made of", found, lines, "Loading", level=0)


def curves(
    title: str, found: Spectra, lines: Mapping[str, Array], unit: str, *, level: float
) -> Spec:
    """Each line has a value for each prepared column."""
    colours = class_colours(len(lines)) if len(lines) > 1 else [BLUE]
    traces = [
        {
            **_line(found.prepared_positions, values),
            "name": literal(name, 30),
            "line": {"color": colour, "width": 1.5},
            "hovertemplate": f"{literal(name)}<br>%{{x}}: %{{y:.3g}}<extra></extra>",
            "showlegend": len(lines) > 1,
        }
        for (name, values), colour in zip(lines.items(), colours, strict=True)
    ]
    spec = _against_channels(title, traces, found, unit)
    spec["layout"]["shapes"].append(rule("y", level))
    return spec


def _line(positions: Array, values: Array) -> Spec:
    """It breaks where channels were cut out. Further digits would only make the page heavier."""
    order = np.concatenate([[*run, -1] for run in stretches(positions)])[:-1]
    x, y = (np.append(one[: len(positions)], np.nan)[order] for one in (positions, values))
    span = np.ptp(known) if len(known := y[np.isfinite(y)]) else 0
    return {"mode": "lines", "x": x, "y": y.round(_DIGITS - int(np.log10(span))) if span else y}


def _against_channels(title: str, traces: list[Spec], found: Spectra, unit: str) -> Spec:
    step = np.ptp(found.positions) / len(found.positions)
    shade = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    shade |= {"fillcolor": translucent(ORANGE, 0.18), "line": {"width": 0}}
    spans = found.noisy.spans if found.noisy else []
    name = "Channel" if found.are_numbered else "Wavelength or wavenumber"
    return figure(
        title,
        traces,
        height=380,
        xaxis=axis(name, showgrid=False),
        yaxis=axis(unit, exponentformat="power"),
        shapes=[{**shade, "x0": low - step / 2, "x1": high + step / 2} for low, high in spans],
    )


def _row_styles(target: Column | None, count: int) -> tuple[list[Spec], list[Spec]]:
    """Each row's line, and any trace that carries a colour bar."""

    def style(colour: str) -> Spec:
        return {"line": {"color": colour, "width": 1}, "opacity": 0.7}

    if target is None or not np.isfinite(target.values).any():
        return [style(BLUE)] * count, []
    if target.levels is not None:
        colours, codes = [*class_colours(len(target.levels)), FAINT], target.values.tolist()
        styles = [style(colours[code]) | {"legendgroup": str(code)} for code in codes]
        for code in set(codes) - {-1} if len(target.levels) <= LEGEND_CLASSES else ():
            name = literal(target.levels[code], 24)
            styles[codes.index(code)] |= {"name": name, "showlegend": True, "legendrank": code}
        return styles, []
    steps = ColourScale.of(target.values).places(target.values) * (len(VIRIDIS) - 1)
    styles = [style(VIRIDIS[round(step)] if np.isfinite(step) else FAINT) for step in steps]
    marker = ramp_marker(target.name, target.values)
    marker["color"] = [marker["cmin"]]
    key = {"mode": "markers", "x": [None], "y": [None], "marker": marker, "showlegend": False}
    return styles, [key]
