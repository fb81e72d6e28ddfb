"""Minka's choice of dimension for PCA (Automatic choice of dimensionality for PCA, 2000)."""

import numpy as np
from scipy.special import gammaln

from lowdim._core.types import Array


def likeliest_dimension(variances: Array, n_rows: int) -> int:
    """The number of components with the most evidence, given all their falling variances."""
    ranks = range(1, min(len(variances), int((variances > 1e-15 * variances[0]).sum()) + 1))
    return max(ranks, key=lambda rank: _log_evidence(variances, rank, n_rows), default=1)


def _log_evidence(variances: Array, rank: int, n_rows: int) -> float:
    width = len(variances)
    kept, noise = variances[:rank], max(variances[rank:].mean(), 1e-15 * variances[0])
    halves = (width - np.arange(rank)) / 2
    prior = (gammaln(halves) - halves * np.log(np.pi)).sum() - rank * np.log(2)
    likelihood = -n_rows / 2 * (np.log(kept).sum() + (width - rank) * np.log(noise))
    precisions = 1 / np.concatenate([kept, np.full(width - rank, noise)])
    first, later = np.triu_indices(rank, 1, width)
    gaps = (variances[first] - variances[later]) * (precisions[later] - precisions[first])
    curvature = np.log(np.maximum(gaps, np.finfo(float).tiny) * n_rows).sum()
    volume = (len(gaps) + rank) / 2 * np.log(2 * np.pi) - rank / 2 * np.log(n_rows)
    return float(prior + likelihood + volume - curvature / 2)
