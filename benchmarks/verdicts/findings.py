"""How often the verdicts on rank, unusual rows, drivers and recall are right, on known tables.

python benchmarks/verdicts/findings.py [--tables 100]

docs/trust.md has the main rates, from `--tables 40`. Behind its ranges, these are not 100%:

Right number of components
    no factor            short 98%, skewed 98%
    one dominant factor  sparse counts 98%, contaminated 95%
Clean, with no outlier   wide and skewed 95%, heavy-tailed 98%, mixed 82%
One bad row found        short 98%, skewed 78%, wide and skewed 65%, heavy-tailed 98%
5% bad, found            short 98%, wide and skewed 90%, sparse counts 97%
20% bad, found           skewed 98%, wide and skewed 97%, flags 95%, sparse counts 93%, mixed 99%

Beside bad rows, good ones are flagged in skewed (0.03%), wide and skewed (0.56%), heavy-tailed
(0.05%), flag (0.10%) and mixed tables (0.04%). In mixed tables a lognormal column's own giant is
called unusual: a ceiling that excused it would also excuse misplaced decimal points.

t-SNE's recall on noise over the yardstick, from the 5th to the 95th percentile, is 0.91 to 1.04 for
Gaussian columns, 1.07 to 1.21 skewed, 0.91 to 1.05 heavy-tailed, 0.99 to 1.31 for ratings and 0.97
to 4.80 for flags.
"""

import argparse

import numpy as np
from finding_tables import FAULTS, KINDS, with_bad_rows
from scipy import sparse

import lowdim
from lowdim._findings.rank import count_components
from lowdim._findings.screen import Screen

# The methods were tuned on lower seeds.
FIRST_SEED = 1000
SHARES = (0, 0.05, 0.2)
NOISE = {
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "Skewed": lambda rng, shape: rng.lognormal(size=shape),
    "Heavy-tailed": lambda rng, shape: rng.standard_t(3, size=shape),
    "Ratings": lambda rng, shape: rng.integers(5, size=shape),
    "Flags": lambda rng, shape: rng.integers(2, size=shape),
}


def generators(tables):
    return [np.random.default_rng(FIRST_SEED + table) for table in range(tables)]


def prepared(X):
    """As `reduce` leaves columns in mixed units, and a sparse matrix."""
    if sparse.issparse(X):
        return X
    return (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-300)


def print_row(*cells):
    print(
        "|", " | ".join(f"{c:.0%}" if isinstance(c, float) else c for c in cells), "|", flush=True
    )


def print_header(*names):
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def right_rank(make, tables, ranks, dominant=False):
    right = []
    for rng in generators(tables):
        rank = rng.choice(ranks)
        right.append(count_components(prepared(make(rng, rank, dominant))).real_components == rank)
    return np.mean(right)


def print_rank(tables):
    print_header("Tables", "No factor", "1 to 5 factors", "2 to 5, one dominant")
    for kind, make in KINDS.items():
        cases = ([0], False), (range(1, 6), False), (range(2, 6), True)
        print_row(kind, *(right_rank(make, tables, *case) for case in cases))


def unusual_rows(X):
    return Screen(prepared(X), kept=3, one_unit=sparse.issparse(X)).unusual


def print_outliers(tables):
    found = "One bad row found", "5% bad, found", "20% bad, found"
    print_header("Tables", "Clean, with no outlier", *found, "Good rows flagged beside them")
    for kind, make in KINDS.items():
        if kind == "Contaminated":
            continue
        clean, rates, wrong = [], [], []
        for table, rng in enumerate(generators(tables)):
            X = make(rng, rng.integers(1, 6), table % 2)
            clean.append(len(unusual_rows(X)) == 0)
            for share in SHARES:
                spoilt, bad = with_bad_rows(rng, X, list(FAULTS)[table // 2 % len(FAULTS)], share)
                flagged = unusual_rows(spoilt)
                rates.append(np.isin(bad, flagged).mean())
                wrong.append(len(np.setdiff1d(flagged, bad)) / (X.shape[0] - len(bad)))
        by_share = np.reshape(rates, (-1, len(SHARES))).mean(axis=0)
        print_row(kind, np.mean(clean), *by_share, f"{np.mean(wrong):.2%}")


def print_maps_of_noise(tables):
    print_header("t-SNE of noise", "Follows no column", "Recall over the yardstick, 5% to 95%")
    for kind, draw in NOISE.items():
        silent, ratios = [], []
        for rng in generators(tables):
            shape = rng.integers(100, 500), rng.integers(4, 16)
            record = lowdim.reduce(draw(rng, shape), method="tsne")._record
            silent.append(record.drivers is None)
            ratios.append(record.scores["knn_recall"] / record.quality.noise_recall)
        print_row(
            kind, np.mean(silent), "{:.2f} to {:.2f}".format(*np.quantile(ratios, [0.05, 0.95]))
        )


def main(tables: int) -> None:
    """Print each rate, from `tables` tables of each kind."""
    print_rank(tables)
    print_outliers(tables)
    print_maps_of_noise(tables)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, default=100)
    main(parser.parse_args().tables)
