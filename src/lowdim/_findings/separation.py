"""How far a map falls into groups with sparse ground between them."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from lowdim._core.types import Array

# The density's bandwidth in a map of 400 rows, as a share of the median distance.
_BANDWIDTH = 0.07
# A group counts for as much as it rises above this multiple of the ground around it.
_CONTRAST = 2
_LEVELS = 32
_SMALLEST_GROUP = 0.005


def separation(places: Array) -> tuple[float, int]:
    """The share of rows in peaks of density other than the largest, and the count of peaks.

    This is an excess mass: flood the density to the level at which most of it stands in
    islands apart from the main one. A silhouette would not do, as it also rewards cutting up
    one cloud that is long, square or skewed.
    """
    distances = pdist(places)
    if not distances.any():
        return 0.0, 1
    bandwidth = _BANDWIDTH * np.median(distances[distances > 0]) * (400 / len(places)) ** 0.25
    squares = squareform((distances / bandwidth) ** 2)
    density = np.exp(-squares / 2).sum(axis=1)
    # The density between two rows, if it falls off from each as the kernel does.
    saddles = np.minimum.outer(density, density) * np.exp(-squares / 8)
    top = density.max()
    tree = hierarchy.single(top - squareform(saddles, checks=False))

    def islands(level: float) -> Array:
        # The 1 is each row's own part in its density.
        above = np.maximum(1 - (_CONTRAST * level + 1) / density, 0)
        return np.bincount(hierarchy.fcluster(tree, top - level, "distance"), above) / len(places)

    floods = [islands(level) for level in np.linspace(1, top, _LEVELS, endpoint=False)]
    share = max(masses.sum() - masses.max() for masses in floods)
    count = max(np.count_nonzero(masses > _SMALLEST_GROUP) for masses in floods)
    return float(share), max(int(count), 1)
