"""Assemble the page: sections, data, styles and scripts, with nothing left to fetch."""

import base64
import hashlib
import html
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from lowdim import __version__
from lowdim._blocks.threads import threads
from lowdim._compare.record import Comparison
from lowdim._core.wording import percent, plural
from lowdim._findings.record import Reduction
from lowdim._report.blocks import Block, Chart, Detail, Listing, Section
from lowdim._report.common_sections import data_section, decisions_section
from lowdim._report.comparison_sections import comparison_sections
from lowdim._report.map_data import map_data
from lowdim._report.packing import Packer
from lowdim._report.reduction_sections import reduction_sections
from lowdim.plot._style import DARK, TEMPLATE, Spec

# Joined in this order into one script; each uses only those before it.
_SCRIPTS = (
    *("dom", "unpack", "theme", "page", "charts", "candidates"),
    *("rows", "neighbours", "group", "colouring", "dots", "camera", "guides", "labels", "map"),
    *("gestures", "export", "pictures", "cards", "search", "menu", "explorer", "main"),
)
_STYLES = ("page", "print", "map", "clusters")


def render(record: Reduction | Comparison) -> str:
    """The whole report."""
    packer = Packer()
    with threads():
        sections = _sections(record)
        has_map = isinstance(record, Comparison) or record.reduced_names
        rows, caveats = map_data(record, packer) if has_map else (None, [])
    blocks = [block for section in sections for block in section.blocks]
    details = [one for block in blocks if isinstance(block, Listing) for one in block.details]
    data = {"charts": _charts(blocks), "template": TEMPLATE, "dark": DARK, "map": rows}
    data["candidates"] = _packed(details, packer) if details else None
    return _template("page.html").render(
        title=PurePath(record.table.source).name or record.table.source,
        facts=_facts(record),
        headline=record.headline(),
        map=rows,
        caveats=caveats,
        sections=sections,
        # Plotly's encoder writes < as an escape, so no text can end the script element.
        data=to_json_plotly(data, engine="json"),
        packs=packer.packs,
        version=__version__,
        **_assets(),
    )


def notebook_html(record: Reduction | Comparison) -> str:
    """The report in a frame of its own, so that it and the notebook leave each other alone."""
    return (
        '<iframe title="lowdim report" sandbox="allow-scripts allow-downloads" '
        f'style="width:100%;height:860px;border:0" srcdoc="{html.escape(render(record))}"></iframe>'
    )


def _sections(record: Reduction | Comparison) -> list[Section]:
    own = (
        reduction_sections(record) if isinstance(record, Reduction) else comparison_sections(record)
    )
    return [*own, data_section(record), decisions_section(record)]


def _charts(blocks: Sequence[Block]) -> dict[str, Spec]:
    return {block.name: block.spec for block in blocks if isinstance(block, Chart)}


def _packed(details: list[Detail], packer: Packer) -> dict[str, Any]:
    """They are much alike, so together they take little room."""
    opened = vars(_template("blocks.html").module)["opened"]
    parts = ({"html": str(opened(one)), "charts": _charts(one.blocks)} for one in details)
    counts = [one.counts for one in details if one.counts is not None]
    return {
        "details": packer.texts([to_json_plotly(part, engine="json") for part in parts]),
        "counts": packer.array(np.array(counts, np.uint32)) if counts else None,
    }


def _facts(record: Reduction | Comparison) -> list[str]:
    if isinstance(record, Reduction):
        work, used, verb = record.method.title, record.total_rows, "sampled"
    else:
        work = f"{plural(len(record.candidates), 'candidate')} compared"
        used, verb = record.table.X.shape[0], "scored"
    rows = plural(record.input_rows, "row") + f", {used:,} {verb}" * (used < record.input_rows)
    categories, prepared = len(record.preparation.categories), record.prepared.shape[1]
    read = len(record.table.features) + categories
    became = f", {prepared:,} {'once encoded' if categories else 'used'}"
    return [rows, plural(read, "column") + became * (prepared != read), work]


@cache
def _template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("lowdim._report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = percent
    # A chart's title is written for Plotly, which reads entities.
    environment.filters["unescape"] = html.unescape
    return environment.get_template(name)


@cache
def _assets() -> dict[str, Any]:
    def joined(names: tuple[str, ...], suffix: str) -> str:
        folder = files("lowdim._report") / "assets"
        return "\n".join((folder / f"{name}.{suffix}").read_text("utf-8") for name in names)

    scripts = {"plotly": get_plotlyjs(), "script": joined(_SCRIPTS, "js")}
    digests = (hashlib.sha256(script.encode()).digest() for script in scripts.values())
    hashes = [base64.b64encode(digest).decode() for digest in digests]
    return {**scripts, "script_hashes": hashes, "style": joined(_STYLES, "css")}
