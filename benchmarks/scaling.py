"""How each method's `lowdim.reduce` grows with ten times the rows, and ten times the columns.

    python benchmarks/scaling.py [--only pca lda sparse] [--rows 3000] [--limit 300]

Each cell is one run in a process of its own: the processor's seconds over all threads, and the
process's peak memory, libraries and input included. A small run comes first, to load the kernels.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from process import measure
from shapes import SPECTRA, dense_rows, sparse_rows

import lowdim
from lowdim._methods import METHODS
from lowdim._methods.declaration import TargetUse

COLUMNS = {"dense": 200, "sparse": 2_000}
CELLS_IN_A_SPARSE_ROW = 50
GROWTHS = {"Base": (1, 1), "10× rows": (10, 1), "10× columns": (1, 10)}
WARM_UP_SHAPE = 300, 100


def table(method, kind, count, width):
    """The rows and, if the method learns from a target, four classes that follow them."""
    rng, fall = np.random.default_rng(0), SPECTRA["fast"]
    if kind == "dense":
        X = dense_rows(count, width, fall, rng)
    else:
        X = sparse_rows(count, width, CELLS_IN_A_SPARSE_ROW, fall, rng)
    if METHODS[method].target is TargetUse.UNUSED:
        return X, {}
    classes = (X @ rng.standard_normal((width, 4), np.float32)).argmax(axis=1)
    return X, {"labels": np.array(list("abcd"))[classes]}


def run_one(method, kind, count, width, outcome):
    try:
        for shape in (WARM_UP_SHAPE, (int(count), int(width))):
            X, options = table(method, kind, *shape)
            start = time.process_time()
            lowdim.reduce(X, method=method, **options)
        text = f"{time.process_time() - start:.1f} s"
    except lowdim.InputError as error:
        text = f"refused: {error}"
    Path(outcome).write_text(text, encoding="utf-8")


def cell(method, kind, count, width, limit):
    with tempfile.TemporaryDirectory() as folder:
        outcome = Path(folder, "outcome")
        command = [sys.executable, __file__, "--one", method, kind, count, width, outcome]
        try:
            peak = measure(command, limit)[1]
        except RuntimeError as error:
            return str(error)
        return f"{outcome.read_text(encoding='utf-8')}, {peak / 1e6:,.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", default=[], help="methods, dense or sparse")
    parser.add_argument("--rows", type=int, default=3_000, help="of the base shape")
    parser.add_argument("--limit", type=float, default=300, help="seconds for each run")
    parser.add_argument("--one", nargs=5, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        run_one(*options.one)
        return
    print(f"| Method | Base shape | {' | '.join(GROWTHS)} |\n{'| --- ' * 5}|")
    for kind in [kind for kind in COLUMNS if kind in options.only] or COLUMNS:
        for method in [method for method in METHODS if method in options.only] or METHODS:
            cells = (
                cell(method, kind, options.rows * longer, COLUMNS[kind] * wider, options.limit)
                for longer, wider in GROWTHS.values()
            )
            shape = f"{kind} {options.rows:,} × {COLUMNS[kind]:,}"
            print(f"| `{method}` | {shape} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
