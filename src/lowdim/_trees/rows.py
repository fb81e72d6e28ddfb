"""Checking, sampling and splitting the rows that trees learn from."""

import numpy as np
from scipy import sparse

from lowdim._core.errors import InputError
from lowdim._core.types import Array, Matrix
from lowdim._trees.screening import centred_ranks


def checked_rows(X: Matrix, y: Array, n_classes: int) -> tuple[Matrix, Array]:
    """`X` as an array or a CSR array, and `y` as amounts or as classes below `n_classes`."""
    X, y = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X), np.asarray(y)
    if X.ndim != 2 or y.shape != X.shape[:1] or X.shape[0] < 2 or X.shape[1] < 1:
        raise InputError(
            f"Trees cannot learn from a table of shape {X.shape} and a target of shape {y.shape}. "
            "Give at least two rows and a column, and one target for each row."
        )
    if not (np.isfinite(X.data if sparse.issparse(X) else X).all() and np.isfinite(y).all()):
        raise InputError("Trees cannot learn from NaN or infinity. Fill or drop those cells.")
    if not n_classes:
        return X, y.astype(np.float64)
    if n_classes < 2 or not np.isin(y, np.arange(n_classes)).all():
        raise InputError(
            f"The target does not fit {n_classes} classes. Give two or more, numbered from 0."
        )
    return X, y.astype(np.intp)


def sample_evenly(y: Array, n_classes: int, size: int, rng: np.random.Generator) -> Array:
    """The positions of `size` random rows, in order. The largest classes give way first."""
    order = rng.permutation(len(y))
    if n_classes:
        order = order[np.argsort(y[order], kind="stable")]
        place_in_class = np.arange(len(y)) - np.searchsorted(y[order], y[order])
        order = order[np.argsort(place_in_class, kind="stable")]
    return np.sort(order[:size])


def stratified_folds(y: Array, n_folds: int, rng: np.random.Generator) -> Array:
    """Each row's fold. Every fold gets its share of each class, or of each band of amounts."""
    order = rng.permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    rounds = np.tile(np.arange(n_folds), (-(-len(y) // n_folds), 1))
    folds = np.empty(len(y), np.intp)
    folds[order] = rng.permuted(rounds, axis=1).ravel()[: len(y)]
    return folds


def without_copies(X: Matrix, y: Array) -> Array:
    """The positions of the rows, less those that copy an earlier one, as after oversampling.

    A few discrete columns give equal rows by chance, and those all count. Then either half of the
    columns tells far fewer rows apart than both do.
    """
    weights = np.random.default_rng(0).uniform(1, 2, X.shape[1])
    halves = np.column_stack([(X[:, at::2] * weights[at::2]).sum(axis=1) for at in (0, 1)])
    n_distinct = len(np.unique(halves, axis=0))
    by_chance = min(len(np.unique(half)) for half in halves.T) < 0.9 * n_distinct
    if by_chance or n_distinct < max(20, len(y) / 20):
        return np.arange(len(y))
    return np.sort(np.unique(np.column_stack([halves, y]), axis=0, return_index=True)[1])


def drifting_with(X: Array, y: Array) -> Array:
    """For each column, whether both it and the target are alike in neighbouring rows.

    Sorting by the target makes that so for any related column, so only rows that tie can tell.
    """
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    steps = np.diff(codes)
    if y.dtype.kind == "f":
        is_sorted = (steps >= 0).all() or (steps <= 0).all()
    else:
        is_sorted = np.count_nonzero(steps) < len(counts)
    if is_sorted:
        return _follows_itself(X[codes == counts.argmax()])
    return np.asarray(_follows_itself(X) & _follows_itself(y[:, None]))


def _follows_itself(X: Array) -> Array:
    """For each column, whether a row's rank clearly correlates with that of the row before."""
    ranks = centred_ranks(X).astype(np.float64)
    bar = max(0.3, 4 / np.sqrt(len(X)))
    return np.asarray((ranks[1:] * ranks[:-1]).sum(axis=0) > bar * np.square(ranks).sum(axis=0))
