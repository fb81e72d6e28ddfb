"""How many axes to keep: an integer is a count, and a float a share of the variance."""

from typing import Self

import numpy as np

from lowdim._core.types import Array


class CappedShare(float):
    """A share, for which no more than `cap` axes are kept."""

    cap: int

    def __new__(cls, share: float, cap: int) -> Self:
        self = super().__new__(cls, share)
        self.cap = cap
        return self


def capped(count: int, keep: int | float) -> int:
    return min(count, keep.cap) if isinstance(keep, CappedShare) else count


def count_to_keep(values: Array, total: float, keep: int | float) -> int:
    """A count as it is; for a share, how many of the falling `values` pass that of the total."""
    if not isinstance(keep, float):
        return keep
    if total <= 0:
        return 1
    return capped(int(np.searchsorted(np.cumsum(values), keep * total, side="right")) + 1, keep)
