"""Class labels, and how they weaken the edges between classes."""

from typing import Any

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.types import Array, Matrix
from lowdim._umap.graph import joined

_UNKNOWN = -1


def class_numbers(y: Any, n_rows: int) -> tuple[Array | None, list[Note]]:
    """Each row's class from 0, or -1 if unknown. None if `y` holds no classes."""
    if y is None:
        return None, []
    labels = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"y must have one class for each of {n_rows:,} rows, not {labels.shape}.")
    numbers: dict[Any, int] = {}
    classes = [
        _UNKNOWN if _is_unknown(label) else numbers.setdefault(label, len(numbers))
        for label in labels.ravel().tolist()
    ]
    is_fractional = any(isinstance(label, float) and label % 1 for label in numbers)
    if is_fractional and len(numbers) ** 2 > n_rows:
        return None, [Note("target-unused", "Ignored y, which holds amounts and not classes.")]
    return np.array(classes), []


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
