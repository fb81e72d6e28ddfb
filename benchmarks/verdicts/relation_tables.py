"""Seeded tables whose target depends on a few known columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sources import (
    Source,
    chained,
    correlated,
    flags,
    heavy_tailed,
    mixed,
    normal,
    rare_flags,
    ratings,
    seeded,
    skewed,
    uniform,
    visits,
)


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
    rng = seeded(kind, seed, 0)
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
