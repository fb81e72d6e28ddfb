"""Give any row its cluster, from arrays whose size does not grow with the table."""

from dataclasses import dataclass

import numpy as np

from lowdim._clusters.neighbors import nearest
from lowdim._clusters.projection import Projection
from lowdim._core.types import Array, Matrix
from lowdim._linalg.classes import class_rows


@dataclass(frozen=True, eq=False)
class Assigner:
    """The nearest prototype gives a row its group, and the group's nearest centre its cluster.

    A group has several centres only where more clusters were asked for than the data has.
    """

    projection: Projection
    prototypes: Array
    prototype_groups: Array
    centres: Array
    """One for each cluster, in the clusters' order."""
    centre_groups: Array

    def assign(self, X: Matrix) -> Array:
        """The cluster of each row, whatever its batch. Training rows get their own labels."""
        points = self.projection.points(X)
        groups = self.prototype_groups[nearest(self.prototypes, points)]
        return nearest_in_group(self.centres, self.centre_groups, points, groups)


def nearest_in_group(centres: Array, centre_groups: Array, points: Array, groups: Array) -> Array:
    """For each point, the nearest centre of its own group."""
    labels = np.empty(len(points), np.int32)
    for rows, own in zip(class_rows(groups), class_rows(centre_groups), strict=False):
        if len(own) == 1:
            labels[rows] = own[0]
        elif len(rows):
            # Sorted, so that a tie falls the same way however the clusters are numbered.
            own = own[np.lexsort(centres[own].T)]
            labels[rows] = own[nearest(centres[own], points[rows])]
    return labels
