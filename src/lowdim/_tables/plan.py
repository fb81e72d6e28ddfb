"""Decide each column's role and notation once, then build a table from any rows by that plan."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._tables import ids
from lowdim._tables.cells import Cells
from lowdim._tables.column_notes import CODE, cell_notes, id_note, ignored_notes
from lowdim._tables.kinds import ColumnKind, as_text, column_kind, is_whole
from lowdim._tables.names import free_name, quoted
from lowdim._tables.numbers import Readings, choose_marks, read_text_columns
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import DROPPED, NOT_IN_MODEL, Expected, GivenRoles, given_roles

_REASONS = {"mixed": "text", "code": CODE}
_MAX_CLASSES = 20

Order = Literal["c", "fortran"]


@dataclass(frozen=True)
class Plan:
    features: list[str]
    id_name: str | None
    target_name: str | None
    ignored: dict[str, str]
    marks: dict[str, str]
    """The decimal mark of each column whose text is read as numbers."""
    whole: frozenset[str]
    """The columns beside the features that hold integers."""
    renamed: dict[str, str]
    na: tuple[str, ...]
    notes: list[Note] = field(default_factory=list)

    @property
    def other_names(self) -> list[str]:
        named = [name for name in (self.id_name, self.target_name) if name is not None]
        return [*named, *self.ignored]


def table_from_cells(cells: Cells, options: ReadOptions, expected: Expected | None) -> Table:
    readings = read_text_columns(cells.frame, options.na)
    return build_table(cells.frame, readings, make_plan(cells, readings, options, expected))


def make_plan(
    cells: Cells, readings: dict[str, Readings], options: ReadOptions, expected: Expected | None
) -> Plan:
    frame = cells.frame
    given = given_roles(frame.columns, options, expected, has_header=cells.has_header)
    kinds = {column.name: column_kind(column, readings.get(column.name)) for column in frame}
    id_name, id_reason, ignored = _set_aside(cells, readings, kinds, given)
    aside = {id_name, given.target_name, *ignored}
    features = given.features or [name for name in kinds if name not in aside]
    # Trailing separators make columns with neither a name nor a value.
    ignored = {n: why for n, why in ignored.items() if not (why == "empty" and n in cells.unnamed)}
    if expected is not None:
        _require_numbers(frame, features, kinds)

    beside = [
        name
        for name in (given.target_name, *ignored)
        if name in readings and kinds[name] == "number" and _is_amount(frame[name], readings[name])
    ]
    used = {n: readings[n] for n in (*features, *beside) if n in readings and n not in ignored}
    asked = used | {name: readings[name] for name in beside if name not in given.dropped}
    marks, mark_notes = choose_marks(cells, asked, options.decimal)
    marks = dict.fromkeys(beside, options.decimal or ".") | marks
    whole = {name for name in beside if is_whole(readings[name].values(marks[name]))}

    renamed = dict(zip(features, expected.features, strict=True)) if expected else {}
    if id_name in cells.unnamed and cells.has_header:
        renamed[id_name] = free_name("id", frame.columns)
    notes = [*cells.notes, *given.notes, *mark_notes]
    if id_name is not None and id_reason is not None:
        notes.append(id_note(renamed.get(id_name, id_name), id_reason))
    notes += [*ignored_notes(frame, ignored, kinds, readings), *cell_notes(frame, used)]
    return Plan(
        features=features,
        id_name=id_name,
        target_name=given.target_name,
        ignored=ignored,
        marks=marks,
        whole=frozenset(whole),
        renamed=renamed,
        na=tuple(options.na),
        notes=notes,
    )


def build_table(
    frame: pl.DataFrame, readings: dict[str, Readings], plan: Plan, order: Order = "c"
) -> Table:
    columns = frame.to_dict()
    features = [
        pl.Series(name, readings[name].values(plan.marks.get(name, ".")))
        if name in readings
        else columns[name]
        for name in plan.features
    ]
    others = [_other_column(columns[name], readings.get(name), plan) for name in plan.other_names]

    def shown(name: str) -> str:
        return plan.renamed.get(name, name)

    return Table(
        X=_matrix(features, frame.height, order),
        features=[shown(name) for name in plan.features],
        other_columns=pl.DataFrame([column.alias(shown(column.name)) for column in others]),
        id_name=plan.id_name and shown(plan.id_name),
        target_name=plan.target_name,
        ignored=dict(plan.ignored),
        notes=list(plan.notes),
    )


def _set_aside(
    cells: Cells, readings: dict[str, Readings], kinds: dict[str, ColumnKind], given: GivenRoles
) -> tuple[str | None, str | None, dict[str, str]]:
    """The id, why it was chosen if nobody named it, and why each ignored column is left out."""

    def numbers(name: str) -> Array:
        if name in readings:
            return readings[name].values(".")
        return cells.frame[name].cast(pl.Float64).to_numpy()

    taken = {given.id_name, given.target_name, *given.dropped, *(given.features or ())}
    free = {name: kind for name, kind in kinds.items() if name not in taken}
    found = ids.find_ids(cells, free, numbers) if given.detect_id or given.id_name else {}
    id_name, reason = given.id_name, None
    if given.detect_id and cells.row_names in free:
        id_name = cells.row_names
    elif given.detect_id:
        id_name = next((name for name in found if ids.is_distinct(cells.frame[name], 0.9)), None)
        id_name = id_name or ids.find_label(cells, free)
        reason = found.get(id_name or "", "it holds a different text in each row")
    ignored = dict.fromkeys((name for name in given.dropped if name != id_name), DROPPED)
    for name, kind in free.items():
        if name == id_name:
            continue
        if name in found:
            ignored[name] = "id"
        elif kind != "number":
            ignored[name] = _REASONS.get(kind, kind)
        elif given.features is not None:
            ignored[name] = NOT_IN_MODEL
    return id_name, reason, ignored


def _is_amount(column: pl.Series, readings: Readings) -> bool:
    """Whether a column beside the features is numeric: not classes such as 01 or true."""
    if column.str.contains(r"^0[0-9]+$|^(?i:true|false)$").any():
        return False
    return not readings.is_word.any() or column.n_unique() > _MAX_CLASSES


def _is_plain_integers(column: pl.Series) -> bool:
    """Whether text ids would come back unchanged from integers."""
    return bool(column.str.contains(r"^(0|-?[1-9][0-9]{0,17})$").all())


def _require_numbers(frame: pl.DataFrame, names: list[str], kinds: dict[str, ColumnKind]) -> None:
    for name in names:
        if kinds[name] == "text" or frame[name].dtype.is_temporal():
            raise InputError(
                f"The model needs numbers in column {name!r}, but it holds "
                f"{quoted(frame[name].drop_nulls().head(3).to_list())}. "
                "Correct them, or give --na for a word that means missing."
            )


def _other_column(column: pl.Series, readings: Readings | None, plan: Plan) -> pl.Series:
    name = column.name
    if readings is None:
        return column
    if name == plan.id_name:
        stripped = column.str.strip_chars()
        return stripped.cast(pl.Int64) if _is_plain_integers(stripped) else stripped
    if name not in plan.marks:
        return as_text(column, plan.na)
    values = readings.values(plan.marks[name])
    numbers = pl.Series(name, values, nan_to_null=True)
    return numbers.cast(pl.Int64) if name in plan.whole and is_whole(values) else numbers


def _matrix(columns: list[pl.Series], rows: int, order: Order) -> Array:
    if not columns:
        return np.empty((rows, 0))
    frame = pl.DataFrame(columns)
    dtypes = set(frame.dtypes)
    if dtypes not in ({pl.Float32()}, {pl.UInt8()}, {pl.Float64()}):
        frame = pl.DataFrame([column.cast(pl.Float64) for column in columns])
    return frame.to_numpy(order=order, writable=True)
