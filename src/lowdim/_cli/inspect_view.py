"""The `inspect` command, in a module of its own so that it loads no estimator."""

import json
from typing import Any

from rich import box
from rich.table import Table as Grid
from rich.text import Text

from lowdim._cli.terminal import Terminal
from lowdim._cli.text import printable
from lowdim._core.options import pick
from lowdim._core.table import Table
from lowdim._core.wording import plural
from lowdim._tables.describe import ColumnSummary, column_summaries, describe
from lowdim._tables.options import ReadOptions
from lowdim._tables.read import read_table

_MOST_FEATURES = 100
_STATISTICS = ("mean", "sd", "min", "median", "max")
_NARROWEST_NAMES = 12


def run_inspect(given: dict[str, Any]) -> None:
    table = read_table(given["source"], pick(ReadOptions, given))
    described = describe(table)
    if given["json"]:
        print(json.dumps(described, indent=2))
        return
    terminal = Terminal(quiet=given["quiet"])
    terminal.notes(table.notes)
    size = [
        plural(described["rows"], "row"),
        plural(len(table.features), "feature"),
        plural(described["missing_cells"], "missing cell"),
    ]
    terminal.headline([f"{table.source}: {', '.join(size)}"])
    terminal.table(_columns(table))
    if (unlisted := len(table.features) - _MOST_FEATURES) > 0:
        terminal.line(f"{plural(unlisted, 'more feature')} not shown; --json names them all.")


def _columns(table: Table) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    grid.add_column("column", overflow="fold", min_width=_NARROWEST_NAMES)
    grid.add_column("role", overflow="fold")
    for title in ("missing", *_STATISTICS):
        grid.add_column(title, justify="right", no_wrap=True)
    for column in column_summaries(table, _MOST_FEATURES):
        figures = [_figure(getattr(column, name)) for name in _STATISTICS]
        style = {"feature": "", "ignored": "dim"}.get(column.role, "bold")
        cells = [column.name, _role(column), f"{column.missing:,}", *figures]
        grid.add_row(*(Text(printable(cell)) for cell in cells), style=style)
    return grid


def _role(column: ColumnSummary) -> str:
    if column.role == "target" and column.mean is None:
        return f"target ({column.distinct:,} classes)"
    return f"ignored ({column.reason})" if column.reason else column.role


def _figure(value: float | None) -> str:
    if value is None:
        return ""
    if 10_000 <= abs(value) < 1e6:
        return f"{value:,.0f}"
    return f"{value:.4g}" if 0.1 <= abs(value) < 10_000 else f"{value:.3g}"
