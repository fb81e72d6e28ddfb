"""Decide each column's role and notation from the evidence, then build any rows by that plan."""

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
from lowdim._tables.column_notes import CODE, cell_notes, ignored_notes
from lowdim._tables.evidence import MAX_CLASSES, ColumnEvidence, Evidence
from lowdim._tables.kinds import ColumnKind, as_text, column_kinds
from lowdim._tables.marks import choose_marks
from lowdim._tables.names import free_name, quoted
from lowdim._tables.numbers import Readings
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import DROPPED, NOT_IN_MODEL, GivenRoles
from lowdim._tables.rows import odd_row_notes

_REASONS = {"mixed": "text", "code": CODE}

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
    """The columns of text beside the features that become integers."""
    renamed: dict[str, str]
    na: tuple[str, ...]
    compared: frozenset[str]
    """The columns whose roles depend on whether their values repeat."""
    notes: list[Note] = field(compare=False)


def possibly_beside(cells: Cells, given: GivenRoles) -> set[str]:
    """The columns that may be no features although they hold numbers."""
    names = cells.frame.columns
    if given.features is not None:
        return set(names) - set(given.features)
    named = {given.id_name, given.target_name, cells.row_names, names[0], *given.dropped}
    return {name for name in names if name in named or ids.is_id_name(name)}


def make_plan(
    top: Cells, evidence: Evidence, options: ReadOptions, given: GivenRoles, guess: bool
) -> Plan:
    """A `guess` refuses nothing, since later rows may settle what is in doubt."""
    columns, types = evidence.columns, top.frame.schema
    kinds = column_kinds(top, evidence)
    kinds.update((name, "text") for name in given.categories)
    finder = ids.IdFinder(top, evidence)
    id_name, id_reason, ignored = _set_aside(finder, kinds, given)
    aside = {id_name, given.target_name, *ignored}
    features = list(given.features or (name for name in kinds if name not in aside))
    # Trailing separators make columns with neither a name nor a value.
    ignored = {n: why for n, why in ignored.items() if not (why == "empty" and n in top.unnamed)}
    for name in given.features or ():
        if not guess and (kinds[name] == "text" or types[name].is_temporal()):
            held = columns[name].examples.get("word") or ["dates"]
            raise InputError(
                f"The model needs numbers in column {name!r}, but it holds {quoted(held[:3])}. "
                "Correct them, or give --na for a word that means missing."
            )

    texts = set(top.text_columns)
    numeric = [n for n in (given.target_name, *ignored) if n in texts and kinds[n] == "number"]
    beside = [name for name in numeric if _is_amount(columns[name])]
    used = [name for name in (*features, *beside) if name in texts and name not in ignored]
    asked = list(dict.fromkeys([*used, *(name for name in beside if name not in given.dropped)]))
    marks, mark_notes = dict.fromkeys([*beside, *asked], options.decimal or "."), list[Note]()
    if options.decimal is None:
        chosen, mark_notes = choose_marks(evidence, asked, top.separator, guess=guess)
        marks |= chosen
    whole = {name for name in beside if _is_whole(columns[name], marks[name])}
    if id_name in texts and columns[id_name].examples.get("value"):
        whole |= set() if columns[id_name].counts["not plain integer"] else {id_name}

    renamed = dict(given.features or {})
    if id_name in top.unnamed and top.has_header:
        renamed[id_name] = free_name("id", top.frame.columns)
    notes = [*top.notes, *odd_row_notes(top), *given.notes, *mark_notes]
    if id_name is not None and id_reason is not None:
        message = (
            f"Took {renamed.get(id_name, id_name)!r} as the id, not as a feature: {id_reason}."
        )
        notes.append(Note("id-column", message, "--id"))
    notes += [*ignored_notes(columns, ignored, kinds), *cell_notes(columns, used)]
    return Plan(
        features=features,
        id_name=id_name,
        target_name=given.target_name,
        ignored=ignored,
        marks=marks,
        whole=frozenset(whole),
        renamed=renamed,
        na=tuple(options.na),
        compared=frozenset(finder.compared),
        notes=notes,
    )


def build_table(
    frame: pl.DataFrame, readings: dict[str, Readings], plan: Plan, order: Order
) -> Table:
    """`readings` need hold only the columns that have a decimal mark in the plan."""
    columns = frame.to_dict()
    for name, mark in plan.marks.items():
        columns[name] = pl.Series(name, readings[name].values(mark))
    names = [name for name in (plan.id_name, plan.target_name, *plan.ignored) if name is not None]
    others = [_other_column(columns[name], plan) for name in names]

    def shown(name: str) -> str:
        return plan.renamed.get(name, name)

    return Table(
        X=_matrix([columns[name] for name in plan.features], frame.height, order),
        features=[shown(name) for name in plan.features],
        other_columns=pl.DataFrame([column.alias(shown(column.name)) for column in others]),
        id_name=plan.id_name and shown(plan.id_name),
        target_name=plan.target_name,
        ignored=dict(plan.ignored),
        notes=list(plan.notes),
    )


def _set_aside(
    finder: ids.IdFinder, kinds: dict[str, ColumnKind], given: GivenRoles
) -> tuple[str | None, str | None, dict[str, str]]:
    """The id, why it was chosen if nobody named it, and why each ignored column is left out."""
    taken = {given.id_name, given.target_name, *given.dropped, *(given.features or ())}
    free = {name: kind for name, kind in kinds.items() if name not in taken}
    possible = {name: kind for name, kind in free.items() if name not in given.categories}
    found = finder.find_ids(possible) if given.detect_id or given.id_name else {}
    id_name, reason = given.id_name, None
    if given.detect_id and finder.top.row_names in possible:
        id_name = finder.top.row_names
    elif given.detect_id:
        id_name = next((name for name in found if finder.is_distinct(name, 0.9)), None)
        id_name = id_name or finder.find_label(possible)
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


def _is_amount(column: ColumnEvidence) -> bool:
    """Whether a column beside the features is numeric: not classes such as 01, 3b or true."""
    if column.counts["padded"] or column.counts["truth"]:
        return False
    return not column.counts["word"] or len(column.examples["value"]) > MAX_CLASSES


def _is_whole(column: ColumnEvidence, mark: str) -> bool:
    fractions = column.counts["fraction with ." if mark == "." else "fraction with ,"]
    return not fractions and not column.counts["huge"]


def _other_column(column: pl.Series, plan: Plan) -> pl.Series:
    if column.dtype.is_float():
        column = column.fill_nan(None)
    elif column.dtype == pl.String and column.name == plan.id_name:
        column = column.str.strip_chars().replace("", None)
    elif column.dtype == pl.String:
        column = as_text(column, plan.na)
    # What does not fit is in the evidence, which then changes the plan.
    return column.cast(pl.Int64, strict=False) if column.name in plan.whole else column


def _matrix(columns: list[pl.Series], rows: int, order: Order) -> Array:
    if not columns:
        return np.empty((rows, 0))
    frame = pl.DataFrame(columns)
    dtypes = set(frame.dtypes)
    if dtypes not in ({pl.Float32()}, {pl.UInt8()}, {pl.Float64()}):
        frame = pl.DataFrame([column.cast(pl.Float64) for column in columns])
    return frame.to_numpy(order=order, writable=True)
