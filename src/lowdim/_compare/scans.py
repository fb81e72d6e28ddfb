"""Keep a sample's repeat scans in one fold, though no column names the sample.

They share its one reference value. A row that is tested beside its own repeats is only recognised.
"""

from dataclasses import replace

import numpy as np

from lowdim._compare.folds import FOLDS
from lowdim._compare.problem import Problem
from lowdim._core.notes import Note
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array
from lowdim._prepare.wavelengths import recognised_positions

REPEAT_SCANS = "repeat-scans"

_FEWEST_SAMPLES = 2 * FOLDS
_QUERIES, _CHANNELS = 300, 300
# The nearest row has the same target in this share of the rows, and so many times as often as any.
_LEAST_SHARE, _TIMES_CHANCE = 0.15, 4


def with_scans_together(problem: Problem) -> Problem | None:
    """None unless the rows are spectra, and the nearest of them often have the very same amount."""
    if problem.task != "regress":
        return None
    _, groups, counts = np.unique(problem.y, return_inverse=True, return_counts=True)
    rows = len(groups)
    if len(counts) < _FEWEST_SAMPLES or counts[counts > 1].sum() < _LEAST_SHARE * rows:
        return None
    if recognised_positions(problem.table) is None:
        return None
    queries = sample_rows(rows, _QUERIES)
    share = np.mean(groups[_nearest(problem.table.X, queries)] == groups[queries])
    chance = (counts * (counts - 1)).sum() / (rows * (rows - 1))
    if share < max(_LEAST_SHARE, _TIMES_CHANCE * chance):
        return None
    message = (
        f"Rows with the same {problem.target.name} have nearly the same spectrum, as repeat scans "
        f"do. Kept each of these {len(counts):,} sets in one fold."
    )
    return replace(problem, groups=groups).noting(Note(REPEAT_SCANS, message, "--group"))


def _nearest(X: Array, queries: Array) -> Array:
    """By the shape of the spectrum, which scatter and a few loud channels do not decide."""
    rows = X[:, :: 1 + X.shape[1] // _CHANNELS].astype(float)
    rows = np.where(np.isfinite(rows), rows, np.median(np.nan_to_num(rows), axis=0))
    rows -= np.median(rows, axis=1, keepdims=True)
    size = np.median(np.abs(rows), axis=1, keepdims=True)
    rows /= np.where(size > 0, size, 1)
    spread = rows.std(axis=0)
    rows = (rows - rows.mean(axis=0)) / np.where(spread > 0, spread, 1)
    distances = (rows**2).sum(axis=1) - 2 * rows[queries] @ rows.T
    distances[np.arange(len(queries)), queries] = np.inf
    return np.asarray(distances.argmin(axis=1))
