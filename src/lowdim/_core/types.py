"""Names for the array types that cross layers."""

from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# A dense array or a SciPy CSR array. SciPy ships no types, so the union would be Any anyway.
Matrix: TypeAlias = Any

# Called with a stage's name and the share of it that is done, or None where that is unknown.
Progress: TypeAlias = Callable[[str, float | None], None]


def silent(stage: str, share: float | None) -> None:
    """The `Progress` that shows nothing."""
