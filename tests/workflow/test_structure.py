"""Answers that depend on one decision being made in one place."""

import stat

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import lowdim
from lowdim._api.staging import staged
from lowdim._cli.app import run
from lowdim._core.sampling import sample_rows
from lowdim._workflow import plan
from lowdim.plot._columns import target_column


def test_a_category_that_looks_like_a_number_survives_a_batch_of_it_alone(tmp_path):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(60, 3))).with_columns(
        dose=np.resize(["1", "1.0", "low", "high"], 60)
    )
    frame.write_csv(tmp_path / "all.csv")
    model = lowdim.reduce(tmp_path / "all.csv", encode=True, k=5).model
    expected = model.transform(tmp_path / "all.csv")
    for first in (0, 1):
        frame[first::4].write_csv(tmp_path / "batch.csv")
        np.testing.assert_allclose(model.transform(tmp_path / "batch.csv"), expected[first::4])


@pytest.mark.parametrize(("level", "typed"), [("1", 1.0), ("01", 1), ("1.50", 1.5), ("True", True)])
def test_a_category_survives_a_batch_that_gave_it_a_type(level, typed):
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(60, 3))).with_columns(
        dose=np.resize([level, "low", "high", "none given", "double"], 60)
    )
    model = lowdim.reduce(frame, encode=True, k=5).model
    batch = frame[::5].with_columns(dose=pl.lit(typed))
    np.testing.assert_allclose(model.transform(batch), model.transform(frame)[::5])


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


def test_isomap_searches_as_exactly_as_it_is_asked_to():
    X = np.random.default_rng(0).normal(size=(80, 3)) + 1e8 * (np.arange(80) % 2)[:, None]
    found = lowdim.Isomap(n_neighbors=39, neighbors_algorithm="kd_tree").fit(X).dist_matrix_
    np.testing.assert_allclose(found[::2, ::2], cdist(X[::2], X[::2]), atol=1e-6)


def test_many_numbered_classes_are_coloured_as_classes():
    y = np.arange(260) % 26
    X = np.random.default_rng(0).normal(size=(260, 5)) + y[:, None]
    record = lowdim.reduce(X, labels=y, method="lda", task="classify")._record
    assert record.target.task == "classify"
    assert len(target_column(record).levels) == 26


def test_a_comparison_between_two_reductions_leaves_no_stale_table(tmp_path):
    where = ["sample:wine", "-m", "pca", "-o", str(tmp_path), "--force", "--no-report"]
    assert run(["reduce", *where]) == 0
    assert run(["compare", *where]) == 0
    assert run(["reduce", *where, "--format", "parquet"]) == 0
    names = sorted(path.name for path in tmp_path.iterdir())
    assert names == ["model.lowdim", "reduced.parquet", "summary.json"]


def test_a_label_given_to_a_method_is_used():
    result = lowdim.compare("sample:wine", methods={"mine": "pca"}, k=2)
    assert {one.method for one in result.candidates} == {"mine"}


def test_other_users_can_reach_a_staging_folder_but_not_list_its_name(tmp_path):
    with staged(tmp_path, ["a"], force=False) as staging:
        assert all(path.stat().st_mode & stat.S_IXOTH for path in (staging, staging.parent))
        assert not staging.parent.stat().st_mode & (stat.S_IROTH | stat.S_IWOTH)
