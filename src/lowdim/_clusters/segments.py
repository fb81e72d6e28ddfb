"""Cut groups that have no gap inside into compact segments, by k-means within each group."""

import numpy as np

from lowdim._clusters.neighbors import nearest
from lowdim._clusters.prototypes import means
from lowdim._core.types import Array
from lowdim._linalg.classes import class_rows

_LLOYD_STEPS = 30
_FARTHEST_IN_RADII = 1.5


def segment_centres(points: Array, groups: Array, count: int) -> tuple[Array, Array]:
    """`count` centres, at least one in each group, and the group of each.

    There must be `count` distinct points. Each centre is the nearest of its group to one of them.
    """
    originals = [points[rows] for rows in class_rows(groups)]
    tamed = [_pull_in_outliers(part.astype(float)) for part in originals]
    pieces = [(group, np.arange(len(part))) for group, part in enumerate(tamed)]
    scatters = [_scatter(part) for part in tamed]
    while len(pieces) < count:
        widest = int(np.argmax(scatters))
        (group, rows), _ = pieces.pop(widest), scatters.pop(widest)
        upper = _bisect(tamed[group][rows])
        for half in (rows[upper], rows[~upper]):
            pieces.append((group, half))
            scatters.append(_scatter(tamed[group][half]))

    parts = []
    for group, part in enumerate(tamed):
        own = [rows for owner, rows in pieces if owner == group]
        centres = _lloyd(part, np.array([part[rows].mean(axis=0) for rows in own]))
        centres = centres.astype(np.float32)
        if len(np.unique(nearest(centres, originals[group]))) < len(own):
            # A point of each piece is at least the nearest to itself.
            centres = originals[group][[rows[0] for rows in own]]
        parts.append(centres)
    return np.vstack(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def _pull_in_outliers(points: Array) -> Array:
    """Far points drawn towards the median, or k-means would spend a segment on each."""
    middle = np.median(points, axis=0)
    radii = np.linalg.norm(points - middle, axis=1, keepdims=True)
    limit = _FARTHEST_IN_RADII * np.quantile(radii, 0.9)
    if limit == 0:
        return points
    excess = np.maximum(radii / limit, 1)
    # The radius still grows, so that distinct points stay distinct.
    return np.asarray(middle + (points - middle) * (2 - 1 / excess) / excess)


def _scatter(points: Array) -> float:
    return float((points - points[0]).var(axis=0).sum() * len(points))


def _bisect(points: Array) -> Array:
    """Which points lie beyond the mean along the first principal axis."""
    offsets = points - points[0]
    offsets -= offsets.mean(axis=0)
    return np.asarray(offsets @ np.linalg.eigh(offsets.T @ offsets).eigenvectors[:, -1] > 0)


def _lloyd(points: Array, centres: Array) -> Array:
    for _ in range(_LLOYD_STEPS):
        moved = means(points, nearest(centres, points))
        if len(moved) < len(centres) or np.array_equal(moved, centres):
            break
        centres = moved
    return centres
