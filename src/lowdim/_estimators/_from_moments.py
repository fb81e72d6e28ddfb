"""Summarise blocks of rows by their moments, and fit an estimator to the merged summary."""

from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from lowdim._blocks.collections import empty_row, summarise_blocks
from lowdim._core.errors import InputError, input_errors
from lowdim._core.types import Array, Matrix
from lowdim._estimators._base import UNSCANNED, Estimator, Precision, precision_of, training_rows
from lowdim._estimators._selector import Selector
from lowdim._estimators._targets import check_known, holds_classes, read_target
from lowdim._linalg.classes import ClassMoments, refuse_beyond_memory
from lowdim._linalg.moments import Moments

Summary: TypeAlias = Moments | ClassMoments


def summarise(X: Matrix, y: Array | None = None, *, by_class: bool = False) -> Summary:
    """The moments of X: by the classes in y, or with the amounts in y as a last column."""
    if y is None:
        return Moments.of(X)
    if by_class:
        return ClassMoments.of(X, y)
    refuse_beyond_memory(X.shape[1], "columns")
    if sparse.issparse(X):
        return Moments.of(sparse.hstack([X, sparse.csr_array(y[:, None])], format="csr"))
    return Moments.of(np.column_stack([X, y]))


def merge_summaries(first: Any, second: Any) -> Any:
    return first.merge(second)


def dask_summary(
    estimator: Estimator, X: Any, y: Any = None, *, by_class: bool = False
) -> tuple[Any, Precision]:
    """The summary and precision of a Dask collection, whose columns the estimator records."""
    precision = precision_of(training_rows(estimator, empty_row(X)))
    work = partial(_summarise_block, by_class=by_class)
    return summarise_blocks(work, merge_summaries, X, y), precision


def fit_selector_to_dask(selector: Selector, X: Any, y: Any) -> None:
    """Only the target comes to the client, where it is judged as any other is."""
    target, notes = (None, []) if y is None else read_target(np.asarray(y), selector.task)
    by_class = target is not None and holds_classes(target)
    summary = dask_summary(selector, X, y, by_class=by_class)
    selector._fit_moments(*summary, getattr(selector, "feature_names_in_", ()))
    selector.notes_ = notes + selector.notes_


def block_rows(block: Any) -> Matrix:
    """One block of a Dask collection as numbers. It may have no rows."""
    with input_errors():
        return check_array(block, accept_sparse="csr", ensure_min_samples=0, **UNSCANNED)


def _summarise_block(block: Any, targets: Any = None, *, by_class: bool) -> Summary:
    rows = block_rows(block)
    if targets is None:
        return summarise(rows)
    y = np.asarray(targets).ravel()
    if len(y) != rows.shape[0]:
        raise InputError("X and y are cut into different blocks. Take both from one collection.")
    if y.dtype.kind in "fO":
        check_known(set(y.tolist()))
    return summarise(rows, y, by_class=by_class)
