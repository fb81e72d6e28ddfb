"""Seeded tables whose target depends on no column: noise, series and repeated subjects."""

from functools import partial

import numpy as np
import polars as pl
from scipy.signal import lfilter
from sources import Source, correlated, counts, flags, mixed, normal, skewed, uniform

# Independent rows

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
