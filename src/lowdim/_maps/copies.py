"""Find identical rows, which must share one place on the map."""

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import row_blocks
from lowdim._core.notes import Note
from lowdim._core.types import Array, Matrix


def first_copies(points: Matrix) -> Array:
    """For each row, the first row that is identical to it."""
    if sparse.issparse(points):
        seen: dict[bytes, int] = {}
        spans = map(slice, points.indptr[:-1], points.indptr[1:])
        keys = (points.indices[span].tobytes() + points.data[span].tobytes() for span in spans)
        return np.array([seen.setdefault(key, row) for row, key in enumerate(keys)])
    points, firsts = np.ascontiguousarray(points), np.arange(len(points))
    # Sorting whole rows is slow, and only rows with equal sums of their bits can be identical.
    sums = points.view(f"u{min(points.itemsize, 8)}").sum(axis=1, dtype=np.uint64)
    _, kinds, counts = np.unique(sums, return_inverse=True, return_counts=True)
    suspects = np.flatnonzero(counts[kinds] > 1)
    if 2 * len(suspects) > len(points):
        return _by_sorting(points)
    if len(suspects):
        firsts[suspects] = suspects[_by_sorting(points[suspects])]
    return firsts


def _by_sorting(points: Array) -> Array:
    whole_rows = points.view(np.dtype((np.void, points.strides[0]))).ravel()
    order = np.argsort(whole_rows, kind="stable")
    # Comparing a block at a time spares a sorted copy of the whole matrix.
    is_new = np.ones(len(order), bool)
    for block in row_blocks(len(order) - 1, 4096):
        is_new[1:][block] = whole_rows[order[1:][block]] != whole_rows[order[block]]
    firsts = np.empty_like(order)
    firsts[order] = order[is_new][np.cumsum(is_new) - 1]
    return firsts


def thin_copies(firsts: Array, most: int) -> Array:
    """The rows that remain when only the first `most` of each set of identical rows do."""
    order = np.argsort(firsts, kind="stable")
    grouped = firsts[order]
    copy_numbers = np.arange(len(order)) - np.searchsorted(grouped, grouped)
    return np.sort(order[copy_numbers < most])


def copy_notes(firsts: Array, most: int) -> list[Note]:
    """What became of identical rows, if there are any."""
    counts = np.bincount(firsts)
    if counts.max() == 1:
        return []
    repeats = len(firsts) - np.count_nonzero(counts)
    message = f"Rows that repeat an earlier row ({repeats:,} of them) share its place on the map."
    if counts.max() > most:
        message += f" No row counted over {most} times, or its copies would be its only neighbours."
    return [Note("identical-rows", message)]
