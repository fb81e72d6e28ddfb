import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def frame():
    """Make a frame of features f0, f1, … and further columns."""

    def make(X, **columns):
        features = pl.DataFrame(X, schema=[f"f{i}" for i in range(X.shape[1])], orient="row")
        return features.with_columns(pl.Series(name, values) for name, values in columns.items())

    return make


@pytest.fixture(scope="session")
def signal():
    """Make rows of noise in which only the first column tells the classes apart."""

    def make(rows=60, columns=6, classes=2, gap=8.0):
        y = np.arange(rows) % classes
        X = np.random.default_rng(0).normal(size=(rows, columns))
        X[:, 0] += gap * y
        return X, y

    return make
