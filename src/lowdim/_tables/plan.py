"""Decide each column's role and notation from the evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._tables import ids
from lowdim._tables.cells import Cells
from lowdim._tables.column_notes import cell_notes, ignored_notes
from lowdim._tables.doubts import doubt_notes, lost_cell_notes, metadata_notes, mixed_unit_notes
from lowdim._tables.evidence import MAX_CLASSES, ColumnEvidence, Evidence
from lowdim._tables.filler import odd_row_notes
from lowdim._tables.kinds import ColumnKind, column_kinds
from lowdim._tables.levels import Scale, check_scales, choose_levels, fits, level_notes
from lowdim._tables.marks import choose_marks
from lowdim._tables.names import free_name, quoted
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import CARRIED, CODE, DROPPED, NOT_IN_MODEL, PIVOT_ANNOTATION, GivenRoles

_REASONS = {"mixed": "text", "code": CODE}

Kinds = dict[str, ColumnKind]


@dataclass(frozen=True)
class Plan:
    features: list[str]
    id_name: str | None
    target_name: str | None
    ignored: dict[str, str]
    carried: list[str]
    marks: dict[str, str]
    """The decimal mark of each column whose text is read as numbers."""
    levels: dict[str, Scale]
    whole: frozenset[str]
    """The columns of text beside the features that become integers."""
    codes: frozenset[str]
    """The columns that become text, whatever their type."""
    declared: frozenset[str]
    """The columns whose levels the format declares."""
    renamed: dict[str, str]
    na: tuple[str, ...]
    compared: frozenset[str]
    """The columns whose roles depend on whether their values repeat."""
    descriptions: Mapping[str, str]
    pivot_keys: tuple[str, ...]
    notes: list[Note] = field(compare=False)


def possibly_beside(cells: Cells, given: GivenRoles) -> set[str]:
    """The columns that may be no features although they hold numbers."""
    names = cells.frame.columns
    if given.features is not None:
        return set(names) - set(given.features)
    named = {given.id_name, given.target_name, cells.row_names, names[0], *given.dropped}
    named |= {*given.carried, *cells.pivot_annotations, *set(names) - (given.chosen or set(names))}
    return {name for name in names if name in named or ids.is_id_name(name)}


def make_plan(
    top: Cells, evidence: Evidence, options: ReadOptions, given: GivenRoles, guess: bool
) -> Plan:
    """A `guess` refuses nothing, since later rows may settle what is in doubt."""
    columns, texts = evidence.columns, set(top.text_columns)
    kinds = column_kinds(top, evidence, given.features or ())
    kinds.update((name, "text") for name in given.categories)
    levels = _levels(top, evidence, options, given, guess)
    kinds.update((name, "number") for name in levels)
    finder = ids.IdFinder(top, evidence)
    id_name, id_reason, ignored = _set_aside(finder, kinds, given, levels)
    aside = {id_name, given.target_name, *ignored}
    free = (name for name in kinds if name not in aside)
    features = list(free if given.features is None else given.features)
    # Trailing separators make columns with neither a name nor a value.
    ignored = {n: why for n, why in ignored.items() if not (why == "empty" and n in top.unnamed)}
    levels = {n: scale for n, scale in levels.items() if n not in ignored and n != id_name}
    if not guess:
        _check_numbers(top, evidence, kinds, given, levels)
        _check_clashes(
            top, [*features, *(n for n in ignored if ignored[n] == "text")], given, levels
        )

    texts -= set(levels)
    numeric = [n for n in (given.target_name, *ignored) if n in texts and kinds[n] == "number"]
    beside = [name for name in numeric if _is_amount(columns[name], ignored.get(name) == CARRIED)]
    used = [name for name in (*features, *beside) if name in texts and name not in ignored]
    asked = list(dict.fromkeys([*used, *(name for name in beside if ignored.get(name) != DROPPED)]))
    marks, mark_notes = dict.fromkeys([*beside, *asked], options.decimal or "."), list[Note]()
    if options.decimal is None:
        chosen, mark_notes = choose_marks(
            evidence, asked, top.separator, options.trained.get("decimal"), guess=guess
        )
        marks |= chosen
    whole = {name for name in beside if _is_whole(columns[name], marks[name])}
    if id_name in texts and _holds_plain_integers(columns[id_name]):
        whole.add(id_name)

    renamed = dict(given.features or {})
    if id_name in top.unnamed and top.has_header:
        renamed[id_name] = free_name("id", top.frame.columns)
    notes = [*top.notes, *odd_row_notes(top), *given.notes, *mark_notes]
    if id_name is not None and id_reason is not None:
        shown = quoted([renamed.get(id_name, id_name)])
        message = f"Took {shown} as the id, not as a feature: {id_reason}."
        notes.append(Note("id-column", message, "--id"))
    notes += [*ignored_notes(evidence, ignored, kinds), *cell_notes(columns, used)]
    notes += level_notes(columns, levels)
    notes += mixed_unit_notes(evidence, features)
    if given.features is None:
        notes += doubt_notes(top, evidence, features, _left_unasked(top, kinds, ignored, given))
        notes += lost_cell_notes(evidence, features, levels, options.na)
        notes += metadata_notes(features) if given.chosen is None else []
    return Plan(
        features=features,
        id_name=id_name,
        target_name=given.target_name,
        ignored=ignored,
        carried=[name for name in given.carried if name not in (id_name, given.target_name)],
        marks=marks,
        levels=levels,
        whole=frozenset(whole),
        codes=frozenset(given.categories if given.features is None else ()),
        declared=top.categories,
        renamed=renamed,
        na=tuple(options.na),
        compared=frozenset(finder.compared),
        descriptions=top.descriptions,
        pivot_keys=top.pivot_keys,
        notes=notes,
    )


def _levels(
    top: Cells, evidence: Evidence, options: ReadOptions, given: GivenRoles, guess: bool
) -> dict[str, Scale]:
    if given.features is not None:
        return {name: tuple(scale) for name, scale in given.levels.items()}
    columns = {n: evidence.columns[n] for n in top.text_columns if n not in given.categories}
    levels = choose_levels(columns, options.levels, top.categories)
    if not guess:
        check_scales(columns, options.levels, levels)
    return levels


def _set_aside(
    finder: ids.IdFinder, kinds: Kinds, given: GivenRoles, levels: Mapping[str, Scale]
) -> tuple[str | None, str | None, dict[str, str]]:
    """The id, why it was chosen if nobody named it, and why each ignored column is left out."""
    top = finder.top
    taken = {given.id_name, given.target_name, *given.dropped, *(given.features or ())}
    free = {name: kind for name, kind in kinds.items() if name not in taken}
    insisted = {name for name in given.insisted if finder.holds_numbers(name, kinds[name])}
    ruled_out = {*given.categories, *levels, *insisted}
    possible = {name: kind for name, kind in free.items() if name not in ruled_out}
    found = finder.find_ids(possible) if given.detect_id or given.id_name else {}
    id_name, reason = given.id_name, None
    if given.detect_id and top.row_names in possible:
        id_name = top.row_names
    elif given.detect_id:
        id_name = next((name for name in found if finder.is_distinct(name, 0.9)), None)
        id_name = id_name or finder.find_label(possible)
        reason = id_name and (found.get(id_name) or finder.label_reason(id_name))
    ignored = dict.fromkeys((name for name in given.dropped if name != id_name), DROPPED)
    ignored |= {name: CARRIED for name in given.carried if name in ignored}
    for name, kind in free.items():
        if name == id_name or name in insisted:
            continue
        if name in given.carried and name not in given.categories:
            ignored[name] = CARRIED
        elif name in found or name == top.row_names:
            ignored[name] = "id"
        elif given.chosen and name not in given.chosen and kind not in ("date", "empty"):
            ignored[name] = DROPPED
        elif kind != "number":
            ignored[name] = _REASONS.get(kind, kind)
        elif given.features is not None:
            ignored[name] = NOT_IN_MODEL
        elif name in top.pivot_annotations and not given.chosen:
            ignored[name] = PIVOT_ANNOTATION
        elif finder.opens_with_dates(name):
            ignored[name] = "date"
    return id_name, reason, ignored


def _left_unasked(top: Cells, kinds: Kinds, ignored: dict[str, str], given: GivenRoles) -> Kinds:
    """The ignored columns that lowdim left out by itself, and not through --columns or --pivot."""
    return {
        name: "date" if why == "date" else kinds[name]
        for name, why in ignored.items()
        if why in ("text", "date", "id", CODE)
        and name not in top.pivot_annotations
        and (given.chosen is None or name in given.chosen)
    }


def _check_numbers(
    top: Cells, evidence: Evidence, kinds: Kinds, given: GivenRoles, levels: Mapping[str, Scale]
) -> None:
    types = top.frame.schema
    for name in given.features or ():
        column = evidence.columns[name]
        is_text = kinds[name] == "text" or (name in levels and not fits(column, levels[name]))
        is_date = types[name].is_temporal() or column.counts["date word"] > column.counts["number"]
        if is_text or is_date:
            wanted = quoted(levels[name], 12) if name in levels else "numbers"
            held = column.examples.get("word") or ["dates"]
            raise InputError(
                f"The model needs {wanted} in column {quoted([name])}, but it holds "
                f"{quoted(held[:3])}. Correct them, or give --na for a word that means missing."
            )


def _check_clashes(
    top: Cells, measured: list[str], given: GivenRoles, levels: Mapping[str, Scale]
) -> None:
    for name in filter(top.clashes.__contains__, given.features or measured):
        if name not in levels and name not in given.categories:
            raise InputError(top.clashes[name])


def _is_amount(column: ColumnEvidence, is_copied: bool) -> bool:
    """Whether a column beside the features is numeric: not classes such as 01, 3b or true."""
    counts = column.counts
    has_words = counts["word"] or counts["censored"]
    if counts["padded"] or counts["truth"]:
        return False
    if is_copied:
        return not (has_words or counts["decorated"] or counts["huge"] or counts["ambiguous"])
    return not has_words or len(column.examples["value"]) > MAX_CLASSES


def _holds_plain_integers(column: ColumnEvidence) -> bool:
    return bool(column.examples.get("value")) and not column.counts["not plain integer"]


def _is_whole(column: ColumnEvidence, mark: str) -> bool:
    fractions = column.counts["fraction with ." if mark == "." else "fraction with ,"]
    return not fractions and not column.counts["huge"]
