"""How alike two places on the map count as: 1 / (1 + a·d²ᵇ)."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares


class Curve(NamedTuple):
    a: float
    b: float

    @classmethod
    def fitted(cls, min_dist: float) -> "Curve":
        """The closest to 1 up to `min_dist` and an exponential fall after it, at a spread of 1."""
        distances = np.linspace(0, 3, 300)[1:]
        wanted = np.exp(-np.maximum(distances - min_dist, 0))
        fit = least_squares(lambda at: 1 / (1 + at[0] * distances ** (2 * at[1])) - wanted, [1, 1])
        return cls(*fit.x.tolist())
