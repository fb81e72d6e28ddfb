"""Rows that are spectra: where their channels lie, and whether noisy ones decide the result."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._core.wording import listed, percent, plural
from lowdim._prepare.filling import Filler
from lowdim._prepare.noisy import ChannelNoise, find_channel_noise
from lowdim._prepare.preparation import Preparation
from lowdim._prepare.survey import Survey
from lowdim._prepare.wavelengths import channel_positions, recognised_positions

_DRAWN_ROWS, _DRAWN_CELLS = 100, 60_000
_NAMED_DROPS = 8


@dataclass(frozen=True)
class NoisyChannels:
    channels: list[str]
    spans: list[tuple[float, float]]
    """The first and last position of each run of them."""
    share: float
    """Of the variance that they cause."""
    cure: str
    """The options that leave them out."""
    left_out: bool
    """Whether the preparation has done so itself."""
    may_be_peaks: bool

    def verdict(self) -> str:
        spans = listed([f"{a:g}" if a == b else f"{a:g} to {b:g}" for a, b in self.spans], 3)
        noisy = f"{plural(len(self.channels), 'noisy channel')} ({spans})"
        s, them = ("s", "it") if len(self.channels) == 1 else ("", "them")
        share, cure = percent(self.share), self.cure
        if cure.count("--drop ") > _NAMED_DROPS:
            cure = "the --drop list in summary.json"
        if self.left_out:
            return (
                f"{noisy} hold{s} {share} of the variance. The model avoids {them}, as {cure} does."
            )
        peaks = "it is a narrow peak" if len(self.channels) == 1 else "they are narrow peaks"
        leave = f"Unless {peaks}, leave" if self.may_be_peaks else "Leave"
        return (
            f"{noisy} cause{s} {share} of the variance, and so decide{s} much of this result. "
            f"{leave} {them} out with {cure}."
        )


@dataclass(frozen=True, eq=False)
class Spectra:
    positions: Array
    """Of the table's features."""
    prepared_positions: Array
    """Of the first prepared columns."""
    rows: Array
    """A few of the table's rows, to be drawn."""
    noisy: NoisyChannels | None

    @property
    def are_numbered(self) -> bool:
        """Whether the names only count the channels, and so give no wavelengths."""
        return bool(self.positions.min() <= 2 and (np.diff(np.sort(self.positions)) == 1).all())

    def verdict(self) -> str | None:
        return self.noisy.verdict() if self.noisy else None

    def summary(self) -> dict[str, Any]:
        return {"range": [self.positions.min(), self.positions.max()], "noisy": self.noisy}


def find_spectra(survey: Survey, preparation: Preparation, *, by_variance: bool) -> Spectra | None:
    """`by_variance` says whether a channel's say in the result grows with its variance."""
    table = survey.sample
    is_declared = preparation.pretreats
    positions = channel_positions(table.features) if is_declared else recognised_positions(table)
    if positions is None:
        return None
    noisy = None
    if by_variance:
        noisy = _noisy_channels(table.take(survey.some_rows()), preparation, positions)
    count = int(np.clip(_DRAWN_CELLS // len(positions), 5, _DRAWN_ROWS))
    rows = sample_rows(table.X.shape[0], count)
    return Spectra(positions, positions[preparation.kept], rows, noisy)


def _noisy_channels(
    table: Table, preparation: Preparation, positions: Array
) -> NoisyChannels | None:
    rows = dense(preparation.steps[0].apply(table.X, table)).astype(float)
    if (noise := find_channel_noise(rows, positions)) is None:
        return None
    mask, kept = noise.mask, preparation.kept
    left_out = not mask[kept].any()
    if left_out:
        share = noise.share_of(rows)
    else:
        variances = dense(preparation.transform(table)[:, : len(kept)]).var(axis=0, dtype=float)
        caused = variances[mask[kept]].sum()
        if preparation.pretreats:
            # A pretreatment spreads the noise, so see what is left once they are smoothed over.
            bridge = Filler("interpolation", rows.mean(axis=0), positions=positions)
            mended = replace(table, X=bridge.apply(np.where(mask, np.nan, rows), table))
            rest = preparation.transform(mended)[:, : len(kept)].var(axis=0, dtype=float)
            caused = max(caused, variances.sum() - rest.sum())
        share = float(caused / (variances.sum() or 1))
    if not noise.decides(share):
        return None
    names = [table.features[column] for column in np.concatenate(noise.noisy)]
    spans = [(float(positions[run[0]]), float(positions[run[-1]])) for run in noise.noisy]
    cure = _cure(noise, positions, names)
    return NoisyChannels(names, spans, share, cure, left_out, noise.may_be_peaks)


def _cure(noise: ChannelNoise, positions: Array, noisy: list[str]) -> str:
    if not noise.ranges:
        return " ".join(f"--drop {shlex.quote(name)}" for name in noisy)
    ends = [positions[run[[0, -1]]] for run in noise.ranges]
    return " ".join(f"--columns {low:.15g}..{high:.15g}" for low, high in ends)
