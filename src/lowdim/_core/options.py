"""From the flat arguments of a command or a function to records of options."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from numbers import Integral
from typing import Any, Literal, TypeVar

from lowdim._core.errors import InputError

Task = Literal["classify", "regress"]
ClusterCount = int | Literal["auto"]
FigureFormat = Literal["pdf", "svg", "png"]
Options = TypeVar("Options")

DEFAULT_SEED = 42


def check_choice(value: object, choices: Sequence[str], flag: str) -> None:
    if value not in choices:
        raise InputError(f"{flag} cannot be {value!r}. Choose {', '.join(choices)}.")


def is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 0


def pick(options: type[Options], arguments: Mapping[str, Any]) -> Options:
    """Fill a dataclass of options from the arguments that bear its fields' names and are set."""
    seed, jobs = arguments.get("seed"), arguments.get("jobs")
    if not isinstance(jobs, Integral | None):
        raise InputError(f"--jobs must be a whole number, not {jobs!r}.")
    if seed is not None and not (is_count(seed) and seed < 2**32):
        raise InputError(f"--seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    names = [option.name for option in fields(options)]  # type: ignore[arg-type]
    return options(**{name: arguments[name] for name in names if arguments.get(name) is not None})
