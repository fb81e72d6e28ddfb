"""Figures for tables whose rows are pictures."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from lowdim._core.matrices import dense
from lowdim._core.sampling import affordable_rows, sample_rows
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._core.wording import percent
from lowdim._findings.components import Decomposition
from lowdim._findings.record import Reduction
from lowdim.plot._columns import Record, row_names, table_of, target_column
from lowdim.plot._style import BLUE, MUTED, ORANGE, Spec, figure
from lowdim.plot._text import literal

_ACROSS = 8
_TILE = 72
_GAP = 6
_CAPTION = 24


def pixel_range(table: Table) -> tuple[float, float]:
    """The values that stand for black and for white."""
    sample = dense(table.X[affordable_rows(table.X)])
    low, high = float(np.nanmin(sample)), float(np.nanmax(sample))
    return low, high if high > low else low + 1


def picture(values: Array, shape: tuple[int, ...], limits: tuple[float, float]) -> Image.Image:
    low, high = limits
    levels = np.nan_to_num((values.astype(float) - low) / (high - low)).clip(0, 1) * 255
    pixels = levels.round().astype(np.uint8).reshape(*shape[:2], -1)
    return Image.fromarray(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0])


def data_url(image: Image.Image) -> str:
    encoded = io.BytesIO()
    image.save(encoded, "PNG")
    return "data:image/png;base64," + base64.b64encode(encoded.getvalue()).decode()


def sample_images(source: Record | Table, shape: tuple[int, ...]) -> Spec:
    table, target = table_of(source), target_column(source)
    rows = sample_rows(table.X.shape[0], 3 * _ACROSS)
    captions = row_names(table, rows)
    if target and target.levels:
        captions = [[*target.levels, ""][code] for code in target.values[rows]]
    limits = pixel_range(table)
    tiles = [picture(values, shape, limits) for values in dense(table.X[rows])]
    return _mosaic("Sample images", tiles, captions)


def component_images(record: Reduction, components: Decomposition, shape: tuple[int, ...]) -> Spec:
    kept, shown = record.preparation.kept, components.axes[: 3 * _ACROSS]
    axes = np.zeros((len(shown), len(record.table.features)))
    axes[:, kept] = shown[:, : len(kept)]
    shares = components.variance_shares[: len(axes)]
    captions = [f"{count}: {percent(share)}" for count, share in enumerate(shares, start=1)]
    return _mosaic("The components as images", [_signed(axis, shape) for axis in axes], captions)


def reconstructions(record: Reduction, components: Decomposition, shape: tuple[int, ...]) -> Spec:
    table, kept = record.table, len(components.axes)
    rows = sample_rows(table.X.shape[0], _ACROSS)
    prepared = dense(record.prepared[rows])
    scores = (prepared - components.mean) @ components.axes.T
    versions = {"Original": prepared}
    for count in (kept, max(1, kept // 4)):
        versions[f"From {count}"] = scores[:, :count] @ components.axes[:count] + components.mean
    originals, limits = table.take(rows), pixel_range(table)
    images = [record.preparation.inverse(version, originals) for version in versions.values()]
    tiles = [picture(values, shape, limits) for values in np.concatenate(images)]
    captions = [name if column == 0 else "" for name in versions for column in range(len(rows))]
    return _mosaic("Images rebuilt from the components", tiles, captions, across=len(rows))


def _signed(weights: Array, shape: tuple[int, ...]) -> Image.Image:
    """Blue where positive, orange where negative, and clear at 0 so that it suits both themes."""
    plane = weights.reshape(*shape[:2], -1).mean(axis=2, keepdims=True)
    blue, orange = (np.array(list(bytes.fromhex(colour[1:]))) for colour in (BLUE, ORANGE))
    opacity = 16 + 239 * np.abs(plane) / (np.abs(plane).max() or 1)
    pixels = np.concatenate([np.where(plane >= 0, blue, orange), opacity], axis=2)
    return Image.fromarray(pixels.astype(np.uint8))


def _mosaic(
    title: str, tiles: Sequence[Image.Image], captions: Sequence[str], across: int = _ACROSS
) -> Spec:
    """One picture of all the tiles, with a caption above each."""
    width, height = (max(1, side * _TILE // max(tiles[0].size)) for side in tiles[0].size)
    across = min(across, len(tiles))
    down = -(-len(tiles) // across)
    sheet = Image.new("RGBA", (across * (width + _GAP), down * (height + _CAPTION)))
    resampling = Image.Resampling.NEAREST if width >= tiles[0].width else Image.Resampling.BOX
    labels = []
    for position, (tile, caption) in enumerate(zip(tiles, captions, strict=True)):
        line, column = divmod(position, across)
        x, y = column * (width + _GAP), line * (height + _CAPTION) + _CAPTION
        sheet.paste(tile.resize((width, height), resampling), (x, y))
        if caption:
            anchor = {"xanchor": "left", "yanchor": "bottom", "borderpad": 0}
            font = {"size": 10, "color": MUTED}
            labels.append({"x": x, "y": y, "text": literal(caption, 9), **anchor, "font": font})
    return figure(
        title,
        [{"type": "image", "source": data_url(sheet), "hoverinfo": "skip"}],
        height=90 + sheet.height,
        xaxis={"visible": False},
        yaxis={"visible": False},
        annotations=labels,
        meta={"aspect": sheet.width / sheet.height},
    )
