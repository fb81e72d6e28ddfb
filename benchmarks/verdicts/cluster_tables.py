"""Seeded tables whose groups are known: none at all, or planted ones."""

import numpy as np
from scipy import sparse, special
from sklearn import datasets

ROWS = (60, 100, 200, 400, 800, 2_000, 5_000, 20_000)
COLUMNS = (1, 2, 3, 5, 8, 15, 30, 60, 200, 2_000)


def standardised(X):
    deviations = X.std(axis=0)
    return (X - X.mean(axis=0)) / np.where(deviations > 0, deviations, 1)


def normal(random, n_rows, width, correlated):
    """Standard normal columns: independent, or sharing factors, or each leaning on the last."""
    Z = random.normal(size=(n_rows, width))
    if not correlated:
        return Z
    if random.random() < 1 / 3:
        lean = random.uniform(0.4, 0.8)
        for column in range(1, width):
            Z[:, column] = lean * Z[:, column - 1] + np.sqrt(1 - lean**2) * Z[:, column]
        return Z
    loadings = random.normal(size=(random.choice([1, 2, 5]), width))
    loadings /= np.linalg.norm(loadings, axis=0)
    shared = random.uniform(0.2, 0.6)
    factors = random.normal(size=(n_rows, len(loadings)))
    return np.sqrt(shared) * factors @ loadings + np.sqrt(1 - shared) * Z


def curve(random, Z):
    """A line, arc, circle, wave, spiral or helix in a random plane or space, with noise."""
    t = random.random(len(Z))
    angle = 2 * np.pi * t
    shapes = [
        [4 * t],
        [np.cos(angle / 2), np.sin(angle / 2)],
        [np.cos(angle), np.sin(angle)],
        [angle, np.sin(2 * angle)],
        [(0.5 + t) * np.cos(1.5 * angle), (0.5 + t) * np.sin(1.5 * angle)],
        [np.cos(2 * angle), np.sin(2 * angle), 3 * t],
    ]
    shapes = [shape for shape in shapes if len(shape) <= Z.shape[1]]
    shape = np.array(shapes[random.integers(len(shapes))]).T
    frame = np.linalg.qr(random.normal(size=(Z.shape[1], shape.shape[1]))).Q
    return shape @ frame.T + Z * random.choice([0.005, 0.03, 0.1]) / max(1, Z.shape[1] / 50) ** 0.5


def sheet(random, Z):
    """A rolled or folded sheet in three columns."""
    make = random.choice([datasets.make_swiss_roll, datasets.make_s_curve])
    return make(len(Z), noise=0.05, random_state=random.integers(2**31))[0]


def flags(random, Z):
    return (random.choice([0, 0.7]) * random.normal(size=Z.shape[1]) < Z).astype(float)


def ratings(random, Z):
    return np.clip(np.round(3 + random.normal(0, 0.4, Z.shape[1]) + 1.1 * Z), 1, 5)


def counts(random, Z):
    rates = random.lognormal(-2, 1, Z.shape[1]) * np.exp(0.5 * Z)
    X = random.poisson(rates).astype(float)
    return sparse.csr_array(np.log1p(X) if random.random() < 0.5 else X)


def one_hot(random, Z):
    levels = random.integers(2, 7, min(Z.shape[1], 300))
    codes = (special.ndtr(Z[:, : len(levels)]) * levels).astype(int)
    return np.hstack([np.eye(n)[code] for n, code in zip(levels, codes.T, strict=True)])


def duplicated(random, Z):
    return Z[random.integers(len(Z) // random.choice([2, 5, 20]), size=len(Z))]


def zero_inflated(random, Z):
    amounts = np.exp(random.uniform(0.3, 1) * Z)
    return amounts * (random.random(Z.shape) > random.uniform(0.1, 0.8, Z.shape[1]))


def outliers(random, Z):
    Z[:5] *= 10 ** random.uniform(1, 4, (5, 1))
    Z[5:8, 0] = 999
    return Z


def mixed(random, Z):
    kinds = (flags, ratings, zero_inflated, NO_GROUPS["gaussian"])
    parts = np.array_split(Z, len(kinds), axis=1)
    return standardised(np.hstack([kind(random, p) for kind, p in zip(kinds, parts, strict=True)]))


def derived(random, Z):
    """Amounts beside a flag, a rounded copy or one-hot bands that were made from the first."""
    first = Z[:, :1]
    bands = np.digitize(first[:, 0], [-0.6, 0.6])
    made = [first > random.uniform(-1, 1), np.round(first), np.eye(3)[bands]][random.integers(3)]
    X = np.hstack([Z, made])
    return standardised(X) if random.random() < 0.5 else X


def uneven_steps(random, Z):
    """Powers of two, or amounts to one significant figure."""
    if random.random() < 0.5:
        return 2 ** np.round(4 + random.uniform(0.7, 2) * Z)
    amounts = np.exp(random.uniform(2, 5) + random.uniform(0.4, 1) * Z)
    units = 10 ** np.floor(np.log10(amounts))
    return np.round(amounts / units) * units


def heaped(random, Z):
    """Ages, of which some were given to the nearest five or ten."""
    units = random.choice([1, 5, 10], Z.shape, p=random.dirichlet([2, 1, 2]))
    return np.round((45 + 12 * Z) / units) * units


def filled_flags(random, Z):
    X = flags(random, Z)
    return standardised(np.where(random.random(X.shape) < random.uniform(0.05, 0.4), X.mean(0), X))


def repeated_rounded(random, Z):
    """At least 30 rounded rows, copied evenly or drawn again and again."""
    count = max(30, len(Z) // random.choice([2, 5, 20]))
    rows = (
        np.arange(len(Z)) % count if random.random() < 0.5 else random.integers(count, size=len(Z))
    )
    return np.round(Z * random.choice([1, 3, 10]))[rows]


def moving_peak(random, Z):
    """Spectra of 50 or more wavelengths with one peak, whose place varies."""
    places = random.uniform(0.2, 0.8, (len(Z), 1))
    offsets = np.linspace(0, 1, np.clip(Z.shape[1], 50, 200)) - places
    X = np.exp(-0.5 * (offsets / random.choice([0.03, 0.06, 0.12])) ** 2)
    return X + random.normal(0, random.choice([0.002, 0.02, 0.1]), X.shape)


# Each turns normal columns into a table of one cloud.
NO_GROUPS = {
    "gaussian": lambda random, Z: Z * random.lognormal(0, random.choice([0, 1]), Z.shape[1]),
    "skewed": lambda random, Z: np.exp(random.uniform(0.5, 1.5) * Z),
    "heavy-tailed": lambda random, Z: (
        Z / np.sqrt(random.chisquare(random.choice([2, 3]), (len(Z), random.choice([1, len(Z.T)]))))
    ),
    "uniform": lambda random, Z: special.ndtr(Z),
    "curve": curve,
    "flags": flags,
    "ratings": ratings,
    "sparse counts": counts,
    "one-hot": one_hot,
    "duplicated rows": duplicated,
    "zero-inflated": zero_inflated,
    "rounded": lambda random, Z: np.round(Z * random.choice([0.7, 2, 10])),
    "outliers": outliers,
    "standardised mix": mixed,
    "standardised counts": lambda random, Z: standardised(counts(random, Z).toarray()),
    "sheet": sheet,
    "derived columns": derived,
    "uneven steps": uneven_steps,
    "heaped": heaped,
    "filled flags": filled_flags,
    "repeated rounded rows": repeated_rounded,
    "moving peak": moving_peak,
    "random walk": lambda random, Z: np.cumsum(Z, axis=0),
}


def no_groups(kind, seed, most_cells=400_000):
    """A table of a random shape. Odd seeds give correlated columns."""
    random = np.random.default_rng([seed, list(NO_GROUPS).index(kind)])
    shapes = [(n, width) for n in ROWS for width in COLUMNS if n * width <= most_cells]
    odds = np.array([min(1, 2_000 / n) for n, _ in shapes])
    n_rows, width = random.choice(shapes, p=odds / odds.sum())
    return NO_GROUPS[kind](random, normal(random, n_rows, width, seed % 2))


def blobs(random, sizes, centres):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    return centres[truth] + random.normal(size=(len(truth), centres.shape[1])), truth


def nested(random):
    """Five families of three groups, of 100 to 2,000 rows."""
    centres = np.repeat(random.normal(0, 3, (5, 50)), 3, axis=0) + random.normal(0, 0.7, (15, 50))
    return blobs(random, random.permutation(np.geomspace(100, 2_000, 15).astype(int)), centres)


def latent_classes(random, width, slip):
    truth = random.integers(3, size=1_500)
    patterns = np.arange(width) % 3 == np.arange(3)[:, None]
    return (patterns[truth] ^ (random.random((len(truth), width)) < slip)).astype(float), truth


def categories(random):
    """Four classes, each with a favourite among the four answers to twelve questions."""
    truth = random.integers(4, size=1_200)
    favourites = np.array([random.permutation(4) for _ in range(12)]).T[truth]
    answers = np.where(
        random.random((1_200, 12)) < 0.65, favourites, random.integers(4, size=(1_200, 12))
    )
    return np.eye(4)[answers].reshape(1_200, -1), truth


def cells(random):
    """Log-normalised counts of 2,000 genes in eight types of cell, the rarest 2% of them."""
    truth = np.repeat(np.arange(8), [1_000, 700, 500, 300, 200, 150, 90, 60])
    raised = np.where(random.random((8, 2_000)) < 0.05, random.uniform(2, 6, (8, 2_000)), 1)
    rates = (random.lognormal(-1.5, 1.2, 2_000) * raised)[truth]
    depths = random.lognormal(0, 0.35, (len(truth), 1))
    X = random.poisson(rates * depths * random.gamma(3, 1 / 3, rates.shape))
    return sparse.csr_array(np.log1p(X / X.sum(axis=1, keepdims=True) * 1_000)), truth


def flagged_blobs(random):
    """Three groups, beside flags of which one is the mark of a group and two are noise."""
    X, truth = blobs(random, [300, 200, 100], 7 * np.eye(3, 4))
    return standardised(np.column_stack([X, truth == 1, random.random((600, 2)) < 0.5])), truth


def stacked(*parts):
    truth = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return np.vstack(parts).astype(float), truth


def bundled(load, scale=standardised):
    X, truth = load(return_X_y=True)
    return scale(X), truth


def shape(make, random, n_rows, **options):
    return make(n_rows, noise=0.05, random_state=random.integers(2**31), **options)


# Each gives a table and its true groups.
GROUPS = {
    "digits": lambda random: bundled(datasets.load_digits, np.asarray),
    "15 nested groups": nested,
    "wine": lambda random: bundled(datasets.load_wine),
    "iris": lambda random: bundled(datasets.load_iris),
    "moons, 300": lambda random: shape(datasets.make_moons, random, 300),
    "moons, 2,000": lambda random: shape(datasets.make_moons, random, 2_000),
    "rings, 1,000": lambda random: shape(datasets.make_circles, random, 1_000, factor=0.5),
    "three groups of 20": lambda random: blobs(random, [20] * 3, 7 * np.eye(3, 5)),
    "4 deviations apart, 2 columns": lambda random: blobs(random, [1_000] * 2, 2.83 * np.eye(2)),
    "4 deviations apart, 20 columns": lambda random: blobs(
        random, [1_000] * 2, 2.83 * np.eye(2, 20)
    ),
    "30 and 60 beside 10,000": lambda random: blobs(random, [10_000, 60, 30], 6 * np.eye(3, 10)),
    "latent classes, 9 flags": lambda random: latent_classes(random, 9, 0.05),
    "latent classes, 30 flags": lambda random: latent_classes(random, 30, 0.2),
    "latent classes, categories": categories,
    "groups beside flags": flagged_blobs,
    "single cells": cells,
    "300 rows of zeros beside amounts": lambda random: stacked(
        np.zeros((300, 5)), random.normal(100, 10, (700, 5))
    ),
    "300 rows of zeros beside counts": lambda random: stacked(
        np.zeros((300, 5)), random.poisson(100, (700, 5))
    ),
    "counts of 0.2 and of 50": lambda random: stacked(
        random.poisson(0.2, (300, 5)), random.poisson(50, (700, 5))
    ),
    "exact patterns of 9 flags": lambda random: latent_classes(random, 9, 0),
}
