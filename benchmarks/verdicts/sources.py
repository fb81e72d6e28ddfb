"""Populations of rows to draw tables from, and the kinds of column that they are made of.

The seed of a `Source` settles which columns matter and how. Each `batch` holds fresh rows.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.signal import lfilter


@dataclass(frozen=True)
class Source:
    """A population of rows."""

    kind: str
    seed: int
    task: str
    """`classify` or `regress`."""
    true_columns: tuple[int, ...]
    sample: Callable
    """From a generator and a count of rows to `X` and `y`."""
    n_rows: int = 1_000
    label: Callable | None = None
    """From a count of rows to a further column for `frame`, as a polars Series."""

    @property
    def true_names(self):
        return {f"x{column}" for column in self.true_columns}

    def frame(self, n_rows=None, batch=0):
        """The columns x0, x1, …, the target y, and any `date` or `subject`. Classes are text."""
        X, y = self.draw(n_rows, batch)
        frame = pl.DataFrame(X, [f"x{column}" for column in range(X.shape[1])], orient="row")
        frame = frame.with_columns(y=np.char.add("c", y.astype(str)) if y.dtype.kind == "i" else y)
        return frame.with_columns(self.label(len(y))) if self.label else frame

    def draw(self, n_rows=None, batch=0):
        """`X` and `y`. Batches are independent of each other."""
        return self.sample(seeded(self.kind, self.seed, 1 + batch), n_rows or self.n_rows)


def seeded(kind, *seeds):
    return np.random.default_rng([zlib.crc32(kind.encode()), *seeds])


# Columns


def normal(rng, n, p):
    return rng.normal(size=(n, p))


def uniform(rng, n, p):
    return rng.uniform(size=(n, p))


def flags(rng, n, p):
    return rng.integers(2, size=(n, p)).astype(float)


def skewed(rng, n, p):
    return np.exp(1.5 * rng.normal(size=(n, p)))


def counts(rng, n, p):
    return rng.poisson(np.geomspace(0.02, 8, p), size=(n, p)).astype(float)


def correlated(rng, n, p, strength=0.7):
    """Blocks of five columns that share a factor."""
    factors = np.repeat(rng.normal(size=(n, -(-p // 5))), 5, axis=1)[:, :p]
    return np.sqrt(strength) * factors + np.sqrt(1 - strength) * rng.normal(size=(n, p))


def ratings(rng, n, p):
    return rng.integers(1, 6, size=(n, p)).astype(float)


def visits(rng, n, p):
    return rng.poisson(1.5, size=(n, p)).astype(float)


def heavy_tailed(rng, n, p):
    return rng.standard_t(3, size=(n, p))


def rare_flags(rng, n, p):
    return (rng.random((n, p)) < 0.2).astype(float)


def chained(rng, n, p, strength=0.7):
    """Each column correlates with the next by `strength`."""
    steps = rng.normal(size=(n, p))
    steps[:, 1:] *= np.sqrt(1 - strength**2)
    return lfilter([1], [1, -strength], steps, axis=1)


def mixed(rng, n, p):
    """Flags, rare flags, ratings, codes with many levels, skewed amounts and normal ones."""
    kinds = [
        lambda: rng.integers(2, size=n),
        lambda: rng.random(n) < 0.03,
        lambda: rng.integers(1, 6, size=n),
        lambda: rng.integers(200, size=n),
        lambda: rng.lognormal(0, 1.5, size=n),
        lambda: rng.normal(size=n),
    ]
    return np.column_stack([kinds[column % len(kinds)]() for column in range(p)]).astype(float)
