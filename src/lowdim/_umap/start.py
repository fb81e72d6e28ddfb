"""Bring any start to one size, and smooth it into the graph's leading eigenvectors."""

import numpy as np

from lowdim._core.types import Array, Matrix

_JITTER = 1e-3
_DEGREE = 30
# Small graphs can afford more rounds.
_FEWEST_ROUNDS, _MOST_ROUNDS, _EDGES_IN_ALL_ROUNDS = 4, 60, 4_000_000
# Each round shrinks whatever has a smaller eigenvalue than this.
_DAMPED_UP_TO = 0.99
# An eigenvector is constant on each piece of a broken graph, whose rows would start in one place.
_KEPT_OF_START = 0.05


def standardised(start: Array, seed: int) -> Array:
    """Centred, with a deviation of 1 along the widest axis, and no two rows in one place."""
    offsets = start - start.mean(axis=0)
    jitter = np.random.default_rng(seed).normal(scale=_JITTER, size=start.shape)
    return np.asarray(offsets / (offsets.std(axis=0).max() or 1) + jitter)


def spectral_start(graph: Matrix, start: Array) -> Array:
    """Subspace iteration by Chebyshev's polynomials. It takes a fixed time, converged or not."""
    if len(start) <= start.shape[1] + 1:
        return start
    degrees = graph.sum(axis=1, dtype=float)[:, None]
    roots = np.sqrt(degrees)

    def walked(values: Array) -> Array:
        """A lazy random walk's step, scaled to take the damped eigenvalues to between -1 and 1."""
        return np.asarray((graph @ values / degrees + values) * (1 / _DAMPED_UP_TO) - values)

    vectors = start
    for _ in range(np.clip(_EDGES_IN_ALL_ROUNDS // graph.nnz, _FEWEST_ROUNDS, _MOST_ROUNDS)):
        before, now = vectors, walked(vectors)
        for _ in range(_DEGREE - 1):
            before, now = now, 2 * walked(now) - before
        basis, triangle = np.linalg.qr(np.hstack([roots, roots * now]))
        vectors = (basis * np.where(triangle.diagonal() < 0, -1, 1))[:, 1:] / roots
    return np.asarray(vectors / vectors.std(axis=0) + _KEPT_OF_START * start)
