"""Test whether rows thin out between two sets, along the direction that parts them best.

A gap's strength is the number of standard errors by which the valley between the sets lies below a
share of the lower peak.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from lowdim._clusters.lattice import Lattice
from lowdim._core.types import Array

# A valley counts only as far as its density is under this share of the lower peak's.
_DEPTH = 0.8
# Bandwidths, as shares of the distance between the two medians.
_BANDWIDTHS = np.array([0.05, 0.08, 0.12, 0.17, 0.24])
# Two point masses blurred by this share of their distance leave no valley that counts.
_BLUR = 0.4
# Communities end at chance cracks, and a narrow valley between close sets is often just that. It
# is worth this much strength up to this separation, and nothing from twice that.
_CRACK_CHANCE, _CRACK_SEPARATION = 1.0, 2.0
_BINS = 48
_SHRINKAGE = 0.02
_FARTHEST_IN_RADII = 2.5


@dataclass(frozen=True, eq=False)
class Gap:
    """What lies between two sets of rows."""

    strength: float
    """By how many standard errors the valley is thinner than both peaks."""
    depth: float
    """The valley's density over the lower peak's; 1 where there is no valley."""
    separation: float
    """The distance between the sets' medians, in their own deviations."""
    direction: Array
    valley: float
    """Where along `direction` the rows are thinnest."""
    is_fold: bool = False
    """Whether the rows run on around the valley, so that its strength only orders the merges."""


def measure_gap(
    first: Array, second: Array, lattice: Lattice, shrinkage: float = _SHRINKAGE
) -> Gap:
    """The gap between two sets of points, which must have been sampled at the same rate."""
    scores, direction = _discriminant_scores(first, second, lattice, shrinkage)
    sides = scores[: len(first)], scores[len(first) :]
    low, high = (_median(side) for side in sides)
    if not high > low:
        return Gap(0.0, 1.0, 0.0, direction, 0.0)
    # 1.48 median absolute deviations make one standard deviation of a Gaussian.
    spread = 1.48 * (_median(np.abs(sides[0] - low)) + _median(np.abs(sides[1] - high))) / 2
    scores = (scores - low) / (high - low)
    blur = _BLUR * lattice.jump(direction) / (high - low)
    # Blurring fills the steps of a whole lattice. It leaves a dent where one step is set into a
    # smooth cloud, as by a flag that was made from an amount, so a valley must also be wider.
    strength, depth, place = min(
        _deepest_valley(scores, blur=blur),
        _deepest_valley(scores, void=lattice.void(direction) / (high - low)),
    )
    separation = float(1 / max(np.hypot(spread / (high - low), blur), 1e-6))
    strength -= _CRACK_CHANCE * float(np.clip(2 - separation / _CRACK_SEPARATION, 0, 1))
    valley = (1 - place) * _median(first @ direction) + place * _median(second @ direction)
    return Gap(strength, depth, separation, direction, valley)


def _median(values: Array) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _discriminant_scores(
    first: Array, second: Array, lattice: Lattice, shrinkage: float
) -> tuple[Array, Array]:
    """Each row's score on a shrunken discriminant that was fitted without it, and the direction.

    The discriminant is a ridge regression on the side, for which leaving one out has a closed form.
    """
    points = np.concatenate([first, second], dtype=float)
    n_rows, width = points.shape
    side = np.arange(n_rows) >= len(first)
    weights = np.concatenate([_inlier_weights(first), _inlier_weights(second)])
    points -= weights @ points / weights.sum()
    target = side - weights @ side / weights.sum()
    weighted = points * weights[:, None]
    scatter, cross = weighted.T @ points, target @ weighted
    total = np.trace(scatter)
    if total == 0:
        return np.zeros(n_rows), np.zeros(width)
    within = max(total - cross @ cross / (weights @ target**2), 1e-6 * total)
    ridge = (shrinkage + width / n_rows) * within / width
    # Without the lattice's share, a flag that parts the sides would draw all the weight.
    inverse = np.linalg.inv(scatter + ridge * np.eye(width) + n_rows * lattice.scatter)
    direction = inverse @ cross
    leverage = np.einsum("ij,ij->i", weighted @ inverse, points) + weights / weights.sum()
    return (points @ direction - leverage * target) / np.maximum(1 - leverage, 1e-6), direction


def _inlier_weights(points: Array) -> Array:
    """Weights under which no row adds more to the scatter than one at a few typical radii."""
    probe = np.sort(points[:: 1 + len(points) // 64], axis=0)
    offsets = points - probe[len(probe) // 2]
    squares = np.einsum("ij,ij->i", offsets, offsets).astype(float)
    limit = _FARTHEST_IN_RADII**2 * _median(squares)
    return limit / np.maximum(squares, limit) if limit > 0 else np.ones(len(points))


def _deepest_valley(scores: Array, blur: float = 0, void: float = 0) -> tuple[float, float, float]:
    """The strength, depth and place of the clearest valley between the scores 0 and 1.

    No bandwidth is under `blur`, and a valley no wider than `void` is filled.
    """
    bins = np.floor((scores[np.abs(scores - 0.5) < 2] + 1.5) * _BINS).astype(int)
    histogram = np.bincount(bins, minlength=4 * _BINS)
    offsets = np.arange(1 - len(histogram), len(histogram)) / _BINS
    between = slice(3 * _BINS // 2, 5 * _BINS // 2)
    best = (-np.inf, 1.0, 0.5)
    for bandwidth in np.unique(np.maximum(_BANDWIDTHS, blur)):
        # At this height, a sum of the kernel has the variance of a Poisson count.
        window = np.sqrt(2) * np.exp(-0.5 * (offsets / bandwidth) ** 2)
        counts = np.convolve(histogram, window, "valid")
        peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
        reach = round(min(void / 2 + bandwidth, void, 1) * _BINS)
        floors = np.minimum(maximum_filter1d(counts, 2 * reach + 1), peaks)
        valleys, peaks = floors[between] + 0.375, peaks[between] + 0.375
        # With 3/8 added, the square root of a count has a deviation of a half (Anscombe).
        strengths = (np.sqrt(_DEPTH * peaks) - np.sqrt(valleys)) * 2 / np.sqrt(1 + _DEPTH)
        at = strengths.argmax()
        found = strengths[at], valleys[at] / peaks[at], (at + 0.5) / _BINS
        best = max(best, (float(found[0]), float(found[1]), float(found[2])))
    return best
