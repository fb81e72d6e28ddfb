"""Correlations between chosen columns, so that the whole matrix is never needed."""

from abc import ABC, abstractmethod
from itertools import product

import numpy as np
from scipy import sparse, stats

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix
from lowdim._linalg.classes import class_rows
from lowdim._linalg.moments import Moments, column_scatter, shift_full_columns

_BLOCK_COLUMNS = 512
_BLOCK_CELLS = 2**21
_FULL_MATRIX_COLUMNS = 1000
# Up to this many rows, multiplying the signs of all pairs beats sorting for each two columns.
_KENDALL_PRODUCT_ROWS = 2000


class Correlations(ABC):
    """The correlations of a table's columns. A constant column's are all zero."""

    squares: Array
    """Each column's squared deviations from its mean, summed."""
    batch = _BLOCK_COLUMNS
    """How many columns are worth asking about at once."""

    @abstractmethod
    def _block(self, left: Array, right: Array) -> Array: ...

    def between(self, left: Array, right: Array) -> Array:
        """The columns at the positions `left` down, and those at `right` across."""
        blocks = row_blocks(len(left), self.batch)
        return np.vstack(map_blocks(lambda block: self._block(left[block], right), blocks))

    def redundancy(self) -> Array:
        """Each column's mean squared correlation with all columns."""
        every = np.arange(len(self.squares))
        blocks = row_blocks(len(every), _BLOCK_COLUMNS)
        sums = np.zeros(len(every))
        for block in blocks:
            later = self.between(every[block.start :], every[block]) ** 2
            sums[block] += later.sum(axis=0)
            sums[block.stop :] += later[block.stop - block.start :].sum(axis=1)
        return sums / len(every)


class FromMoments(Correlations):
    """Pearson's r, from cross-products that are already at hand."""

    def __init__(self, moments: Moments) -> None:
        self._scatter = moments.scatter
        self.squares = moments.scatter.diagonal()

    def _block(self, left: Array, right: Array) -> Array:
        products = self._scatter[np.ix_(left, right)]
        return _normalise(products, self.squares[left], self.squares[right])


class _FromColumns(Correlations):
    """Pearson's r for wide tables, from the products of just the columns that are asked about."""

    def __init__(self, X: Matrix) -> None:
        mean, self.squares = column_scatter(X)
        if sparse.issparse(X):
            shifted, shift = shift_full_columns(X)
            self._columns, self._excess = shifted.T.tocsr(), (mean - shift) * np.sqrt(X.shape[0])
        else:
            self._columns, self._excess = np.subtract(X.T, mean[:, None], order="C"), 0 * mean

    def _block(self, left: Array, right: Array) -> Array:
        products = dense(self._columns[left] @ self._columns[right].T)
        products -= np.outer(self._excess[left], self._excess[right])
        return _normalise(products, self.squares[left], self.squares[right])


class _Kendall(Correlations):
    """Kendall's tau-b, from the columns' ranks."""

    def __init__(self, ranks: Matrix) -> None:
        self._ranks = ranks.tocsc() if sparse.issparse(ranks) else ranks
        self._spearman = _FromColumns(ranks)
        self.squares = self._spearman.squares
        self._by_products = ranks.shape[0] <= _KENDALL_PRODUCT_ROWS
        self.batch = _BLOCK_COLUMNS // 2 if self._by_products else 1

    def redundancy(self) -> Array:
        """Spearman's. It only orders the columns, and Kendall's costs far more."""
        return self._spearman.redundancy()

    def _block(self, left: Array, right: Array) -> Array:
        A, B = dense(self._ranks[:, left]), dense(self._ranks[:, right])
        if self._by_products:
            return _tau_by_products(A.astype(np.float32), B.astype(np.float32))
        taus = np.zeros((len(left), len(right)))
        for i, j in product(*(np.flatnonzero(self.squares[side]) for side in (left, right))):
            taus[i, j] = stats.kendalltau(A[:, i], B[:, j], method="asymptotic").statistic
        return taus


def correlations_of(X: Matrix, method: str) -> Correlations:
    """The correlations of a table that has been through `values_for`."""
    if method == "kendall":
        return _Kendall(X)
    if X.shape[1] <= _FULL_MATRIX_COLUMNS:
        return FromMoments(Moments.of(X))
    return _FromColumns(X)


def values_for(method: str, X: Matrix, amounts: Array | None) -> Matrix:
    """What `method` works on: the columns or their ranks, and any `amounts` as a last column."""
    if amounts is not None and sparse.issparse(X):
        X = sparse.hstack([X, sparse.csr_array(amounts[:, None])], format="csr")
    elif amounts is not None:
        X = np.column_stack([X, amounts])
    if method == "pearson":
        return X
    if sparse.issparse(X):
        return _sparse_ranks(X)
    blocks = row_blocks(X.shape[1], max(1, _BLOCK_CELLS // len(X)))
    return np.hstack(map_blocks(lambda block: stats.rankdata(X[:, block], axis=0), blocks))


def class_means(X: Matrix, codes: Array) -> tuple[Array, Array]:
    """The rows in each class, and its columns' means."""
    return np.bincount(codes), np.array([column_scatter(X[rows])[0] for rows in class_rows(codes)])


def correlation_ratios(counts: Array, means: Array, squares: Array) -> Array:
    """The root of the share of each column's variance that lies between the classes."""
    between = counts @ (means - np.average(means, axis=0, weights=counts)) ** 2
    return np.asarray(np.sqrt(np.minimum(between / np.where(squares > 0, squares, np.inf), 1)))


def _sparse_ranks(X: Matrix) -> Matrix:
    """Each column's ranks less the rank of its zeros, which keeps them zeros."""
    ranks = X.tocsc().astype(float)
    ranks.eliminate_zeros()
    for values in np.split(ranks.data, ranks.indptr[1:-1]):
        zeros = X.shape[0] - len(values)
        among_stored = stats.rankdata(values) - (values < 0).sum() - 0.5
        values[:] = among_stored + np.sign(values) * zeros / 2
    return ranks.tocsr()


def _tau_by_products(A: Array, B: Array) -> Array:
    """Tau is the cosine between two columns' signs of difference, taken over all pairs of rows."""
    agreement = np.zeros((A.shape[1], B.shape[1]))
    untied_a, untied_b = np.zeros(A.shape[1]), np.zeros(B.shape[1])
    for row in range(1, len(A)):
        signs_a, signs_b = np.sign(A[:row] - A[row]), np.sign(B[:row] - B[row])
        agreement += signs_a.T @ signs_b
        untied_a += np.abs(signs_a).sum(axis=0)
        untied_b += np.abs(signs_b).sum(axis=0)
    return _normalise(agreement, untied_a, untied_b)


def _normalise(products: Array, left_squares: Array, right_squares: Array) -> Array:
    products *= _inverse_root(left_squares)[:, None]
    products *= _inverse_root(right_squares)
    return np.clip(products, -1, 1, out=products)


def _inverse_root(squares: Array) -> Array:
    return 1 / np.sqrt(np.where(squares > 0, squares, np.inf))
