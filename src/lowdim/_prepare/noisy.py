"""Find the channels of a spectrum that jump about on their own, as at the ends of a detector.

Roughness would not do, as a sharp peak is rough too. But a peak's channels rise and fall together,
so noise is what a regression on the neighbouring channels leaves.
"""

from dataclasses import dataclass

import numpy as np

from lowdim._core.types import Array

_NEIGHBOURS = 4
_FEWEST_ROWS, _FEWEST_CHANNELS = 12, 20
# A noisy channel's noise is this many times the usual, and this share of its own variance.
_TIMES_USUAL, _OWN_SHARE = 25, 0.05
# Beside such a channel, this share of its noise will do.
_FRINGE = 1e-3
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
    is_noisy = is_loud & (noise > _OWN_SHARE * variance)
    for run in _runs(is_loud):
        if is_noisy[run].any():
            is_noisy[run] |= noise[run] > _FRINGE * noise[run].max()
    for run in _runs(~is_noisy):
        is_noisy[run] = len(run) <= _BRIDGED
    if not 0 < is_noisy.mean() <= _MOST_NOISY:
        return None
    clean = [run for run in _runs(~is_noisy) if len(run) >= _SHORTEST_RANGE * width]
    if len(clean) > _MOST_RANGES or sum(map(len, clean)) < _LEAST_COVERED * width:
        clean = []
    return ChannelNoise(
        [order[run] for run in _runs(is_noisy)], [order[run] for run in clean], width
    )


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


def _runs(mask: Array) -> list[Array]:
    at = np.flatnonzero(mask)
    return [run for run in np.split(at, 1 + np.flatnonzero(np.diff(at) > 1)) if len(run)]
