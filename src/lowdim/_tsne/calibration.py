"""Fit each row's Gaussian so that it spreads over `perplexity` neighbours."""

import numpy as np

from lowdim._core.types import Array

_TOLERANCE = 1e-5
_MOST_ROUNDS = 60
_LARGEST_JUMP = 3.0
# Past this, rows whose nearest neighbours tie put all their weight on the ties.
_LOG_PRECISION_LIMIT = 40.0


def calibrate(distances: Array, perplexity: float) -> tuple[Array, Array]:
    """The probabilities p(j|i) ∝ exp(−d² / 2σ²) of sorted neighbours, and each row's σ.

    Newton's method on the log of the precision, kept inside a bracket. A row stops on its own
    account, so its result does not depend on its batch.
    """
    squared = np.square(distances, dtype=np.float64)
    squared -= squared[:, :1].copy()
    typical = squared[:, min(int(perplexity), squared.shape[1] - 1)]
    unit = np.where(typical > 0, typical, np.where(squared[:, -1] > 0, squared[:, -1], 1.0))
    gaps = np.minimum(squared / unit[:, None], 1e12).astype(np.float32)

    probabilities = np.empty_like(gaps)
    log_precisions = np.empty_like(unit)
    rows = np.arange(len(gaps), like=gaps)
    guess = np.full_like(unit, 1.5)
    low, high = guess - np.inf, guess + np.inf
    for remaining in reversed(range(_MOST_ROUNDS)):
        weights, entropy, slope = _entropy(gaps, guess)
        excess = entropy - np.log(perplexity)
        done = (abs(excess) < _TOLERANCE) | (abs(guess) > _LOG_PRECISION_LIMIT) | (remaining == 0)
        if done.any():
            finished = weights[done]
            probabilities[rows[done]] = finished / finished.sum(axis=1, keepdims=True)
            log_precisions[rows[done]] = guess[done]
            if done.all():
                break
            rows, gaps, guess, low, high, excess, slope = (
                part[~done] for part in (rows, gaps, guess, low, high, excess, slope)
            )
        low, high = np.where(excess > 0, guess, low), np.where(excess > 0, high, guess)
        guess = guess + np.clip(excess / slope, -_LARGEST_JUMP, _LARGEST_JUMP)
        guess = np.where((low < guess) & (guess < high), guess, (low + high) / 2)
    return probabilities, np.sqrt(unit / (2 * np.exp(log_precisions)))


def _entropy(gaps: Array, log_precision: Array) -> tuple[Array, Array, Array]:
    """Unnormalised weights, their entropy, and how fast it falls with the log precision."""
    exponents = gaps * -np.exp(log_precision).astype(np.float32)[:, None]
    # Smaller weights would be subnormal, which is slow.
    np.maximum(exponents, -60, out=exponents)
    weights = np.exp(exponents)
    total = weights.sum(axis=1)
    terms = weights * exponents
    mean = terms.sum(axis=1) / total
    terms *= exponents
    variance = terms.sum(axis=1) / total - mean**2
    return weights, np.log(total) - mean, np.maximum(variance, 1e-12)
