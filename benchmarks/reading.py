"""Reading a clean CSV of 42,000 digits and their 784 pixels, beside bare Polars.

    python benchmarks/reading.py [--data MNIST_FOLDER]

Both end with a matrix of floats. They take turns, and each figure is a median.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from timeit import timeit

import datasets
import polars as pl

import lowdim

ROWS, REPEATS = 42_000, 7


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="MNIST's IDX files; else it comes from OpenML")
    folder = parser.parse_args().data
    pixels = pl.DataFrame(datasets.load("mnist-bytes", folder)[:ROWS], orient="row")
    digits = pl.Series("label", datasets.mnist_digits(folder)[:ROWS].astype(int))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "train.csv")
        pixels.insert_column(0, digits).write_csv(path)
        readers = [
            lambda: lowdim.read(path),
            lambda: pl.read_csv(path).cast(pl.Float32).to_numpy(),
            lambda: pl.read_csv(path),
        ]
        turns = [[timeit(read, number=1) for read in readers] for _ in range(REPEATS)]
    ours, matrix, frame = map(statistics.median, zip(*turns, strict=True))
    print(f"lowdim {ours:.2f} s; Polars {matrix:.2f} s, of which {frame:.2f} s to its frame")


if __name__ == "__main__":
    main()
