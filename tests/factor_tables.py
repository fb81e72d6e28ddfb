"""Rows made of a few factors and a little noise."""

import numpy as np


def table(n_rows=400, width=12, factors=3, seed=0):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(n_rows, factors)) @ rng.normal(size=(factors, width))
    return signal + 0.3 * rng.normal(size=(n_rows, width))
