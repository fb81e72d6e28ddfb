"""A fitted preparation and reducer, and the columns that they read and write."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._prepare.preparation import Preparation
from lowdim._tables.names import distinct_names
from lowdim._tables.roles import Expected
from lowdim._workflow.layout import Layout
from lowdim._workflow.methods import SELECTORS, Reducer

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class FittedModel:
    preparation: Preparation
    reducer: Reducer
    layout: Layout

    @property
    def reduced_names(self) -> list[str]:
        return self.reducer.column_names(self.preparation.names)

    @property
    def expected(self) -> Expected:
        layout = self.layout
        return Expected(self.preparation.features, layout.id, layout.target, layout.dropped)

    def output_names(self, *, reconstruct: bool) -> list[str]:
        return self.preparation.features if reconstruct else self.reduced_names

    def reduce(self, table: Table) -> Array:
        """The table's rows in the new dimensions; a selector's are in the user's own units."""
        if self.reducer.method in SELECTORS:
            kept = self.reducer.estimator.get_support(indices=True)
            return dense(self.preparation.unscaled(table)[:, kept])
        return self.reducer.transform(self.preparation.transform(table))

    def check_invertible(self) -> None:
        if self.reducer.method not in ("pca", "svd"):
            raise InputError(
                f"Only pca and svd models can rebuild the original columns, and this one is "
                f"{self.reducer.method}. Reduce with -m pca or -m svd."
            )

    def reconstruct(self, reduced: Array, table: Table | None = None) -> Array:
        """The features, in the user's units, of reduced rows, which came from `table` if given."""
        self.check_invertible()
        return self.preparation.inverse(self.reducer.estimator.inverse_transform(reduced), table)


def label_names(frame: pl.DataFrame, value_names: list[str]) -> list[str]:
    """The columns of a `labelled_frame` that come before its values."""
    return frame.columns[: frame.width - len(value_names)]


def labelled_frame(table: Table, values: Array, names: list[str]) -> pl.DataFrame:
    """The table's id and target columns, if any, then `values` under `names`."""
    import polars as pl

    columns = [pl.Series(name, np.ascontiguousarray(values[:, i])) for i, name in enumerate(names)]
    labels = [table.other_columns[name] for name in (table.id_name, table.target_name) if name]
    wanted = [f"{label.name}_input" if label.name in names else label.name for label in labels]
    free = distinct_names([*names, *wanted])[0][len(names) :]
    apart = [label.alias(name) for label, name in zip(labels, free, strict=True)]
    return pl.DataFrame(apart + columns)


def applied_frame(model: FittedModel, table: Table, *, reconstruct: bool) -> pl.DataFrame:
    reduced = model.reduce(table)
    values = model.reconstruct(reduced, table) if reconstruct else reduced
    return labelled_frame(table, values, model.output_names(reconstruct=reconstruct))
