"""Notice a result that is mostly the doing of one column or one row."""

import numpy as np

from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._prepare.filling import row_names
from lowdim._prepare.preparation import Preparation

_LEADING_AXES = 3
# In a smaller table, some row holds half of an axis by chance.
_FEWEST_ROWS = 15


def column_notes(
    preparation: Preparation, spread: Array, axes: Array | None, axis_names: list[str]
) -> list[Note]:
    """`spread` is each prepared column's deviation; without `axes`, distances are judged."""
    if preparation.scaler.kind == "standard" or np.count_nonzero(spread) < 2:
        return []
    if axes is None:
        weights, axis_names = spread[None] ** 2 / np.sum(spread**2), ["the distances between rows"]
    else:
        weights = axes[:_LEADING_AXES] ** 2
    for shares, axis in zip(weights, axis_names, strict=False):
        column = int(shares.argmax())
        others = np.delete(spread, column)
        if shares[column] > 0.5 and spread[column] > 2 * np.median(others[others > 0]):
            message = (
                f"The column {preparation.names[column]} alone makes {shares[column]:.0%} of "
                f"{axis}, as it varies far more than the others. Give every column an equal say "
                "with --scale standard, or leave it out with --drop."
            )
            return [Note("dominant-column", message, "--scale standard")]
    return []


def row_notes(table: Table, reduced: Array, axis_names: list[str]) -> list[Note]:
    if len(reduced) < _FEWEST_ROWS:
        return []
    for scores, axis in zip(reduced.T[:_LEADING_AXES], axis_names, strict=False):
        squares = (scores - scores.mean(dtype=np.float64)) ** 2
        row = squares.argmax(keepdims=True)
        if 2 * squares.max() > squares.sum():
            message = (
                f"One row, {row_names(table, row)[0]}, makes {squares.max() / squares.sum():.0%} "
                f"of {axis}. If it is a total or a mistake, remove it; if it is only large, "
                "--scale log brings it closer to the rest."
            )
            return [Note("dominant-row", message, "--scale log")]
    return []
