"""Choose each column's decimal mark: its own cells decide, else the table's, else the separator."""

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._tables.evidence import ColumnEvidence, Evidence
from lowdim._tables.trained import trained_note


def choose_marks(
    evidence: Evidence, names: list[str], separator: str | None, trained: str | None, *, guess: bool
) -> tuple[dict[str, str], list[Note]]:
    """A number that nothing settles is an error, unless a `guess` will do."""
    columns = {name: evidence.columns[name] for name in names}
    seen = {name: _marks_seen(column) for name, column in columns.items()}
    in_table = set().union(*seen.values(), "." * evidence.has_fractions)
    marks, notes = {}, {}
    if "," in in_table:
        notes["decimal-comma"] = "Read commas in numbers as decimal marks."
    for name, column in columns.items():
        proven = seen[name] or in_table
        is_open = len(proven) > 1 or not (proven or separator == ",")
        if trained and is_open and column.counts["ambiguous"]:
            note = trained_note("decimal", trained)
            marks[name], notes[note.code] = trained, note.message
            continue
        marks[name] = "," if proven == {","} else "."
        if guess or not column.counts["ambiguous"]:
            continue
        row, text, with_point, with_comma = column.examples["ambiguous"][0]
        if len(proven) > 1 or not (proven or _is_point_customary(column, separator)):
            raise InputError(
                f"{text!r} in column {name!r} (row {row + 1:,}) could be "
                f"{with_point:g} or {with_comma:g}, and nothing else in "
                "the table settles it. Give --decimal . for the first, --decimal , for the second."
            )
        if ("," if marks[name] == "." else ".") in text:
            value = with_point if marks[name] == "." else with_comma
            message = f"Read {text!r} in column {name!r} as {value:g}, and others like it alike."
            notes.setdefault("thousands-separator", message)
        elif not proven and separator not in (",", None):
            message = (
                f"Read the point of {text!r} in column {name!r} as a decimal mark. "
                "If it marks thousands, give --decimal , instead."
            )
            notes.setdefault("decimal-point", message)
    return marks, [Note(code, message, "--decimal") for code, message in notes.items()]


def _marks_seen(column: ColumnEvidence) -> set[str]:
    proofs = {".": column.counts["only with ."], ",": column.counts["only with ,"]}
    return {mark for mark, cells in proofs.items() if cells}


def _is_point_customary(column: ColumnEvidence, separator: str | None) -> bool:
    if separator == "," or column.counts["ambiguous money"] == column.counts["ambiguous"]:
        return True
    return separator != ";" and not column.counts["ambiguous with comma"]
