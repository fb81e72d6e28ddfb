"""Far rows that need be no errors: a population such as a dearer tier, or a series' drift."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.matrices import dense, row_dots
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix

# A population holds more than this share of the table, and at least this many rows.
_LEAST_SHARE, _FEWEST_ROWS = 0.05, 10
_REFERENCE_ROWS = 800
# A row is judged by the distance within which it has this share of the table.
_NEAR_SHARE, _FEWEST_NEAR = 0.02, 4
_MOST_STRAY = 10
_BLOCK_ROWS = 1024
# A series gets to a row by steps of under this share of the row's distance, over so few rows.
_LONGEST_STEP, _MOST_LAG = 0.4, 3

# Takes the positions of rows, and gives them in the space in which they are compared.
Points = Callable[[Array], Matrix]


def in_separate_group(points: Points, unusual: Array, n_rows: int) -> Array:
    """Whether each of the `unusual` rows lies among many others, nearer than the usual rows."""
    fewest = max(int(_LEAST_SHARE * n_rows) + 1, _FEWEST_ROWS)
    none = np.zeros(len(unusual), bool)
    if len(unusual) < fewest:
        return none
    reference = sample_rows(n_rows, _REFERENCE_ROWS)
    is_unusual = np.isin(reference, unusual)
    near = max(int(_NEAR_SHARE * len(reference)), _FEWEST_NEAR)
    if min(is_unusual.sum(), (~is_unusual).sum()) <= near:
        return none
    others = points(reference)

    def reaches(block: slice) -> Array:
        rows = points(unusual[block])
        own = row_dots(rows, rows)[:, None]
        squares = own + row_dots(others, others) - 2 * dense(rows @ others.T)
        # Rows that share one huge value differ by less than the rounding of its square.
        squares = np.maximum(squares, 1e-12 * own)
        sides = (squares[:, is_unusual], squares[:, ~is_unusual])
        return np.sqrt([np.partition(side, near, axis=1)[:, near] for side in sides])

    to_unusual, to_usual = np.hstack(map_blocks(reaches, row_blocks(len(unusual), _BLOCK_ROWS)))
    members = to_unusual < to_usual
    if members.any():
        # A wild row beyond the group is nearer to it too, but is none of it.
        members &= to_unusual <= _MOST_STRAY * np.quantile(to_unusual[members], 0.75)
    return members if members.sum() >= fewest else none


def drifted(points: Points, far: Array, unusual: Array, n_rows: int) -> Array:
    """Whether small steps from row to row link each of the `far` rows to one that is usual."""

    def links(block: slice) -> Array:
        rows = far[block]
        here, found = points(rows), []
        for lag in {*range(-_MOST_LAG, _MOST_LAG + 1)} - {0}:
            beside = np.clip(rows + lag, 0, n_rows - 1)
            step = points(beside) - here
            short = row_dots(step, step) < _LONGEST_STEP**2 * row_dots(here, here)
            found.append(np.array([rows, beside])[:, short])
        return np.hstack(found)

    ends = np.hstack(map_blocks(links, row_blocks(len(far), _BLOCK_ROWS)))
    graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(n_rows, n_rows))
    stretches = connected_components(graph, directed=False)[1]
    return np.isin(stretches[far], np.delete(stretches, unusual))
