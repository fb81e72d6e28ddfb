"""Rows that are not data, and rows chosen by --sample."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lowdim._core.notes import Note
from lowdim._core.sampling import lowest, sampling_keys
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._core.wording import plural


def drop_filler_rows(
    frame: pl.DataFrame, header: Sequence[str] | None
) -> tuple[pl.DataFrame, list[Note]]:
    """Drop blank rows, and the copies of the header that joining files or pages leaves."""
    blank = _rows_like(frame, [""] * frame.width)
    repeated = _rows_like(frame, header) if header and frame.width > 1 else np.zeros_like(blank)
    notes = [
        Note(code, f"Skipped {plural(int(rows.sum()), what)} among the data.")
        for code, what, rows in (
            ("blank-rows", "blank row", blank),
            ("repeated-header", "repeated header", repeated),
        )
        if rows.any()
    ]
    return (frame.filter(~(blank | repeated)) if notes else frame), notes


def _rows_like(frame: pl.DataFrame, cells: Sequence[str]) -> Array:
    matches = np.ones(frame.height, dtype=bool)
    for column, cell in zip(frame, cells, strict=False):
        if column.dtype == pl.String:
            matches &= (column.fill_null("").str.strip_chars() == cell.strip()).to_numpy()
        elif cell.strip():
            matches &= (
                (column.cast(pl.Float64) == pl.Series([cell]).cast(pl.Float64, strict=False))
                .fill_null(False)
                .to_numpy()
            )
        else:
            matches &= column.is_null().to_numpy()
        if not matches.any():
            break
    return matches


def stack(tables: Sequence[Table]) -> Table:
    """Tables with the same columns, one below the other."""
    if len(tables) == 1:
        return tables[0]
    others = pl.concat([table.other_columns for table in tables], how="vertical_relaxed")
    if isinstance(tables[0].X, np.ndarray):
        X = np.vstack([table.X for table in tables])
    else:
        from scipy.sparse import vstack

        X = vstack([table.X for table in tables], format="csr")
    placed = tables[0].positions is not None
    positions = np.concatenate([table.places for table in tables]) if placed else None
    return replace(tables[0], X=X, other_columns=others, positions=positions)


def sample_tables(tables: Iterable[Table], count: int, seed: int) -> Table:
    """`count` random rows in their order. They do not depend on how the rows are cut."""
    kept: list[Table] = []
    keys, total = np.empty(0), 0
    for table in tables:
        n_rows = table.X.shape[0]
        keys = np.concatenate([keys, sampling_keys(total, n_rows, seed)])
        kept = [stack([*kept, replace(table, positions=total + np.arange(n_rows))])]
        rows, total = lowest(keys, count), total + n_rows
        kept, keys = [kept[0].take(rows)], keys[rows]
    if total <= count:
        return replace(kept[0], positions=None)
    note = Note("sampled-rows", f"Took a random {count:,} of the {total:,} rows.", "--sample")
    return replace(kept[0], notes=[*kept[0].notes, note])
