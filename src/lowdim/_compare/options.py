"""What a user may choose about a comparison."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lowdim._core.errors import InputError
from lowdim._core.options import DEFAULT_SEED, Task, check_choice


@dataclass(frozen=True)
class CompareOptions:
    """None leaves a choice to lowdim."""

    methods: Sequence[Any] | Mapping[str, Any] | None = None
    """Method names and scikit-learn transformers; a mapping gives each the name to show."""
    k: int | Sequence[int] | None = None
    task: Task | None = None
    group: str | None = None
    """The column whose equal values mark related rows."""
    time: str | None = None
    """The column that orders the rows in time, `rows` or `none`."""
    models: Sequence[Any] | Mapping[str, Any] | None = None
    """Judges' names and scikit-learn predictors; a mapping gives each the name to show."""
    pick: str | None = None
    """`METHOD:K[:MODEL]`: the candidate to save in place of the recommended one."""
    seed: int = DEFAULT_SEED
    jobs: int | None = None


@dataclass(frozen=True)
class Pick:
    method: str
    k: int | None
    model: str | None

    @classmethod
    def of(cls, text: str) -> "Pick":
        """K may be left out where a method has only one size, as `all` has."""
        parts = re.fullmatch(r"([^:]+)(?::([1-9][0-9]*))?(?::([^:0-9][^:]*))?", str(text).strip())
        if parts is None:
            raise InputError(f"--pick cannot be {text!r}. Give METHOD:K[:MODEL], as in pca:5:svm.")
        return cls(parts[1], int(parts[2]) if parts[2] else None, parts[3])


def named(
    given: Any, known: Mapping[str, Any], option: str, reserved: Collection[str] = ()
) -> dict[str, Any]:
    """The `known` things that were given by name, and a user's own, each under a free name."""
    if isinstance(given, str) or hasattr(given, "fit"):
        given = [given]
    pairs = given.items() if isinstance(given, Mapping) else [(None, one) for one in given]
    found: dict[str, Any] = {}
    for label, one in pairs:
        if isinstance(one, str):
            check_choice(one, list(known), option)
            if label in (None, one):
                found[one] = known[one]
                continue
        name = stem = str(label or type(one).__name__)
        number = 1
        while name in (*found, *known, *reserved):
            number += 1
            name = f"{stem} {number}"
        found[name] = known[one] if isinstance(one, str) else one
    if not found:
        raise InputError(f"The list for {option} is empty. Name some, or leave it out to try all.")
    return found
