"""Notes on the columns that were left out, and on cells that were not plain numbers."""

from lowdim._core.notes import Note
from lowdim._core.wording import plural
from lowdim._tables.doubts import levels_cure
from lowdim._tables.evidence import ColumnEvidence, Evidence
from lowdim._tables.kinds import ColumnKind
from lowdim._tables.names import quoted
from lowdim._tables.roles import CODE, NOT_IN_MODEL, PIVOT_ANNOTATION


def ignored_notes(
    evidence: Evidence, ignored: dict[str, str], kinds: dict[str, ColumnKind]
) -> list[Note]:
    wording = {
        "text": ("text-columns", "of text", "--encode"),
        "date": ("date-columns", "of dates or times", None),
        "id": ("id-columns", "of ids", "--id"),
        CODE: ("code-columns", "of codes with leading zeros", None),
        "empty": ("empty-columns", "with no values", None),
        PIVOT_ANNOTATION: ("annotation-columns", "beside the pivoted ones", "--columns"),
        NOT_IN_MODEL: ("extra-columns", "that the model does not use", None),
    }
    notes = []
    for reason, (code, what, option) in wording.items():
        if names := [name for name in ignored if ignored[name] == reason]:
            message = f"Left out {plural(len(names), 'column')} {what}: {quoted(names)}."
            cure = levels_cure(evidence, names) if reason == "text" else None
            notes.append(Note(code, f"{message} {cure}" if cure else message, option))
    if mixed := [name for name in ignored if ignored[name] == "text" and kinds[name] == "mixed"]:
        message = (
            f"{quoted(mixed)} held numbers among too many words to be read as numeric, such as "
            f"{_words(evidence.columns, mixed)}. If those mean missing, name them with --na."
        )
        notes.append(Note("mixed-columns", message, "--na"))
    return notes


def cell_notes(columns: dict[str, ColumnEvidence], names: list[str]) -> list[Note]:
    notes = []
    if signed := [name for name in names if columns[name].counts["decorated"]]:
        message = (
            f"Read {quoted(signed)} as numbers without their currency or percent signs, units or "
            "flags: 12% is 12, and (12) is -12."
        )
        notes.append(Note("number-signs", message))
    if censored := [name for name in names if columns[name].counts["censored"]]:
        count = sum(columns[name].counts["censored"] for name in censored)
        firsts = dict.fromkeys(columns[name].examples["censored"][0] for name in censored)
        examples = quoted(list(firsts)[:3])
        message = (
            f"{plural(count, 'cell')} of {quoted(censored)} gave only a bound, such as {examples}. "
            "Read one below a limit as half of it (as 0 if the limit is not given), and one above "
            "a limit as the limit."
        )
        notes.append(Note("detection-limit", message, "--na"))
    if strays := [name for name in names if columns[name].counts["word"]]:
        count = sum(columns[name].counts["word"] for name in strays)
        message = (
            f"Read {plural(count, 'cell')} of text among the numbers of {quoted(strays)} as "
            f"missing: {_words(columns, strays)}."
        )
        notes.append(Note("stray-words", message, "--na"))
    return notes


def _words(columns: dict[str, ColumnEvidence], names: list[str]) -> str:
    return quoted(list({word: None for n in names for word in columns[n].examples["word"]})[:4])
