"""Find the channels of a spectrum that jump about on their own, as at the ends of a detector.

Roughness would not do, as a sharp peak is rough too. But a peak's channels rise and fall together,
so noise is what a regression on the neighbouring channels leaves. Where a background near 0 was
divided out, the spikes rise and fall together too; no peak is as rough as that over a long stretch.
"""

from dataclasses import dataclass

import numpy as np

from lowdim._core.types import Array

_NEIGHBOURS = 4
_FEWEST_ROWS, _FEWEST_CHANNELS = 12, 20
# A noisy channel's noise is this many times the usual, and this share of its own variance.
_TIMES_USUAL, _OWN_SHARE = 25, 0.05
# A narrow peak that shifts between rows leaves up to this share, so a short inner run needs more.
_PEAK_SHARE = 0.35
# Beside such a channel, this share of its noise will do.
_FRINGE = 1e-3
# A loud stretch of so many channels is noise if it is this rough. White noise scores 1.
_LONG_STRETCH, _ROUGH = 30, 0.6
_BRIDGED = 3
_MOST_NOISY = 0.5
# They decide a result if they hold this share of the variance, and each so many times another's.
_DECIDING_SHARE, _TIMES_ANOTHER = 0.25, 4
_SHORTEST_RANGE, _MOST_RANGES, _LEAST_COVERED = 0.1, 3, 0.4


@dataclass(frozen=True, eq=False)
class ChannelNoise:
    """Each array holds positions among the columns, by rising wavelength."""

    noisy: list[Array]
    """Runs of noisy channels."""
    ranges: list[Array]
    """The long runs between them; none if the noise is strewn too widely."""
    width: int
    may_be_peaks: bool
    """A peak of one or two channels cannot be told from noise."""

    @property
    def mask(self) -> Array:
        return np.isin(np.arange(self.width), np.concatenate(self.noisy))

    @property
    def kept(self) -> Array:
        return np.sort(np.concatenate(self.ranges)) if self.ranges else np.flatnonzero(~self.mask)

    def share_of(self, rows: Array) -> float:
        """The noisy channels' share of the variance."""
        variances = rows.var(axis=0, dtype=float)
        return float(variances[self.mask].sum() / variances.sum())

    def decides(self, share: float) -> bool:
        """Whether this share of the variance is enough for so few channels to decide a result."""
        due = float(self.mask.mean())
        return share > _DECIDING_SHARE and share / due > _TIMES_ANOTHER * (1 - share) / (1 - due)


def find_channel_noise(rows: Array, positions: Array) -> ChannelNoise | None:
    """Of rows with no cell missing. None if no channel is noisy, or if very many are."""
    order, width = np.argsort(positions, kind="stable"), len(positions)
    if len(rows) < _FEWEST_ROWS or width < _FEWEST_CHANNELS:
        return None
    lines = rows.T[order].astype(float)
    lines -= lines.mean(axis=1, keepdims=True)
    variance, noise = lines.var(axis=1), _unexplained(lines)
    if not variance.any():
        return None
    is_loud = noise > _TIMES_USUAL * np.median(noise[variance > 0])
    is_noisy = np.zeros(width, bool)
    for run in _runs(is_loud):
        own_share = _PEAK_SHARE if _could_be_a_peak(run, width) else _OWN_SHARE
        is_noisy[run] = noise[run] > own_share * variance[run]
        if len(run) >= _LONG_STRETCH and _roughness(lines[run]) > _ROUGH:
            is_noisy[run] = True
        elif is_noisy[run].any():
            is_noisy[run] |= noise[run] > _FRINGE * noise[run].max()
    for run in _runs(~is_noisy):
        is_noisy[run] = len(run) <= _BRIDGED
    if not 0 < is_noisy.mean() <= _MOST_NOISY:
        return None
    clean = [run for run in _runs(~is_noisy) if len(run) >= _SHORTEST_RANGE * width]
    if len(clean) > _MOST_RANGES or sum(map(len, clean)) < _LEAST_COVERED * width:
        clean = []
    noisy = _runs(is_noisy)
    in_peaks = sum(variance[run].sum() for run in noisy if _could_be_a_peak(run, width))
    return ChannelNoise(
        [order[run] for run in noisy],
        [order[run] for run in clean],
        width,
        may_be_peaks=bool(in_peaks > _DECIDING_SHARE * variance[is_noisy].sum()),
    )


def _could_be_a_peak(run: Array, width: int) -> bool:
    """A detector is noisy at its ends, or over a long stretch."""
    return bool(len(run) < _LONG_STRETCH and run[0] > 0 and run[-1] < width - 1)


def _unexplained(lines: Array) -> Array:
    """The residual variance of each centred line, regressed on the lines nearest to it."""
    width, n_rows = lines.shape
    starts = (np.arange(width) - _NEIGHBOURS // 2).clip(0, width - _NEIGHBOURS - 1)
    around = starts[:, None] + np.arange(_NEIGHBOURS + 1)
    others = around[around != np.arange(width)[:, None]].reshape(width, _NEIGHBOURS)
    noise = np.empty(width)
    for block in np.array_split(np.arange(width), 1 + lines.size // 200_000):
        basis, own = np.linalg.qr(lines[others[block]].mT)[0], lines[block, :, None]
        noise[block] = ((own - basis @ (basis.mT @ own)) ** 2).sum(axis=(1, 2))
    return np.asarray(noise / (n_rows - _NEIGHBOURS - 1))


def _roughness(lines: Array) -> float:
    """The variance of the second differences, over what unrelated channels would give."""
    variance = lines.var(axis=1)
    unrelated = variance[:-2] + 4 * variance[1:-1] + variance[2:]
    return float(np.diff(lines, 2, axis=0).var(axis=1).sum() / unrelated.sum())


def _runs(mask: Array) -> list[Array]:
    at = np.flatnonzero(mask)
    return [run for run in np.split(at, 1 + np.flatnonzero(np.diff(at) > 1)) if len(run)]
