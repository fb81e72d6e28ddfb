"""Run lowdim and its peers side by side, each in its own process, under one judge.

    python benchmarks/run.py [--data MNIST_FOLDER] [--work NAME ...] [--only LIBRARY ...]

The time is that of fitting, without imports or loading; the memory is the process's peak.
"""

import argparse
import shutil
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
from sklearn.neighbors import KNeighborsClassifier


@dataclass(frozen=True)
class Work:
    data: str
    method: str = "tsne"
    dimensions: int = 2
    metric: str = "euclidean"
    libraries: tuple[str, ...] = tuple(contenders.LIBRARIES["tsne"])


UMAPS = tuple(contenders.LIBRARIES["umap"])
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
    "umap-mnist-70k": Work("mnist-70k", "umap", libraries=UMAPS),
    "umap-fashion-70k": Work("fashion-70k", "umap", libraries=UMAPS),
    "umap-mnist-10k": Work("mnist-10k", "umap", libraries=UMAPS),
    "umap-tokens": Work("tokens", "umap", metric="cosine", libraries=UMAPS[:2]),
    "umap-knot": Work("knot", "umap", libraries=UMAPS[:2]),
    "umap-5d": Work("mnist-70k", "umap", dimensions=5, libraries=UMAPS[:2]),
    "umap-place": Work("mnist-70k", "place", libraries=UMAPS[:2]),
    "umap-1m": Work("mnist-1m", "umap", libraries=UMAPS[:1]),
    "pca-float32": Work("mnist-pixels", "pca", 50, libraries=("lowdim", "scikit-learn")),
    "pca-uint8": Work("mnist-bytes", "pca", 50, libraries=("lowdim", "scikit-learn")),
}


def map_scorer(X, work, _):
    judge = Judge(X, work.metric, with_kl=work.method == "tsne")

    def score(Y):
        kl, recall = judge.score(Y)
        kept = f"recall {recall:.3f}, triplets {judge.triplet_accuracy(Y):.3f}"
        return kept if np.isnan(kl) else f"KL {kl:.3f}, {kept}"

    return score


def place_scorer(X, work, folder):
    """How often a placed row's ten nearest training rows on the map vote for its own digit."""
    digits, cut = datasets.mnist_digits(folder), -contenders.PLACED_ROWS

    def score(Y):
        voter = KNeighborsClassifier(10).fit(Y[:cut], digits[:cut])
        return f"right {voter.score(Y[cut:], digits[cut:]):.3f}"

    return score


def pca_scorer(X, work, _):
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
    scorer = {"pca": pca_scorer, "place": place_scorer}.get(work.method, map_scorer)
    score = scorer(X, work, arguments.data)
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
        if arguments.keep:
            shutil.copy(output, arguments.keep / f"{name}-{library}.npz")
        ours = seconds if library == "lowdim" else ours
        figures = f"{seconds:.2f} | {seconds / ours:.1f} | {peak / 1e6:,.0f} | {quality}"
        print(f"| {name} | {library} | {figures} |", flush=True)


def main():
    libraries = sorted({name for names in contenders.LIBRARIES.values() for name in names})
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="MNIST's IDX files; else it comes from OpenML")
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--only", nargs="+", choices=libraries, default=libraries)
    parser.add_argument("--limit", type=float, default=420, help="seconds for each contender")
    parser.add_argument("--keep", type=Path, help="a folder to save the maps in, to look at")
    arguments = parser.parse_args()
    print("| Work | Library | Seconds | × lowdim | Peak MB | Quality |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.work:
            run_work(name, arguments, Path(scratch))


if __name__ == "__main__":
    main()
