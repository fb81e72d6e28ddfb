"""Where the rows stand before the first step."""

from typing import Any

import numpy as np
from scipy import sparse

from lowdim._core.errors import InputError
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._linalg.principal import principal_axes
from lowdim._linalg.project import project

# The first axis's deviation. A smaller start only spends steps on growing to this size.
_PCA_SPREAD = 0.3
_RANDOM_SPREAD = 1e-4
# Parts rows that the leading axes cannot tell apart, and fills axes that the data lacks.
_JITTER = 1e-3
_SAMPLE_CELLS, _FEWEST_SAMPLE_ROWS = 1_000_000, 1_000
_FARTHEST_IN_RADII = 3
# Beyond this, float32 could not take a step.
_FARTHEST_GIVEN = 1e6


def given_start(positions: Any, shape: tuple[int, int]) -> Array:
    start = np.asarray(positions, float)
    if start.shape != shape:
        raise InputError(f"init must have a position for each row, {shape}, not {start.shape}.")
    if not (np.abs(start) < _FARTHEST_GIVEN).all():
        raise InputError(f"init must be finite and within ±{_FARTHEST_GIVEN:g}. Scale it down.")
    return start


def random_start(n_rows: int, dimensions: int, seed: int) -> Array:
    return np.random.default_rng(seed).normal(scale=_RANDOM_SPREAD, size=(n_rows, dimensions))


def pca_start(points: Matrix, dimensions: int, seed: int) -> Array:
    """The leading principal components of a sample, which no far outlier may steer or stretch."""
    n_rows, width = points.shape
    sample = points[sample_rows(n_rows, max(_FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS // width), seed)]
    offsets = sample if sparse.issparse(sample) else sample - np.median(sample[:255], axis=0)
    sample = sample[_is_near(np.sqrt((offsets.astype(float) ** 2).sum(axis=1)))]
    principal = principal_axes(sample, min(dimensions, *sample.shape), seed=seed)
    scores = project(points, principal.mean, principal.axes.astype(np.float32)).astype(float)
    scores *= _PCA_SPREAD / (np.sqrt(principal.variances[0]) or 1.0)
    start = np.random.default_rng(seed).normal(
        scale=_JITTER * _PCA_SPREAD, size=(n_rows, dimensions)
    )
    start[:, : scores.shape[1]] += np.clip(scores, -10 * _PCA_SPREAD, 10 * _PCA_SPREAD)
    return start


def _is_near(radii: Array) -> Array:
    return np.asarray(radii <= _FARTHEST_IN_RADII * np.quantile(radii, 0.95, method="lower"))
