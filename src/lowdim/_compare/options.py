"""What a user may choose about a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lowdim._core.options import DEFAULT_SEED, Task


@dataclass(frozen=True)
class CompareOptions:
    """None leaves a choice to lowdim."""

    methods: Sequence[Any] | Mapping[str, Any] | None = None
    """Method names and scikit-learn transformers; a mapping gives each the name to show."""
    k: int | Sequence[int] | None = None
    task: Task | None = None
    group: str | None = None
    """The column whose equal values mark related rows."""
    seed: int = DEFAULT_SEED
    jobs: int | None = None
