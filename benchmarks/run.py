"""Run lowdim and its peers side by side, each in its own process, under one judge.

    python benchmarks/run.py [--data MNIST_FOLDER] [--work NAME ...] [--only LIBRARY ...]

The time is that of fitting, without imports or loading; the memory is the process's peak.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import contenders
import datasets
import joblib
import numpy as np
from judge import Judge
from other_data import MATRICES
from process import measure


@dataclass(frozen=True)
class Work:
    data: str
    method: str = "tsne"
    dimensions: int = 2
    metric: str = "euclidean"
    libraries: tuple[str, ...] = tuple(contenders.LIBRARIES["tsne"])


WORK = {
    "mnist-70k": Work("mnist-70k"),
    "mnist-10k": Work("mnist-10k"),
    "mnist-10k-3d": Work(
        "mnist-10k", dimensions=3, libraries=("lowdim", "openTSNE", "scikit-learn")
    ),
    "fashion-70k": Work("fashion-70k"),
    "mnist-2k": Work("mnist-2k"),
    "fashion-5k-cosine": Work("fashion-5k", metric="cosine"),
    "tokens": Work("tokens"),
    "knot": Work("knot"),
    "counts": Work("counts"),
    "mnist-100k": Work("mnist-100k", libraries=("lowdim",)),
    "mnist-1m": Work("mnist-1m", libraries=("lowdim",)),
    "pca-float32": Work("mnist-pixels", "pca", 50, libraries=("lowdim", "scikit-learn")),
    "pca-uint8": Work("mnist-bytes", "pca", 50, libraries=("lowdim", "scikit-learn")),
}


def map_scorer(X, work):
    judge = Judge(X, work.metric)
    return lambda Y: "KL {:.3f}, recall {:.3f}, triplets {:.3f}".format(
        *judge.score(Y), judge.triplet_accuracy(Y)
    )


def pca_scorer(X, work):
    """The largest difference from a float64 SVD's scores, each as a share of its axis's largest."""
    centred = X - X.mean(axis=0, dtype=float)
    axes = np.linalg.svd(np.linalg.qr(centred, mode="r")).Vh[: work.dimensions]
    exact = centred @ axes.T

    def score(scores):
        errors = np.abs(scores * np.sign((scores * exact).sum(axis=0)) - exact)
        return f"error {(errors / np.abs(exact).max(axis=0)).max():.0e}"

    return score


def run_work(name, arguments, scratch):
    work = WORK[name]
    X = MATRICES[work.data]() if work.data in MATRICES else datasets.load(work.data, arguments.data)
    source, output = scratch / "input.joblib", scratch / "output.npz"
    joblib.dump(X, source)
    score = (pca_scorer if work.method == "pca" else map_scorer)(X, work)
    ours = np.nan
    for library in (library for library in work.libraries if library in arguments.only):
        job = [work.method, library, work.dimensions, work.metric, source, output]
        try:
            _, peak = measure([sys.executable, contenders.__file__, *job], arguments.limit)
        except RuntimeError as failure:
            print(f"| {name} | {library} | {failure} | | | |", flush=True)
            continue
        with np.load(output) as outcome:
            seconds, quality = float(outcome["seconds"]), score(outcome["reduced"])
        ours = seconds if library == "lowdim" else ours
        figures = f"{seconds:.2f} | {seconds / ours:.1f} | {peak / 1e6:,.0f} | {quality}"
        print(f"| {name} | {library} | {figures} |", flush=True)


def main():
    libraries = list(contenders.LIBRARIES["tsne"])
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="MNIST's IDX files; else it comes from OpenML")
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--only", nargs="+", choices=libraries, default=libraries)
    parser.add_argument("--limit", type=float, default=420, help="seconds for each contender")
    arguments = parser.parse_args()
    print("| Work | Library | Seconds | × lowdim | Peak MB | Quality |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.work:
            run_work(name, arguments, Path(scratch))


if __name__ == "__main__":
    main()
