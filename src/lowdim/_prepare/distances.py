"""Tables whose cells are distances between their rows."""

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array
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
    elif not (flaw := _flaw(_cells(table, n_rows))):
        return
    raise InputError(
        f"--metric precomputed needs a table of distances, and {table.source} is none: {flaw}."
    )


def distance_notes(table: Table) -> list[Note]:
    """Say so if a table that is being taken for features looks like distances."""
    n_rows, width = table.X.shape
    size = min(n_rows, _EXAMINED_ROWS)
    if n_rows != width or n_rows < _FEWEST_ROWS:
        return []
    cells = _cells(table, size)
    if is_triangle := _is_triangle(cells):
        cells = np.nan_to_num(cells) + np.nan_to_num(cells.T)
    # The links of a network are symmetric too, but most of them are 0.
    if _flaw(cells) or np.count_nonzero(cells) < 0.7 * size * (size - 1):
        return []
    shape, first = "symmetric", ""
    if is_triangle:
        shape, first = "holds one triangle", "mirror that triangle into the other and "
    message = (
        f"The table looks like distances between its rows: it is square and {shape}, with 0 on "
        "the diagonal. Its columns were taken for features, which distorts those distances. To "
        f"map them as they are, {first}use -m isomap, tsne or umap with --metric precomputed."
    )
    return [Note("distance-matrix", message, "--metric precomputed")]


def _cells(table: Table, size: int) -> Array:
    """The first `size` rows and columns."""
    dtype = np.result_type(table.X.dtype, np.float32)
    return dense(table.X[:size, :size]).astype(dtype, copy=False)


def _is_triangle(cells: Array) -> bool:
    """Whether all cells on one side of the diagonal are empty or 0."""
    filled = np.nan_to_num(cells) != 0
    return not (np.triu(filled, 1).any() and np.tril(filled, -1).any())


def _flaw(cells: Array) -> str:
    """Why these are no distances; empty if they may be."""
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
