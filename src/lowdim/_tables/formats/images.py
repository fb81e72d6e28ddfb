"""Pictures of one size, each as a row of pixels, labelled by their subfolders."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._tables.limits import check_shape
from lowdim._tables.matrices import matrix_table, with_column

_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}


def is_image(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def read_images(paths: Sequence[Path]) -> Table:
    root = Path(os.path.commonpath([path.absolute().parent for path in paths]))
    names = [path.absolute().relative_to(root) for path in paths]
    first = _pixels(paths[0])
    check_shape((len(paths), *first.shape), cell_bytes=first.itemsize)
    pictures = [first]
    for path, name in zip(paths[1:], names[1:], strict=True):
        pictures.append(_pixels(path))
        if pictures[-1].shape[:2] != first.shape[:2]:
            raise InputError(
                f"{name} is {_size(pictures[-1])} pixels, but {names[0]} is {_size(first)}. "
                "Resize the pictures to one size."
            )
    if any(picture.ndim == 3 for picture in pictures):
        pictures = [np.dstack([p] * 3) if p.ndim == 2 else p for p in pictures]
    table = matrix_table(np.stack(pictures))
    table = replace(table, features=[f"pixel{n}" for n in range(1, table.X.shape[1] + 1)])
    table = with_column(table, pl.Series("file", [name.as_posix() for name in names]), "id")
    labels = [name.parent.name or None for name in names]
    if not any(labels):
        return table
    note = Note("folder-labels", "Took each picture's subfolder as its label.", "--labels")
    return replace(with_column(table, pl.Series("label", labels), "target"), notes=[note])


def _pixels(path: Path) -> Array:
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as stored:
            check_shape((1, stored.height, stored.width))
            image = ImageOps.exif_transpose(stored)
            if image.mode.startswith(("I", "F")):
                return np.asarray(image)
            return np.asarray(image.convert("L" if image.mode in ("1", "L", "LA") else "RGB"))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as a picture ({error}). Remove it.") from error


def _size(pixels: Array) -> str:
    return f"{pixels.shape[1]} × {pixels.shape[0]}"
