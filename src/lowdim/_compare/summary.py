"""A comparison as the contents of summary.json."""

from typing import Any

from lowdim import __version__
from lowdim._compare.record import Comparison
from lowdim._tables.describe import describe


def summarise(comparison: Comparison) -> dict[str, Any]:
    table = comparison.table
    return {
        "version": __version__,
        "command": comparison.command,
        "headline": comparison.headline(),
        "input": describe(comparison.source),
        "encoded": comparison.preparation.categories,
        "scored_rows": comparison.table.X.shape[0],
        "rows": {
            "in_file": comparison.input_rows,
            "positions": table.places if table.X.shape[0] < comparison.input_rows else None,
        },
        "task": comparison.task,
        "metric": comparison.metric,
        "folds": comparison.folds,
        "in_time": comparison.in_time,
        "classes": comparison.classes,
        "notes": comparison.notes,
        "seconds": comparison.seconds,
        "recommended": comparison.recommended,
        "saved": comparison.saved,
        "baseline": comparison.baseline,
        "baselines": comparison.baselines,
        "chance": comparison.chance,
        "pretreatments": comparison.pretreatments,
        "spectra": comparison.spectra and comparison.spectra.summary(),
        "vip": (influence := comparison.influence) and influence.by_column(influence.vip),
        "candidates": comparison.candidates,
    }
