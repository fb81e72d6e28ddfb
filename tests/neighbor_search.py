"""The search of a table among its own rows, as one call."""

from lowdim._neighbors.graph import NeighborIndex, Points


def nearest_neighbors(X, k, metric="euclidean", **options):
    return NeighborIndex(Points.of(X, metric), **options).graph(k).as_given()
