"""Tables whose numbers arrive as one matrix: build them, turn them, and give columns roles."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.table import Table
from lowdim._core.types import Matrix
from lowdim._tables.cells import spelled
from lowdim._tables.limits import check_shape
from lowdim._tables.names import NameIndex, default_names, distinct_names, free_name
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import CARRIED, DROPPED, NOT_IN_MODEL, Expected, given_roles

_MAX_MOVED_COLUMNS = 1000


def matrix_table(values: Matrix, features: Sequence[str] | None = None) -> Table:
    """A table from a dense or sparse array. Further dimensions are flattened into each row."""
    if values.dtype.kind not in "biuf":
        raise InputError(f"It holds values of type {values.dtype}, not real numbers.")
    if values.ndim == 0:
        raise InputError("It holds a single value, not a table of rows and columns.")
    check_shape(values.shape)
    image_shape = None
    if isinstance(values, np.ndarray):
        if values.ndim == 3 or (values.ndim == 4 and values.shape[3] in (1, 3, 4)):
            image_shape = values.shape[1:3] if values.shape[3:] == (1,) else values.shape[1:]
        X = values.reshape(len(values), int(np.prod(values.shape[1:])))
        X = X.astype(_working_type(X.dtype), copy=False)
    else:
        from scipy.sparse import csr_array

        X = csr_array(values, dtype=_working_type(values.dtype))
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
    names = default_names(X.shape[1]) if features is None else list(features)
    return Table(X, names, pl.DataFrame(), image_shape=image_shape)


def _working_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.kind == "f":
        return np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    return np.dtype(np.uint8) if dtype.kind == "b" else dtype.newbyteorder("=")


def with_column(table: Table, column: pl.Series, role: str) -> Table:
    """Add a column as the "id" or the "target"; one that had this role before is ignored."""
    name = free_name(column.name, [*table.features, *table.other_columns.columns])
    others = pl.DataFrame([*table.other_columns, column.alias(name)])
    before = table.id_name if role == "id" else table.target_name
    ignored = table.ignored | ({before: f"replaced as the {role}"} if before else {})
    table = replace(table, other_columns=others, ignored=ignored)
    return replace(table, id_name=name) if role == "id" else replace(table, target_name=name)


def select_features(table: Table, names: list[str]) -> Table:
    """Only these features, in this order."""
    if names == table.features:
        return table
    position = {name: index for index, name in enumerate(table.features)}
    X = table.X[:, [position[name] for name in names]]
    return replace(table, X=X, features=names, image_shape=None)


def with_categories(table: Table, expected: Expected | None) -> Table:
    """A model's category columns as text, under the model's names."""
    if expected is None or not expected.categories:
        return table
    expected = expected.met_by(table)
    for wanted in expected.categories:
        name = NameIndex(table.other_columns.columns).get(wanted)
        if name is None or (name != wanted and name in expected.dropped):
            raise InputError(
                f"It lacks the category column {wanted!r}, which the model needs. Add or rename it."
            )
        column = table.other_columns[name].cast(pl.String)
        table = replace(
            table,
            other_columns=table.other_columns.with_columns(column).rename({name: wanted}),
            id_name=wanted if table.id_name == name else table.id_name,
            target_name=wanted if table.target_name == name else table.target_name,
            ignored=dict(
                (wanted, "text") if n == name else (n, why) for n, why in table.ignored.items()
            ),
        )
    return table


def transposed_names(table: Table) -> list[str]:
    """What its rows are called once they are columns."""
    return default_names(table.X.shape[0]) if table.ids is None else list(map(str, table.ids))


def transpose_matrix(table: Table) -> Table:
    names, notes = distinct_names(transposed_names(table))
    turned = replace(matrix_table(table.X.T, names), notes=[*table.notes, *notes])
    if table.features == default_names(len(table.features)):
        return turned
    return with_column(turned, pl.Series("id", table.features), "id")


def assign_roles(table: Table, options: ReadOptions, expected: Expected | None) -> Table:
    """Move the columns that have another role out of the matrix."""
    if not (options.named_beside or options.columns or expected):
        return table
    names = [*table.features, *table.other_columns.columns]
    has_header = table.features != default_names(len(table.features))
    names = names if has_header or expected is None else table.features
    given = given_roles(names, options, expected, has_header=has_header)
    unchosen = (name for name in table.features if given.chosen and name not in given.chosen)
    dropped = dict.fromkeys(given.dropped, DROPPED)
    id_name = given.id_name or (table.id_name if given.detect_id else None)
    target = given.target_name or table.target_name
    id_name, target = (None if name in dropped else name for name in (id_name, target))
    codes = [] if expected else [name for name in given.categories if name not in dropped]
    carried = [name for name in given.carried if name not in (id_name, target)]
    beside = dict.fromkeys(set(carried) - given.insisted, CARRIED) | dict.fromkeys(codes, "text")
    dropped = dict.fromkeys(unchosen, DROPPED) | dropped | beside
    aside = {id_name, target, *dropped}
    named = {id_name, target, *given.dropped, *beside}
    free = (name for name in table.features if name not in aside)
    features = list(free if given.features is None else given.features)
    kept = set(features)
    leaving = [name for name in table.features if name not in kept]
    # Extra columns stay available for colouring, unless there are thousands of them.
    moved = leaving if len(leaving) <= _MAX_MOVED_COLUMNS else [n for n in leaving if n in named]
    moved = [*moved, *(name for name in carried if name in kept)]
    position = {name: index for index, name in enumerate(table.features)}
    if stranded := [name for name in features if name not in position]:
        raise InputError(f"The model needs {stranded[0]!r} in the matrix, not beside it.")
    columns = (pl.Series(name, dense(table.X[:, [position[name]]]).ravel()) for name in moved)
    others = pl.DataFrame(
        [spelled(c) if c.name in codes else c for c in (*table.other_columns, *columns)]
    )
    used = {id_name, target, *kept}
    reasons = dict.fromkeys(moved, NOT_IN_MODEL) | table.ignored | dropped
    return replace(
        select_features(table, features),
        features=features if given.features is None else list(given.features.values()),
        other_columns=others,
        id_name=id_name,
        target_name=target,
        ignored={name: reasons.get(name, "label") for name in others.columns if name not in used},
        carried=tuple(carried),
        notes=[*table.notes, *given.notes],
    )
