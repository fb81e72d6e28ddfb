"""Which communities touch in the graph, or lie next to each other across empty space."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim._clusters.neighbors import near_pairs
from lowdim._core.types import Array, Matrix

_MOST_LINKED = 4


@dataclass(frozen=True, eq=False)
class Contacts:
    """Pairs of communities: the best linked first, then the nearest."""

    count: int
    """The number of communities."""
    pairs: Array
    conductances: Array
    """The weight of a pair's edges, over that of all the edges of its lighter community."""
    degrees: Array
    """The effective number of communities that a pair's better connected one is linked to."""

    @classmethod
    def of(cls, links: Matrix, centres: Array) -> "Contacts":
        """`links` sums the graph's edges between communities, and within each on the diagonal."""
        outer = sparse.coo_array(links - sparse.diags_array(links.diagonal()), dtype=float)
        order = np.lexsort((-outer.data, outer.row))
        ranks = np.arange(len(order)) - np.searchsorted(outer.row[order], outer.row[order])
        linked = np.column_stack([outer.row, outer.col])[order[ranks < _MOST_LINKED]]
        pairs = np.unique(np.sort(np.vstack([linked, near_pairs(centres)])), axis=0)
        weights = links[pairs[:, 0], pairs[:, 1]] if len(pairs) else np.empty(0)
        offsets = (centres[pairs[:, 0]] - centres[pairs[:, 1]]).astype(float)
        order = np.lexsort((np.linalg.norm(offsets, axis=1), -weights))
        pairs, weights = pairs[order], weights[order]
        degrees = outer.sum(axis=1) ** 2 / np.maximum(outer.power(2).sum(axis=1), 1e-30)
        volumes = links.sum(axis=1)[pairs].min(axis=1)
        return cls(len(centres), pairs, weights / volumes, degrees[pairs].max(axis=1))

    def between(self, first: Array, second: Array) -> Array:
        """The positions of the pairs that have a community in each set."""
        sides = np.zeros(self.count, np.int8)
        sides[first], sides[second] = 1, 2
        return np.flatnonzero(sides[self.pairs[:, 0]] * sides[self.pairs[:, 1]] == 2)
