"""A first cut of a table that is too wide for trees, by what each column tells on its own."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array, Matrix

_BLOCK_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class ColumnScreen:
    """A table's columns, coded once to be scored against many targets.

    Trees see only the order of values, so a dense column counts by its ranks, or by their distance
    from the middle, which shows a fold. A sparse one counts by its signed square roots.
    """

    codings: tuple[tuple[Matrix, Array], ...]
    """Each coding of the columns, with their sums of squares about their means."""

    @classmethod
    def of(cls, X: Matrix) -> Self:
        if sparse.issparse(X):
            roots = sparse.csc_array(X, dtype=np.float64, copy=True)
            roots.sum_duplicates()
            roots.data = np.sign(roots.data) * np.sqrt(abs(roots.data))
            squares = roots.power(2).sum(axis=0)
            spreads = squares - roots.sum(axis=0) ** 2 / X.shape[0]
            return cls(((roots, spreads * (spreads > 1e-9 * squares)),))
        ranks = centred_ranks(X)
        folds = abs(ranks)
        folds -= folds[0].copy()
        folds -= folds.mean(axis=0)
        return cls(tuple((codes, np.einsum("ij,ij->j", codes, codes)) for codes in (ranks, folds)))

    def scores(self, targets: Array) -> Array:
        """For each column, the part of the targets' sum of squares that it explains."""
        targets = (targets - targets.mean(axis=0)).astype(np.float32)
        blocks = row_blocks(targets.shape[1], 16)
        scores = [
            sum(np.square(codes.T @ targets[:, block]).sum(axis=1) for block in blocks)
            / np.where(spreads > 0, spreads, np.inf)
            for codes, spreads in self.codings
        ]
        return np.asarray(np.max(scores, axis=0))


def centred_ranks(X: Array) -> Array:
    """Each column's ranks between -1 and 1, as float32. Ties share their mean rank."""
    ranks = np.empty(X.shape, np.float32)

    def rank(block: slice) -> None:
        ranks[:, block] = (2 * rankdata(X[:, block], axis=0) - 1) / len(X) - 1

    map_blocks(rank, row_blocks(X.shape[1], max(1, _BLOCK_CELLS // len(X))))
    return ranks


def best_first(scores: Array) -> Array:
    """Positions by falling score, with ties in their own order."""
    return np.argsort(-scores, kind="stable")
