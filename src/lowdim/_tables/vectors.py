"""Columns whose cells are vectors written as text, as pandas, NumPy and databases save them."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from lowdim._core.notes import Note
from lowdim._tables.cells import Cells
from lowdim._tables.limits import check_shape
from lowdim._tables.names import distinct_names, name_key, quoted
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import Expected
from lowdim._tables.rows import Content
from lowdim._tables.spelling import MISSING, kind_of

# Pairs in brackets are more often places or ranges, and a few bare numbers a date or a telephone.
_FEWEST_BRACKETED, _FEWEST_BARE = 3, 8
_WRAPPING = r"np\.float[0-9]+|(?:array|tensor)\(|,\s*(?:dtype|device)=.*|[\[\](){}]"
_ELEMENT = r"[^\s,;]+"
_NUMBER = re.compile(
    r"(?i)[-+]?(?:[0-9]+\.?[0-9]*+|\.[0-9]+)(?:e[-+]?[0-9]+)?|nan|none|null|\.\.\."
)
_SAMPLE_CELLS = 20
_NO_VECTOR = MISSING | {"[]"}


def vector_length(cell: str) -> int:
    """How many numbers the cell lists, or 0. An ellipsis counts as one."""
    if kind_of(cell) != "word":
        return 0
    parts = re.findall(_ELEMENT, re.sub(_WRAPPING, " ", cell))
    is_long = len(parts) >= (_FEWEST_BRACKETED if _is_bracketed(cell) else _FEWEST_BARE)
    return len(parts) if is_long and all(len(p) < 40 and _NUMBER.fullmatch(p) for p in parts) else 0


def is_bracketed_vector(cell: str) -> bool:
    return _is_bracketed(cell) and vector_length(cell) > 0


def _is_bracketed(cell: str) -> bool:
    return cell.rstrip().endswith(("]", ")", "}"))


def spread_vectors(cells: Content, options: ReadOptions, known: Expected) -> Content:
    """Give each element its own column, except in columns that have another role than feature."""
    if not isinstance(cells, Cells):
        return cells
    whole = (*options.named_beside, *known.as_text, *known.dropped, *cells.categories)
    kept = {name_key(name) for name in (*whole, known.id_name, known.target_name) if name}
    texts = (cells.frame[name] for name in cells.text_columns if name_key(name) not in kept)
    spread = {column.name: parts for column in texts if (parts := _elements(column))}
    if not spread:
        return cells
    own = [name for name in cells.frame.columns if name not in spread]
    wanted = [f"{name}_{n + 1}" for name, parts in spread.items() for n in range(len(parts))]
    names = iter(distinct_names([*own, *wanted])[0][len(own) :])
    spread = {name: [part.alias(next(names)) for part in parts] for name, parts in spread.items()}
    frame = pl.DataFrame([part for one in cells.frame for part in spread.get(one.name, [one])])
    message = f"Gave each number in the lists of {quoted(list(spread))} a column of its own."
    notes = [*cells.notes, Note("vectors", message, "--drop")]
    return replace(cells, frame=frame, unnamed=cells.unnamed - set(spread), notes=notes)


def _elements(column: pl.Series) -> list[pl.Series]:
    """Nothing, unless all cells that are not missing hold the same number of numbers."""
    # The first cell settles most columns, which spares a query for each.
    first = column[0] if len(column) else ""
    if first and len(first) < 5 and first.strip().lower() not in _NO_VECTOR:
        return []
    sample = column.drop_nulls().head(_SAMPLE_CELLS)
    filled = (cell for cell in sample if cell.strip().lower() not in _NO_VECTOR)
    if not (length := vector_length(next(filled, ""))):
        return []
    check_shape((len(column), length), cell_bytes=32)
    absent = column.str.strip_chars().str.to_lowercase().is_in(list(_NO_VECTOR)).fill_null(True)
    lists = column.set(absent, None).str.replace_all(_WRAPPING, " ").str.extract_all(_ELEMENT)
    if (lists.list.len() != length).any():
        return []
    texts = lists.drop_nulls().explode()
    numbers = texts.cast(pl.Float64, strict=False)
    if not texts.filter(numbers.is_null()).str.to_lowercase().is_in(["none", "null"]).all():
        return []
    values = np.full((len(column), length), np.nan, order="F")
    values[~absent.to_numpy()] = numbers.to_numpy().reshape(-1, length)
    return [pl.Series(element, nan_to_null=True) for element in values.T]
