"""All distances among few, very wide rows, from one pass over their cells."""

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array, Matrix
from lowdim.quality._distances import ROUNDING, Distances, Ruler

_MOST_ROWS, _FEWEST_COLUMNS = 1_500, 2_000
_SHARES, _BLOCK_COLUMNS = 4, 1024


def tabulated(space: Distances) -> Distances:
    """The same distances, looked up and not measured if that is much quicker."""
    is_wide = space.n_rows <= _MOST_ROWS and space.width >= _FEWEST_COLUMNS
    return _Tabulated(space) if is_wide and space.is_dense_euclidean else space


class _Tabulated(Distances):
    def __init__(self, space: Distances) -> None:
        products = _products(space.X, space.centre)
        self._space, self._squares = space, products.diagonal().copy()
        if space.centre is None:
            shrink = np.where(self._squares > 0, self._squares, 1) ** -0.5
            table, self._squares = 1 - products * shrink * shrink[:, None], np.ones(len(shrink))
        else:
            table = self._squares + self._squares[:, None] - 2 * products
        # Copies of a row must be at no distance from it.
        table[table <= ROUNDING * self._squares[:, None]] = 0
        super().__init__(table)
        self.width = 1

    def points(self, rows: Array | slice) -> Matrix:
        return rows

    def coordinates(self, rows: Array) -> Matrix:
        return self._space.points(rows)

    def ruler(self, others: slice) -> Ruler:
        return lambda points, _: self.X[points, others]

    def paired(self, rows: Array, others: Array) -> Array:
        return np.asarray(self.X[rows, others])

    def lengths(self, distances: Array) -> Array:
        return np.sqrt(distances)

    def slack(self, points: Matrix, distances: Array) -> Array:
        return super().slack(points, distances + self._squares[points, None])


def _products(X: Array, centre: Array | None) -> Array:
    def summed(blocks: list[slice]) -> Array:
        total = np.zeros((len(X), len(X)))
        for block in blocks:
            part = np.subtract(X[:, block], 0 if centre is None else centre[block], dtype=float)
            total += part @ part.T
        return total

    blocks = row_blocks(X.shape[1], _BLOCK_COLUMNS)
    return np.asarray(sum(map_blocks(summed, [blocks[at::_SHARES] for at in range(_SHARES)])))
