"""The limits beyond which a row's T² or residual makes it unusual.

Both are set for the table as a whole, so they rise with the row count: a limit for each row
would flag a fixed share of even the cleanest table.
"""

import numpy as np
from scipy.special import betainccinv, ndtri

from lowdim._core.types import Array

# The chance that one of the two limits flags any row at all of a Gaussian table.
_FALSE_ALARM = 0.005


def t2_limit(t2: Array, n_components: int) -> float:
    """Hotelling's exact limit for Gaussian rows, raised where the rows' own tail is longer."""
    n_rows = len(t2)
    largest_possible = (n_rows - 1) ** 2 / n_rows
    if not 0 < n_components < n_rows - 1:
        return float(n_rows)
    gaussian = largest_possible * betainccinv(
        n_components / 2, (n_rows - n_components - 1) / 2, _FALSE_ALARM / n_rows
    )
    # T² is bounded, so in a short table an extrapolated tail could lie out of any row's reach.
    return float(np.clip(_exponential_tail(t2), gaussian, (gaussian + largest_possible) / 2))


def residual_limit(residuals: Array) -> float:
    """The higher of two extrapolations from the bulk of the rows, which outliers cannot move."""
    # The cube root of a sum of squares is close to Gaussian (Wilson and Hilferty).
    median, upper = np.cbrt(np.quantile(residuals, [0.5, 0.9]))
    deviations = ndtri(_FALSE_ALARM / len(residuals)) / ndtri(0.1)
    gaussian = (median + deviations * (upper - median)) ** 3
    return float(max(gaussian, _exponential_tail(residuals), residuals.mean()))


def _exponential_tail(values: Array) -> float:
    """Where the values would end if they went on thinning out as from the median to the 90%."""
    median, upper = np.quantile(values, [0.5, 0.9])
    decay_length = (upper - median) / np.log(0.5 / 0.1)
    return float(upper + decay_length * np.log(0.1 * len(values) / _FALSE_ALARM))
