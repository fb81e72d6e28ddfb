"""How often clusters are invented and how well real ones are found, beside igraph's Leiden.

python benchmarks/verdicts/clusters.py [--tables 100] [--first-seed 0] [--mnist FOLDER]

docs/trust.md has the main rates. The rest, with `--first-seed 5000` and one thread, follow. Tables
without groups have 60 to 20,000 rows and 1 to 2,000 columns. The verdict says that there may be
clusters in 0 to 2% of most kinds, 5% of skewed ones, 9% of uniform ones, 17% of those with
outliers, 30% of curves, 50% of moving peaks, 52% of random walks and 66% of sheets.

With groups, these are the median count and the mean adjusted Rand index of five seeds:

                                          lowdim     Leiden
Digits                                    12 (0.88)  12 (0.88)
MNIST, 70,000 × 50                        11 (0.89)  13 (0.85)
15 nested groups                          15 (1.00)  15 (1.00)
Wine                                       3 (0.80)   3 (0.81)
Iris                                       2 (0.57)   5 (0.51)
Two moons of 300 rows                      2 (0.80)  10 (0.21)
Two moons of 2,000 rows                    2 (1.00)  19 (0.11)
Groups of 30 and 60 beside one of 10,000   3 (1.00)  14 (0.00)
Three latent classes in 9 flags            3 (0.99)   9 (0.56)
Eight types of cell in 2,000 genes         8 (0.99)   7 (0.99)

Given the neighbours, MNIST takes 0.46 of Leiden's processor time, and small or very wide tables up
to 23 times Leiden's. In separate runs, 100,000 shifted and turned MNIST digits gave 6 clusters to
Leiden's 14, and clustering a million rows of 50 columns added 30% to t-SNE's processor time.
"""

import argparse
import random
import runpy
import time
from pathlib import Path

import igraph
import numpy as np
from cluster_tables import GROUPS, NO_GROUPS, no_groups
from sklearn.metrics import adjusted_rand_score

from lowdim._clusters.find import NEIGHBORS, find_clusters
from lowdim._clusters.neighbors import nearest_others


def ours(X, neighbors, seed):
    return find_clusters(X, neighbors, seed=seed).labels


def leiden(X, neighbors, seed):
    """By modularity on the undirected neighbour graph."""
    igraph.set_random_number_generator(random.Random(seed))
    starts = np.repeat(np.arange(len(neighbors)), neighbors.shape[1])
    graph = igraph.Graph(len(neighbors), np.column_stack([starts, neighbors.ravel()])).simplify()
    return np.array(graph.community_leiden("modularity").membership)


def run_both(X, seed):
    """The labels and CPU seconds of lowdim and of Leiden, given the same neighbours."""
    neighbors = nearest_others(X, NEIGHBORS, seed)
    outcomes = []
    for method in (ours, leiden):
        start = time.process_time()
        outcomes.append((method(X, neighbors, seed), time.process_time() - start))
    return outcomes


def print_false_splits(seeds):
    """A split is sure if the verdict calls its gaps real. A near miss hedges a right verdict."""
    print("| No groups | Tables | lowdim splits | and is sure | Near misses | Leiden splits |")
    print("| --- " * 6 + "|")
    for kind in NO_GROUPS:
        outcomes = []
        for seed in seeds:
            X = no_groups(kind, seed)
            neighbors = nearest_others(X, NEIGHBORS, seed)
            found = find_clusters(X, neighbors, seed=seed)
            split, doubts = found.supported > 1, found.doubts
            sure = split and not (doubts.narrow_gap or doubts.series)
            near = doubts.near_miss and not split
            outcomes.append((split, sure, near, leiden(X, neighbors, seed).max() > 0))
        rates = " | ".join(f"{rate:.1%}" for rate in np.mean(outcomes, axis=0))
        print(f"| {kind} | {len(seeds)} | {rates} |", flush=True)


def print_recovery(seeds, mnist_folder=None):
    """The median count of clusters, the mean and least adjusted Rand index, and CPU time."""
    tables = dict(GROUPS)
    if mnist_folder:
        datasets = runpy.run_path(str(Path(__file__).parents[1] / "datasets.py"))
        mnist = datasets["load"]("mnist-70k", mnist_folder), datasets["mnist_digits"](mnist_folder)
        tables["MNIST 70,000 × 50"] = lambda _: mnist
    print("| Groups | lowdim | Leiden | Time / Leiden's |\n| --- | --- | --- | --- |")
    for name, make in tables.items():
        figures = []
        for seed in seeds:
            X, truth = make(np.random.default_rng(seed))
            runs = run_both(X, seed)
            figures.append([(y.max() + 1, adjusted_rand_score(truth, y), s) for y, s in runs])
        counts, scores, seconds = np.array(figures).T
        cells = [
            f"{np.median(count):.0f} ({score.mean():.2f}, least {score.min():.2f})"
            for count, score in zip(counts, scores, strict=True)
        ]
        ratio = seconds[0].sum() / seconds[1].sum()
        print(f"| {name} | {cells[0]} | {cells[1]} | {ratio:.2f} |", flush=True)


def main(tables=100, first_seed=0, mnist_folder=None):
    """Print both tables, with `tables` tables of each kind that has no groups."""
    print_false_splits(range(first_seed, first_seed + tables))
    print()
    print_recovery(range(first_seed, first_seed + 5), mnist_folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--mnist", help="the folder of MNIST's IDX files")
    options = parser.parse_args()
    main(options.tables, options.first_seed, options.mnist)
