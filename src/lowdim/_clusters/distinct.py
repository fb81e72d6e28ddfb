"""Find identical points, which must share a node of the graph and a cluster."""

from dataclasses import dataclass

import numpy as np

from lowdim._core.types import Array
from lowdim._linalg.project import project


@dataclass(frozen=True, eq=False)
class Distinct:
    """The distinct points, numbered in the order in which they first occur."""

    rows: Array
    """The first row of each."""
    of_row: Array
    """Each row's distinct point."""
    copies: Array

    @classmethod
    def of(cls, points: Array) -> "Distinct":
        # One random combination tells float32 points apart, and sorts far faster than they do.
        weights = np.random.default_rng(0).normal(size=(1, points.shape[1]))
        keys = project(points, None, weights)[:, 0]
        _, firsts, by_key = np.unique(keys, return_index=True, return_inverse=True)
        rows, of_row, copies = np.unique(firsts[by_key], return_inverse=True, return_counts=True)
        return cls(rows, of_row.astype(np.int32), copies)

    def among(self, values: Array) -> Array:
        """Of an array with a line for each row, the lines of the distinct points."""
        return values if len(self.rows) == len(values) else values[self.rows]
