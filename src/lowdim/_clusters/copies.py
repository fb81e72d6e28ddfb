"""How many observations a set of identical rows stands for.

Rows that were copied are one observation, however many they are. Copies are evidence only where
the columns are so coarse that observations coincide, or where they form a block of their own.
"""

from dataclasses import dataclass

import numpy as np

from lowdim._clusters.distinct import Distinct
from lowdim._clusters.lattice import Lattice
from lowdim._core.types import Array

# A block has so many observations, and its neighbours are this many times as far as their own.
_BLOCK_OBSERVATIONS, _BLOCK_ISOLATION = 10, 1.5
# Under so many distinct points, nothing shows how often rows are copied or how far apart they lie.
_FEW_POINTS = 16
# Among those, a pattern that does not recur by chance needs this many rows to be a block.
_PATTERN_ROWS = 30


@dataclass(frozen=True, eq=False)
class Copies:
    """For each distinct point."""

    observations: Array
    is_block: Array
    """Whether it stands for many observations, and lies apart from the other points."""

    @classmethod
    def of(cls, points: Array, distinct: Distinct, indices: Array, lattice: Lattice) -> "Copies":
        """`indices` holds the neighbours among the distinct points."""
        copies, has_twins = distinct.copies, lattice.has_twins
        if len(copies) < _FEW_POINTS or copies.max() == 1:
            observations = copies
            fewest = _PATTERN_ROWS if lattice.has_patterns else np.inf
            is_block = copies >= (_BLOCK_OBSERVATIONS if has_twins else fewest)
        else:
            unique, farthest = distinct.among(points), indices[:, -1]
            radii = np.linalg.norm(unique - unique[farthest], axis=1)
            # Where points are sparse they seldom coincide by chance, so their copies were made.
            sparsest = np.lexsort((copies, -radii))[: len(copies) // 4]
            observations = np.maximum(np.rint(copies / np.median(copies[sparsest])), 1).astype(int)
            is_isolated = radii > _BLOCK_ISOLATION * radii[farthest]
            is_block = is_isolated & (observations >= _BLOCK_OBSERVATIONS)
        return cls(np.where(is_block | has_twins, observations, 1), is_block)

    def counted_rows(self, distinct: Distinct) -> Array:
        """One row for each observation, in order."""
        if self.observations.max() == 1:
            return distinct.rows
        by_point = np.argsort(distinct.of_row, kind="stable")
        starts = distinct.copies.cumsum() - distinct.copies
        ranks = np.arange(len(by_point)) - starts.repeat(distinct.copies)
        return np.sort(by_point[ranks < self.observations.repeat(distinct.copies)])

    def neighbors(self, indices: Array) -> Array:
        """A block's rows fill any list of neighbours, so the block replaces all that follow it."""
        if not self.is_block.any():
            return indices
        lists = np.column_stack([np.arange(len(indices)), indices])
        blocks = self.is_block[lists]
        first = np.take_along_axis(lists, blocks.argmax(axis=1)[:, None], axis=1)
        return np.where(blocks.cumsum(axis=1) > 0, first, lists)[:, 1:]
