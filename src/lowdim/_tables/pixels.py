"""Recognise flat rows that are pictures."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._tables.evidence import TOP_ROWS

_PIXEL_NAME = re.compile(r"(?i)(?:pixel|pix|px)[\W_]*[0-9]+|[0-9]+x[0-9]+")
_ROW_AND_COLUMN = re.compile(r"(?i)(?:pixel|pix|px)[\W_]*([0-9]+)[\W_]([0-9]+)")
_MIN_SIDE = 8


def _shape_from_names(names: Sequence[str]) -> tuple[int, ...] | None:
    """The picture that names such as pixel0 … pixel783 or pixel_0_0 … pixel_7_7 spell out."""
    if names and all(_ROW_AND_COLUMN.fullmatch(name) for name in names):
        places = [re.findall("[0-9]+", name) for name in names]
        height, width = (len(set(axis)) for axis in zip(*places, strict=True))
        return (height, width) if height * width == len(names) else None
    if all(_PIXEL_NAME.fullmatch(name) for name in names):
        return _square(len(names))
    return None


def find_pictures(table: Table) -> Table:
    """Give the table its image shape where names or values make it evident."""
    if table.image_shape is not None or not isinstance(table.X, np.ndarray):
        return table
    shape = _shape_from_names(table.features) or _shape_from_values(table.X[:TOP_ROWS])
    if shape is None:
        return table
    message = f"Took each row for a picture of {' × '.join(map(str, shape))} pixels."
    return replace(table, image_shape=shape, notes=[*table.notes, Note("image-rows", message)])


def _square(count: int) -> tuple[int, ...] | None:
    for channels in ((), (3,)):
        side = math.isqrt(count // math.prod(channels))
        if side >= _MIN_SIDE and side * side * math.prod(channels) == count:
            return (side, side, *channels)
    return None


def _shape_from_values(X: np.ndarray) -> tuple[int, ...] | None:
    """A square of values within 0 to 255, each of which resembles the one beneath it."""
    shape = _square(X.shape[1])
    if shape is None or len(X) < 10 or not (X.min() >= 0 and X.max() <= 255):
        return None
    centred = (X - X.mean(axis=0)).reshape(len(X), shape[0], -1)
    flat, half_line = centred.reshape(len(X), -1), centred.shape[2] // 2
    beneath = np.mean((centred[:, 1:] - centred[:, :-1]) ** 2)
    # In a spectrum, values half a line apart are more alike than those a whole line apart.
    across = np.mean((flat[:, half_line:] - flat[:, :-half_line]) ** 2)
    return shape if beneath < 0.7 * across else None
