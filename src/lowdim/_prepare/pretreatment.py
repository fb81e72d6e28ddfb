"""Treat each row as a spectrum: take out scatter, smooth it, or differentiate it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.state import Saved, State
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed
from lowdim._prepare.noisy import find_channel_noise
from lowdim._prepare.options import FILTERS, PrepareOptions, Treatment
from lowdim._prepare.scaling import by_blocks
from lowdim._prepare.statistics import ColumnStats, exceeds
from lowdim._prepare.step import Affine, Measure, Step, through
from lowdim._prepare.survey import Survey
from lowdim._prepare.variable import ColumnChoice
from lowdim._prepare.wavelengths import forms_curves, stretches, unrounded

_DEGREE = 2
_WINDOWS, _CHANNELS_PER_POINT = (5, 25), 20
# A row that varies by less than this share of its level holds only rounding.
_FLAT = 1e-12


class Pretreatment(Step):
    """A selection of channels is written as it was judged, so these count as the user's units."""

    keeps_units = True

    def affine(self, before: Affine) -> None:
        return None


@dataclass(frozen=True, eq=False)
class ScatterCorrection(Pretreatment):
    """Takes an offset and a factor out of each row.

    With a `reference` they are the row's least-squares line on it (MSC), and without one the row's
    own mean and deviation (SNV).
    """

    reference: Array | None

    state: ClassVar[State] = {"reference": Saved("columns", optional=True)}

    def apply(self, X: Matrix, table: Table) -> Matrix:
        def corrected(rows: Array) -> Array:
            offset, factor = self._lines(rows)
            return np.asarray((rows - offset) / factor)

        return by_blocks(X, corrected)

    def undo(self, X: Array, before: Matrix | None) -> Array:
        if before is not None:
            offset, factor = self._lines(dense(before))
            return np.asarray(X * factor + offset)
        if self.reference is None:
            raise InputError(
                "snv takes each row's level and size away, and reduced rows do not tell them. "
                "Rebuild from the spectra themselves, with `lowdim apply --reconstruct`."
            )
        return X

    def review(self, survey: Survey) -> list[Note]:
        rows = dense(survey.sample.X)
        high, low = np.fmax.reduce(rows, axis=1), np.fmin.reduce(rows, axis=1)
        if not len(flat := np.flatnonzero(~exceeds(high, low) & ~np.isnan(high))):
            return []
        names = listed(survey.sample.row_names(flat[:6]), total=len(flat))
        message = (
            f"Every channel has the same value in {names}, which leaves no spectrum to correct. "
            "Remove such rows if they are failed scans."
        )
        return [Note("flat-spectra", message, "--spectra")]

    def _lines(self, rows: Array) -> tuple[Array, Array]:
        # In one memory order, so that a row's sums are rounded alike in any batch.
        rows = np.ascontiguousarray(rows, dtype=float)
        level = rows.mean(axis=1, keepdims=True)
        spread = (rows - level).std(axis=1, keepdims=True)
        is_flat = spread <= _FLAT * np.abs(level)
        if self.reference is None:
            return level, np.where(is_flat, 1, spread)
        shape = self.reference - self.reference.mean()
        slope = ((rows - level) * shape).sum(axis=1, keepdims=True) / (shape @ shape)
        slope = np.where(is_flat | (slope == 0), 1, slope)
        return level - slope * self.reference.mean(), slope


@dataclass(frozen=True, eq=False)
class SavitzkyGolay(Pretreatment):
    """The value or a derivative, at each channel, of a parabola through the channels around it.

    On an even grid this is SciPy's `savgol_filter`, which knows no other.
    """

    derivative: int
    weights: Matrix
    """Treated channels by given channels."""

    state: ClassVar[State] = {
        "derivative": Saved(kinds="iu", least=0),
        "weights": Saved("columns columns", may_be_sparse=True),
    }

    @classmethod
    def fit(cls, positions: Array, derivative: int, window: int) -> Self:
        """No window reaches across a stretch of channels that was cut out."""
        cells, rows, columns = [], [], []
        for channels in stretches(positions):
            places, size = unrounded(positions[channels]), min(window, len(channels))
            starts = (np.arange(len(channels)) - size // 2).clip(0, len(channels) - size)
            around = starts[:, None] + np.arange(size)
            offsets = places[around] - places[:, None]
            reach = np.abs(offsets).max(axis=1, keepdims=True)
            reach[reach == 0] = 1
            powers = (offsets / reach)[..., None] ** np.arange(min(_DEGREE + 1, size))
            weights = np.zeros(around.shape)
            if derivative < size:
                weights = np.linalg.pinv(powers)[:, derivative] * max(derivative, 1)
            cells.append((weights / reach**derivative).ravel())
            rows.append(np.repeat(channels, size))
            columns.append(channels[around].ravel())
        at = np.concatenate(rows), np.concatenate(columns)
        return cls(derivative, sparse.csr_array((np.concatenate(cells), at), (len(positions),) * 2))

    @property
    def reach(self) -> int:
        """Channels that are further apart than this have no cell in common."""
        return int(np.diff(sparse.csr_array(self.weights).indptr).max()) - 1

    def apply(self, X: Matrix, table: Table) -> Matrix:
        def filtered(rows: Array) -> Array:
            # The weights sum to 0 only to rounding, and a flat row must come out flat.
            level = rows[:, :1].astype(float)
            return np.asarray((self.weights @ (rows - level).T).T + level * (not self.derivative))

        return by_blocks(X, filtered)

    def undo(self, X: Array, before: Matrix | None) -> Array:
        if self.derivative:
            raise InputError(
                "Spectra cannot be rebuilt from their derivative. To denoise them, reduce again "
                "without d1 or d2 in --spectra."
            )
        return X


def fit_pretreatments(
    filler: Step, survey: Survey, options: PrepareOptions, positions: Array, measure: Measure
) -> tuple[list[Step], list[Note]]:
    """The `filler` and the steps that follow it."""
    steps, notes = [filler], []
    sample = survey.sample.take(survey.some_rows())
    if not forms_curves(sample, positions, least=0.2):
        message = (
            "Neighbouring columns are no more alike than distant ones, so the rows may be no "
            "spectra, or mostly noise. They were pretreated all the same."
        )
        notes.append(Note("no-smooth-spectra", message, "--spectra"))
    if options.skips_noisy_channels and (
        noise := find_channel_noise(dense(through(steps, sample)), positions)
    ):
        steps.append(ColumnChoice(noise.kept, survey.stats.mean))
        positions = positions[noise.kept]
    for treatment in options.treatments:
        step, own = _fit_step(treatment, positions, lambda: measure(partial(through, steps)))
        steps.append(step)
        notes += own + step.review(survey)
    return steps, list(dict.fromkeys(notes))


def _fit_step(
    treatment: Treatment, positions: Array, stats_so_far: Callable[[], ColumnStats]
) -> tuple[Step, list[Note]]:
    name, window = treatment
    if name == "snv":
        return ScatterCorrection(None), []
    if name == "msc":
        reference = stats_so_far().mean
        if np.ptp(reference) <= _FLAT * np.abs(reference).max() or np.ptp(reference) < 1e-150:
            raise InputError("msc fits each row to the mean spectrum, which is flat. Use snv.")
        return ScatterCorrection(reference), []
    if window and window > len(positions):
        raise InputError(
            f"--spectra {name}:{window} is wider than the {len(positions):,} channels. Narrow it."
        )
    usual = int(np.clip(len(positions) // _CHANNELS_PER_POINT, *_WINDOWS)) | 1
    message = f"For {name}, fitted a parabola to the {usual} channels around each (Savitzky–Golay)."
    notes = [] if window else [Note("filter-window", message, f"--spectra {name}:N")]
    return SavitzkyGolay.fit(positions, FILTERS[name], window or usual), notes
