"""Cells that are missing without being empty: infinities, and codes such as -999."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import plural
from lowdim._tables.limits import check_shape
from lowdim._tables.names import quoted
from lowdim._tables.pixels import find_pictures

_NEGATIVE_CODES = (-9, -99, -99.9, -99.99, -200, -999, -999.9, -999.25, -9999, -99999, -32768)
_POSITIVE_CODES = (999, 999.9, 9999, 9999.9, 99999, 999999, 9999999)
_SAMPLE_CELLS = 4_000_000
_SAMPLE_ROWS = (1000, 20_000)


def stored_values(X: Matrix) -> Array:
    return X if isinstance(X, np.ndarray) else np.asarray(X.data)


def blank_gaps(table: Table, na: Sequence[str]) -> tuple[Table, int]:
    """Make NaN of infinities, which are counted, and of numbers given with --na.

    The user's array is left alone.
    """
    X, codes = table.X, _codes(na)
    if 0 in codes and not isinstance(X, np.ndarray):
        check_shape(X.shape, cell_bytes=16)
        X = dense(X)
    values = stored_values(X)
    if values.dtype.kind == "f":
        gaps = np.isinf(values)
        infinite = int(np.count_nonzero(gaps))
        if codes.size:
            gaps |= np.isin(values, codes.astype(values.dtype))
            # The rank of an answer is no code. `level_values` has blanked the codes among them.
            for position in np.flatnonzero([name in table.levels for name in table.features]):
                gaps[:, position] = np.isinf(values[:, position])
        changes = gaps.any()
    else:
        gaps, infinite = np.isin(values, codes) if codes.size else np.zeros(0, bool), 0
        limits = np.iinfo(values.dtype)
        # Every piece gets the same type, whether or not it holds the code.
        changes = ((codes >= limits.min) & (codes <= limits.max)).any()
    if changes:
        X = X.astype(X.dtype if X.dtype.kind == "f" else np.float64)
        stored_values(X)[gaps] = np.nan
    others = table.other_columns
    if table.target_name is not None and table.target_name not in table.levels:
        others = others.with_columns(without_gaps(others[table.target_name], na))
    return replace(table, X=X, other_columns=others), infinite


def without_gaps(column: pl.Series, na: Sequence[str]) -> pl.Series:
    """Null where a column of numbers is not finite, or holds a number given with --na."""
    if not column.dtype.is_numeric():
        return column
    codes = _codes(na).astype(np.float32 if column.dtype == pl.Float32 else np.float64)
    absent = ~column.is_finite() | column.cast(pl.Float64).is_in(codes.tolist())
    return column.set(absent.fill_null(False), None)


def _codes(na: Sequence[str]) -> Array:
    numbers = pl.Series(na, dtype=pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
    return numbers.drop_nulls().to_numpy()


def code_sample(table: Table, first_row: int, total: int) -> list[Array]:
    """This piece's share of evenly spaced rows, in which to look for codes."""
    if not isinstance(table.X, np.ndarray) or table.image_shape or table.X.dtype.itemsize == 1:
        return []
    size = np.clip(_SAMPLE_CELLS // max(1, len(table.features)), *_SAMPLE_ROWS)
    step = -(-total // size) or 1
    return [table.X[-first_row % step :: step].copy()]


def with_value_notes(top: Table, infinite: int, sample: list[Array]) -> Table:
    """The first rows or all, with their image shape and the notes on the values of all rows."""
    message = f"Read {plural(infinite, 'infinite value')} as missing."
    notes = [Note("infinite-values", message)] if infinite else []
    top = find_pictures(replace(top, notes=[*top.notes, *notes]))
    if not sample or top.image_shape:
        return top
    return replace(top, notes=[*top.notes, *_code_notes(np.concatenate(sample), top.features)])


def _code_notes(X: Array, features: list[str]) -> list[Note]:
    """Warn of a customary code that is a column's extreme and lies far from its other values."""
    lowest, highest = np.fmin.reduce(X), np.fmax.reduce(X)
    notes = []
    for code in (*_NEGATIVE_CODES, *_POSITIVE_CODES):
        extremes = lowest if code < 0 else highest
        candidates = np.flatnonzero(np.isclose(extremes, code, rtol=1e-7))
        if names := [features[j] for j in candidates if _stands_apart(X[:, j], extremes[j])]:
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
