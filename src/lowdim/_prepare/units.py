"""Tell columns that share one unit from columns of mixed units: what `--scale auto` decides.

The ratio of the largest deviation to the smallest cannot: a border pixel barely varies, and two
unrelated measurements may vary alike. So each kind of one-unit data is known by a mark of its own,
and a table that shows none is taken to be mixed.
"""

import re
from itertools import takewhile

import numpy as np
from scipy import sparse

from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._prepare.options import Scale
from lowdim._prepare.statistics import ColumnStats
from lowdim._prepare.wavelengths import YEARS

# Among fewer columns than this, any of the marks could be chance.
_WIDE = 16
_WIDE_FOR_COUNTS = 100
_FEWEST_YEARS = 3
_PAIRS_FOR_A_CURVE = 4096
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_TELLING_NAME = re.compile(r"(pixel|px|emb|embed|embedding|latent|pc|svd)[\W_\d]+", re.IGNORECASE)


def choose_scale(table: Table, sample: Matrix, stats: ColumnStats) -> tuple[Scale, Note]:
    """The scaling that suits the table, given some of its rows with no cell missing."""
    mark = _one_unit_mark(table, sample, stats)
    if mark is None and _are_counts(sample, stats):
        message = (
            "The cells are sparse counts, so each row was scaled to the same total and the "
            "logarithm taken."
        )
        return "counts", Note("scale-counts", message, "--scale")
    if mark is None and sparse.issparse(sample):
        mark = "they form a sparse matrix"
    if mark is None:
        message = "Standardised the columns, so that each counts alike whatever its unit."
        return "standard", Note("scale-standard", message, "--scale")
    message = f"Did not rescale the columns, since they seem to share one unit: {mark}."
    return "none", Note("scale-none", message, "--scale")


def _one_unit_mark(table: Table, sample: Matrix, stats: ColumnStats) -> str | None:
    names = table.features
    if table.image_shape is not None:
        return "they are pixels"
    if stats.varies.sum() < 2 or not _are_numbered(names):
        return None
    if all(_TELLING_NAME.fullmatch(name) for name in names):
        return "they are named as pixels or coordinates"
    if stats.varies.sum() < _WIDE:
        is_series = _are_years(names) and not sparse.issparse(sample)
        return "they form a time series" if is_series else None
    if _share_a_range(stats):
        return "they span the same range, as pixels do"
    if sparse.issparse(sample) or _are_counts(sample, stats):
        return None
    if _label_an_axis(names) or _form_a_curve(sample, stats):
        return "they form a spectrum or a time series"
    if _have_unit_length(sample) or _are_component_scores(stats) or _are_alike(stats):
        return "they look like the coordinates of an embedding"
    return None


def _are_numbered(names: list[str]) -> bool:
    """Whether the names differ in their numbers alone, and so name no separate quantities."""
    return len(set(_NUMBER.sub("", "\0".join(names)).split("\0"))) == 1


def _label_an_axis(names: list[str]) -> bool:
    """Whether the names are ordered wavelengths or years, and no mere column numbers."""
    found = takewhile(bool, map(_NUMBER.match, names))
    positions = np.array([float(match[0].replace(",", ".")) for match in found if match])
    if len(positions) < len(names) or positions.min() < _WIDE:
        return False
    steps = np.diff(positions)
    return bool((steps > 0).all() or (steps < 0).all())


def _are_years(names: list[str]) -> bool:
    are_dates = all(name.isdecimal() and YEARS[0] <= int(name) <= YEARS[1] for name in names)
    return len(names) >= _FEWEST_YEARS and are_dates and _label_an_axis(names)


def _share_a_range(stats: ColumnStats) -> bool:
    low, high = stats.minimum[stats.varies], stats.maximum[stats.varies]
    slack = 0.02 * (high.max() - low.min())
    spanning = (low <= low.min() + slack) & (high >= high.max() - slack)
    return bool(spanning.mean() >= 0.4)


def _form_a_curve(sample: Array, stats: ColumnStats) -> bool:
    """Whether each column follows the one before it, with no jump in spread."""
    deviation = stats.deviation[stats.varies]
    varying = np.flatnonzero(stats.varies)
    # An odd step, so that interleaved channels are met in turn.
    step = len(varying) // _PAIRS_FOR_A_CURVE | 1
    before, after = (
        (sample[:, some] - stats.mean[some]) / stats.deviation[some]
        for some in (varying[:-1:step], varying[1::step])
    )
    correlations = (before * after).mean(axis=0)
    jumps = np.exp(np.abs(np.diff(np.log(deviation))))
    return bool(np.median(correlations) > 0.6 and np.quantile(jumps, 0.9) < 2 and jumps.max() < 8)


def _have_unit_length(sample: Array) -> bool:
    return bool(np.allclose(np.linalg.norm(sample, axis=1), 1, atol=0.01))


def _are_component_scores(stats: ColumnStats) -> bool:
    """Whether the columns are centred and their spread falls gently from first to last."""
    deviation = stats.deviation[stats.varies]
    centred = np.abs(stats.mean[stats.varies]) < 0.5 * deviation
    falling = deviation[1:] < 1.15 * deviation[:-1]
    return bool(centred.all() and falling.all() and deviation[0] < 50 * deviation[-1])


def _are_alike(stats: ColumnStats) -> bool:
    """Whether most columns agree in both level and spread, and none towers over the rest."""
    # A network's activations are cut off at 0, and some of them hardly ever fire.
    quiet = 0.4 if np.mean(stats.minimum == 0) > 0.8 else 0.1
    low, middle, high, top = np.quantile(stats.deviation[stats.varies], [quiet, 0.5, 0.9, 1])
    return bool(high < 3 * low and top < 30 * middle and stats.mean.std() < 3 * middle)


def _are_counts(sample: Matrix, stats: ColumnStats) -> bool:
    is_sparse = sparse.issparse(sample)
    cells = sample.data if is_sparse else sample
    if (stats.minimum < 0).any() or not (stats.maximum > 1).any() or (cells % 1).any():
        return False
    if is_sparse:
        return True
    # Flags beside a few measurements are mostly zero too, but few of their columns pass 1.
    beyond_flags = (stats.maximum > 1).sum() * 2 > stats.varies.sum()
    return bool(cells.shape[1] >= _WIDE_FOR_COUNTS and beyond_flags and (cells == 0).mean() > 0.5)
