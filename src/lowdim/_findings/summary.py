"""A reduction as the contents of summary.json."""

import math
from dataclasses import asdict, is_dataclass
from typing import Any

import numpy as np
from scipy import sparse

from lowdim import __version__
from lowdim._core.types import Array
from lowdim._findings.cluster_output import cluster_summary
from lowdim._findings.components import Decomposition
from lowdim._findings.outliers import Outliers
from lowdim._findings.record import Reduction
from lowdim._tables.describe import describe

# Beyond this many loadings, each component lists only its heaviest columns.
_MOST_LOADINGS = 200_000
_FEWEST_LOADINGS_EACH = 20


def summarise(record: Reduction) -> dict[str, Any]:
    table, test, selection = record.table, record.noise_test, record.selection
    totals = {"rows": record.total_rows, "missing_cells": record.missing_cells}
    is_sample = table.X.shape[0] < record.input_rows
    components = None
    if record.components and record.outliers:
        components = _components(record, record.components, record.outliers)
    return {
        "version": __version__,
        "command": record.command,
        "headline": record.headline(),
        "input": describe(table) | totals,
        "encoded": record.preparation.categories,
        "method": record.method.name,
        "parameters": record.parameters,
        "columns": record.reduced_names,
        "notes": record.notes,
        "quality": record.scores,
        "recall_by_dimensions": record.quality.recall_by_dimensions,
        "storage": _storage(record),
        "noise_test": test and {"test": test.test, **asdict(test)},
        "clusters": record.clusters and cluster_summary(record.clusters),
        "seconds": record.seconds,
        "selection": selection and {"measure": selection.measure, "features": selection.verdicts},
        "components": components,
        "factors": record.factors and record.factors.summary(),
        "variable_shares": record.variables and record.variables.summary(),
        "calibration": record.calibration and record.calibration.summary(),
        "spectra": record.spectra and record.spectra.summary(),
        "drivers": record.drivers and record.drivers.shares,
        "rows": {
            "n_neighbors": record.quality.n_neighbors,
            "measured": record.quality.recalled_rows,
            "in_file": record.input_rows,
            "positions": table.positions if is_sample else None,
            "recall": record.quality.row_recall.round(4),
        },
    }


def strict_json(value: Any) -> Any:
    """`value` in JSON's own types, with null for a number that is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        return strict_json(value.tolist())
    if isinstance(value, str):
        # A file name that is not UTF-8 holds lone surrogates, which strict parsers refuse.
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [strict_json(item) for item in value]
    if isinstance(value, dict):
        return {name: strict_json(item) for name, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return strict_json(asdict(value))
    return value


def _storage(record: Reduction) -> dict[str, Any]:
    """In stored numbers, of which a sparse table has only those that are not 0."""
    X = record.table.X
    per_row = X.nnz / X.shape[0] if sparse.issparse(X) else X.shape[1]
    before, after = round(per_row * record.total_rows), record.reduced.shape[1] * record.total_rows
    return {"numbers_before": before, "numbers_after": after, "saved": 1 - after / max(before, 1)}


def _components(record: Reduction, components: Decomposition, outliers: Outliers) -> dict[str, Any]:
    most = max(_FEWEST_LOADINGS_EACH, _MOST_LOADINGS // len(components.loadings))
    ids, names = record.table.ids, record.preparation.names
    axes = record.written_axes or components
    places = record.table.places
    # `row` is a position among the rows that were written, and `number` is the report's.
    written = places if len(places) < record.total_rows else np.arange(record.total_rows)
    return {
        "variance_shares": components.variance_shares,
        "eigenvalues": (components.loadings**2).sum(axis=1) * (1 - 1 / record.total_rows),
        "variance_lost": 1 - record.scores["variance_kept"],
        "t2_limit": outliers.t2_limit,
        "residual_limit": outliers.residual_limit,
        "outlier_count": outliers.count,
        "outliers": [
            asdict(one)
            | {"row": written[one.row], "number": places[one.row] + 1}
            | {"id": None if ids is None else str(ids[one.row])}
            for one in outliers.rows
        ],
        "loadings": {
            name: _heaviest(loadings, names, most)
            for name, loadings in zip(record.reduced_names, axes.loadings, strict=True)
        },
    }


def _heaviest(loadings: Array, names: list[str], most: int) -> dict[str, float]:
    columns = np.sort(np.argsort(-np.abs(loadings), kind="stable")[:most])
    return {names[column]: float(loadings[column]) for column in columns}
