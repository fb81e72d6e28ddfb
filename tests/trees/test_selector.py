import json

import numpy as np
import polars as pl
import pytest
from notes import fit_codes
from sklearn.utils import estimator_checks

import lowdim
from lowdim import TreeSelector
from lowdim._cli.app import run
from lowdim._trees import importance
from lowdim._trees.rows import drifting_with, without_copies
from lowdim._workflow import plan


@pytest.fixture(autouse=True)
def no_repeats(monkeypatch):
    """A small table gets many repeats, which steady close calls. There are none here."""
    monkeypatch.setattr(importance, "_OVERHEAD_CELLS", 10**9)


def xor(rows=300):
    X = np.random.default_rng(0).normal(size=(rows, 5))
    return pl.DataFrame(X, list("abcde")).with_columns(y=(X[:, 1] * X[:, 3] > 0).astype(int))


@estimator_checks.parametrize_with_checks([TreeSelector(2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_every_size_is_the_start_of_one_ranking_in_any_column_order():
    frame = xor()
    larger = TreeSelector(4).fit(frame.drop("y"), frame["y"])
    smaller = TreeSelector(2).fit(frame.select(list("edcba")), frame["y"])
    np.testing.assert_array_equal(larger.ranking_, smaller.ranking_[::-1])
    np.testing.assert_array_equal(larger.support_, larger.ranking_ <= 4)
    assert list(smaller.get_feature_names_out()) == ["d", "b"]


def test_a_constant_column_is_never_kept():
    frame = xor().select("b", "d", "y", flat=1.0)
    selector = TreeSelector(3, task="classify").fit(frame.drop("y"), frame["y"])
    assert list(selector.get_feature_names_out()) == ["b", "d"]
    assert fit_codes(selector) == ["fewer-features"]


def test_oversampled_noise_keeps_nothing():
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.r_[:200, rng.integers(20, size=160)])
    selector = TreeSelector(task="classify").fit(rng.normal(size=(200, 6))[rows], rows < 20)
    assert fit_codes(selector) == ["trees-duplicates", "nothing-beats-shuffles"]
    assert "160 duplicate rows" in selector.notes_[0].message


@pytest.mark.parametrize(("n_flags", "repeats"), [(1, 1), (8, 1), (12, 1), (3, 20)])
def test_rows_that_are_equal_by_chance_all_count(n_flags, repeats):
    X = np.random.default_rng(0).integers(2, size=(1000, n_flags)).repeat(repeats, axis=1)
    assert len(without_copies(X, X[:, 0])) == 1000


def test_a_series_is_doubted_in_the_headline(tables):
    frame = tables.series("short-walks", 0).frame().drop("date")
    assert "Do not rely on that" in str(lowdim.reduce(frame, method="trees", target="y"))


@pytest.mark.parametrize("kind", ["linear", "shell"])
def test_rows_sorted_by_the_target_are_no_series(tables, kind):
    X, y = tables.relation(kind, 0).draw()
    order = np.argsort(-y, kind="stable")
    assert not drifting_with(X[order], y[order]).any()


def test_subjects_are_noticed_within_sorted_classes(tables):
    X, y = tables.subjects("classes", 0).draw()
    order = np.argsort(y, kind="stable")
    assert drifting_with(X[order], y[order]).all()


def test_a_streamed_table_is_selected_from_and_applied_to(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "memory_limit", lambda: 0)
    monkeypatch.setattr(plan, "_FEWEST_SAMPLE_ROWS", 400)
    frame = xor(2000)
    frame.write_parquet(tmp_path / "rows.parquet")
    result = lowdim.reduce(tmp_path / "rows.parquet", method="trees", target="y")
    assert "fitted-on-sample" in [note.code for note in result.notes]
    assert result.reduced.equals(frame["y", "b", "d"])
    lowdim.save(result.model, tmp_path / "model.lowdim")
    applied = lowdim.load(tmp_path / "model.lowdim").transform(frame)
    np.testing.assert_array_equal(applied, frame["b", "d"])


def test_noise_is_called_nothing_everywhere(tmp_path, capsys):
    source, out = tmp_path / "noise.csv", tmp_path / "out"
    xor().drop("b").write_csv(source)
    assert run(["reduce", str(source), "-m", "trees", "--target", "y", "-o", str(out)]) == 0
    summary = json.loads((out / "summary.json").read_text())
    terminal, report = capsys.readouterr().out, (out / "report.html").read_text()
    headline = ["No column is kept.", "None tells more about y than shuffled copies do."]
    assert (summary["headline"], summary["columns"], summary["quality"]) == (headline, [], {})
    assert all(line in terminal and line in report for line in headline)
    assert pl.read_csv(out / "reduced.csv").shape == (300, 1)
    with pytest.raises(lowdim.InputError, match="keeps no column"):
        lowdim.load(out / "model.lowdim").transform(source)


def test_an_empty_selection_has_rows_but_no_map(tmp_path):
    result = lowdim.reduce(xor().drop("b"), method="trees", target="y")
    result.write(tmp_path, format="npy", report=False)
    assert np.load(tmp_path / "reduced.npy").shape == (300, 0)
    for figure in (lowdim.plot.embedding, lowdim.plot.features_against_target):
        with pytest.raises(lowdim.InputError, match="a kept column"):
            figure(result)


def test_an_effect_shared_by_hundreds_of_near_copies_is_not_called_nothing():
    rng = np.random.default_rng(0)
    factor = rng.normal(size=(80, 1))
    X, y = factor + 0.2 * rng.normal(size=(80, 400)), factor[:, 0] + 1.4 * rng.normal(size=80)
    assert TreeSelector().fit(X, y).support_.any()
