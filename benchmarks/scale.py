"""Reduce Parquet tables too large to load, with lowdim and its peers, each in its own process.

    python benchmarks/scale.py [--rows 1000000 10000000] [--data FOLDER]

Every contender reads the same folder of Parquet files, finds 10 principal components of its 100
float32 columns, and writes every row's scores as Parquet. The time is the whole process's, and the
memory is the peak of that process and its children together. The error is the largest difference
from a float64 PCA in the first rows' scores, as a share of the largest score.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from process import measure

COLUMNS = 100
COMPONENTS = 10
FILE_ROWS = 250_000
CHECKED_ROWS = 10_000
SCORE_NAMES = [f"pc{number + 1}" for number in range(COMPONENTS)]


def incremental_pca(source, output):
    import polars as pl
    from sklearn.decomposition import IncrementalPCA

    files, pca = sorted(source.glob("*.parquet")), IncrementalPCA(COMPONENTS)
    for file in files:
        for batch in pl.read_parquet(file).iter_slices(5_000):
            pca.partial_fit(batch.to_numpy())
    output.mkdir()
    for file in files:
        scores = pca.transform(pl.read_parquet(file).to_numpy()).astype(np.float32)
        pl.DataFrame(scores, SCORE_NAMES).write_parquet(output / file.name)


def dask_ml_pca(source, output):
    import dask.dataframe as dd
    from dask_ml.decomposition import PCA

    X = dd.read_parquet(source).to_dask_array(lengths=True)
    scores = PCA(COMPONENTS, random_state=0).fit(X).transform(X)
    dd.from_dask_array(scores, columns=SCORE_NAMES).to_parquet(output, write_index=False)


PEERS = {"IncrementalPCA": incremental_pca, "dask-ml": dask_ml_pca}
OURS = {"lowdim": [], "lowdim-cluster": ["--scheduler", "local"]}


def command_for(name, source, folder):
    """The command that writes `folder/reduced.parquet`."""
    if name in PEERS:
        return [sys.executable, __file__, "--peer", name, source, folder / "reduced.parquet"]
    options = ["-k", str(COMPONENTS), "--scale", "none", "--format", "parquet", "--no-report"]
    return [sys.executable, "-m", "lowdim", "reduce", source, "-o", folder, *options, *OURS[name]]


def make_table(folder, rows):
    """Write correlated columns, and return the first rows' exact scores. An old table is reused."""
    import polars as pl

    source, reference = folder / str(rows), folder / f"{rows}-scores.npy"
    if reference.exists():
        return source, np.load(reference)
    source.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.normal(size=(COLUMNS, COLUMNS))).Q
    mixing = (rotation * 0.9 ** np.arange(COLUMNS)[:, None]).astype(np.float32)
    sums, products = np.zeros(COLUMNS), np.zeros((COLUMNS, COLUMNS))
    for number, start in enumerate(range(0, rows, FILE_ROWS)):
        X = rng.standard_normal((min(FILE_ROWS, rows - start), COLUMNS), np.float32) @ mixing + 3
        frame = pl.DataFrame(X, [f"x{column}" for column in range(COLUMNS)], orient="row")
        frame.write_parquet(source / f"part-{number:05}.parquet", compression="snappy")
        X = X.astype(float)
        sums, products = sums + X.sum(axis=0), products + X.T @ X
        if number == 0:
            first = X[:CHECKED_ROWS].copy()
    axes = np.linalg.eigh(products - np.outer(sums, sums) / rows).eigenvectors[:, ::-1]
    np.save(reference, (first - sums / rows) @ axes[:, :COMPONENTS])
    return source, np.load(reference)


def error_of(output, reference, rows):
    import polars as pl

    written = pl.scan_parquet(output)
    if (count := written.select(pl.len()).collect().item()) != rows:
        raise RuntimeError(f"wrote {count:,} rows")
    scores = written.select(SCORE_NAMES).head(len(reference)).collect().to_numpy()
    signs = np.sign((scores * reference).sum(axis=0))
    return np.abs(scores * signs - reference).max() / np.abs(reference).max()


def run(name, source, reference, rows, limit):
    with tempfile.TemporaryDirectory(dir=source.parent) as scratch:
        try:
            seconds, peak = measure(command_for(name, source, Path(scratch)), limit)
            error = error_of(Path(scratch, "reduced.parquet"), reference, rows)
        except RuntimeError as failure:
            return f"{failure} | |"
    return f"{seconds:.1f} | {peak / 1e6:,.0f} | {error:.0e}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--only", nargs="+", choices=[*OURS, *PEERS], default=[*OURS, *PEERS])
    parser.add_argument("--data", type=Path, help="keep the tables here, 400 bytes to a row")
    parser.add_argument("--limit", type=float, default=600, help="seconds for each contender")
    parser.add_argument("--peer", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        name, source, output = arguments.peer
        PEERS[name](Path(source), Path(output))
        return
    print("| Rows | Contender | Seconds | Peak MB | Error |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        for rows in arguments.rows:
            source, reference = make_table(arguments.data or Path(scratch), rows)
            for name in arguments.only:
                outcome = run(name, source, reference, rows, arguments.limit)
                print(f"| {rows:,} | {name} | {outcome} |", flush=True)


if __name__ == "__main__":
    main()
