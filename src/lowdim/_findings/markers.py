"""The columns and categories that set each cluster apart, in the user's units.

One effect size serves them all: Cliff's delta, which for a category is the difference between two
shares. It depends on ranks alone, so neither skew nor a wild cell moves it. There are no p-values,
since the clusters were made from the same columns. Categories describe clusters whether or not
they were encoded, and means leave out filled cells.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from scipy import sparse

from lowdim._core.matrices import dense
from lowdim._core.sampling import lowest, sampling_keys
from lowdim._core.table import Table
from lowdim._core.target import class_codes
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import shorten
from lowdim._linalg.moments import column_scatter

MOST_MARKERS, NAMING_MARKERS = 10, 2

_LEAST_EFFECT = 0.2
# A small cluster needs a larger effect: this many standard errors, or nearly the largest possible.
_LEAST_ERRORS, _SURE_EFFECT = 3, 0.9
_SAMPLE_ROWS, _FEWEST_EACH = 20_000, 200
# Of a wider table, only the columns whose means differ most are ranked.
_ALL_COLUMNS, _CANDIDATES_EACH = 300, 30
_MOST_LEVELS = 50
_LEAST_NAMING_RISE = 0.5

MarkerKind = Literal["number", "category", "missing", "word"]


@dataclass(frozen=True)
class Marker:
    """A cluster against all other rows. Unless it is a number, the means are shares of rows."""

    kind: MarkerKind
    column: str
    value: str | None
    """The category or the word."""
    mean: float
    mean_elsewhere: float
    effect: float
    """The chance that a row of the cluster is above a row outside, less that of being below."""
    median: float | None = None
    median_elsewhere: float | None = None

    @property
    def phrase(self) -> str:
        column, value = shorten(self.column, 30), shorten(self.value or "", 30)
        return {
            "number": f"{'high' if self.effect > 0 else 'low'} {column}",
            "category": f"{column} = {value}",
            "missing": f"{column} missing",
            "word": value,
        }[self.kind]


def describing_rows(labels: Array, seed: int) -> Array:
    """A sample in which even a small cluster has enough rows."""
    keys = sampling_keys(0, len(labels), seed)
    is_needed = keys * np.bincount(labels)[labels] < _FEWEST_EACH
    return np.union1d(lowest(keys, _SAMPLE_ROWS), np.flatnonzero(is_needed))


def text_series(table: Table) -> Iterator[tuple[pl.Series, bool]]:
    """Each column of text but the target, and whether it holds categories."""
    most = min(_MOST_LEVELS, table.X.shape[0] // 2)
    for series in table.other_columns:
        is_text = series.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean)
        if is_text and series.name != table.target_name:
            yield series.cast(pl.String), series.drop_nulls().n_unique() <= most


def find_markers(
    table: Table, prepared: Matrix, labels: Array, rows: Array, *, by_prepared: bool
) -> list[list[Marker]]:
    """Each cluster's markers, in the order of `_ranked`, as measured in these `rows`.

    `by_prepared` ranks the prepared values, for counts whose rows differ in their totals.
    """
    count = int(labels.max()) + 1
    found = _number_markers(table, prepared, labels, rows, by_prepared)
    for series, is_category in text_series(table):
        if is_category:
            codes, levels = class_codes(series)
            for cluster, markers in enumerate(category_markers(series.name, codes, levels, labels)):
                found[cluster] += [marker for marker in markers if marker.effect > 0]
    least = _least_effects(np.bincount(labels[rows], minlength=count))
    is_wide = len(table.features) > _ALL_COLUMNS
    return [
        _ranked([marker for marker in markers if abs(marker.effect) >= limit], is_wide)
        for markers, limit in zip(found, least, strict=True)
    ]


def _ranked(markers: list[Marker], is_wide: bool) -> list[Marker]:
    """The strongest first, but among many columns the raised ones that will name the cluster.

    A kind of cell is known by the genes that it has, and not by the other kinds' that it lacks.
    """
    ranked = sorted(markers, key=lambda marker: -abs(marker.effect))
    raised = [one for one in ranked if one.kind == "number" and one.effect >= _LEAST_NAMING_RISE]
    first = raised[:NAMING_MARKERS] if is_wide else []
    return [*first, *(marker for marker in ranked if marker not in first)][:MOST_MARKERS]


def cross_counts(labels: Array, codes: Array, n_levels: int) -> Array:
    """The rows of each cluster at each level. A code of −1 is left out."""
    count, known = int(labels.max()) + 1, codes >= 0
    cells = labels[known].astype(int) * n_levels + codes[known]
    return np.bincount(cells, minlength=count * n_levels).reshape(count, n_levels)


def category_markers(
    column: str, codes: Array, levels: list[str], labels: Array
) -> list[list[Marker]]:
    """For each cluster, every level that it holds, as shares of the rows that have a level."""
    counts = cross_counts(labels, codes, len(levels))
    inside, outside = _means(counts, counts.sum(axis=1, keepdims=True))
    return [
        [
            Marker("category", column, levels[at], own[at], rest[at], own[at] - rest[at])
            for at in np.flatnonzero(held)
        ]
        for held, own, rest in zip(counts, inside.tolist(), outside.tolist(), strict=True)
    ]


def _number_markers(
    table: Table, prepared: Matrix, labels: Array, rows: Array, by_prepared: bool
) -> list[list[Marker]]:
    count, own = int(labels.max()) + 1, labels[rows]
    found: list[list[Marker]] = [[] for _ in range(count)]
    columns = _candidates(prepared, rows, own, len(table.features))
    if len(columns) == 0:
        return found
    ranked = _column_values(prepared if by_prepared else table.X, rows, columns)
    effects = np.array([_cliffs_deltas(values, own, count) for values in ranked])
    chosen = np.zeros(effects.shape, bool)
    best = np.argsort(-np.abs(effects), axis=0, kind="stable")[:MOST_MARKERS]
    raised = np.argsort(-effects, axis=0, kind="stable")[:NAMING_MARKERS]
    np.put_along_axis(chosen, np.vstack([best, raised]), True, axis=0)
    chosen &= effects != 0
    sizes = np.bincount(labels)
    every = _column_values(table.X, np.arange(len(labels)), columns)
    for column, values, deltas, marks in zip(columns, every, effects, chosen, strict=True):
        name, known = table.features[column], ~np.isnan(values)
        if not known.all():
            gaps = _means(np.bincount(labels, ~known), sizes)
            for markers, inside, outside in zip(found, *np.array(gaps).tolist(), strict=True):
                if inside > outside:
                    markers.append(Marker("missing", name, None, inside, outside, inside - outside))
        if not marks.any():
            continue
        means = _means(np.bincount(labels, np.where(known, values, 0)), np.bincount(labels, known))
        sample, owners = values[rows][known[rows]], own[known[rows]]
        for cluster in np.flatnonzero(marks):
            sides = sample[owners == cluster], sample[owners != cluster]
            if all(map(len, sides)):
                figures = [means[0][cluster], means[1][cluster], deltas[cluster]]
                figures += map(np.median, sides)
                found[cluster].append(Marker("number", name, None, *map(float, figures)))
    return found


def _candidates(prepared: Matrix, rows: Array, labels: Array, width: int) -> Array:
    """The features worth ranking. They are the first `width` of the prepared columns."""
    if width <= _ALL_COLUMNS:
        return np.arange(width)
    sample = prepared[rows]
    members = sparse.csr_array((np.ones(len(rows), np.float32), (labels, np.arange(len(rows)))))
    inside, outside = _means(dense(members @ sample)[:, :width], np.bincount(labels)[:, None])
    spread = np.sqrt(column_scatter(sample)[1][:width])
    # Rare counts can lie many deviations apart and still be zero in most of the cluster's rows.
    differences = np.abs(inside - outside)
    scores = np.vstack([differences / np.where(spread > 0, spread, np.inf), differences])
    raised = np.where(np.tile(inside > outside, (2, 1)), scores, 0)
    best = np.argsort(-scores, axis=1, kind="stable")[:, :_CANDIDATES_EACH]
    return np.union1d(best, np.argsort(-raised, axis=1, kind="stable")[:, :MOST_MARKERS])


def _column_values(X: Matrix, rows: Array, columns: Array) -> Iterator[Array]:
    if sparse.issparse(X):
        lines = sparse.csr_array(X[:, columns][rows].T, dtype=float)
        return (lines[[at]].toarray()[0] for at in range(len(columns)))
    return (X[:, column][rows].astype(float) for column in columns)


def _cliffs_deltas(values: Array, labels: Array, count: int) -> Array:
    """Twice the difference between the mean ranks inside and outside, over the number of rows."""
    known = ~np.isnan(values)
    _, levels, ties = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks, total = (np.cumsum(ties) - ties / 2)[levels], len(levels)
    sizes = np.bincount(labels[known], minlength=count)
    excess = np.bincount(labels[known], ranks, count) - sizes * total / 2
    return np.asarray(2 * excess / np.maximum(sizes * (total - sizes), 1))


def _means(sums: Array, sizes: Array) -> tuple[Array, Array]:
    """From a line of sums for each cluster, the means inside and outside it."""
    rest = sums.sum(axis=0) - sums
    return sums / np.maximum(sizes, 1), rest / np.maximum(sizes.sum(axis=0) - sizes, 1)


def _least_effects(sizes: Array) -> Array:
    errors = np.sqrt((1 / np.maximum(sizes, 1) + 1 / np.maximum(sizes.sum() - sizes, 1)) / 3)
    return np.asarray(np.clip(_LEAST_ERRORS * errors, _LEAST_EFFECT, _SURE_EFFECT))
