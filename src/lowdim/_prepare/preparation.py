"""Everything that turns a table into the matrix that a method sees."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import sparse

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.state import check_state
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed, plural
from lowdim._prepare.drift import Profile
from lowdim._prepare.encoding import Encoder
from lowdim._prepare.filling import Filler, Medians
from lowdim._prepare.options import PrepareOptions
from lowdim._prepare.scaling import scaling_steps
from lowdim._prepare.statistics import ColumnStats
from lowdim._prepare.step import Affine, Step
from lowdim._prepare.survey import SCALING_ROWS, Survey
from lowdim._prepare.units import choose_scale

# Squares of larger cells, summed over a table, would overflow.
_LARGEST_CELL = 1e100


@dataclass(frozen=True, eq=False)
class Preparation:
    features: list[str]
    steps: list[Step]
    scale: str
    impute: str
    """These two are the options as they were settled."""
    profile: Profile
    notes: list[Note]

    @classmethod
    def fit(
        cls, survey: Survey, options: PrepareOptions, medians: Medians | None = None
    ) -> Preparation:
        """Filling, then scaling, then encoding. A survey of a sample needs exact `medians`."""
        table, stats = survey.sample, survey.stats
        _check_finite(stats, table.features)
        filler = Filler.fit(survey, options.impute, medians)
        notes = filler.review(survey) + _constant_notes(table, stats)

        rows = table.X[survey.some_rows(SCALING_ROWS)]
        rows, is_sparse = Filler("median", filler.values).apply(rows, table), sparse.issparse(rows)
        scale = options.scale if table.features else "standard"
        if scale == "auto":
            scale, note = choose_scale(table, rows, stats)
            notes.append(note)
        steps = [filler, *scaling_steps(scale, filler.once_filled(stats), keep_sparse=is_sparse)]

        encoder = Encoder.fit(table) if options.encode else Encoder({})
        notes += encoder.fit_notes(table) if options.encode else []
        if encoder.levels:
            steps.append(encoder)
        elif not stats.count.any():
            raise InputError(
                f"{table.source} has no numbers to reduce. See how it is read with "
                "`lowdim inspect`, or bring category columns in with --encode."
            )
        profile = Profile.fit(rows, stats, one_unit=scale in ("none", "counts") or is_sparse)
        return cls(table.features, steps, scale, filler.method, profile, notes)

    @property
    def names(self) -> list[str]:
        """The prepared columns."""
        return reduce(lambda names, step: step.names(names), self.steps, self.features)

    @property
    def categories(self) -> list[str]:
        """The columns of text that it reads."""
        return [name for step in self.steps if isinstance(step, Encoder) for name in step.levels]

    def reading_notes(self, notes: list[Note]) -> list[Note]:
        """The reader's notes that still hold: an encoder says itself which text it left out."""
        return [note for note in notes if note.code != "text-columns" or not self.categories]

    def transform(self, table: Table) -> Matrix:
        return _through(self.steps, table)

    def unscaled(self, table: Table) -> Matrix:
        """The same columns as `transform` gives, in the user's own units."""
        return _through([step for step in self.steps if step.keeps_units], table)

    def inverse(self, X: Array, table: Table | None = None) -> Array:
        """The features of prepared rows in the user's units. They came from `table`, if given."""
        needed = table if self.affine() is None else None
        for done, step in reversed(list(enumerate(self.steps))):
            X = step.undo(X, needed and _through(self.steps[:done], needed))
        return X

    def affine(self) -> Affine | None:
        """The map from `unscaled` to `transform`, if every step is affine."""
        whole: Affine | None = Affine(np.zeros(len(self.features)), np.ones(len(self.features)))
        for step in self.steps:
            whole = whole and step.affine(whole)
        return whole

    def review(self, survey: Survey) -> list[Note]:
        """What a user should know of new rows."""
        _check_finite(survey.stats, self.features)
        notes = [note for step in self.steps for note in step.review(survey)]
        return notes + self.profile.notes(survey.stats, self.features)

    def check_state(self) -> None:
        names = self.features
        check_state(self.profile, Profile.state, {"columns": len(names)})
        for step in self.steps:
            check_state(step, step.state, {"columns": len(names)})
            names = step.names(names)
        if len(set(names)) < len(names):
            raise ValueError("a column's name repeats")


def _through(steps: list[Step], table: Table) -> Matrix:
    return reduce(lambda X, step: step.apply(X, table), steps, table.X)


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
