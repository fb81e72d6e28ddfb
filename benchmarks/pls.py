"""PLS beside scikit-learn's PLSRegression, on a tall table and on a few wide spectra.

    python benchmarks/pls.py [--threads 1]

Each cell is the best of several fits. The difference is the largest between the two predictions.
"""

import argparse
import time

import numpy as np
from shapes import SPECTRA, dense_rows
from sklearn.cross_decomposition import PLSRegression
from threadpoolctl import threadpool_limits

from lowdim import PLS
from lowdim._blocks.threads import threads

# Rows, columns, and how often to fit.
SHAPES = [(100_000, 500, 2), (60, 2_000, 50)]
SIZES = (2, 10, 20)


def timed(model, X, y, repeats, clock):
    times = []
    for _ in range(repeats):
        start = clock()
        model.fit(X, y)
        times.append(clock() - start)
    return min(times), model.predict(X[:1000])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, help="with 1, the time is the processor's")
    options = parser.parse_args()
    clock = time.process_time if options.threads == 1 else time.perf_counter
    print("| Shape | k | lowdim s | scikit-learn s | × lowdim | Difference |")
    print("| --- " * 6 + "|")
    for count, width, repeats in SHAPES:
        rng = np.random.default_rng(0)
        X = dense_rows(count, width, SPECTRA["fast"], rng).astype(float)
        y = X @ rng.standard_normal(width) / width**0.5 + rng.standard_normal(count)
        for k in SIZES:
            with threads(options.threads):
                ours, predicted = timed(PLS(k), X, y, repeats, clock)
            with threadpool_limits(options.threads):
                theirs, expected = timed(PLSRegression(k), X, y, repeats, clock)
            times = f"{ours:.3g} | {theirs:.3g} | {theirs / ours:.1f}"
            difference = np.abs(predicted - expected).max()
            print(f"| {count:,} × {width:,} | {k} | {times} | {difference:.0e} |", flush=True)


if __name__ == "__main__":
    main()
