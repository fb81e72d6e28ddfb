"""The search of a table among its own rows, as one call."""

from lowdim._neighbors.search import NeighborIndex


def nearest_neighbors(X, k, **options):
    return NeighborIndex(X, **options).among_themselves(k)
