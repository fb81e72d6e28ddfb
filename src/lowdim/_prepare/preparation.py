"""Everything that turns a table into the matrix that a method sees."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Self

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
from lowdim._prepare.options import PrepareOptions, Scale
from lowdim._prepare.pretreatment import Pretreatment, SavitzkyGolay, fit_pretreatments
from lowdim._prepare.scaling import Logarithm, category_weights, scaling_steps
from lowdim._prepare.statistics import ColumnStats
from lowdim._prepare.step import Affine, Columns, Step, through
from lowdim._prepare.survey import LARGEST_CELL, SCALING_ROWS, Survey
from lowdim._prepare.units import choose_scale
from lowdim._prepare.variable import ColumnChoice, most_variable
from lowdim._prepare.wavelengths import channel_positions, recognised_positions, required_positions
from lowdim._tables.pieces.passes import Passes


@dataclass(frozen=True, eq=False)
class Preparation:
    features: list[str]
    steps: list[Step]
    scale: str
    impute: str
    """Like `scale`, the option as it was settled: never "auto"."""
    profile: Profile
    notes: list[Note]

    @classmethod
    def fit(
        cls,
        survey: Survey,
        options: PrepareOptions,
        medians: Medians | None = None,
        passes: Passes | None = None,
    ) -> Self:
        """Fill, pretreat, scale, choose columns, then encode.

        A survey of a sample needs exact `medians`, and `passes` over all the rows.
        """
        table, stats = survey.sample, survey.stats
        _check_finite(stats, table.features)
        measure = partial(_measure, survey, passes)
        positions = required_positions(table) if options.takes_spectra else None
        filler = Filler.fit(survey, options.impute, medians, positions)
        steps: list[Step] = [filler]
        notes = filler.review(survey) + _constant_notes(table, stats)
        rows = table.X[survey.some_rows(SCALING_ROWS)]
        # One value for each column will do to choose a scale, and spares a search for donors.
        rows, is_sparse = Filler("median", filler.values).apply(rows, table), sparse.issparse(rows)

        current = filler.once_filled(stats)
        if positions is not None:
            steps, own = fit_pretreatments(filler, survey, options, positions, measure)
            notes += own
            current, is_sparse = measure(partial(through, steps)), False
        scale, scale_notes = _settled_scale(options, table, rows, stats)
        unscaled, scaling = steps.copy(), scaling_steps(scale, current, keep_sparse=is_sparse)
        steps, notes = steps + scaling, notes + scale_notes
        if options.most_variable and current.varies.any():
            if scale == "counts":
                current = measure(partial(_evened, unscaled, scaling[0]))
            kept, note = most_variable(current, options.most_variable)
            usual = through(scaling, replace(table, X=current.mean[None]))[0]
            steps, notes = [*steps, ColumnChoice(kept, usual)], [*notes, note]

        encoder = Encoder({})
        if options.encodes:
            encoder = Encoder.fit(table)
            notes += encoder.fit_notes(table, weighed=scale == "mixed")
        if encoder.levels:
            amounts = len(_names(steps, table.features))
            steps.append(encoder)
            if scale == "mixed":
                shares, count = measure(encoder.indicators).mean, len(encoder.levels)
                steps.append(category_weights(shares, amounts, count, keep_sparse=is_sparse))
        elif not stats.count.any():
            causes = [
                one.message for one in table.notes if one.code in ("little-used", "long-table")
            ]
            raise InputError(
                f"{table.source} has no numbers to reduce. See how it is read with "
                "`lowdim inspect`, or bring category columns in with --encode or --scale mixed."
                + "".join(f" {cause}" for cause in causes)
            )
        profile = Profile.fit(rows, stats, one_unit=scale in ("none", "counts") or is_sparse)
        return cls(table.features, steps, scale, filler.method, profile, notes)

    @property
    def names(self) -> list[str]:
        """The prepared columns."""
        return _names(self.steps, self.features)

    @property
    def sources(self) -> list[str]:
        """The user's column behind each prepared one."""
        encoders = [step for step in self.steps if isinstance(step, Encoder)]
        categories = [name for one in encoders for name, own in one.levels.items() for _ in own]
        return [self.features[column] for column in self.kept] + categories

    @property
    def kept(self) -> Array:
        """The positions among `features` of the first prepared columns. Indicators follow them."""
        kept = np.arange(len(self.features))
        for step in self.steps:
            kept = kept[step.kept] if isinstance(step, ColumnChoice) else kept
        return kept

    @property
    def pretreats(self) -> bool:
        """Whether it treats each row as a spectrum."""
        return any(isinstance(step, Pretreatment) for step in self.steps)

    @property
    def categories(self) -> list[str]:
        """The columns of text that it reads."""
        return [name for step in self.steps if isinstance(step, Encoder) for name in step.levels]

    def narrowed(self, prepared: Array) -> Self | None:
        """For only the user's columns behind these `prepared` ones, if the rest can be spared."""
        sources = self.sources
        wanted = {sources[column] for column in prepared}
        made = {name for name, source in zip(self.names, sources, strict=True) if source in wanted}

        def places(names: list[str]) -> Array:
            return np.flatnonzero([name in made for name in names])

        steps, names = [], self.features
        for step in self.steps:
            if (narrow := step.narrowed(places(names), wanted)) is None:
                return None
            steps.append(narrow)
            names = step.names(names)
        features = [name for name in self.features if name in made]
        profile = self.profile.narrowed(places(self.features))
        return replace(self, features=features, steps=steps, profile=profile)

    def unfiltered_columns(self) -> Array | slice:
        """Prepared columns that lie so far apart that no filter gave them the same noise."""
        reach = sum(step.reach for step in self.steps if isinstance(step, SavitzkyGolay))
        if not reach or (positions := channel_positions(self.features)) is None:
            return slice(None)
        rising = np.argsort(positions[self.kept], kind="stable")
        apart = rising[min(reach, len(rising) - 1) // 2 :: reach + 1]
        return np.concatenate([apart, np.arange(len(rising), len(self.names))])

    def reading_notes(self, notes: list[Note]) -> list[Note]:
        """The reader's notes that still hold: an encoder says itself which text it left out."""
        notes = [note for note in notes if (note.code, self.impute) != ("not-detected", "zero")]
        return [note for note in notes if not (self.categories and _is_about_text(note))]

    def transform(self, table: Table) -> Matrix:
        return through(self.steps, table)

    def unscaled(self, table: Table) -> Matrix:
        """The same columns as `transform` gives, in the user's own units."""
        return through([step for step in self.steps if step.keeps_units], table)

    def inverse(self, X: Array, table: Table | None = None) -> Array:
        """The features of prepared rows in the user's units. They came from `table`, if given."""
        needed = table if self.affine() is None else None
        for done, step in reversed(list(enumerate(self.steps))):
            X = step.undo(X, needed and through(self.steps[:done], needed))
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
        notes = dict.fromkeys(note for step in self.steps for note in step.review(survey))
        return list(notes) + self.profile.notes(survey.stats, self.features)

    def check_state(self) -> None:
        names = self.features
        check_state(self.profile, Profile.state, {"columns": len(names)})
        for step in self.steps:
            check_state(step, step.state, {"columns": len(names)})
            names = step.names(names)
        if len(set(names)) < len(names):
            raise ValueError("a column's name repeats")


def _is_about_text(note: Note) -> bool:
    is_cured = note.code == "little-used" and note.option in ("--encode", "--levels")
    return is_cured or note.code in ("text-columns", "long-table")


def _names(steps: list[Step], features: list[str]) -> list[str]:
    return reduce(lambda names, step: step.names(names), steps, features)


def _evened(steps: list[Step], logarithm: Step, table: Table) -> Matrix:
    """Rows' totals differ, which would otherwise pass for the variance of every column."""
    assert isinstance(logarithm, Logarithm)
    return logarithm.evened(through(steps, table))


def _measure(survey: Survey, passes: Passes | None, columns: Columns) -> ColumnStats:
    if survey.is_whole or passes is None:
        return _stats_of(columns, survey.sample)
    return passes.merged("Preparing", partial(_stats_of, columns), ColumnStats.merge)


def _stats_of(columns: Columns, table: Table) -> ColumnStats:
    return ColumnStats.of(columns(table))


def _settled_scale(
    options: PrepareOptions, table: Table, rows: Matrix, stats: ColumnStats
) -> tuple[Scale, list[Note]]:
    if not table.features and options.scale != "mixed":
        return "standard", []
    if options.scale != "auto":
        return options.scale, []
    if options.takes_spectra:
        message = "Did not rescale the columns, since the channels of a spectrum share one unit."
        return "none", [Note("scale-none", message, "--scale")]
    scale, note = choose_scale(table, rows, stats)
    are_items = not (table.image_shape or sparse.issparse(rows))
    if (
        options.for_factors
        and scale == "none"
        and are_items
        and recognised_positions(table) is None
    ):
        message = "Standardised the columns, so that the factors come from their correlations."
        return "standard", [Note("scale-standard", message, "--scale")]
    return scale, [note]


def _check_finite(stats: ColumnStats, names: list[str]) -> None:
    extreme = np.flatnonzero((stats.maximum > LARGEST_CELL) | (stats.minimum < -LARGEST_CELL))
    if len(extreme):
        raise InputError(
            f"There are infinite cells, or cells beyond ±{LARGEST_CELL:g}, in "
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
