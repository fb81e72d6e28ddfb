"""A reduction as the contents of summary.json."""

import math
from dataclasses import asdict, is_dataclass
from typing import Any

import numpy as np
from scipy import sparse

from lowdim import __version__
from lowdim._core.findings import Components, ParallelAnalysis, Selection
from lowdim._core.reduction import Reduction
from lowdim._core.types import Array
from lowdim._tables.describe import describe

# Beyond this many loadings, each component lists only its heaviest columns.
_MOST_LOADINGS = 200_000
_FEWEST_LOADINGS_EACH = 20


def summarise(record: Reduction) -> dict[str, Any]:
    return {
        "version": __version__,
        "command": record.command,
        "input": _input(record),
        "method": record.method,
        "parameters": record.parameters,
        "columns": record.reduced_names,
        "notes": record.notes,
        "quality": record.scores,
        "storage": _storage(record),
        "noise_test": _noise_test(record),
        "seconds": record.seconds,
        "selection": record.selection and _selection(record.selection),
        "components": record.components and _components(record, record.components),
        "rows": {
            "n_neighbors": record.quality.n_neighbors,
            "measured": len(record.quality.measured_rows),
            "positions": record.sample_positions,
            "recall": record.quality.row_recall.round(4),
        },
    }


def strict_json(value: Any) -> Any:
    """`value` in JSON's own types, with null for a number that is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        return strict_json(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [strict_json(item) for item in value]
    if isinstance(value, dict):
        return {name: strict_json(item) for name, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return strict_json(asdict(value))
    return value


def _input(record: Reduction) -> dict[str, Any]:
    described = describe(record.table) | {"rows": record.total_rows}
    if record.total_missing_cells is not None:
        described["missing_cells"] = record.total_missing_cells
    return described


def _storage(record: Reduction) -> dict[str, Any]:
    """In stored numbers, of which a sparse table has only those that are not 0."""
    X = record.table.X
    per_row = X.nnz / X.shape[0] if sparse.issparse(X) else X.shape[1]
    before, after = (
        round(per_row * record.total_rows),
        len(record.reduced_names) * record.total_rows,
    )
    return {"numbers_before": before, "numbers_after": after, "saved": 1 - after / max(before, 1)}


def _noise_test(record: Reduction) -> dict[str, Any] | None:
    test = record.noise_test
    if test is None:
        return None
    kind = "parallel-analysis" if isinstance(test, ParallelAnalysis) else "groups"
    return {"test": kind, **asdict(test)}


def _selection(selection: Selection) -> dict[str, Any]:
    return {"measure": selection.measure, "features": selection.verdicts}


def _components(record: Reduction, components: Components) -> dict[str, Any]:
    most = max(_FEWEST_LOADINGS_EACH, _MOST_LOADINGS // len(components.loadings))
    ids, positions = record.table.ids, record.sample_positions
    outliers = [
        asdict(outlier)
        | {
            "row": outlier.row if positions is None else positions[outlier.row],
            "id": None if ids is None else str(ids[outlier.row]),
        }
        for outlier in components.outliers
    ]
    return {
        "variance_shares": components.variance_shares,
        "variance_lost": 1 - record.scores["variance_kept"],
        "t2_limit": components.t2_limit,
        "residual_limit": components.residual_limit,
        "outlier_count": components.outlier_count,
        "outliers": outliers,
        "loadings": {
            name: _heaviest(loadings, record.prepared_names, most)
            for name, loadings in zip(record.reduced_names, components.loadings, strict=True)
        },
    }


def _heaviest(loadings: Array, names: list[str], most: int) -> dict[str, float]:
    columns = np.sort(np.argsort(-np.abs(loadings), kind="stable")[:most])
    return {names[column]: float(loadings[column]) for column in columns}
