"""t-SNE's mathematics in plain float64, against which every kernel is tested."""

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.distance import cdist


def similarities(Y):
    q = 1 / (1 + cdist(Y, Y, "sqeuclidean"))
    np.fill_diagonal(q, 0)
    return q


def weighted_offsets(weights, Y):
    """Σⱼ weightᵢⱼ·(yᵢ − yⱼ) for each i."""
    Y = np.asarray(Y, float)
    return weights.sum(axis=1, keepdims=True) * Y - weights @ Y


def pull(P, Y):
    return weighted_offsets(P * similarities(Y), Y)


def push(Y):
    """The unnormalised repulsion, and the normaliser."""
    q = similarities(Y)
    return weighted_offsets(q * q, Y), q.sum()


def gradient(P, Y, exaggeration=1.0):
    repulsion, normaliser = push(Y)
    return 4 * (exaggeration * pull(P, Y) - repulsion / normaliser)


def divergence(P, Y):
    q, used = similarities(Y), P > 0
    return np.sum(P[used] * np.log(P[used] * q.sum() / q[used]))


def gaussian(distances, sigma):
    squared = distances**2
    weights = np.exp(-(squared - squared.min()) / (2 * sigma**2))
    return weights / weights.sum()


def sigma_for(distances, perplexity):
    def excess(sigma):
        p = gaussian(distances, sigma)
        return -np.sum(p[p > 0] * np.log(p[p > 0])) - np.log(perplexity)

    return brentq(
        excess, 1e-10 * distances.max(), 1e4 * distances.max(), rtol=1e-10, xtol=1e-300, maxiter=500
    )


def affinities(X, perplexity, k, metric="euclidean"):
    """The joint P over each row's k nearest neighbours, and each row's sigma."""
    distances = cdist(X, X, metric)
    np.fill_diagonal(distances, np.inf)
    P, sigmas = np.zeros_like(distances), np.empty(len(X))
    for row, near in enumerate(np.argsort(distances, axis=1, kind="stable")[:, :k]):
        sigmas[row] = sigma_for(distances[row, near], perplexity)
        P[row, near] = gaussian(distances[row, near], sigmas[row])
    return (P + P.T) / (2 * len(X)), sigmas


def clustered_map(n_rows, dimensions, scale=1.0, seed=0):
    """Something like a finished map: clumps some tens of units apart."""
    random = np.random.default_rng(seed)
    centres = random.uniform(-25, 25, (8, dimensions))
    Y = centres[random.integers(8, size=n_rows)] + random.normal(0, 3, (n_rows, dimensions))
    return (scale * Y).astype(np.float32)


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)
