"""PCA beside scikit-learn's default solver, on tall, wide and sparse matrices.

    python benchmarks/shapes.py [--only dense sparse 20000x5000] [--threads 1]

Each cell is `PCA(k).fit_transform`, the best of two. The error is the largest relative difference
of a variance from float64 ARPACK's or LAPACK's.
"""

import argparse
import time

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.decomposition import PCA as ScikitPCA
from threadpoolctl import threadpool_limits

import lowdim
from lowdim._blocks.threads import threads

# How fast the deviations of 100 factors fall with their rank; even noise is added to them.
SPECTRA = {"fast": 0.7, "slow": 0.1}
# Rows, columns, cells in a row if sparse, and the counts of components.
SHAPES = [
    (100, 200_000, None, (2, 50)),
    (1_000, 50_000, None, (10, 200)),
    (3_000, 20_000, None, (2, 50)),
    (2_000, 2_000, None, (2, 50)),
    (8_000, 4_000, None, (2, 200)),
    (20_000, 5_000, None, (10, 50)),
    (50_000, 1_536, None, (2, 200)),
    (100_000, 300, None, (2, 50)),
    (1_000_000, 20, None, (2, 10)),
    (1_000, 100_000, 1_000, (2, 50)),
    (5_000, 20_000, 100, (10, 200)),
    (50_000, 20_000, 500, (2, 50)),
    (200_000, 1_000, 20, (2, 50)),
]


def dense_rows(count, width, fall, rng):
    scores = rng.standard_normal((count, 100), np.float32) * np.arange(1, 101, dtype="f4") ** -fall
    X = scores @ rng.standard_normal((100, width), np.float32)
    X += 0.5 * rng.standard_normal(X.shape, np.float32)
    return X


def sparse_rows(count, width, cells, fall, rng):
    """Counts of words: each row takes half from one of 100 topics, and half from all alike."""
    weights = np.arange(1, 101) ** (-2 * fall)
    topics = rng.choice(100, (count, 1), p=weights / weights.sum())
    ranks = (width * rng.random((count, cells)) ** 3).astype(np.int32)
    vocabularies = np.array([rng.permutation(width) for _ in range(100)], np.int32)
    words = np.where(rng.random(ranks.shape) < 0.5, vocabularies[topics, ranks], ranks)
    starts = np.arange(count + 1, dtype=np.int32) * cells
    X = sparse.csr_array((np.ones(words.size, np.float32), words.ravel(), starts), (count, width))
    X.sum_duplicates()
    return X


def exact_variances(X, k):
    X = X.astype(float)
    mean = X.mean(axis=0)
    if sparse.issparse(X):
        scatter = LinearOperator(
            (len(mean),) * 2, lambda v: X.T @ (X @ v) - X.shape[0] * (mean @ v) * mean, dtype=float
        )
        squares = eigsh(scatter, k, tol=1e-8, return_eigenvectors=False)
    else:
        X -= mean
        squares = linalg.eigvalsh(X.T @ X if len(X) > len(mean) else X @ X.T)
    return np.sort(squares)[::-1][:k] / (X.shape[0] - 1)


def timed(model, X, clock):
    times = []
    for _ in range(2):
        start = clock()
        model.fit_transform(X)
        times.append(clock() - start)
    return min(times), model.explained_variance_


def run_shape(count, width, cells, sizes, options):
    """Print a line for each spectrum and size, and yield how many times as fast lowdim is."""
    clock = time.process_time if options.threads == 1 else time.perf_counter
    for spectrum, fall in SPECTRA.items():
        rng = np.random.default_rng(0)
        X = (
            sparse_rows(count, width, cells, fall, rng)
            if cells
            else dense_rows(count, width, fall, rng)
        )
        X = X.astype(options.dtype, copy=False)
        exact = None if options.unchecked else exact_variances(X, max(sizes))
        for k in sizes:
            with threads(options.threads):
                ours = timed(lowdim.PCA(k), X, clock)
            theirs = timed(ScikitPCA(k, random_state=0), X, clock)
            errors = [
                "" if exact is None else f"{np.abs(variances / exact[:k] - 1).max():.0e}"
                for _, variances in (ours, theirs)
            ]
            shape = f"{'sparse ' if cells else ''}{count:,} × {width:,}"
            times = f"{ours[0]:.2f} | {theirs[0]:.2f} | {theirs[0] / ours[0]:.1f}"
            print(f"| {shape} | {spectrum} | {k} | {times} | {' | '.join(errors)} |", flush=True)
            yield theirs[0] / ours[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", default=["dense", "sparse"], help="kinds or shapes")
    parser.add_argument("--threads", type=int, help="with 1, the time is the processor's")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--unchecked", action="store_true", help="skip the slow exact solution")
    options = parser.parse_args()
    print("| Shape | Spectrum | k | lowdim s | scikit-learn s | × lowdim | Error | Its error |")
    print("| --- " * 8 + "|")
    with threadpool_limits(options.threads):
        ratios = [
            ratio
            for count, width, cells, sizes in SHAPES
            if {"sparse" if cells else "dense", f"{count}x{width}"} & set(options.only)
            for ratio in run_shape(count, width, cells, sizes, options)
        ]
    print(f"Least {min(ratios):.2f}, geometric mean {np.exp(np.log(ratios).mean()):.2f}")


if __name__ == "__main__":
    main()
