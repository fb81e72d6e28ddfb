"""Which unusual rows are a population of their own, such as a dearer tier or a second site."""

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim.quality._distances import row_dots

# A population holds more than this share of the table, and at least this many rows.
_LEAST_SHARE, _FEWEST_ROWS = 0.05, 10
_REFERENCE_ROWS = 800
# A row is judged by the distance within which it has this share of the table.
_NEAR_SHARE, _FEWEST_NEAR = 0.02, 4
_MOST_STRAY = 10
_BLOCK_ROWS = 1024


def in_separate_group(X: Matrix, unusual: Array, weights: Array) -> Array:
    """Whether each of the `unusual` rows lies among many others, nearer than the usual rows."""
    n_rows = X.shape[0]
    fewest = max(int(_LEAST_SHARE * n_rows) + 1, _FEWEST_ROWS)
    none = np.zeros(len(unusual), bool)
    if len(unusual) < fewest:
        return none
    reference = sample_rows(n_rows, _REFERENCE_ROWS)
    is_unusual = np.isin(reference, unusual)
    near = max(int(_NEAR_SHARE * len(reference)), _FEWEST_NEAR)
    if min(is_unusual.sum(), (~is_unusual).sum()) <= near:
        return none
    centre = None if sparse.issparse(X) else np.median(X[reference].astype(float), axis=0)

    def points(rows: Array) -> Matrix:
        if centre is None:
            return X[rows] @ sparse.diags_array(weights)
        return (X[rows] - centre) * weights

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
