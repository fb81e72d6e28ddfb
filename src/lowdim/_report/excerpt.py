"""Choose which rows and columns of the table the page can hold, and in what number type."""

from dataclasses import dataclass

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.sampling import affordable_rows, sample_rows
from lowdim._core.types import Array
from lowdim._findings.record import Reduction
from lowdim._prepare.statistics import ColumnStats
from lowdim._report.packing import deflate
from lowdim.plot._clusters import MOST_CLUSTERS
from lowdim.plot._columns import Record
from lowdim.plot._points import MAP_ROWS

PACKED_BYTES = 14_200_000
SHOWN_MARKERS = 4
_UNPACKED_BYTES = 80_000_000
_FULL_PRECISION_CELLS = 500_000
_FEWEST_PICTURES = 2_000
_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The table at `rows` and `columns` is `values × step`, to the precision of their type."""

    rows: Array
    columns: Array
    values: Array
    step: float
    rounded: bool


def choose_excerpt(record: Record) -> Excerpt:
    """A table too large for the page gives up columns, but pictures first give up rows."""
    X = record.table.X
    n_rows, width = X.shape
    if width == 0:
        rows = sample_rows(n_rows, MAP_ROWS)
        return Excerpt(rows, np.arange(0), np.empty((len(rows), 0)), step=1.0, rounded=False)
    sample = dense(X[affordable_rows(X)])
    number_type, step = _number_type(sample, n_rows * width)
    cell_bytes = np.dtype(number_type).itemsize
    packed_bytes = len(deflate(_stored(sample, number_type, step))) / sample.size
    room = int(min(PACKED_BYTES / packed_bytes, _UNPACKED_BYTES / cell_bytes))

    most_rows = max(room // width, _FEWEST_PICTURES) if record.table.image_shape else MAP_ROWS
    rows = sample_rows(n_rows, min(most_rows, MAP_ROWS))
    columns = _leading_columns(record, sample, room // len(rows))
    values = _gather(X, rows, columns, number_type, step)
    if values is None:
        # The sample missed a cell that needs a wider type.
        columns = _leading_columns(record, sample, PACKED_BYTES // 4 // len(rows))
        number_type, step = np.float32, 1.0
        values = _gather(X, rows, columns, number_type, step)
    assert values is not None
    rounded = values.dtype == np.float32 and not np.can_cast(X.dtype, np.float32)
    return Excerpt(rows, columns, values, step, rounded)


def _number_type(sample: Array, cells: int) -> tuple[type, float]:
    """The smallest type that holds the sample, and the value of one unit in it."""
    if cells <= _FULL_PRECISION_CELLS:
        return (np.float32 if sample.dtype == np.float32 else np.float64), 1.0
    # The second is for pixels that were divided by 255.
    for number_type, step in ((np.uint8, 1.0), (np.uint8, 1 / 255), (np.uint16, 1.0)):
        if _fits(sample, _stored(sample, number_type, step), step):
            return number_type, step
    return np.float32, 1.0


@np.errstate(invalid="ignore", over="ignore")
def _stored(block: Array, number_type: type, step: float) -> Array:
    return (block if step == 1 else np.rint(block / step)).astype(number_type, copy=False)


def _fits(block: Array, stored: Array, step: float) -> bool:
    if stored.dtype.kind == "f" or stored.dtype == block.dtype:
        return True
    return bool(np.abs(stored * np.float32(step) - block).max() <= (0 if step == 1 else 2e-7))


def _gather(X: Array, rows: Array, columns: Array, number_type: type, step: float) -> Array | None:
    """The cells in their stored form, or None if that would change any."""
    values: Array = np.empty((len(rows), len(columns)), number_type)
    size = max(1, _BLOCK_CELLS // len(columns))
    for start in range(0, len(rows), size):
        block = X[rows[start : start + size]]
        block = dense(block if len(columns) == X.shape[1] else block[:, columns])
        stored = _stored(block, number_type, step)
        if not _fits(block, stored, step):
            return None
        values[start : start + size] = stored
    return values


def _leading_columns(record: Record, sample: Array, count: int) -> Array:
    """All columns if there is room; otherwise those that the page names, then the most varied."""
    if count >= sample.shape[1]:
        return np.arange(sample.shape[1])
    interest = ColumnStats.of(sample).deviation
    if isinstance(record, Reduction):
        interest[np.isin(record.table.features, _named_columns(record))] = np.inf
    return np.sort(np.argsort(-interest, kind="stable")[:count])


def _named_columns(record: Reduction) -> list[str]:
    """The selected columns, and the drivers and markers, which a reader can click to colour by."""
    clusters = record.clusters.clusters[:MOST_CLUSTERS] if record.clusters else []
    return [
        *(record.reduced_names if record.selection else []),
        *(record.drivers.shares if record.drivers else []),
        *(marker.column for cluster in clusters for marker in cluster.markers[:SHOWN_MARKERS]),
    ]
