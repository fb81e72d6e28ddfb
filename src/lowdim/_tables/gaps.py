"""Cells that are missing without being empty: infinities, and codes such as -999."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import plural
from lowdim._tables.names import quoted

_NEGATIVE_CODES = (-9, -99, -99.9, -99.99, -200, -999, -999.9, -999.25, -9999, -99999, -32768)
_POSITIVE_CODES = (999, 999.9, 9999, 9999.9, 99999, 999999, 9999999)
_SAMPLE_ROWS = 20_000


def stored_values(X: Matrix) -> Array:
    return X if isinstance(X, np.ndarray) else np.asarray(X.data)


def blank_gaps(table: Table, na: Sequence[str]) -> Table:
    """Make NaN of infinities and of numbers given with --na. The user's array is left alone."""
    values = stored_values(table.X)
    codes = pl.Series(na, dtype=pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
    numbers, notes = codes.drop_nulls().to_numpy(), list(table.notes)
    gaps: Array = np.zeros((), dtype=bool)
    if values.dtype.kind == "f":
        gaps = np.isinf(values)
        if count := int(gaps.sum()):
            notes.append(
                Note("infinite-values", f"Read {plural(count, 'infinite value')} as missing.")
            )
    if numbers.size:
        gaps = gaps | np.isin(
            values, numbers.astype(values.dtype) if values.dtype.kind == "f" else numbers
        )
    X = table.X
    if gaps.any():
        X = X.astype(X.dtype if X.dtype.kind == "f" else np.float64)
        stored_values(X)[gaps] = np.nan
    others = table.other_columns
    if table.target_name is not None and others[table.target_name].dtype.is_numeric():
        target = others[table.target_name]
        absent = ~target.is_finite() | target.cast(pl.Float64).is_in(numbers.tolist())
        others = others.with_columns(target.set(absent.fill_null(False), None))
    return replace(table, X=X, other_columns=others, notes=notes)


def missing_code_notes(table: Table) -> list[Note]:
    """Warn of a customary code that is a column's extreme and lies far from its other values."""
    if not isinstance(table.X, np.ndarray) or table.image_shape or table.X.dtype.itemsize == 1:
        return []
    X = table.X[:: -(-len(table.X) // _SAMPLE_ROWS)]
    lowest, highest = np.fmin.reduce(X), np.fmax.reduce(X)
    notes = []
    for code in (*_NEGATIVE_CODES, *_POSITIVE_CODES):
        extremes = lowest if code < 0 else highest
        candidates = np.flatnonzero(np.isclose(extremes, code, rtol=1e-7))
        if names := [table.features[j] for j in candidates if _stands_apart(X[:, j], extremes[j])]:
            message = (
                f"{code} in {quoted(names)} looks like a code for a missing value, but was read "
                f"as a number. If it is one, give --na {code}."
            )
            notes.append(Note("missing-code", message, "--na"))
    return notes


def _stands_apart(column: Array, code: float) -> bool:
    rest = column[(column != code) & ~np.isnan(column)].astype(np.float64)
    if not rest.size:
        return False
    if code < 0 <= rest.min():
        return True
    gap = np.abs(rest - code).min()
    return bool(gap > abs(code) / 2 and gap > rest.std())
