"""Whether a target holds classes or amounts."""

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.types import Array

_MOST_CLASSES = 20


def guess_task(values: Array, n_rows: int, name: str) -> tuple[bool, Note]:
    """Whether a numeric target with these distinct values holds classes, and the note of it."""
    few = len(values) <= 2 or len(values) <= min(_MOST_CLASSES, n_rows // 3)
    if few and not (values % 1).any():
        message = f"Took {name} for classes, as it holds {len(values)} whole numbers."
        return True, Note("task-classify", message, "--task regress")
    message = f"Took {name} for an amount, as it holds {len(values):,} different numbers."
    return False, Note("task-regress", message, "--task classify")


def read_target(y: Array, task: str) -> tuple[Array, list[Note]]:
    """Classes as integer codes from 0, or amounts as floats, with a note if that was a guess."""
    y = _numbers_or_text(y)
    values, codes = np.unique(y, return_inverse=True)
    if len(values) < 2:
        raise InputError(
            f"The target has one class or value only, {values[0]}, so no feature can tell "
            "anything about it. Give a target that varies."
        )
    if task == "classify" or (task == "auto" and y.dtype.kind not in "iuf"):
        return codes, []
    if y.dtype.kind not in "iufb":
        raise InputError('task="regress" needs numbers, and the target holds text.')
    if task == "regress":
        return y.astype(float), []
    classes, note = guess_task(values, len(y), "the target")
    return codes if classes else y.astype(float), [note]


def holds_classes(target: Array) -> bool:
    """Whether `read_target` gave class codes."""
    return target.dtype.kind != "f"


def _numbers_or_text(y: Array) -> Array:
    if y.dtype != object:
        return y
    if any(value is None for value in y):
        raise InputError("The target has missing values. Leave those rows out.")
    return np.array(y.tolist())
