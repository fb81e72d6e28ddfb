"""Whether a table's columns are the channels of a spectrum, and where each one lies."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._core.wording import listed, plural

# `1100`, `X1100`, `NIR.900 nm` or `-50,5 cm-1`, and the `_2` that a repeated name was given.
_CHANNEL = re.compile(r"(\D*?)((?:^-)?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)(\D*?|\s*cm-?1)(?:_\d+)?")
_NO_SPECTRUM = re.compile(
    r"(pixel|px|emb|embed|embedding|latent|pc|svd|q|item)\W*_?", re.IGNORECASE
)
_FEWEST_TREATED, _FEWEST_RECOGNISED = 5, 30
# Neighbouring channels correlate at least so much. Mere column numbers need the clearer sign.
_FOLLOWS, _FOLLOWS_CLOSELY = 0.6, 0.95
_EXAMINED_ROWS, _EXAMINED_CELLS = 500, 500_000
YEARS = (1750, 2100)
# A step this many times those around it is a stretch that was cut out.
_GAP = 4


def channel_positions(names: Sequence[str]) -> Array | None:
    """The number in each name, if the names differ in nothing else."""
    parts = [_CHANNEL.fullmatch(name.strip()) for name in names]
    if len({part and (part[1], part[3]) for part in parts}) != 1 or parts[0] is None:
        return None
    positions = np.array([float(part[2].replace(",", ".")) for part in parts if part])
    is_axis = np.isfinite(positions).all() and 4 * len(np.unique(positions)) >= len(positions)
    return positions if is_axis and np.ptp(positions) > 0 else None


def required_positions(table: Table) -> Array:
    """`channel_positions`, or the reason why `--spectra` cannot treat these columns."""
    names, positions = table.features, channel_positions(table.features)
    if len(names) < _FEWEST_TREATED or table.image_shape:
        found = "pictures" if table.image_shape else plural(len(names), "column") + " of numbers"
        raise InputError(
            f"--spectra needs rows of {_FEWEST_TREATED} or more channels, and {table.source} holds "
            f"{found}. Leave it out."
        )
    if positions is not None:
        return positions
    forms = [(part := _CHANNEL.fullmatch(name.strip())) and (part[1], part[3]) for name in names]
    usual, count = Counter(forms).most_common(1)[0]
    if usual and len(names) / 2 < count < len(names):
        others = [name for name, form in zip(names, forms, strict=True) if form != usual]
        raise InputError(
            f"--spectra would treat {listed(others)} as part of the spectrum. Leave out what is no "
            "channel with --drop, or name it with --target or --id."
        )
    raise InputError(
        f"--spectra needs columns that are named by wavelength or numbered in order, not "
        f"{listed(names, 3)}. Choose the channels with --columns, or leave it out."
    )


def recognised_positions(table: Table) -> Array | None:
    """`channel_positions`, if the rows look like spectra without the user saying so."""
    if len(table.features) < _FEWEST_RECOGNISED or table.image_shape or sparse.issparse(table.X):
        return None
    positions = channel_positions(table.features)
    first = _CHANNEL.fullmatch(table.features[0].strip())
    if positions is None or first is None or _NO_SPECTRUM.fullmatch(first[1]):
        return None
    are_counted = bool((np.diff(np.sort(positions)) == 1).all())
    if are_counted and YEARS[0] <= positions.min() <= positions.max() <= YEARS[1]:
        return None
    least = _FOLLOWS_CLOSELY if are_counted and positions.min() <= 2 else _FOLLOWS
    return positions if forms_curves(table, positions, least) else None


def forms_curves(table: Table, positions: Array, least: float = _FOLLOWS) -> bool:
    """Whether most channels follow the next, and more closely than they follow distant ones."""
    count = int(np.clip(_EXAMINED_CELLS // len(positions), 20, _EXAMINED_ROWS))
    rows = dense(table.X[sample_rows(table.X.shape[0], count)]).astype(float)
    rows = rows[:, np.argsort(positions, kind="stable")]
    known = np.isfinite(rows)
    rows = np.where(known, rows, 0)
    rows = (rows - rows.sum(axis=0) / np.maximum(known.sum(axis=0), 1)) * known
    lengths = np.linalg.norm(rows, axis=0)
    rows = rows[:, lengths > 0] / lengths[lengths > 0]
    if rows.shape[1] < _FEWEST_TREATED:
        return False
    near, far = (
        float(np.median((rows[:, lag:] * rows[:, :-lag]).sum(axis=0)))
        for lag in (1, rows.shape[1] // 3 + 1)
    )
    # Items that share one strong factor correlate too, but alike at any distance.
    return near > least and 1 - near < 0.75 * (1 - far) + 1e-12


def stretches(positions: Array) -> list[Array]:
    """The channels in rising order, parted wherever some were cut out."""
    order = np.argsort(positions, kind="stable")
    steps = np.diff(positions[order])
    around = np.lib.stride_tricks.sliding_window_view(np.pad(steps, 5, "symmetric"), 11)
    usual = np.maximum(np.median(around, axis=1), steps[steps > 0].min())
    return np.split(order, 1 + np.flatnonzero(steps > _GAP * usual))


def unrounded(rising: Array) -> Array:
    """Names such as 868, 870, 871 are rounded from a smooth scale, which a derivative needs."""
    index = np.arange(len(rising))
    smooth = np.polynomial.Polynomial.fit(index, rising, min(3, len(rising) // 4))(index)
    units = (
        unit
        for unit in 0.1 ** np.arange(7)
        if np.allclose(rising / unit, np.rint(rising / unit), 0, 1e-4)
    )
    return np.asarray(smooth if np.abs(smooth - rising).max() < 0.7 * next(units, 0) else rising)
