"""The record of one reduction, from which files, figures and the report are made."""

from dataclasses import dataclass
from typing import Any

from lowdim._core.findings import Components, GroupTest, ParallelAnalysis, Quality, Selection
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix


@dataclass(frozen=True, eq=False)
class Reduction:
    """A table, what it became, and what was measured on the way."""

    table: Table
    """The rows as read; a sample of them when the input was streamed."""
    total_rows: int
    prepared: Matrix
    """`table.X` filled, scaled and encoded."""
    prepared_names: list[str]
    method: str
    parameters: dict[str, Any]
    reduced: Array
    reduced_names: list[str]
    quality: Quality
    scores: dict[str, float]
    """`quality.scores` and the method's own, such as `variance_kept` or `kl_divergence`."""
    notes: list[Note]
    seconds: dict[str, float]
    command: str
    """The command line, or the Python call, that repeats the run."""
    components: Components | None = None
    selection: Selection | None = None
    noise_test: ParallelAnalysis | GroupTest | None = None
    sample_positions: Array | None = None
    """Where the rows of `table` lie among the `total_rows`, when they are a sample."""
    total_missing_cells: int | None = None
    """The missing cells among the `total_rows`, when `table` is a sample."""
