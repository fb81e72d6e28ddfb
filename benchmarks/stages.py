"""Time each stage of t-SNE on MNIST 70k × 50 beside its floor.

    python benchmarks/stages.py [--data MNIST_FOLDER]

A floor is the stage's unavoidable bytes or instructions, at rates measured on this machine.
It leaves out selecting the nearest, exponentials and logarithms, laying out and gathering the
edges, and the FFTs and splines.
"""

import argparse
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

import datasets
import numpy as np
from sklearn.base import clone

from lowdim import TSNE
from lowdim._blocks.threads import map_blocks
from lowdim._neighbors.inverted_file import InvertedFile
from lowdim._tsne.forces.cpu import CpuForces
from lowdim._tsne.settings import neighbor_count

DESCENT = ["sum_forces", "move", "divergence"]
STAGES = ["neighbours", "affinities", *DESCENT, "the rest"]


def no_wait():
    """The CPU's work is done when its call returns."""


def timed(work, *arguments, wait=no_wait):
    wait()
    start = perf_counter()
    result = work(*arguments)
    wait()
    return perf_counter() - start, result


def stage_seconds(model, X, forces, wait=no_wait):
    """The rest is checking the input, finding copies, choosing the start and building cells."""
    seconds, began = Counter(), {}

    def note_start(stage, share):
        wait()
        began.setdefault(stage, perf_counter())

    def clocked(name, method):
        def call(*arguments, **options):
            note_start("descent", None)
            elapsed, result = timed(lambda: method(*arguments, **options), wait=wait)
            seconds[name] += elapsed
            return result

        return call

    with ExitStack() as patches:
        for name in DESCENT:
            patches.enter_context(patch.object(forces, name, clocked(name, getattr(forces, name))))
        total, _ = timed(clone(model).set_params(callback=note_start).fit, X, wait=wait)
    seconds["neighbours"] = began["affinities"] - began["neighbours"]
    seconds["affinities"] = began["descent"] - began["affinities"]
    seconds["the rest"] = total - seconds.total()
    return seconds


def floors(X, model, candidates, bandwidth, arithmetic, edge_share=1.0):
    """Repulsion's floor counts no interaction, as their number depends on the map: it is loose."""
    n_rows, width = X.shape
    edges, steps = n_rows * neighbor_count(model.perplexity_, n_rows), model.n_iter_
    point = 8 if model.n_components <= 2 else 16
    return {
        # A subtraction and a multiply-add for each column of each pair.
        "neighbours": 2 * n_rows * candidates * width / arithmetic,
        # An edge is eight bytes.
        "affinities": 2 * 8 * edges / bandwidth,
        "sum_forces": steps * (edge_share * 8 * edges + 2 * point * n_rows) / bandwidth,
        "move": steps * 6 * point * n_rows / bandwidth,
        "divergence": 2 * 8 * edges / bandwidth,
    }


def cpu_rates(side=2048, parts=32):
    """Bytes read a second, and multiply-adds a second, on every core."""
    blocks, square = np.ones((parts, side, side), np.float32), np.ones((side, side), np.float32)
    reading = min(timed(map_blocks, np.max, blocks)[0] for _ in range(3))
    multiplying = min(timed(map_blocks, square.__matmul__, blocks[:8])[0] for _ in range(3))
    return blocks.nbytes / reading, 8 * side**3 / multiplying


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="MNIST's IDX files; else it comes from OpenML")
    X = datasets.load("mnist-70k", parser.parse_args().data)
    model = TSNE(random_state=0).fit(X)
    seconds, rates = stage_seconds(model, X, CpuForces), cpu_rates()
    index = InvertedFile(X, manhattan=False, seed=0)
    candidates = len(X) * index.plan(neighbor_count(model.perplexity_, len(X))).share
    # A quarter of the edges are summed at every step, and the others at every fourth.
    least = floors(X, model, candidates, *rates, edge_share=0.25 + 0.75 / 4)
    print(f"{rates[0] / 1e9:.0f} GB/s, {2 * rates[1] / 1e9:.0f} GFLOP/s\n")
    print("| Stage | Seconds | Floor |\n| --- | --- | --- |")
    for stage in STAGES:
        print(f"| {stage} | {seconds[stage]:.2f} | {least.get(stage, 0):.3f} |")


if __name__ == "__main__":
    main()
