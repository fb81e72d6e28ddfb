"""A fitted preparation and reducer, and the columns that they read and write."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.state import check_state
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._core.wording import listed
from lowdim._methods import methods_where
from lowdim._model.outcome import Outcome
from lowdim._model.reading import Reading
from lowdim._model.reducer import Reducer
from lowdim._prepare.preparation import Preparation
from lowdim._tables.names import free_name
from lowdim._tables.roles import Expected

if TYPE_CHECKING:
    from lowdim._estimators.clusters import Clusters


@dataclass(frozen=True, eq=False)
class FittedModel:
    preparation: Preparation
    reducer: Reducer
    reading: Reading
    clusters: Clusters | None = None
    outcome: Outcome | None = None

    @property
    def reduced_names(self) -> list[str]:
        return self.reducer.column_names(self.preparation.names)

    @property
    def cluster_name(self) -> str:
        """The column of clusters. A selection may keep a column that has its usual name."""
        return free_name("cluster", self.reduced_names)

    @property
    def written_names(self) -> list[str]:
        """The columns that are written after the id and the target."""
        return self.reduced_names + ([self.cluster_name] if self.clusters else [])

    @property
    def expected(self) -> Expected:
        preparation = self.preparation
        expected = self.reading.expected(preparation.features, preparation.categories)
        if (narrowed := self._narrowed) is None:
            return expected
        fewer = narrowed.preparation
        read = {*fewer.features, *fewer.categories, *expected.carried}
        # As mere extras, they might be taken for the id.
        unread = [n for n in (*preparation.features, *preparation.categories) if n not in read]
        own = self.reading.expected(fewer.features, fewer.categories)
        return replace(expected, fewer=replace(own, dropped=[*own.dropped, *unread]))

    def for_table(self, table: Table) -> FittedModel:
        """The model for a table that was read as `expected`, perhaps by the kept columns alone."""
        expected = self.expected
        return self if expected.met_by(table) is expected else self._narrowed or self

    @cached_property
    def _narrowed(self) -> FittedModel | None:
        """A selection that reads only what it keeps. Clusters are found among all the columns."""
        if self.clusters or not self.reducer.method.kind.selects:
            return None
        selector = self.reducer.estimator
        if (preparation := self.preparation.narrowed(selector.get_support(indices=True))) is None:
            return None
        read = set(preparation.names)
        narrow = copy(selector)
        narrow.support_ = selector.support_[[name in read for name in self.preparation.names]]
        return replace(self, preparation=preparation, reducer=Reducer([narrow]))

    def reduce(self, table: Table) -> Array:
        """The table's rows in the new dimensions; a selection's are in the user's own units."""
        if self.reducer.method.kind.selects:
            kept = self.reducer.estimator.get_support(indices=True)
            return dense(self.preparation.unscaled(table)[:, kept])
        return self.reducer.transform(self.preparation.transform(table))

    def assign(self, table: Table) -> Array:
        """The cluster of each of the table's rows, from 1."""
        assert self.clusters is not None
        return self.clusters.predict(self.preparation.transform(table)) + 1

    def predicted(self, table: Table, reduced: Array) -> list[pl.Series]:
        """The outcome's columns for a table, of which `reduce` made `reduced`."""
        assert self.outcome is not None
        if not self.reducer.method.kind.selects:
            return self.outcome.columns(reduced)
        # The predictor saw a selection's columns scaled, and sparse if they were.
        kept = self.reducer.estimator.get_support(indices=True)
        return self.outcome.columns(self.preparation.transform(table)[:, kept])

    def check_invertible(self) -> None:
        if not self.preparation.features:
            raise InputError(
                "Only columns of numbers can be rebuilt, and this model reads categories alone. "
                "Leave out --reconstruct."
            )
        if not (method := self.reducer.method).kind.has_components:
            names = methods_where(lambda method: method.kind.has_components)
            raise InputError(
                f"Only {listed(names)} models can rebuild the original columns, and this one is "
                f"{method.name}. Reduce with -m {' or -m '.join(names)}."
            )

    def reconstruct(self, reduced: Array, table: Table | None = None) -> Array:
        """The features, in the user's units, of reduced rows, which came from `table` if given."""
        self.check_invertible()
        return self.preparation.inverse(self.reducer.estimator.inverse_transform(reduced), table)

    def check_state(self) -> None:
        check_state(self.reading, Reading.state, {})
        self.preparation.check_state()
        self.reducer.check_state(len(self.preparation.names))
        if self.clusters is not None and self.clusters._origin.size != len(self.preparation.names):
            raise ValueError("its parts disagree about the number of columns")
        if self.outcome is not None:
            self.outcome.check_state(len(self.reduced_names))
