"""How a table is to be prepared. Light to import, as the command line's help needs it."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from lowdim._core.errors import InputError

Scale = Literal["auto", "standard", "minmax", "log", "counts", "none"]
Impute = Literal["auto", "knn", "median", "mean", "zero"]
Task = Literal["classify", "regress"]


def check_choice(value: object, choices: Any, option: str) -> None:
    """Refuse a value that is not one of the `Literal` type `choices`."""
    if value not in get_args(choices):
        raise InputError(f"{option} cannot be {value!r}. Choose {', '.join(get_args(choices))}.")


@dataclass(frozen=True)
class PrepareOptions:
    scale: Scale = "auto"
    impute: Impute = "auto"
    encode: bool = False

    def __post_init__(self) -> None:
        check_choice(self.scale, Scale, "--scale")
        check_choice(self.impute, Impute, "--impute")
