"""An estimator's `y` as class codes or as amounts."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.target import guess_task
from lowdim._core.types import Array


def read_target(y: Array, task: str) -> tuple[Array, list[Note]]:
    """Classes as integer codes from 0, or amounts as floats, with a note if that was a guess."""
    y = plain_target(y)
    values, codes = np.unique(y, return_inverse=True)
    if len(values) < 2:
        raise InputError(
            f"The target has one class or value only, {values[0]}, so no feature can tell "
            "anything about it. Give a target that varies."
        )
    if task == "classify" or (task == "auto" and y.dtype.kind not in "iuf"):
        return _class_codes(codes), []
    if y.dtype.kind not in "iufb":
        raise InputError('task="regress" needs numbers, and the target holds text.')
    if task == "regress":
        return y.astype(float), []
    guess, note = guess_task(values, len(y), "the target")
    return codes if guess == "classify" else y.astype(float), [note]


def holds_classes(target: Array) -> bool:
    """Whether `read_target` gave class codes."""
    return target.dtype.kind != "f"


def plain_target(y: Any) -> Array:
    """`y` as an array of one plain type. As text, a missing value would pass for a class."""
    if np.ma.is_masked(y):
        raise InputError("The target has masked values, which are missing. Leave those rows out.")
    values = np.asarray(y)
    if values.dtype.kind not in "OU":
        return values
    cells = np.asarray(y, dtype=object).ravel()
    check_known(cells)
    plain = [float(cell) if isinstance(cell, Decimal) else cell for cell in cells]
    return np.array(plain).reshape(values.shape)


def check_known(cells: Iterable[Any]) -> None:
    """Refuse None, NaN, NaT and pandas' NA, whose comparison with itself is no truth value."""
    for cell in cells:
        same = cell == cell
        if cell is None or not isinstance(same, bool | np.bool_) or not same:
            raise InputError("The target has missing values. Leave those rows out.")


def _class_codes(codes: Array) -> Array:
    if len(codes) > 2 and codes.max() + 1 == len(codes):
        raise InputError(
            "Every row has a class of its own, so all features would score the same. "
            "Give a target whose values repeat, or amounts as numbers."
        )
    return codes
