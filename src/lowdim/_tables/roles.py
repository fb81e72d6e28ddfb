"""Which columns the user, or a saved model, has given a role."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._tables.names import NameIndex, quoted
from lowdim._tables.options import ReadOptions

DROPPED = "dropped on request"
NOT_IN_MODEL = "not in the model"


@dataclass(frozen=True)
class Expected:
    """The columns of the table that a model was fitted on."""

    features: Sequence[str] = ()
    id_name: str | None = None
    target_name: str | None = None
    dropped: Sequence[str] = ()
    categories: Sequence[str] = ()
    """Read as text, whatever they hold."""


@dataclass(frozen=True)
class GivenRoles:
    """Roles under the table's own column names."""

    id_name: str | None
    target_name: str | None
    dropped: list[str]
    detect_id: bool
    features: dict[str, str] | None = None
    """With the model's name for each."""
    categories: Sequence[str] = ()
    notes: list[Note] = field(default_factory=list)


def given_roles(
    names: Sequence[str], options: ReadOptions, expected: Expected | None, *, has_header: bool
) -> GivenRoles:
    index = NameIndex(names)
    no_id = str(options.id).lower() == "none" and options.id is not None
    id_name = target = None
    if options.id is not None:
        id_name = index.get(options.id) if no_id else index.require(options.id, "--id")
    if options.target is not None:
        target = index.require(options.target, "--target")
    dropped = [name for wanted in options.drop for name in _dropped(index, wanted)]
    if target is not None and target in (id_name, *dropped):
        raise InputError(f"{target!r} is the target, so it cannot be the id or be dropped too.")
    detect_id = options.id is None
    if expected is None:
        return GivenRoles(id_name, target, dropped, detect_id)
    free = [name for name in names if name not in {id_name, target, *dropped}]
    features, notes = _match_features(index, free, expected.features, has_header)
    spare = NameIndex(list(set(free) - set(features)))
    id_name = spare.get(expected.id_name) if detect_id else id_name
    target = target or spare.get(expected.target_name)
    dropped += [name for wanted in expected.dropped if (name := spare.get(wanted))]
    categories = [name for wanted in expected.categories if (name := index.get(wanted))]
    named = dict(zip(features, expected.features, strict=True))
    return GivenRoles(id_name, target, dropped, detect_id and not id_name, named, categories, notes)


def _dropped(index: NameIndex, wanted: str) -> list[str]:
    """One name, or several with commas between them."""
    parts = [wanted] if index.get(wanted) else wanted.split(",")
    return [index.require(part, "--drop") for part in parts]


def _match_features(
    index: NameIndex, free: list[str], features: Sequence[str], has_header: bool
) -> tuple[list[str], list[Note]]:
    found = [index.get(name) for name in features]
    absent = [name for name, match in zip(features, found, strict=True) if match is None]
    if not absent:
        return [name for name in found if name is not None], []
    if not has_header and len(free) == len(features):
        message = "The columns have no names, so they were taken in the model's order."
        return free, [Note("columns-by-position", message)]
    advice = "Add or rename them." if has_header else f"It has {len(free):,} unnamed columns."
    raise InputError(
        f"It lacks {len(absent):,} of the {len(features):,} columns that the model needs: "
        f"{quoted(absent, 10)}. {advice}"
    )
