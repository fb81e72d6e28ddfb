"""Class labels, and how they weaken the edges between classes."""

from typing import Any

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.types import Array, Matrix
from lowdim._umap.graph import joined

_UNKNOWN = -1
# More whole numbers than this may well be amounts.
_MOST_PLAIN_CLASSES = 20


def class_numbers(y: Any, n_rows: int) -> tuple[Array | None, list[Note]]:
    """Each row's class from 0, or -1 if unknown. None if `y` holds no classes."""
    if y is None:
        return None, []
    numbers: dict[Any, int] = {}
    classes = [
        _UNKNOWN if _is_unknown(label) else numbers.setdefault(label, len(numbers))
        for label in _labels(y, n_rows)
    ]
    known = np.not_equal(classes, _UNKNOWN)
    is_fractional = any(isinstance(label, float) and label % 1 for label in numbers)
    is_scattered = len(numbers) > max(_MOST_PLAIN_CLASSES, np.count_nonzero(known) / 2)
    if is_scattered or (is_fractional and len(numbers) ** 2 > n_rows):
        return None, [Note("target-unused", "Ignored y, which holds amounts or ids, not classes.")]
    notes = []
    if len(numbers) > _MOST_PLAIN_CLASSES and not any(isinstance(one, str) for one in numbers):
        message = f"Took y for {len(numbers):,} classes. If it holds amounts, fit without it."
        notes.append(Note("task-classify", message))
    return np.array(classes), notes


def shared_by_copies(classes: Array, firsts: Array) -> tuple[Array, list[Note]]:
    """Identical rows share a place, and so a class: the one they agree on, or else none."""
    known = classes != _UNKNOWN
    lowest, highest = np.full(len(classes), classes.max() + 1), np.full(len(classes), _UNKNOWN)
    np.minimum.at(lowest, firsts[known], classes[known])
    np.maximum.at(highest, firsts[known], classes[known])
    disputed = (lowest < highest)[firsts]
    message = (
        f"{disputed.sum():,} rows are identical to a row of another class, so their class "
        "counted as unknown."
    )
    notes = [Note("classes-disputed", message)] if disputed.any() else []
    return np.where(disputed, _UNKNOWN, highest[firsts]), notes


def _labels(y: Any, n_rows: int) -> list[Any]:
    """One for each row, with None for a masked one."""
    cells = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    rule = f"y must have one class for each of {n_rows:,} rows"
    if cells.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"{rule}, not {cells.shape}.")
    if np.ma.isMaskedArray(y):
        cells = np.ma.array(cells, mask=y.mask)
    labels = [None if label is np.ma.masked else label for label in cells.ravel().tolist()]
    try:
        set(labels)
    except TypeError as error:
        raise InputError(f"{rule}, each a number or a word ({error}).") from None
    return labels


def _is_unknown(label: Any) -> bool:
    # NaN is unequal to itself, and pandas' NA neither equal nor unequal.
    return label is None or str(label == label) != "True" or bool(label == _UNKNOWN)


def with_classes(graph: Matrix, classes: Array, target_weight: float) -> Matrix:
    """Weaken the edges between classes, then give each row a full edge again."""
    starts, ends = np.repeat(classes, np.diff(graph.indptr)), classes[graph.indices]
    apart = np.exp(-2.5 / (1 - target_weight)) if target_weight < 1 else 0.0
    is_unknown = (starts == _UNKNOWN) | (ends == _UNKNOWN)
    weakened = graph.copy()
    weakened.data *= np.where(is_unknown, np.exp(-1), np.where(starts == ends, 1, apart))
    weakened.eliminate_zeros()
    weakened.data /= np.repeat(weakened.max(axis=1).toarray(), np.diff(weakened.indptr))
    return joined(weakened)
