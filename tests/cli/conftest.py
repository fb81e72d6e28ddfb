import shlex
from types import SimpleNamespace

import polars as pl
import pytest
from sklearn.datasets import load_wine

from lowdim._cli.app import run


@pytest.fixture
def wine(tmp_path, monkeypatch):
    """The table of wine.csv, which is alone in the working folder."""
    monkeypatch.chdir(tmp_path)
    data = load_wine()
    frame = pl.DataFrame(data.data, schema=data.feature_names).select(
        pl.Series("id", [f"{row:04}" for row in range(len(data.data))]),
        pl.all(),
        grape=pl.Series(data.target_names[data.target]),
    )
    frame.write_csv("wine.csv")
    return frame


@pytest.fixture
def cli(wine, capsys):
    """Runs a command line in this process, and checks its exit status."""

    def call(line, status=0):
        found = run(shlex.split(line))
        out, err = capsys.readouterr()
        assert found == status, err
        return SimpleNamespace(out=out, err=err)

    return call
