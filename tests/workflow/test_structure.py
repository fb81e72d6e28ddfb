"""Answers that depend on one decision being made in one place."""

import stat

import numpy as np
import polars as pl

import lowdim
from lowdim._api.staging import staged
from lowdim._cli.app import run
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
