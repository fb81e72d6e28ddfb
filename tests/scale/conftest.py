import json
import math

import numpy as np
import polars as pl
import pytest

from lowdim._cli.app import run
from lowdim._workflow import plan

ROWS = 3000


@pytest.fixture(scope="session")
def frame():
    """Columns in mixed units that drift down the table, so no piece stands for the whole."""
    rng = np.random.default_rng(0)
    kind = np.sort(rng.integers(0, 3, ROWS))
    X = rng.normal(size=(ROWS, 6)) @ rng.normal(size=(6, 6)) + rng.normal(size=(3, 6))[kind] * 3
    X = X * 10.0 ** np.arange(6) + 1e6
    names = ["height", "weight", "speed", "price", "depth", "volume"]
    return pl.DataFrame(X, names).with_columns(
        id=pl.Series([f"r{row:05}" for row in range(ROWS)]),
        kind=pl.Series(np.array(["ant", "bee", "cat"])[kind]),
        amount=pl.Series(X[:, 0] + rng.normal(size=ROWS)),
        colour=pl.Series(
            np.where(np.arange(ROWS) == 2900, "rare", rng.choice(["red", "tan"], ROWS))
        ),
    )


@pytest.fixture
def save_parts(tmp_path):
    def save(frame, format="parquet"):
        folder = tmp_path / "input"
        folder.mkdir(exist_ok=True)
        for number, part in enumerate(frame.iter_slices(math.ceil(len(frame) / 6))):
            getattr(part, f"write_{format}")(folder / f"part-{number}.{format}")
        return folder

    return save


@pytest.fixture
def large(monkeypatch):
    """Call this to have any input count as large, and its sample be the smallest allowed."""

    def shrink_limits():
        monkeypatch.setattr(plan, "_LARGE_CELLS", 0)
        monkeypatch.setattr(plan, "_REPORT_ROWS", 300)

    return shrink_limits


@pytest.fixture
def reduce(tmp_path):
    """Run `lowdim reduce` into a folder of this name, and return its rows and its summary."""

    def reduce_into(name, source, *options):
        folder = tmp_path / name
        arguments = [source, "-o", folder, "--format", "parquet", "--no-report", "-q", *options]
        assert run(["reduce", *map(str, arguments)]) == 0
        summary = json.loads((folder / "summary.json").read_text())
        summary["codes"] = [note["code"] for note in summary["notes"]]
        return pl.read_parquet(folder / "reduced.parquet"), summary

    return reduce_into
