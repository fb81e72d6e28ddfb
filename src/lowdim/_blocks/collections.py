"""Dask arrays and frames, seen as blocks of rows. Dask is imported only once one is met."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lowdim._blocks.runner import merge_tree
from lowdim._core.errors import InputError


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def empty_row(X: Any) -> Any:
    """One row of zeros with the collection's columns, to check them without computing."""
    if X.ndim != 2:
        raise InputError(f"Expected rows and columns, got a {X.ndim}-dimensional Dask collection.")
    if not hasattr(X, "columns"):
        return np.zeros((1, X.shape[1]), X.dtype)
    return X._meta.reindex([0], fill_value=0)


def summarise_blocks(
    summarise: Callable[..., Any], merge: Callable[[Any, Any], Any], X: Any, y: Any = None
) -> Any:
    """`summarise(rows)`, or `summarise(rows, targets)`, of every block, merged where they lie."""
    from dask import delayed

    columns = [_row_blocks(X)] if y is None else [_row_blocks(X), _target_blocks(X, y)]
    parts = [delayed(summarise)(*blocks) for blocks in zip(*columns, strict=True)]
    return merge_tree(parts, delayed(merge)).compute()


def map_rows(transform: Callable[[Any], Any], X: Any, width: int, dtype: Any) -> Any:
    """A lazy Dask array of `transform(rows)` for every block."""
    X = _as_array(X)
    meta = np.empty((0, width), dtype)
    return X.map_blocks(transform, chunks=(X.chunks[0], (width,)), meta=meta)


def _as_array(X: Any) -> Any:
    array = X.to_dask_array() if hasattr(X, "to_dask_array") else X
    return array.rechunk({1: -1}) if array.ndim == 2 and array.numblocks[1] > 1 else array


def _row_blocks(X: Any) -> list[Any]:
    return list(_as_array(X).to_delayed().ravel())


def _target_blocks(X: Any, y: Any) -> list[Any]:
    """The target, cut where the rows are cut."""
    from dask import array

    if not is_dask(y):
        y = array.from_array(np.asarray(y), chunks=-1)
    elif hasattr(y, "dtype") and not isinstance(y.dtype, np.dtype):
        y = y.astype(object)
    X, y = _as_array(X), _as_array(y)
    unknown = np.isnan(X.shape[0]), np.isnan(y.shape[0])
    if all(unknown) and X.numblocks[0] == y.numblocks[0]:
        return _row_blocks(y)
    if any(unknown):
        X, y = X.copy().compute_chunk_sizes(), y.copy().compute_chunk_sizes()
    if X.shape[0] != y.shape[0]:
        raise InputError(f"X has {X.shape[0]:,} rows but y has {y.shape[0]:,}. Give one to a row.")
    return _row_blocks(y.rechunk({0: X.chunks[0]}))
