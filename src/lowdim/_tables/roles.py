"""Which columns the user, or a saved model, has given a role."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._tables.names import NameIndex, quoted
from lowdim._tables.options import ReadOptions
from lowdim._tables.patterns import PatternIndex

# Why a column is ignored.
DROPPED = "dropped on request"
CARRIED = "copied to the output"
NOT_IN_MODEL = "not in the model"
CODE = "code with leading zeros"
ANNOTATION = "annotation"
PIVOT_ANNOTATION = "describes the pivoted rows"


@dataclass(frozen=True)
class Expected:
    """The columns of the table that a model was fitted on."""

    features: Sequence[str] = ()
    id_name: str | None = None
    target_name: str | None = None
    dropped: Sequence[str] = ()
    categories: Sequence[str] = ()
    """Read as text, whatever they hold."""
    carried: Sequence[str] = ()
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    columns: Sequence[str] = ()
    """The patterns that chose among the file's columns before it was transposed."""
    pivot_keys: Sequence[str] = ()
    fewer: "Expected | None" = None
    """The columns that will do if a table lacks some of these."""

    @property
    def as_text(self) -> list[str]:
        """The columns whose spelling matters."""
        return [*self.categories, *self.carried, *self.levels]

    def among(self, index: NameIndex) -> "Expected":
        """What to expect of a table whose columns have these names."""
        if self.fewer is None:
            return self
        absent = set(_absent(index, [*self.features, *self.categories], self.dropped))
        if not absent or _ends_early(self.features, absent, set(self.fewer.features)):
            return self
        return self.fewer

    def met_by(self, table: Table) -> "Expected":
        """Which of the two a table was read by."""
        if self.fewer is None:
            return self
        if table.features != list(self.features):
            return self.fewer
        return self.among(NameIndex([*table.features, *table.other_columns.columns]))


@dataclass(frozen=True)
class GivenRoles:
    """Roles under the table's own column names."""

    id_name: str | None
    target_name: str | None
    dropped: list[str]
    detect_id: bool
    features: dict[str, str] | None = None
    """The columns that a model needs, with its own name for each. None without a model."""
    categories: Sequence[str] = ()
    notes: list[Note] = field(default_factory=list)
    carried: Sequence[str] = ()
    chosen: frozenset[str] | None = None
    """The columns that --columns matches, if it was given."""
    insisted: frozenset[str] = frozenset()
    """Chosen by their full names, which overrides a guess that they are ids, dates or codes."""
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The scales of the columns that a model read as answers."""


def given_roles(
    names: Sequence[str], options: ReadOptions, expected: Expected | None, *, has_header: bool
) -> GivenRoles:
    index = PatternIndex(names)
    id_name = target = None
    if options.id is not None:
        no_id = str(options.id).lower() == "none"
        id_name = index.get(options.id) if no_id else index.require(options.id, "--id")
    if options.target is not None:
        target = index.require(options.target, "--target")
    dropped = index.required(options.drop, "--drop")
    carried = index.required(options.carry, "--carry")
    categories = index.required(options.category, "--category")
    if target is not None and target in (id_name, *_named_in_full(index, options.drop)):
        raise InputError(f"{target!r} is the target, so it cannot be the id or be dropped too.")
    dropped = [name for name in dropped if name != target]
    detect_id = options.id is None
    if expected is None:
        chosen = frozenset(index.required(options.columns, "--columns")) or None
        insisted = _named_in_full(index, options.columns)
        return GivenRoles(
            id_name, target, dropped, detect_id, None, categories, [], carried, chosen, insisted
        )
    # Without names, nothing says which of the columns are absent.
    whole, expected = expected, expected.among(index) if has_header else expected
    taken = {id_name, target, *dropped}
    free = [name for name in names if name not in taken]
    features, notes = _match_features(index, free, expected, has_header)
    spare = NameIndex(list(set(free) - set(features)))
    notes += _longer_vector_notes(whole, spare)
    id_name = spare.get(expected.id_name) if detect_id else id_name
    target = target or spare.get(expected.target_name)
    dropped += filter(None, map(spare.get, expected.dropped))
    categories += filter(None, map(index.get, expected.categories))
    carried = list(dict.fromkeys([*filter(None, map(index.get, expected.carried)), *carried]))
    named = dict(zip(features, expected.features, strict=True))
    levels = {n: scale for w, scale in expected.levels.items() if (n := index.get(w))}
    detect_id = detect_id and not id_name
    return GivenRoles(
        id_name, target, dropped, detect_id, named, categories, notes, carried, levels=levels
    )


def _vectors(features: Sequence[str]) -> dict[str, list[str]]:
    """The columns that are named as a vector's elements are, under the vector's name."""
    vectors = defaultdict(list)
    for name in features:
        stem, _, place = name.rpartition("_")
        if place.isdigit():
            vectors[stem].append(name)
    return vectors


def _ends_early(features: Sequence[str], absent: set[str], kept: set[str]) -> bool:
    """Whether kept columns lie in a shorter vector, whose numbers may well stand elsewhere."""
    for stem, names in _vectors(features).items():
        present = set(names) - absent
        first = 0 if f"{stem}_0" in names else 1
        is_start = present == {f"{stem}_{first + n}" for n in range(len(present))}
        if stem and is_start and len(present) < len(names) and present & kept and present - kept:
            return True
    return False


def _longer_vector_notes(expected: Expected, spare: NameIndex) -> list[Note]:
    """The first numbers of a longer vector are likely those of another embedding."""
    lengths = {stem: len(names) for stem, names in _vectors(expected.features).items()}
    known = {*expected.dropped, *expected.carried, expected.id_name, expected.target_name}
    return [
        Note("unseen-features", f"{stem!r} has more than its {length:,} trained elements.")
        for stem, length in lengths.items()
        if length > 2 and (further := f"{stem}_{length + 1}") not in known and spare.get(further)
    ]


def _named_in_full(index: NameIndex, patterns: Sequence[str]) -> frozenset[str]:
    """The columns that the patterns spell out, and do not merely match."""
    parts = (part for pattern in patterns for part in (pattern, *pattern.split(",")))
    return frozenset(filter(None, map(index.get, parts)))


def _absent(index: NameIndex, wanted: Sequence[str], unread: Sequence[str]) -> list[str]:
    found = [index.get(name) for name in wanted]
    # A model may know both T and t, and then neither stands in for the other.
    uses = Counter([*found, *unread])
    return [
        name
        for name, match in zip(wanted, found, strict=True)
        if match is None or (match != name and uses[match] > 1)
    ]


def _match_features(
    index: NameIndex, free: list[str], expected: Expected, has_header: bool
) -> tuple[list[str], list[Note]]:
    features = expected.features
    if not (absent := _absent(index, features, expected.dropped)):
        return list(filter(None, map(index.get, features))), []
    if not has_header and len(free) == len(features):
        message = "The columns have no names, so they were taken in the model's order."
        return free, [Note("columns-by-position", message)]
    advice = "Add or rename them." if has_header else f"It has {len(free):,} unnamed columns."
    if expected.fewer and not has_header:
        advice += " Under a header, the kept ones will do: check --header and --sep."
    raise InputError(
        f"It lacks {len(absent):,} of the {len(features):,} columns that the model needs: "
        f"{quoted(absent, 10)}. {advice}"
    )
