"""Seeded tables whose truth is known: relations among a few columns, and noise of many kinds.

`relation`, `noise`, `series` and `subjects` each give a `Source` from a kind and a seed. The seed
settles which columns matter and how, and each `batch` of `draw` or `frame` holds fresh rows.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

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
        return self.sample(_generator(self.kind, self.seed, 1 + batch), n_rows or self.n_rows)


def _generator(kind, *seeds):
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


# Relations


@dataclass(frozen=True)
class Relation:
    """`target(x, rng)` makes the target from the `size` true columns, which are the lines of x."""

    size: int
    task: str
    target: Callable
    columns: Callable = normal
    others: Callable | None = None
    """The irrelevant columns, where they are of another kind than the true ones."""
    jointly: bool = False
    """Whether all columns are drawn as one table, so that irrelevant ones follow true ones."""


def _amount(size, formula, noise_sd, *columns):
    def target(x, rng):
        return formula(x) + noise_sd * rng.normal(size=x.shape[1])

    return Relation(size, "regress", target, *columns)


def _classes(size, rule, flipped, *columns):
    def target(x, rng):
        return (rule(x).astype(bool) ^ (rng.random(x.shape[1]) < flipped)).astype(int)

    return Relation(size, "classify", target, *columns)


def _odd(x, cut=0.0):
    return (x > cut).sum(axis=0) % 2


def _curves(x):
    return 2 * x[0] * x[1] + 1.5 * x[2] ** 2 + 2 * np.cos(2 * x[3]) + 0.7 * x[4]


def _friedman(x):
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def _folds(x):
    return abs(x[0]) + np.cos(2 * x[1]) + abs(x[2] - 0.5) + np.cos(3 * x[3])


def _steps(x):
    return 2 * (x[0] > 1) + 2 * (x[1] > 0) * (x[2] < 0.5) + (x[3] < -0.5) + (abs(x[4]) < 0.5)


def _quadrants(x, rng):
    return 2 * _odd(x[:2]) + (abs(x[2]) + 0.2 * rng.normal(size=x.shape[1]) > 0.67)


RELATIONS = {
    "curves": _amount(5, _curves, 1.0),
    "friedman": _amount(5, _friedman, 1.0, uniform),
    "linear": _amount(6, lambda x: np.linspace(1, 0.4, 6) @ x, 1.0),
    "product-2": _amount(2, lambda x: x.prod(axis=0), 0.5),
    "product-3": _amount(3, lambda x: x.prod(axis=0), 0.3),
    "product-4": _amount(4, lambda x: x.prod(axis=0), 0.2),
    "three-products": _amount(6, lambda x: x[0] * x[1] + x[2] * x[3] + x[4] * x[5], 0.5),
    "folds": _amount(4, _folds, 0.5),
    "folded-product": _amount(3, lambda x: np.cos(2 * x[0]) * np.cos(2 * x[1]) + abs(x[2]), 0.3),
    "steps": _amount(5, _steps, 0.5),
    "steps-among-mixed": _amount(5, _steps, 0.5, normal, mixed),
    "curves-correlated": _amount(5, _curves, 1.0, partial(correlated, strength=0.5), correlated),
    "skewed-ratio": _amount(3, lambda x: np.log1p(x[0] * x[1] / x[2]), 0.5, skewed),
    "slope-and-parity": _amount(5, lambda x: 2 * x[0] + 2 * _odd(x[1:]), 0.5),
    "weak-beside-strong": _amount(4, lambda x: 5 * x[0] + x[1] * x[2] + abs(x[3]), 0.5),
    "rare-steps": _amount(3, lambda x: x[0] + 4 * (x[1] > 2) + 4 * (x[2] < -2), 1.0),
    "noisy-curves": _amount(5, _curves, 2.5),
    "ripples": _amount(3, lambda x: np.cos(4 * x[0]) + np.sin(5 * x[1]) + x[2], 0.5),
    "folded-parity": _classes(3, lambda x: _odd(abs(x), 0.67), 0.05),
    "checkerboard": _classes(2, lambda x: np.floor(4 * x).sum(axis=0) % 2, 0.05, uniform),
    "off-centre-parity-4": _classes(4, partial(_odd, cut=0.35), 0.05, uniform),
    "shell": _classes(4, lambda x: (x**2).sum(axis=0) > 3.36, 0.05),
    "rare-corner": _classes(3, lambda x: (x > 0.2).all(axis=0), 0.01),
    "off-centre-parity": _classes(3, partial(_odd, cut=0.5), 0.05),
    "quadrants": Relation(3, "classify", _quadrants),
    "flag-parity-among-mixed": _classes(3, _odd, 0.05, flags, mixed),
    "rating-product": _amount(3, lambda x: (x[0] - 3) * (x[1] - 3) + abs(x[2] - 3), 0.7, ratings),
    "rating-parity": _classes(3, partial(_odd, cut=3), 0.05, ratings),
    "even-counts": _classes(2, lambda x: x.sum(axis=0) % 2, 0.05, visits),
    "count-thresholds": _amount(4, lambda x: (x[:3] > 0).all(axis=0) + (x[3] > 2), 0.4, visits),
    "rare-flag-parity": _classes(4, _odd, 0.05, rare_flags),
    "skewed-parity": _classes(3, partial(_odd, cut=1.0), 0.05, skewed),
    "skewed-product": _amount(4, lambda x: x[0] * x[1] + x[2] * x[3], 1.0, skewed),
    "heavy-products": _amount(5, lambda x: x[0] * x[1] + x[2] * x[3] + abs(x[4]), 1, heavy_tailed),
    "product-classes": _classes(6, lambda x: x[0] * x[1] + x[2] * x[3] > x[4] * x[5], 0.05),
    "switch": _amount(3, lambda x: np.where(x[0] > 0, x[1], -x[1]) + (x[2] > 1), 0.5),
    "curves-chained": _amount(5, _curves, 1.0, chained, None, True),
    "steps-in-blocks": _amount(5, _steps, 0.5, correlated, None, True),
    "parity-chained": _classes(3, _odd, 0.05, chained, None, True),
    "products-in-blocks": _amount(
        4, lambda x: x[0] * x[1] + x[2] * x[3], 1, correlated, None, True
    ),
    **{f"sign-parity-{size}": _classes(size, _odd, 0.05) for size in range(2, 7)},
    **{f"flag-parity-{size}": _classes(size, _odd, 0.05, flags) for size in range(2, 7)},
}
RELATION_KINDS = (*RELATIONS, "madelon")


def relation(kind, seed, n_columns=30):
    """A source whose target depends on a few columns, at random places among `n_columns`."""
    rng = _generator(kind, seed, 0)
    rule = _madelon(rng) if kind == "madelon" else RELATIONS[kind]
    places = rng.permutation(n_columns)

    def sample(rng, n):
        if rule.jointly:
            X = rule.columns(rng, n, n_columns)
            return X, rule.target(X[:, places[: rule.size]].T, rng)
        true = rule.columns(rng, n, rule.size)
        others = (rule.others or rule.columns)(rng, n, n_columns - rule.size)
        X = np.empty((n, n_columns))
        X[:, places] = np.hstack([true, others])
        return X, rule.target(true.T, rng)

    true_columns = tuple(sorted(places[: rule.size].tolist()))
    return Source(kind, seed, rule.task, true_columns, sample)


def _madelon(rng, size=5):
    """A cluster at each corner of a cube, with half of the corners in each class."""
    labels = rng.permutation(2**size) % 2

    def clusters(rng, n, p):
        return rng.choice([-1.0, 1.0], size=(n, p)) + 0.5 * rng.normal(size=(n, p))

    def label(x):
        return labels[2 ** np.arange(size) @ (x > 0)]

    return _classes(size, label, 0.02, clusters, normal)


def contaminated(source):
    """The source with 2% of its cells wild or coded -999, and 1% of its amounts far too large."""

    def sample(rng, n):
        X, y = source.sample(rng, n)
        wild = np.where(rng.random(X.shape) < 0.5, -999, 1_000 * rng.standard_cauchy(X.shape))
        if source.task == "regress":
            y = np.where(rng.random(n) < 0.01, 100 * y, y)
        return np.where(rng.random(X.shape) < 0.02, wild, X), y

    return replace(source, sample=sample)


def echoed(source, strength=0.9):
    """The source with two noisy copies of each true column, in place of irrelevant ones."""
    originals = list(source.true_columns) * 2

    def sample(rng, n):
        X, y = source.sample(rng, n)
        copies = np.setdiff1d(np.arange(X.shape[1]), originals)[: len(originals)]
        blur = X[:, originals].std(axis=0) * rng.normal(size=(n, len(originals)))
        X[:, copies] = strength * X[:, originals] + np.sqrt(1 - strength**2) * blur
        return X, y

    return replace(source, sample=sample)


# Noise

_TARGETS = {
    "amount": lambda rng, n: rng.normal(size=n),
    "skewed amount": lambda rng, n: rng.lognormal(0, 2, size=n),
    "mostly zero": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.1),
    "two classes": lambda rng, n: rng.permutation(n) % 2,
    "rare class": lambda rng, n: (rng.permutation(n) < max(5, n // 25)).astype(int),
    "ten classes": lambda rng, n: rng.permutation(n) % 10,
}

# Columns, target, rows, width.
NOISES = {
    "normal": (normal, "amount", 500, 30),
    "two-classes": (normal, "two classes", 500, 30),
    "ten-classes": (uniform, "ten classes", 300, 20),
    "flags": (flags, "two classes", 400, 30),
    "mixed": (mixed, "mostly zero", 400, 30),
    "skewed": (skewed, "skewed amount", 300, 30),
    "correlated": (partial(correlated, strength=0.9), "amount", 300, 30),
    "imbalanced": (mixed, "rare class", 500, 30),
    "imbalanced-counts": (counts, "rare class", 300, 40),
    "few-rows": (normal, "two classes", 30, 10),
    "narrow": (mixed, "amount", 200, 3),
    "wide": (normal, "two classes", 60, 2_000),
}
NOISE_KINDS = tuple(NOISES)


def noise(kind, seed):
    """A source of independent rows whose target depends on no column."""
    columns, target, n_rows, n_columns = NOISES[kind]

    def sample(rng, n):
        return columns(rng, n, n_columns), _TARGETS[target](rng, n)

    return Source(kind, seed, "classify" if "class" in target else "regress", (), sample, n_rows)


# Rows that are not independent


def walks(rng, n, p):
    return rng.normal(size=(n, p)).cumsum(axis=0)


def sluggish(rng, n, p):
    return lfilter([1], [1, -0.95], rng.normal(size=(n, p)), axis=0)


def trends(rng, n, p):
    return np.linspace(0, 4, n)[:, None] * rng.normal(size=p) + rng.normal(size=(n, p))


def seasons(rng, n, p):
    """Cycles of unrelated lengths."""
    phases = np.arange(n)[:, None] / rng.uniform(n / 40, n / 4, p) + rng.uniform(0, 7, p)
    return 2 * np.sin(phases) + rng.normal(size=(n, p))


def regimes(rng, n, p):
    """Levels that jump now and then."""
    jumps = rng.normal(size=(n, p)) * (rng.random((n, p)) < 0.02)
    return jumps.cumsum(axis=0) + 0.3 * rng.normal(size=(n, p))


def drifting_counts(rng, n, p):
    return rng.poisson(np.exp(1 + sluggish(rng, n, p) / 4)).astype(float)


# Columns and target alike, task, rows, width.
SERIES = {
    "walks": (walks, "regress", 500, 20),
    "short-walks": (walks, "regress", 120, 8),
    "walk-classes": (walks, "classify", 500, 20),
    "sluggish": (sluggish, "regress", 400, 15),
    "sluggish-classes": (sluggish, "classify", 400, 15),
    "trends": (trends, "regress", 300, 10),
    "seasons": (seasons, "regress", 400, 12),
    "regimes": (regimes, "regress", 400, 12),
    "counts": (drifting_counts, "regress", 400, 12),
}
SERIES_KINDS = tuple(SERIES)


def series(kind, seed):
    """A source of daily rows, in order, whose columns and target all drift on their own."""
    columns, task, n_rows, n_columns = SERIES[kind]

    def sample(rng, n):
        return columns(rng, n, n_columns), _as_task(columns(rng, n, 1)[:, 0], task)

    def dates(n):
        return pl.Series("date", np.datetime64("2020-01-01") + np.arange(n))

    return Source(kind, seed, task, (), sample, n_rows, dates)


# Columns, task, subjects, rows for each, width.
SUBJECTS = {
    "amounts": (normal, "regress", 40, 8, 20),
    "classes": (normal, "classify", 40, 8, 20),
    "few-subjects": (normal, "classify", 12, 25, 10),
    "pairs": (mixed, "regress", 150, 2, 18),
    "skewed": (skewed, "regress", 30, 10, 15),
    "wide": (normal, "classify", 24, 4, 200),
}
SUBJECT_KINDS = tuple(SUBJECTS)


def subjects(kind, seed):
    """A source of repeated measurements. A subject's columns tell who it is, and nothing else."""
    columns, task, n_subjects, repeats, n_columns = SUBJECTS[kind]

    def sample(rng, n):
        who = np.arange(n) // repeats
        X = columns(rng, who[-1] + 1, n_columns)[who] + 0.3 * rng.normal(size=(n, n_columns))
        y = _as_task(rng.normal(size=who[-1] + 1), task)[who]
        return X, y + 0.3 * rng.normal(size=n) if task == "regress" else y

    def names(n):
        return pl.Series("subject", [f"s{row // repeats}" for row in range(n)])

    return Source(kind, seed, task, (), sample, n_subjects * repeats, names)


def _as_task(amounts, task):
    return (amounts > np.median(amounts)).astype(int) if task == "classify" else amounts
