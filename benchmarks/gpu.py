"""Time each stage of t-SNE, and PCA, on a GPU: beside the CPU, and beside the stage's floor.

A floor is the stage's unavoidable bytes or instructions, at rates measured on this GPU. Totals are
warm and include transfers. Stages come from a second run, which waits for the GPU after each.
"""

import argparse
from pathlib import Path

import datasets
import numpy as np
from judge import Judge
from stages import STAGES, floors, stage_seconds, timed

from lowdim import PCA, TSNE
from lowdim._blocks.cuda import cupy, require_gpu, wait_for_gpu
from lowdim._tsne.cuda.forces import CudaForces
from lowdim._tsne.forces.cpu import CpuForces

# Each map's data, dimensions, and the seconds that it aims for on an H100.
MAPS = [("mnist-70k", 2, 1), ("mnist-70k", 3, 3), ("mnist-1m", 2, 15)]
FORCES = {"cuda": CudaForces, "cpu": CpuForces}
WARM_UP_ROWS = 20_000


def best_of_three(work, *arguments):
    return min(timed(work, *arguments, wait=wait_for_gpu)[0] for _ in range(3))


def gpu_rates(side=8192):
    """Bytes a second, and multiply-adds a second in float32 and in float64."""
    single, double = (cupy().full((side, side), 0.5, kind) for kind in (np.float32, np.float64))
    return (
        16 * side**2 / best_of_three(double.copy),
        *(side**3 / best_of_three(square.__matmul__, square) for square in (single, double)),
    )


def print_row(name, *figures):
    cells = ("" if figure is None else f"{figure:.4g}" for figure in figures)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_heading(title):
    print(f"\n## {title}\n\n| | GPU | CPU | GPU floor |\n|---|--:|--:|--:|")


def compare_maps(X, dimensions, rates):
    models, totals, stages = [], [], []
    for device in FORCES:
        model = TSNE(dimensions, random_state=0, device=device)
        model.fit(X[:WARM_UP_ROWS])
        totals.append(timed(model.fit, X, wait=wait_for_gpu)[0])
        models.append(model)
        stages.append(stage_seconds(model, X, FORCES[device], wait=wait_for_gpu))
    least = floors(X, models[0], len(X), *rates[:2])
    for stage in STAGES:
        print_row(f"{stage}, s", *(seconds[stage] for seconds in stages), least.get(stage))
    print_row("total, s", *totals, sum(least.values()))

    judge = Judge(X)
    divergences, recalls = zip(*(judge.score(model.embedding_) for model in models), strict=True)
    print_row("KL, as reported", *(model.kl_divergence_ for model in models), None)
    print_row("KL, as judged", *divergences, None)
    print_row("recall", *recalls, None)


def compare_pca(X, rates):
    totals = (best_of_three(PCA(50, device=device).fit, X) for device in FORCES)
    print_row("total, s", *totals, X.shape[0] * X.shape[1] ** 2 / rates[2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="MNIST's IDX files; else it comes from OpenML")
    folder = parser.parse_args().data
    require_gpu()
    rates = gpu_rates()
    print("#", cupy().cuda.runtime.getDeviceProperties(0)["name"].decode())
    print(f"\n{rates[0] / 1e9:,.0f} GB/s, {2 * rates[1] / 1e12:.1f} TFLOP/s in float32")
    print_heading("PCA of mnist-pixels")
    compare_pca(datasets.load("mnist-pixels", folder), rates)
    for name, dimensions, goal in MAPS:
        print_heading(f"t-SNE of {name} in {dimensions}-D (goal on an H100: {goal} s)")
        compare_maps(datasets.load(name, folder), dimensions, rates)


if __name__ == "__main__":
    main()
