"""Pictures of one size, each as a row of pixels, labelled by their subfolders."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._tables.files import parsing, shown_name
from lowdim._tables.limits import check_shape
from lowdim._tables.matrices import matrix_table, with_column
from lowdim._tables.names import quoted

if TYPE_CHECKING:
    from PIL.Image import Image

_NEARLY_WHITE = 230
_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}


def is_image(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def read_images(paths: Sequence[Path]) -> Table:
    root = Path(os.path.commonpath([path.absolute().parent for path in paths]))
    names = [path.absolute().relative_to(root) for path in paths]
    pictures, with_holes, with_pages = list[Array](), [], []
    for path, name in zip(paths, names, strict=True):
        pixels, is_transparent, has_pages = _load(path)
        pictures.append(pixels)
        with_holes += [name] * is_transparent
        with_pages += [name] * has_pages
        check_shape((len(paths), *pixels.shape), cell_bytes=pixels.itemsize)
        if pixels.shape[:2] != pictures[0].shape[:2]:
            raise InputError(
                f"{name} is {_size(pixels)} pixels, but {names[0]} is {_size(pictures[0])}. "
                "Resize the pictures to one size."
            )
    pictures, notes = _in_one_range(pictures, names)
    if with_holes:
        message = f"Laid {quoted(with_holes, 3)} on white where transparent, or on black if white."
        notes.append(Note("transparent-pictures", message))
    if with_pages:
        message = (
            f"Read only the first page of {quoted(with_pages, 3)}. To have a row for each page, "
            "save each as a file."
        )
        notes.append(Note("first-page", message))
    if any(picture.ndim == 3 for picture in pictures):
        pictures = [np.dstack([p] * 3) if p.ndim == 2 else p for p in pictures]
    table = matrix_table(np.stack(pictures))
    table = replace(table, features=[f"pixel{n}" for n in range(1, table.X.shape[1] + 1)])
    table = with_column(
        table, pl.Series("file", [shown_name(name.as_posix()) for name in names]), "id"
    )
    labels = [shown_name(name.parent.name) or None for name in names]
    if any(labels):
        table = with_column(table, pl.Series("label", labels), "target")
        notes.append(
            Note("folder-labels", "Took each picture's subfolder as its label.", "--labels")
        )
    return replace(table, notes=notes)


def _load(path: Path) -> tuple[Array, bool, bool]:
    """The first page's pixels, whether any were transparent, and whether it has further pages."""
    from PIL import Image, ImageOps

    try:
        with parsing("a picture"), Image.open(path) as stored:
            check_shape((1, stored.height, stored.width))
            # A camera's JPEG may hold a preview as its second frame.
            has_pages = stored.format != "MPO" and getattr(stored, "is_animated", False)
            image = ImageOps.exif_transpose(stored)
            if image.mode.startswith(("I", "F")):
                return np.asarray(image), False, has_pages
            mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
            flat = _on_background(image) if image.has_transparency_data else None
            return np.asarray((flat or image).convert(mode)), flat is not None, has_pages
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _on_background(image: "Image") -> "Image | None":
    """As it looks on a page, since the colour under a transparent pixel means nothing."""
    from PIL import Image

    image = image.convert("RGBA")
    pixels = np.asarray(image)
    if pixels[..., 3].min() == 255:
        return None
    visible = pixels[pixels[..., 3] > 0, :3]
    is_white = visible.size and visible.min() >= _NEARLY_WHITE
    return Image.alpha_composite(
        Image.new("RGBA", image.size, "black" if is_white else "white"), image
    )


def _in_one_range(pictures: list[Array], names: list[Path]) -> tuple[list[Array], list[Note]]:
    deep = [n for n, picture in enumerate(pictures) if picture.dtype != np.uint8]
    if len(deep) in (0, len(pictures)):
        return pictures, []
    for n in deep:
        if pictures[n].dtype.kind == "f" or not 0 <= pictures[n].min() <= pictures[n].max() < 2**16:
            raise InputError(
                f"{names[n]} has 32-bit pixels, whose range is unknown, among pictures of 8 bits. "
                "Convert the pictures to one depth."
            )
    scaled = [p if p.dtype == np.uint8 else p.astype(np.float32) / 257 for p in pictures]
    message = (
        f"Scaled the 16-bit pixels of {quoted([names[n] for n in deep], 3)} to the others' range "
        "of 0 to 255."
    )
    return scaled, [Note("picture-depths", message)]


def _size(pixels: Array) -> str:
    return f"{pixels.shape[1]} × {pixels.shape[0]}"
