"""The record of a choice that lowdim made for the user."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """What lowdim did and why, under a stable `code`, with the `option` that overrides it."""

    code: str
    message: str
    option: str | None = None
