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


def follows_itself(X: Array) -> Array:
    """For each column, whether a row's rank clearly correlates with that of the row before."""
    ranks = centred_ranks(X).astype(np.float64)
    bar = max(0.3, 4 / np.sqrt(len(X)))
    return np.asarray((ranks[1:] * ranks[:-1]).sum(axis=0) > bar * np.square(ranks).sum(axis=0))
