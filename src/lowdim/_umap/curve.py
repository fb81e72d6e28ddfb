"""How alike two places on the map count as: 1 / (1 + a·d²ᵇ)."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares


class Curve(NamedTuple):
    a: float
    b: float

    @classmethod
    def fitted(cls, min_dist: float, spread: float) -> "Curve":
        """The closest to 1 up to `min_dist` and an exponential fall by `spread` after it."""
        distances = np.linspace(0, 3, 300)[1:]
        wanted = np.exp(-np.maximum(distances - min_dist / spread, 0))
        fit = least_squares(lambda at: 1 / (1 + at[0] * distances ** (2 * at[1])) - wanted, [1, 1])
        a, b = fit.x.tolist()
        return cls(a / spread ** (2 * b), b)
