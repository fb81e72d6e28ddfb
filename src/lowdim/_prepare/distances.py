"""Tables whose cells are distances between their rows."""

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.wording import plural

_FEWEST_ROWS = 4
_EXAMINED_ROWS = 500
# As a share of the largest distance: cells are saved to a few digits.
_ROUNDING = 1e-3


def check_distances(table: Table) -> None:
    """Refuse a table that cannot be the distances between its rows."""
    n_rows, width = table.X.shape
    if n_rows != width:
        flaw = (
            f"it has {plural(n_rows, 'row')} and {plural(width, 'column')} of numbers. Give a "
            "row for each column, without --sample, and name other columns with --id or --drop"
        )
    elif not (flaw := _flaw(table, n_rows)):
        return
    raise InputError(
        f"--metric precomputed needs a table of distances, and {table.source} is none: {flaw}."
    )


def distance_notes(table: Table) -> list[Note]:
    """Say so if a table that is being taken for features looks like distances."""
    n_rows, width = table.X.shape
    size = min(n_rows, _EXAMINED_ROWS)
    if n_rows != width or n_rows < _FEWEST_ROWS or _flaw(table, size):
        return []
    # The links of a network are symmetric too, but most of them are 0.
    if (table.X[:size, :size] != 0).sum() < 0.7 * size * (size - 1):
        return []
    message = (
        "The table looks like distances between its rows: it is square and symmetric, with 0 on "
        "the diagonal. Its columns were taken for features, which distorts those distances. To "
        "map them as they are, use -m isomap or -m tsne with --metric precomputed."
    )
    return [Note("distance-matrix", message, "--metric precomputed")]


def _flaw(table: Table, size: int) -> str:
    """Why the first `size` rows and columns are no distances; empty if they may be."""
    cells = dense(table.X[:size, :size]).astype(
        np.result_type(table.X.dtype, np.float32), copy=False
    )
    if np.isnan(cells).any():
        return "it has empty cells. If it holds one triangle, mirror that into the other"
    slack = _ROUNDING * np.abs(cells).max()
    if cells.min() < -slack:
        return "it has negative cells. If they are correlations, give 1 minus each"
    if cells.diagonal().max() > slack:
        return (
            "its diagonal is not 0. Put rows and columns in one order and, if the cells are "
            "similarities, give 1 minus each"
        )
    if np.abs(cells - cells.T).max() > slack:
        return "it is not symmetric. Give each pair of rows one distance, in both places"
    return ""
