"""Join runs of rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lowdim._core.table import Table
from lowdim._tables.cells import Cells, common_types
from lowdim._tables.matrices import select_features

Content = Cells | Table
"""What a reader gives: named columns, or a matrix."""


def stack(tables: Sequence[Table]) -> Table:
    """Tables with the same columns, one below the other."""
    if len(tables) == 1:
        return tables[0]
    others = pl.concat([table.other_columns for table in tables], how="diagonal_relaxed")
    if isinstance(tables[0].X, np.ndarray):
        X = np.vstack([table.X for table in tables])
    else:
        from scipy.sparse import vstack

        X = vstack([table.X for table in tables], format="csr")
    placed = tables[0].positions is not None
    positions = np.concatenate([table.places for table in tables]) if placed else None
    return replace(tables[0], X=X, other_columns=others, positions=positions)


def join(contents: list[Any]) -> Content:
    """The rows of files or pieces with the same columns in any order, in types that suit all."""
    if isinstance(contents[0], Table):
        return stack([select_features(table, contents[0].features) for table in contents])
    parts: list[Cells] = contents
    first = next((part for part in parts if part.frame.height), parts[0])
    types = common_types(first, *parts)
    notes = [note for part in parts for note in part.notes]
    return replace(
        first,
        frame=pl.concat([part.cast(types).frame for part in parts]),
        notes=[next(n for n in notes if n.code == c) for c in dict.fromkeys(n.code for n in notes)],
        categories=frozenset().union(*(part.categories for part in parts)),
        descriptions={name: text for part in parts for name, text in part.descriptions.items()},
        clashes={name: text for part in parts[::-1] for name, text in part.clashes.items()},
        titles=[title for part in parts for title in part.titles],
        odd_rows=sum((part.odd_rows for part in parts), Counter[str]()),
        first_short_line=next(filter(None, (part.first_short_line for part in parts)), None),
    )


def first_rows(content: Content, count: int) -> Content:
    """A copy, which keeps no more rows alive."""
    if isinstance(content, Table):
        return content.take(np.arange(min(count, content.X.shape[0])))
    rows = np.arange(min(count, content.frame.height))
    return replace(content, frame=content.frame[rows] if count else content.frame.clear())


def names_of(content: Content) -> list[str]:
    return content.features if isinstance(content, Table) else content.frame.columns


def differing_columns(first: Content, other: Content) -> list[str]:
    return sorted(set(names_of(first)) ^ set(names_of(other)))


def types_of(content: Content) -> object:
    return content.X.dtype if isinstance(content, Table) else content.frame.schema
