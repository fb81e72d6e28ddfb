"""Read answers such as Never, Sometimes and Often as 1, 2 and 3."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches

import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.wording import plural
from lowdim._tables.cells import spelled
from lowdim._tables.evidence import ColumnEvidence, answer_keys
from lowdim._tables.gaps import without_gaps
from lowdim._tables.kinds import are_stray
from lowdim._tables.names import quoted
from lowdim._tables.spelling import answer_key, kind_of

Scale = tuple[str, ...]
EvidenceByName = Mapping[str, ColumnEvidence]

_MOST_ANSWERS = 12
_STRAY_NUMBERS = 0.1


def choose_levels(
    columns: EvidenceByName, scales: Sequence[Sequence[str]], declared: Collection[str]
) -> dict[str, Scale]:
    """For each of the `columns` that holds a scale's answers, the scale that covers it best."""
    chosen = {}
    for name, column in columns.items() if scales else ():
        scale = max(scales, key=lambda one: sum(_found(column, one).values()))
        found = _found(column, scale)
        is_worded = name in declared or any(kind_of(answer) != "number" for answer in found)
        # Two scales may share one answer, such as Neutral.
        is_own = len(found) > 1 or not stray_answers(column, scale)[0]
        if is_worded and is_own and fits(column, scale):
            chosen[name] = tuple(scale)
    return chosen


def fits(column: ColumnEvidence, scale: Sequence[str]) -> bool:
    count, words = stray_answers(column, scale)
    return are_stray(
        count, len(words), sum(_found(column, scale).values()) + column.counts["number"]
    )


def check_scales(
    columns: EvidenceByName, scales: Sequence[Sequence[str]], chosen: Mapping[str, Scale]
) -> None:
    """Refuse a scale that fits no column, or that seems to misspell an answer."""
    for scale in map(tuple, scales):
        own = {name: columns[name] for name in chosen if chosen[name] == scale}
        if not own:
            shared = shared_answers(columns)[1]
            words = shared or _distinct(
                column.examples.get("word", ()) for column in columns.values()
            )
            raise InputError(
                f"No column holds the answers of --levels {','.join(scale)!r}. The answers found "
                f"are {quoted(words, _MOST_ANSWERS) or 'all numbers'}."
            )
        for name, column in own.items():
            found = _found(column, scale)
            listed = sum(count for key, count in found.items() if kind_of(key) == "number")
            if column.counts["number"] - listed > _STRAY_NUMBERS * sum(found.values()):
                raise InputError(
                    f"{quoted([name])} holds numbers beside the answers of --levels. List them "
                    "too, in their places, as in 'Not at all,2,3,4,Very much', or name them with "
                    "--na if they mean missing."
                )
        strays = _distinct(stray_answers(column, scale)[1] for column in own.values())
        for answer in scale:
            is_unused = not any(column.answers[answer_key(answer)] for column in own.values())
            if is_unused and (close := get_close_matches(answer, strays, 1, 0.8)):
                raise InputError(
                    f"--levels names {answer!r}, which no cell holds, but not {close[0]!r}. "
                    "Spell it as the table does, or name that answer with --na if it means missing."
                )


def level_values(column: pl.Series, scale: Scale, na: Sequence[str]) -> pl.Series:
    """Answers that are already numbers stay so, unless the scale itself has numbers for answers."""
    keys = answer_keys(spelled(column))
    ranks = {answer_key(answer): float(rank) for rank, answer in enumerate(scale, 1)}
    values = keys.replace_strict(ranks, default=None, return_dtype=pl.Float64)
    if any(kind_of(answer) == "number" for answer in scale):
        return values
    return values.fill_null(without_gaps(keys.cast(pl.Float64, strict=False), na))


def level_notes(columns: EvidenceByName, chosen: Mapping[str, Scale]) -> list[Note]:
    notes = []
    for scale in dict.fromkeys(chosen.values()):
        names = [name for name in chosen if chosen[name] == scale]
        message = (
            f"Read the answers in {plural(len(names), 'column')} as 1 for {scale[0]!r} up to "
            f"{len(scale)} for {scale[-1]!r}: {quoted(names)}."
        )
        notes.append(Note("levels", message, "--levels"))
        strays = [stray_answers(columns[name], scale) for name in names]
        if count := sum(count for count, _ in strays):
            words = quoted(_distinct(words for _, words in strays))
            message = (
                f"Read {plural(count, 'cell')} with an answer outside --levels as missing: {words}."
            )
            notes.append(Note("stray-words", message, "--levels"))
    return notes


def shared_answers(columns: EvidenceByName) -> tuple[list[str], list[str]]:
    """The group of columns that share most words, and those words. A scale outweighs Yes and No."""
    groups: list[tuple[list[str], dict[str, str]]] = []
    for name, column in columns.items():
        words = {answer_key(word): word for word in column.examples.get("word", ())}
        if not 2 <= len(words) <= _MOST_ANSWERS:
            continue
        for names, known in groups:
            if len(known.keys() & words) >= max(2, min(len(known), len(words)) / 2):
                names.append(name)
                known |= {key: word for key, word in words.items() if key not in known}
                break
        else:
            groups.append(([name], words))
    names, words = max(groups, key=lambda one: (len(one[0]) - 1) * len(one[1]), default=([], {}))
    return (names, list(words.values())) if len(names) > 1 else ([], [])


def _found(column: ColumnEvidence, scale: Sequence[str]) -> dict[str, int]:
    return {key: count for key in map(answer_key, scale) if (count := column.answers[key])}


def stray_answers(column: ColumnEvidence, scale: Sequence[str]) -> tuple[int, list[str]]:
    """How many cells hold a word outside the scale, and the first such words."""
    found = _found(column, scale)
    words = [word for word in column.examples.get("word", ()) if answer_key(word) not in found]
    inside = sum(count for key, count in found.items() if kind_of(key) == "word")
    return max(0, column.counts["word"] - inside) if words else 0, words


def _distinct(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(word for words in lists for word in words))
