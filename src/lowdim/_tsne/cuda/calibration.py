"""`lowdim._tsne.calibration` in whole arrays, which may be on the GPU."""

import numpy as np

from lowdim._core.types import Array
from lowdim._tsne.calibration import (
    FIRST_GUESS,
    LARGEST_JUMP,
    LEAST_EXPONENT,
    LEAST_VARIANCE,
    LOG_PRECISION_LIMIT,
    MOST_ROUNDS,
    TOLERANCE,
    WIDEST_GAP,
)


def calibrate(distances: Array, perplexity: float) -> tuple[Array, Array]:
    """A row stops on its own account, so its result does not depend on its batch."""
    squared = np.square(distances, dtype=np.float64)
    squared -= squared[:, :1].copy()
    typical = squared[:, min(int(perplexity), squared.shape[1] - 1)]
    unit = np.where(typical > 0, typical, np.where(squared[:, -1] > 0, squared[:, -1], 1.0))
    gaps = np.minimum(squared / unit[:, None], WIDEST_GAP).astype(np.float32)

    probabilities = np.empty_like(gaps)
    log_precisions = np.empty_like(unit)
    rows = np.arange(len(gaps), like=gaps)
    guess = np.full_like(unit, FIRST_GUESS)
    low, high = guess - np.inf, guess + np.inf
    for remaining in reversed(range(MOST_ROUNDS)):
        weights, entropy, slope = _entropy(gaps, guess)
        excess = entropy - np.log(perplexity)
        done = (abs(excess) < TOLERANCE) | (abs(guess) > LOG_PRECISION_LIMIT) | (remaining == 0)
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
        guess = guess + np.clip(excess / slope, -LARGEST_JUMP, LARGEST_JUMP)
        guess = np.where((low < guess) & (guess < high), guess, (low + high) / 2)
    return probabilities, np.sqrt(unit / (2 * np.exp(log_precisions)))


def _entropy(gaps: Array, log_precision: Array) -> tuple[Array, Array, Array]:
    """Unnormalised weights, their entropy, and how fast it falls with the log precision."""
    exponents = gaps * -np.exp(log_precision).astype(np.float32)[:, None]
    np.maximum(exponents, LEAST_EXPONENT, out=exponents)
    weights = np.exp(exponents)
    total = weights.sum(axis=1)
    terms = weights * exponents
    mean = terms.sum(axis=1) / total
    terms *= exponents
    variance = terms.sum(axis=1) / total - mean**2
    return weights, np.log(total) - mean, np.maximum(variance, LEAST_VARIANCE)
