"""The public measures, one function each."""

from numbers import Integral
from typing import Any

from lowdim._core.errors import InputError
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim.quality._distances import Distances, distances_of
from lowdim.quality._measure import (
    rank_score,
    recall_by_row,
    rows_within_budget,
    triplet_score,
)
from lowdim.quality._ranks import rank

_ALL_ROWS_UP_TO = 10_000


def trustworthiness(
    X: Any,
    Y: Any,
    *,
    n_neighbors: int = 5,
    metric: str = "euclidean",
    sample: int | None = None,
    seed: int = 42,
) -> float:
    """How far the neighbours in `Y` can be trusted to be near in `X`: 1 is best, 0.5 is chance.

    It is 1 − 2 Σ max(0, r − k) / (n k (2n − 3k − 1)), over each row's k neighbours in `Y`, where r
    is the neighbour's rank in `X`. A tie that reaches into the k nearest counts as inside them, so
    a rotation scores exactly 1 even on discrete data.

    Parameters
    ----------
    X : The original rows: an array, a data frame or a sparse matrix.
    Y : The same rows, reduced. Distances in `Y` are Euclidean.
    n_neighbors : The size of a neighbourhood; less than half the rows.
    metric : The distance in `X`: euclidean, cosine, manhattan or precomputed.
    sample : How many rows to score, each against all the others. By default every row of up to
        10,000, and of a larger table as many as take about a second.
    seed : Chooses the sample.
    """
    original, reduced = _spaces(X, Y, metric)
    _check_neighbors(n_neighbors, most=(original.n_rows - 1) // 2)
    rows = _scored_rows(original, reduced, sample, seed)
    return rank_score(_ranks(reduced, original, rows, n_neighbors), original.n_rows)


def continuity(
    X: Any,
    Y: Any,
    *,
    n_neighbors: int = 5,
    metric: str = "euclidean",
    sample: int | None = None,
    seed: int = 42,
) -> float:
    """How near the neighbours in `X` stay in `Y`: 1 is best, 0.5 is chance.

    This is `trustworthiness` with the two tables' roles swapped, and takes the same arguments.
    """
    original, reduced = _spaces(X, Y, metric)
    _check_neighbors(n_neighbors, most=(original.n_rows - 1) // 2)
    rows = _scored_rows(original, reduced, sample, seed)
    return rank_score(_ranks(original, reduced, rows, n_neighbors), original.n_rows)


def knn_recall(
    X: Any,
    Y: Any,
    *,
    n_neighbors: int = 10,
    metric: str = "euclidean",
    sample: int | None = None,
    seed: int = 42,
) -> float:
    """The share of each row's nearest neighbours in `X` that are also its nearest in `Y`.

    The arguments are those of `trustworthiness`; `n_neighbors` need only be less than the rows.
    """
    original, reduced = _spaces(X, Y, metric)
    _check_neighbors(n_neighbors, most=original.n_rows - 1)
    rows = _scored_rows(original, reduced, sample, seed)
    return float(recall_by_row(_ranks(reduced, original, rows, n_neighbors)).mean())


def triplet_accuracy(X: Any, Y: Any, *, metric: str = "euclidean", seed: int = 42) -> float:
    """How often `Y` agrees with `X` on which of two random rows is nearer to a third.

    It judges the overall layout: 1 is best, 0.5 is chance. `seed` chooses the triplets, of which
    there are 50,000, or down to 2,000 for wide tables. See `trustworthiness` for the rest.
    """
    return triplet_score(*_spaces(X, Y, metric), seed)


def _ranks(source: Distances, judge: Distances, rows: Array, k: int) -> Array:
    """The ranks in `judge` of the rows' neighbours in `source`."""
    return rank(judge, rows, ranked=rank(source, rows, k=k).nearest).ranks


def _scored_rows(original: Distances, reduced: Distances, sample: int | None, seed: int) -> Array:
    n_rows = original.n_rows
    if sample is None:
        sample = n_rows if n_rows <= _ALL_ROWS_UP_TO else rows_within_budget(original, reduced)
    elif not isinstance(sample, Integral) or sample < 1:
        raise InputError(f"sample is {sample!r}. Give a count of rows, 1 or more.")
    return sample_rows(n_rows, sample, seed)


def _check_neighbors(n_neighbors: int, *, most: int) -> None:
    if not isinstance(n_neighbors, Integral) or not 1 <= n_neighbors <= most:
        raise InputError(
            f"n_neighbors is {n_neighbors!r}. With this many rows, give a count from 1 to {most}."
        )


def _spaces(X: Any, Y: Any, metric: str) -> tuple[Distances, Distances]:
    X, Y = _checked(X, "X"), _checked(Y, "Y")
    if X.shape[0] != Y.shape[0]:
        raise InputError(
            f"X has {X.shape[0]:,} rows and Y has {Y.shape[0]:,}. "
            "Give the same rows, before and after the reduction."
        )
    return distances_of(X, metric), distances_of(Y)


def _checked(table: Any, name: str) -> Matrix:
    from sklearn.utils import check_array

    try:
        matrix = check_array(table, accept_sparse="csr", ensure_min_samples=3, input_name=name)
    except ValueError as error:
        raise InputError(f"{name} must be a table of finite numbers. {error}") from error
    return matrix
