"""Fit each row's Gaussian so that it spreads over `perplexity` neighbours."""

from typing import Any

import numpy as np

from lowdim._core.compile import kernel, subroutine
from lowdim._core.types import Array

TOLERANCE = 1e-5
MOST_ROUNDS = 60
FIRST_GUESS, LARGEST_JUMP = 1.5, 3.0
# Past this, rows whose nearest neighbours tie put all their weight on the ties.
LOG_PRECISION_LIMIT = 40.0
# Smaller weights would be subnormal, which is slow.
LEAST_EXPONENT = -60.0
WIDEST_GAP, LEAST_VARIANCE = 1e12, 1e-12


def calibrate(distances: Array, perplexity: float) -> tuple[Array, Array]:
    """The probabilities p(j|i) ∝ exp(−d² / 2σ²) of sorted neighbours, and each row's σ.

    Newton's method on the log of the precision, kept inside a bracket.
    """
    probabilities, sigmas = np.empty(distances.shape, np.float32), np.empty(len(distances))
    gaps = np.empty(distances.shape[1], np.float32)
    _calibrate(distances.astype(float, order="C"), float(perplexity), gaps, probabilities, sigmas)
    return probabilities, sigmas


@kernel
def _calibrate(
    distances: Array, perplexity: float, gaps: Array, probabilities: Array, sigmas: Array
) -> None:
    typical = int(perplexity) if perplexity < len(gaps) else len(gaps) - 1
    for row in range(len(distances)):
        own, weights = distances[row], probabilities[row]
        # Not a difference of squares, which a fused multiply would leave above zero for a tie.
        unit = (own[typical] - own[0]) * (own[typical] + own[0])
        unit = unit or (own[-1] - own[0]) * (own[-1] + own[0]) or 1.0
        for at in range(len(gaps)):
            gap = (own[at] - own[0]) * (own[at] + own[0]) / unit
            gaps[at] = gap if gap < WIDEST_GAP else WIDEST_GAP
        guess, low, high = FIRST_GUESS, -np.inf, np.inf
        for done in range(1, MOST_ROUNDS + 1):
            total, entropy, slope = _entropy(gaps, np.float32(np.exp(guess)), weights)
            excess = entropy - np.log(perplexity)
            if abs(excess) < TOLERANCE or abs(guess) > LOG_PRECISION_LIMIT or done == MOST_ROUNDS:
                break
            low, high = (guess, high) if excess > 0 else (low, guess)
            jump = excess / slope
            guess += jump if abs(jump) < LARGEST_JUMP else LARGEST_JUMP * jump / abs(jump)
            guess = guess if low < guess < high else (low + high) / 2
        for at in range(len(gaps)):
            weights[at] /= total
        sigmas[row] = np.sqrt(unit / (2 * np.exp(guess)))


@subroutine
def _entropy(gaps: Array, precision: np.float32, weights: Array) -> tuple[Any, Any, Any]:
    """Write the weights. Give their sum, their entropy, and its fall with the log precision."""
    total = first = second = np.float32(0)
    least = np.float32(LEAST_EXPONENT)
    for at in range(len(gaps)):
        exponent = -precision * gaps[at]
        exponent = exponent if exponent > least else least
        weight = weights[at] = _exp(exponent)
        total += weight
        first += weight * exponent
        second += weight * exponent * exponent
    mean = first / total
    variance = second / total - mean * mean
    return total, np.log(total) - mean, variance if variance > LEAST_VARIANCE else LEAST_VARIANCE


@subroutine
def _exp(exponent: np.float32) -> np.float32:
    """The series of a 32nd of it, squared five times. Unlike the library's, this vectorises."""
    part, value = exponent * np.float32(1 / 32), np.float32(1)
    for term in range(9, 0, -1):
        value = np.float32(1) + value * part * np.float32(1 / term)
    for _ in range(5):
        value *= value
    return value
