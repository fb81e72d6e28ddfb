"""How a fitted object declares what it saves, so that a loaded one can be checked before use."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Saved:
    """A number or an array. Its `shape` names sizes, which must agree across an object's state."""

    shape: str = ""
    """As in "rows columns"; empty for a single number."""
    kinds: str = "f"
    """NumPy's codes for the kinds of type that it may have."""
    finite: bool = True
    least: float | None = None
    indexes: str | None = None
    """The size that it holds positions in."""
    counts: str | None = None
    """The size that it equals."""
    optional: bool = False
    """Whether it may be None or absent."""
    may_be_sparse: bool = False
    attribute: str | None = None
    """Where it lives, if that is no longer its name in the file."""

    def check(self, name: str, value: Any, sizes: dict[str, int]) -> None:
        """Raise ValueError unless `value` is as declared. Sizes met for the first time are kept."""
        if value is None and self.optional:
            return
        if sparse.issparse(value) and self.may_be_sparse:
            cells = value.data
        elif isinstance(value, np.ndarray) == bool(self.shape):
            value = cells = np.asarray(value)
        else:
            raise ValueError(f"{name} is missing or of the wrong type")
        wanted = zip(self.shape.split(), value.shape, strict=False)
        shape = tuple(sizes.setdefault(size, length) for size, length in wanted)
        if value.ndim != len(self.shape.split()) or value.shape != shape:
            raise ValueError(f"the shape of {name}, {value.shape}, disagrees with the rest")
        if cells.dtype.kind not in self.kinds:
            raise ValueError(f"{name} holds {cells.dtype}")
        if self.finite and cells.dtype.kind == "f" and not np.isfinite(cells).all():
            raise ValueError(f"{name} is not finite")
        low = self.least is not None and (cells < self.least).any()
        outside = self.indexes and ((cells < 0) | (cells >= sizes[self.indexes])).any()
        if (
            low
            or outside
            or (self.counts and value != sizes[self.counts])
            or sizes.get("dims") == 0
        ):
            raise ValueError(f"{name} is out of range")


@dataclass(frozen=True)
class SavedAs:
    """A value of a plain `type` that no kernel sees."""

    type: Any
    optional: bool = False
    attribute: str | None = None

    def check(self, name: str, value: Any, sizes: dict[str, int]) -> None:
        if not isinstance(value, self.type) and not (value is None and self.optional):
            raise ValueError(f"{name} is missing or of the wrong type")


# By their names in a model file, which stay as they are when an attribute is renamed.
State: TypeAlias = Mapping[str, Saved | SavedAs]

POSITIVE = float(np.finfo(float).tiny)


def check_state(owner: object, state: State, sizes: dict[str, int]) -> None:
    for name, saved in state.items():
        saved.check(name, getattr(owner, saved.attribute or name, None), sizes)
