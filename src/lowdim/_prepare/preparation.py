"""Everything that turns a table into the matrix that a method sees."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.sampling import sample_rows
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed, plural
from lowdim._prepare.drift import Profile
from lowdim._prepare.encoding import Encoder
from lowdim._prepare.filling import Filler
from lowdim._prepare.options import PrepareOptions
from lowdim._prepare.scaling import Scaler
from lowdim._prepare.statistics import ColumnStats
from lowdim._prepare.units import choose_scale

__all__ = ["Preparation", "PrepareOptions"]

_SAMPLE_ROWS = 1000
# Squares of larger cells, summed over a table, would overflow.
_LARGEST_CELL = 1e100


@dataclass(frozen=True, eq=False)
class Preparation:
    """Filling, then scaling, then encoding: fitted once, and the same for a row in any batch."""

    features: list[str]
    filler: Filler
    scaler: Scaler
    encoder: Encoder
    profile: Profile
    notes: list[Note]

    @classmethod
    def fit(
        cls,
        table: Table,
        options: PrepareOptions,
        *,
        seed: int,
        stats: ColumnStats | None = None,
        filler: Filler | None = None,
    ) -> Preparation:
        """Fit to `table`, which may be a sample if `stats` and `filler` are of the whole."""
        stats = stats or ColumnStats.of(table.X)
        _check_finite(stats, table.features)
        filler = filler or Filler.fit(table.X, stats, options.impute, seed)
        notes = filler.notes(table, stats) + _constant_notes(table, stats)

        rows = sample_rows(table.X.shape[0], _SAMPLE_ROWS, seed)
        sample = Filler("median", filler.values).fill(table.X[rows])
        scale = options.scale
        if not table.features:
            scale = "standard"
        elif scale == "auto":
            scale, note = choose_scale(table, sample, stats)
            notes.append(note)
        scaler = Scaler.fit(scale, _once_filled(stats, filler), keep_sparse=sparse.issparse(sample))

        encoder = Encoder()
        if options.encode:
            encoder = Encoder.fit(table)
            notes += encoder.fit_notes(table)
        if not stats.count.any() and not encoder.names:
            raise InputError(
                f"{table.source} has no numbers to reduce. See how it is read with "
                "`lowdim inspect`, or bring category columns in with --encode."
            )
        one_unit = scale in ("none", "counts") or sparse.issparse(sample)
        profile = Profile.fit(sample, stats, one_unit=one_unit)
        return cls(table.features, filler, scaler, encoder, profile, notes)

    @property
    def names(self) -> list[str]:
        """The prepared columns: the features, then the indicators of any categories."""
        return self.features + self.encoder.names

    def reading_notes(self, table: Table) -> list[Note]:
        """The reader's notes that still hold: an encoder says itself which text it left out."""
        superseded = "text-columns" if self.encoder.levels else None
        return [note for note in table.notes if note.code != superseded]

    def transform(self, table: Table) -> Matrix:
        """The table filled, scaled and encoded."""
        return self.encoder.append(self.scaler.scale(self.filler.fill(table.X)), table)

    def unscaled(self, table: Table) -> Matrix:
        """The same columns as `transform` gives, in the user's own units."""
        return self.encoder.append(self.filler.fill(table.X), table)

    def inverse(self, matrix: Array, table: Table | None = None) -> Array:
        """The features of prepared rows in the user's units; `table` gives counts their totals."""
        original = None if table is None or self.scaler.is_affine else self.filler.fill(table.X)
        return self.scaler.unscale(matrix[:, : len(self.features)], original)

    def affine(self) -> tuple[Array, Array] | None:
        """`(offset, divisor)` with `transform = (unscaled − offset) / divisor`, if there is one."""
        if not self.scaler.is_affine:
            return None
        indicators = (0, len(self.encoder.names))
        divisor = np.pad(self.scaler.divisor, indicators, constant_values=1)
        return np.pad(self.scaler.offset, indicators), divisor

    def review(self, table: Table, stats: ColumnStats | None = None) -> list[Note]:
        """What a user should know of new rows; `table` may be a sample if `stats` is given."""
        stats = stats or ColumnStats.of(table.X)
        _check_finite(stats, self.features)
        return [
            *self.filler.notes(table, stats),
            *self.encoder.unseen_notes(table),
            *self.profile.notes(stats, self.features),
        ]


def _once_filled(stats: ColumnStats, filler: Filler) -> ColumnStats:
    """Cells from the nearest rows follow the column's distribution; a constant narrows it."""
    if filler.donors is not None:
        return stats
    return stats.merge(ColumnStats.repeated(filler.values, stats.missing))


def _check_finite(stats: ColumnStats, names: list[str]) -> None:
    extreme = np.flatnonzero((stats.maximum > _LARGEST_CELL) | (stats.minimum < -_LARGEST_CELL))
    if len(extreme):
        raise InputError(
            f"There are infinite cells, or cells beyond ±{_LARGEST_CELL:g}, in "
            f"{listed([names[column] for column in extreme])}. Correct them, have them filled "
            "with --na VALUE, or leave the column out with --drop."
        )


def _constant_notes(table: Table, stats: ColumnStats) -> list[Note]:
    """A picture's blank border is not worth a note."""
    constant = [table.features[column] for column in np.flatnonzero(~stats.varies)]
    if not constant or table.image_shape:
        return []
    message = f"Every row has the same value in {plural(len(constant), 'column')}"
    return [Note("constant-columns", f"{message}: {listed(constant)}.", "--drop")]
