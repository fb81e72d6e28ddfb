"""Distances between the rows of one table, a block at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.errors import InputError
from lowdim._core.matrices import row_dots
from lowdim._core.types import Array, Matrix
from lowdim._linalg.medians import column_medians

# Distances this close, relative to the numbers that they came from, differ only by rounding.
ROUNDING = 64 * np.finfo(np.float64).eps
# Two distances that were measured pair by pair tie if they agree to within this share.
TIE = 1e-12
# A distance this many times its slack is rarely taken to tie with another.
_SHARP_ENOUGH = 1e5
_CENTRE_ROWS = 256
_BLOCK_CELLS = 2**17

# From points to their distances. It may write them into the array that it is given, as fresh
# memory can cost more than the arithmetic.
Ruler = Callable[[Matrix, Array], Array]


class Distances(ABC):
    """Rows, and any quantity that grows with the distance between them."""

    centre: Array | None = None
    """What dense Euclidean `points` are measured from."""

    def __init__(self, X: Matrix) -> None:
        self.X = X
        self.n_rows: int = X.shape[0]
        self.width: int = max(1, X.nnz // self.n_rows) if sparse.issparse(X) else X.shape[1]

    @property
    def is_dense_euclidean(self) -> bool:
        """Whether `points` are dense, and Euclidean distances between them rank rows rightly."""
        return isinstance(self, _Euclidean | _Cosine) and not sparse.issparse(self.X)

    @property
    def pair_cost(self) -> float:
        """Roughly the nanoseconds that one distance takes. It sizes samples."""
        return self.width * (0.4 if sparse.issparse(self.X) else 0.07)

    def points(self, rows: Array | slice) -> Matrix:
        """These rows, in the form that a ruler and `slack` take."""
        return self.X[rows].astype(np.float64)

    def coordinates(self, rows: Array) -> Matrix:
        """These rows, as a matrix."""
        return self.points(rows)

    @abstractmethod
    def ruler(self, others: slice) -> Ruler:
        """Measures from any points (down) to each of these rows (across)."""

    @abstractmethod
    def paired(self, rows: Array, others: Array) -> Array:
        """From each row to the other row at the same position."""

    def lengths(self, distances: Array) -> Array:
        """`distances` as lengths, which double when a row lies twice as far."""
        return distances

    def slack(self, points: Matrix, distances: Array) -> Array:
        """How far rounding may have moved each point's line of `distances`."""
        return np.asarray(ROUNDING * distances)

    def are_blurred(self, rows: Array, others: Array) -> Array:
        """Whether a ruler loses the digits of each row's distance to any of its `others`."""
        return np.zeros(len(rows), bool)

    def sharpened(self) -> "Distances":
        """The same distances by a slower ruler, for the rows that are blurred."""
        return self


class _Euclidean(Distances):
    """Squared distances by matrix products, about a centre so that a huge mean costs no digits."""

    def __init__(self, X: Matrix) -> None:
        super().__init__(X)
        some_rows = X[:: max(1, self.n_rows // _CENTRE_ROWS)]
        # The median, because one far outlier would drag the mean away from all other rows.
        self.centre = None if sparse.issparse(X) else column_medians(some_rows)

    def points(self, rows: Array | slice) -> Matrix:
        if self.centre is None:
            return super().points(rows)
        return np.subtract(self.X[rows], self.centre, dtype=np.float64)

    def ruler(self, others: slice) -> Ruler:
        block = self.points(others)
        squares, multiply = row_dots(block, block), _multiplier(-2 * block)

        def measure(points: Matrix, out: Array) -> Array:
            distances = multiply(points, out)
            distances += squares
            distances += row_dots(points, points)[:, None]
            return distances

        return measure

    def paired(self, rows: Array, others: Array) -> Array:
        gaps = super().points(rows)
        gaps -= self.X[others]
        return row_dots(gaps, gaps)

    def lengths(self, distances: Array) -> Array:
        return np.sqrt(distances)

    def slack(self, points: Matrix, distances: Array) -> Array:
        return super().slack(points, distances + row_dots(points, points)[:, None])

    def are_blurred(self, rows: Array, others: Array) -> Array:
        if self.centre is None:
            return super().are_blurred(rows, others)
        points, distances = self.points(rows), distances_to(self, rows, others)
        is_coarse = distances < _SHARP_ENOUGH * self.slack(points, distances)
        return np.asarray((is_coarse & (distances > 0)).any(axis=1))

    def sharpened(self) -> Distances:
        return _Differences(self.X)


class _Differences(_Euclidean):
    """Without products, in which a tight group far from the centre would seem to be one point."""

    def ruler(self, others: slice) -> Ruler:
        from scipy.spatial.distance import cdist

        block = self.points(others)
        return lambda points, out: cdist(points, block, "sqeuclidean", out=out)

    def slack(self, points: Matrix, distances: Array) -> Array:
        step = ROUNDING * np.sqrt(row_dots(points, points))[:, None]
        return np.asarray(ROUNDING * distances + step * (2 * np.sqrt(distances) + step))


class _Cosine(Distances):
    def points(self, rows: Array | slice) -> Matrix:
        block = super().points(rows)
        lengths = np.sqrt(row_dots(block, block))
        shrink = 1 / np.where(lengths > 0, lengths, 1)
        return (
            sparse.diags_array(shrink) @ block
            if sparse.issparse(block)
            else block * shrink[:, None]
        )

    def ruler(self, others: slice) -> Ruler:
        multiply = _multiplier(self.points(others))
        return lambda points, out: np.subtract(1, multiply(points, out), out=out)

    def paired(self, rows: Array, others: Array) -> Array:
        return 1 - row_dots(self.points(rows), self.points(others))

    def lengths(self, distances: Array) -> Array:
        return np.sqrt(np.maximum(distances, 0))

    def slack(self, points: Matrix, distances: Array) -> Array:
        return np.full_like(distances, ROUNDING)


class _Manhattan(Distances):
    @property
    def pair_cost(self) -> float:
        return self.width * (5.0 if sparse.issparse(self.X) else 1.0)

    def ruler(self, others: slice) -> Ruler:
        from sklearn.metrics.pairwise import manhattan_distances

        block = self.points(others)
        return lambda points, _: manhattan_distances(points, block)

    def paired(self, rows: Array, others: Array) -> Array:
        return np.asarray(abs(self.points(rows) - self.points(others)).sum(axis=1))


class _Precomputed(Distances):
    def __init__(self, X: Matrix) -> None:
        if sparse.issparse(X) or X.shape[0] != X.shape[1]:
            raise InputError(
                "Quality with the precomputed metric needs every distance: give a dense, square "
                "table of them, or the rows themselves with another metric."
            )
        super().__init__(X)
        self.width = 1

    def points(self, rows: Array | slice) -> Matrix:
        return rows

    def ruler(self, others: slice) -> Ruler:
        return lambda points, _: np.array(self.X[points, others], dtype=np.float64)

    def paired(self, rows: Array, others: Array) -> Array:
        return np.asarray(self.X[rows, others], dtype=np.float64)


_BY_METRIC: dict[str, type[Distances]] = {
    **dict.fromkeys(("euclidean", "sqeuclidean", "l2", "minkowski"), _Euclidean),
    **dict.fromkeys(("manhattan", "cityblock", "l1"), _Manhattan),
    "cosine": _Cosine,
    "precomputed": _Precomputed,
}


def distances_of(X: Matrix, metric: str = "euclidean") -> Distances:
    """The rows of `X` under the named metric."""
    if metric not in _BY_METRIC:
        raise InputError(
            f"Quality cannot be measured with the metric {metric!r}. "
            "Use euclidean, cosine, manhattan or precomputed."
        )
    return _BY_METRIC[metric](sparse.csr_array(X) if sparse.issparse(X) else X)


def distances_to(space: Distances, rows: Array, others: Array) -> Array:
    """From each row to its line of `others`."""
    distances = np.empty(others.shape)

    def fill(block: slice) -> None:
        for column, line in enumerate(others[block].T):
            distances[block, column] = space.paired(rows[block], line)

    map_blocks(fill, row_blocks(len(rows), max(1, _BLOCK_CELLS // space.width)))
    return distances


def _multiplier(block: Matrix) -> Ruler:
    """Takes the dot products of any points with the block's rows."""
    if not sparse.issparse(block):
        return lambda points, out: np.matmul(points, block.T, out=out)
    columns = block.T.tocsr()
    return lambda points, out: (points @ columns).toarray(out=out)
