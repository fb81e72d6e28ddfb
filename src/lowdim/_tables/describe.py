"""How a table was read, as plain data for `inspect` and summary.json."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from lowdim._blocks.threads import row_blocks
from lowdim._core.matrices import dense
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._tables.gaps import stored_values

_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    role: str
    """"feature", "id", "target" or "ignored"."""
    missing: int
    reason: str | None = None
    """Why an ignored column is left out."""
    distinct: int | None = None
    """Counted for columns other than features."""
    mean: float | None = None
    sd: float | None = None
    min: float | None = None
    median: float | None = None
    max: float | None = None


def describe(table: Table) -> dict[str, Any]:
    values = stored_values(table.X)
    return {
        "rows": table.X.shape[0],
        "features": list(table.features),
        "id": table.id_name,
        "target": table.target_name,
        "missing_cells": int(np.isnan(values).sum()) if values.dtype.kind == "f" else 0,
        "ignored": dict(table.ignored),
        "notes": [asdict(note) for note in table.notes],
    }


def column_summaries(table: Table, limit: int | None = None) -> list[ColumnSummary]:
    """The id, the target, the first `limit` features (or all), then the ignored columns."""
    roles = {table.id_name: "id", table.target_name: "target"}
    others = [
        _other_summary(column, roles.get(column.name, "ignored"), table.ignored.get(column.name))
        for column in table.other_columns
    ]
    names, features = table.features[:limit], []
    for block in row_blocks(len(names), max(1, _CELLS_AT_ONCE // table.X.shape[0])):
        columns = np.array(dense(table.X[:, block]).T, float, order="C")
        for name, values in zip(names[block], columns, strict=True):
            features.append(ColumnSummary(name, "feature", **_statistics(values)))
    return sorted([*others, *features], key=lambda summary: summary.role == "ignored")


def _other_summary(column: pl.Series, role: str, reason: str | None) -> ColumnSummary:
    figures: dict[str, Any] = {"missing": column.null_count()}
    if column.dtype.is_numeric() and role != "id":
        figures = _statistics(column.cast(pl.Float64).to_numpy())
    distinct = column.drop_nulls().n_unique()
    return ColumnSummary(column.name, role, reason=reason, distinct=distinct, **figures)


def _statistics(values: Array) -> dict[str, Any]:
    present = values[np.isfinite(values)]
    if not present.size:
        return {"missing": len(values)}
    return {
        "missing": len(values) - len(present),
        "mean": float(present.mean()),
        "sd": float(present.std(ddof=1)) if len(present) > 1 else None,
        "min": float(present.min()),
        "median": float(np.median(present)),
        "max": float(present.max()),
    }
