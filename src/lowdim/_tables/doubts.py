"""Say when what was read is likely not the table that the user meant, and the likely cure."""

import re
import shlex
from collections.abc import Mapping, Sequence

from lowdim._core.notes import Note
from lowdim._core.wording import percent, plural
from lowdim._tables.cells import Cells
from lowdim._tables.evidence import MAX_CLASSES, TOP_ROWS, Evidence
from lowdim._tables.kinds import ColumnKind
from lowdim._tables.levels import Scale, shared_answers, stray_answers
from lowdim._tables.names import quoted
from lowdim._tables.pivot import suggest_pivot
from lowdim._tables.spelling import AMBIGUOUS_GAPS, SIGN
from lowdim._tables.vectors import is_bracketed_vector, vector_length

_FEW_FEATURES = 2
_MANY_CELLS = 0.05
_SURVEY_METADATA = (
    "Status", "Progress", "Duration (in seconds)", "Finished",
    "LocationLatitude", "LocationLongitude", "LocationAccuracy",
)  # fmt: skip


def doubt_notes(
    top: Cells, evidence: Evidence, features: Sequence[str], left: dict[str, ColumnKind]
) -> list[Note]:
    """`left` are the columns that were left out unasked."""
    words = {name: evidence.columns[name].examples.get("word", []) for name in left}
    varied = [name for name, kind in left.items() if kind != "date" and len(words[name]) != 1]
    is_survey = bool(levels_cure(evidence, list(left)))
    if not top.pivot_annotations and (
        pair := suggest_pivot(top.frame.head(TOP_ROWS), features, varied, is_survey)
    ):
        message = (
            "It looks like a long table, with one measurement in each row. To make each name a "
            f"column, give --pivot {shlex.quote(pair)}."
        )
        return [Note("long-table", message, "--pivot")]
    content = [name for name, kind in left.items() if kind in ("text", "mixed", "code")]
    # Bare lists of many lengths, such as the starts of a gene's exons, are no vectors.
    vectors = {name: filter(is_bracketed_vector, words[name][:3]) for name in content}
    lists = {name: max(map(vector_length, own), default=0) for name, own in vectors.items()}
    cells = {
        name: sum(evidence.columns[name].counts[kind] for kind in ("number", "word"))
        for name in (*left, *features)
    }
    is_most = sum(cells[n] * max(1, length) for n, length in lists.items()) > sum(
        cells[n] for n in features
    )
    is_few = len(features) <= _FEW_FEATURES and any(2 * cells[n] > evidence.rows for n in left)
    is_cut = any("..." in words[name][0] for name in lists if lists[name])
    if not (is_most or is_cut or is_few):
        return []
    cure, option = _cure(evidence, left, [name for name in lists if lists[name]])
    kept = f"Only {quoted(features)}" if len(features) <= 4 else f"Only {len(features):,} columns"
    kept = f"{kept} {'was' if len(features) == 1 else 'were'}" if features else "No column was"
    verb = "was" if len(left) == 1 else "were"
    names = f"{plural(len(left), 'column')} {verb} left out ({quoted(list(left), 3)})"
    return [Note("little-used", f"{kept} read as numbers, and {names}. {cure}", option)]


def metadata_notes(features: Sequence[str]) -> list[Note]:
    """Qualtrics puts numbers of its own before the answers."""
    names = [name for name in _SURVEY_METADATA if name in features]
    if len(names) < 3 or len(names) == len(features):
        return []
    message = (
        f"{quoted(names)} were read as features, but describe how a survey was taken. "
        f"To keep to the answers, give --drop {shlex.quote(','.join(names))}."
    )
    return [Note("survey-metadata", message, "--drop")]


def lost_cell_notes(
    evidence: Evidence, features: Sequence[str], levels: Mapping[str, Scale], na: Sequence[str]
) -> list[Note]:
    """Many cells said something, and will be filled as if they were blank."""
    columns, cells = evidence.columns, max(1, evidence.rows * len(features))
    strays = [stray_answers(columns[name], levels.get(name, ())) for name in features]
    notes = []
    if (share := sum(count for count, _ in strays) / cells) >= _MANY_CELLS:
        words = list(dict.fromkeys(word for _, own in strays for word in own))
        message = (
            f"{percent(share)} of the cells hold words that were read as missing "
            f"({quoted(words, 4)}). If they are answers on a scale, list the whole scale with "
            "--levels; if they mean missing, name them with --na."
        )
        notes.append(Note("many-words", message, "--levels"))
    share = sum(columns[name].counts["nd"] for name in features) / cells
    if share >= _MANY_CELLS and not {word.lower() for word in na} & set(AMBIGUOUS_GAPS):
        message = (
            f"{percent(share)} of the cells say ND, which was read as missing. If it means not "
            "detected, fill them with --impute zero; if not determined, give --na ND."
        )
        notes.append(Note("not-detected", message, "--impute"))
    return notes


def mixed_unit_notes(evidence: Evidence, features: Sequence[str]) -> list[Note]:
    """Letters after some numbers are flags; after every one, they may be units, as in 5 s, 2 d."""
    mixed = {}
    for name in features:
        counts = evidence.columns[name].counts
        marks = evidence.columns[name].examples.get("mark", [])
        if counts["decorated"] < counts["number"]:
            marks = [mark for mark in marks if re.fullmatch(SIGN, mark)]
        if len(marks) > 1:
            mixed[name] = marks
    if not mixed:
        return []
    message = (
        f"The numbers of {quoted(list(mixed))} carry different signs, such as "
        f"{quoted(next(iter(mixed.values()))[:3])}, and were not converted. If those are different "
        "units or currencies, bring them to one, or leave the column out with --drop."
    )
    return [Note("mixed-units", message, "--drop")]


def levels_cure(evidence: Evidence, names: Sequence[str]) -> str | None:
    columns, answers = shared_answers({name: evidence.columns[name] for name in names})
    if not columns:
        return None
    return (
        f"{len(columns):,} of them share the answers {quoted(answers, 12)}: to read those as "
        "1, 2, 3, list them in rising order, as in --levels 'Never,Sometimes,Often'."
    )


def _cure(
    evidence: Evidence, left: dict[str, ColumnKind], lists: list[str]
) -> tuple[str, str | None]:
    if lists:
        return (
            f"The lists of numbers in {quoted(lists)} differ in length, or are cut short. Save "
            "them whole, as Parquet or JSON Lines does."
        ), None
    if cure := levels_cure(evidence, list(left)):
        return cure, "--levels"
    words = {name: evidence.columns[name].examples.get("word", []) for name in left}
    if mixed := [name for name, kind in left.items() if kind == "mixed" and words[name]]:
        return (
            f"If words such as {quoted(words[mixed[0]][:2])} mean missing, name them with --na.",
            "--na",
        )
    if any(kind == "text" and len(words[name]) <= MAX_CLASSES for name, kind in left.items()):
        return "To bring categories in, give --encode.", "--encode"
    return "If that is not the table you meant, check --sep, --header and --transpose.", None
