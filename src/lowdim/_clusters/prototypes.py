"""A bounded set of labelled points, of which the nearest gives any row its cluster."""

import numpy as np
from scipy import sparse

from lowdim._clusters.neighbors import nearest
from lowdim._core.types import Array
from lowdim._linalg.classes import class_rows

_PROTOTYPES = 4_096
_FEWEST_EACH = 8
_ROWS_EACH = 24


def choose_prototypes(points: Array, labels: Array, seed: int) -> tuple[Array, Array]:
    """Prototypes and their labels: few distinct points themselves, or else local means of them."""
    if labels.max() == 0:
        return points[:1].copy(), labels[:1].copy()
    if len(points) <= _PROTOTYPES:
        return points, labels
    random = np.random.default_rng(seed)
    parts = []
    for rows in class_rows(labels):
        count = max(_FEWEST_EACH, len(rows) * _PROTOTYPES // len(points))
        sample = points[random.permutation(rows)[: count * _ROWS_EACH]]
        parts.append(means(sample, nearest(sample[:count], sample)).astype(np.float32))
    return np.vstack(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def means(points: Array, labels: Array) -> Array:
    """The mean of the points of each label that occurs."""
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.asarray(sparse.csr_array((1 / sizes[codes], (codes, np.arange(len(codes))))) @ points)
