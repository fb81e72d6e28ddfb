"""The record of one reduction, from which files, figures and the report are made."""

from dataclasses import dataclass
from typing import Any, Protocol

import polars as pl

from lowdim._core.notes import Note, reading_doubts
from lowdim._core.table import Table
from lowdim._core.target import Target
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed, percent, plural, shorten, some_of
from lowdim._findings.calibration import Calibration
from lowdim._findings.clusters import ClusterFinding
from lowdim._findings.components import Decomposition
from lowdim._findings.drivers import Drivers
from lowdim._findings.factors import Factors
from lowdim._findings.faithfulness import Faithfulness
from lowdim._findings.luck import Luck
from lowdim._findings.noise import GroupTest, ParallelAnalysis
from lowdim._findings.outliers import Outliers
from lowdim._findings.selection import Selection
from lowdim._findings.spectra import Spectra
from lowdim._findings.variables import VariableShares
from lowdim._methods import Method
from lowdim._model.model import FittedModel
from lowdim._prepare.preparation import Preparation


class Finding(Protocol):
    def verdict(self) -> str | None:
        """What it adds to the headline."""


@dataclass(frozen=True, eq=False)
class Reduction:
    """A table, what it became, and what was found on the way."""

    table: Table
    """The rows as read; a sample of them when the input was streamed."""
    total_rows: int
    missing_cells: int
    """Among the `total_rows`."""
    target: Target | None
    model: FittedModel
    prepared: Matrix
    parameters: dict[str, Any]
    reduced: Array
    notes: list[Note]
    seconds: dict[str, float]
    command: str
    """The command line, or the Python call, that repeats the run."""
    quality: Faithfulness
    leading_features: list[str]
    dropped: set[str]
    """The columns that --drop names. Unlike those outside --columns, they describe no cluster."""
    components: Decomposition | None = None
    outliers: Outliers | None = None
    selection: Selection | None = None
    best_predicted: Drivers | None = None
    noise_test: ParallelAnalysis | GroupTest | None = None
    clusters: ClusterFinding | None = None
    factors: Factors | None = None
    variables: VariableShares | None = None
    calibration: Calibration | None = None
    spectra: Spectra | None = None
    luck: Luck | None = None

    @property
    def input_rows(self) -> int:
        """The rows of the user's file, of which --sample reduces only `total_rows`."""
        return self.table.sampled_from or self.total_rows

    @property
    def method(self) -> Method:
        return self.model.reducer.method

    @property
    def preparation(self) -> Preparation:
        return self.model.preparation

    @property
    def reduced_names(self) -> list[str]:
        return self.model.reduced_names

    @property
    def drivers(self) -> Drivers | None:
        """The columns that the map follows beyond chance."""
        found = self.best_predicted
        return found if found and found.beyond_chance else None

    @property
    def written_axes(self) -> Decomposition | None:
        """What the reduced columns are made of: the components, after any rotation."""
        return self.factors.axes if self.factors else self.components

    @property
    def scores(self) -> dict[str, float]:
        """`quality.scores` and the method's own, such as `variance_kept` or `kl_divergence`."""
        return self.quality.scores | self.model.reducer.estimator._own_scores()

    def loadings_table(self) -> pl.DataFrame | None:
        """A line for each prepared column, where the result is read by its columns."""
        if self.calibration:
            return self.calibration.table(self.reduced_names)
        return self.factors.table() if self.factors else None

    def headline(self) -> list[str]:
        """The outcome, then what qualifies it: the same wherever a result is shown."""
        findings: tuple[Finding | None, ...]
        findings = self.spectra, self.selection, self.luck, self.calibration, self.drivers
        findings += self.noise_test, self.factors, self.variables, self.clusters
        findings += self.quality, self.outliers
        verdicts = filter(None, (one.verdict() for one in findings if one))
        return [self._outcome(), *(one.message for one in reading_doubts(self.notes)), *verdicts]

    def _outcome(self) -> str:
        kept, columns = self.reduced.shape[1], self.prepared.shape[1]
        if not kept:
            return "No column is kept."
        if self.selection:
            names = listed(
                [shorten(one.name, 30) for one in self.selection.verdicts if one.kept], 4
            )
            verb = "is" if kept == 1 else "are"
            return f"{kept:,} of {plural(columns, 'column')} {verb} kept: {names}."
        if self.components:
            verb, share = "keeps" if kept == 1 else "keep", percent(self.scores["variance_kept"])
            if self.factors:
                factors = plural(kept, f"{self.factors.rotation} factor")
                return f"{factors} {verb} {share} of the variance of {plural(columns, 'column')}."
            return f"{kept:,} of {plural(columns, 'dimension')} {verb} {share} of the variance."
        if self.calibration and self.target:
            return (
                f"{self.method.title} takes {plural(columns, 'column')} to "
                f"{plural(kept, 'component')}, fitted to {shorten(self.target.name, 40)}."
            )
        return (
            f"{self.method.title} maps {some_of(self.total_rows, self.input_rows, 'row')} from "
            f"{plural(columns, 'column')} to {plural(kept, 'dimension')}."
        )
