"""Samples of rows are fair, and a seed keeps its rows."""

import numpy as np
import pytest

import lowdim
from lowdim._core.sampling import sample_rows
from lowdim._workflow import plan


@pytest.mark.parametrize("streamed", [False, True])
def test_samples_are_fair_to_data_drawn_from_the_same_seed(streamed, tmp_path, monkeypatch):
    if streamed:
        monkeypatch.setattr(plan, "_LARGE_CELLS", 1_000)
        monkeypatch.setattr(plan, "_REPORT_ROWS", 6_000)
    random = np.random.default_rng(42)
    X = random.uniform(0, 100, (20_000, 1)) + random.normal(size=(20_000, 3))
    X[::500, 1] = np.nan
    np.save(tmp_path / "X.npy", X)
    result = lowdim.reduce(tmp_path / "X.npy", method="corr", max_collinearity=1.0)
    assert np.abs(result.reduced.to_numpy()[::500, 1] - X[::500, 0]).max() < 6
    assert result._record.table.X.shape[0] == pytest.approx(6_000 if streamed else 20_000, 0.01)
    assert result._record.table.X[:, 0].mean() == pytest.approx(50, abs=2)


def test_a_seed_draws_the_rows_that_it_always_has():
    assert sample_rows(1_000, 4, 42).tolist() == [88, 438, 653, 772]
