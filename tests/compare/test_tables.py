"""What comparing does with the tables and the options that users bring."""

import json
from dataclasses import asdict
from functools import partial
from io import StringIO

import numpy as np
import polars as pl
import pytest
from notes import note
from rich.console import Console
from scipy import sparse
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Ridge
from sklearn.manifold import TSNE
from sklearn.preprocessing import StandardScaler
from sklearn.random_projection import GaussianRandomProjection

import lowdim
from lowdim._cli.compare_view import show_comparison
from lowdim._compare import posing, reductions

QUICK = {"methods": ["corr"], "k": 1}


def tried(result):
    return {(candidate.method, candidate.k) for candidate in result.candidates}


@pytest.fixture(scope="module")
def selection(frame, signal):
    X, y = signal(rows=80, gap=4)
    X[:, 1] = X[:, 0] + np.random.default_rng(1).normal(size=80)
    data = frame(X, y=np.array(["[red]no", "yes\x1b[2J"])[y])
    return lowdim.compare(data, target="y", methods=["corr"], k=[1, 2, 4])


def test_the_smallest_candidate_that_is_as_good_is_recommended(selection):
    choice = selection.recommended
    assert (choice.method, choice.k) == ("corr", 1)
    assert [asdict(feature) for feature in choice.picked] == [
        {"name": "f0", "share": 1.0, "substitutes": ["f1"]}
    ]
    assert choice.test.confusion.sum() == 80
    assert {tuple(one.search.values) for one in selection.candidates if one.search} == {
        tuple(range(1, 21)),
        ("linear", "rbf", "poly", "sigmoid"),
    }


def test_the_summary_lists_every_candidate_beside_the_baseline_and_chance(selection, tmp_path):
    selection.write(tmp_path, report=False)
    summary = json.loads((tmp_path / "summary.json").read_text(encoding="utf-8"))
    assert summary["metric"] == "balanced accuracy"
    assert summary["recommended"] in summary["candidates"]
    assert len(summary["candidates"]) == 9
    assert (summary["baseline"]["k"], summary["chance"]["score"]) == (6, 0.5)
    for candidate in summary["candidates"]:
        assert {"method", "k", "model", "score", "score_sd", "seconds"} <= set(candidate)
        assert np.sum(candidate["test"]["confusion"]) == summary["input"]["rows"]


def test_the_terminal_shows_the_choice_and_obeys_no_label(selection):
    console = Console(file=StringIO(), width=100)
    show_comparison(selection._record, console)
    shown = console.file.getvalue()
    assert f"* {selection.recommended.score:.3f} ±" in shown
    assert "[red]no" in shown
    assert "\x1b" not in shown
    assert "× f0" in shown


def test_all_features_are_recommended_when_every_one_matters():
    X = np.random.default_rng(0).normal(size=(80, 6))
    result = lowdim.compare(X, labels=X.sum(axis=1), methods=["corr", "pca"], k=[1, 3])
    assert result.metric == "R²"
    assert result.recommended is result.baseline
    assert note(result, "keep-all-features")


def test_one_seed_gives_one_result_at_any_thread_count(signal):
    X, y = signal(gap=1)
    methods = ["pca", GaussianRandomProjection(2)]
    runs = [lowdim.compare(X, labels=y, methods=methods, k=2, jobs=jobs) for jobs in (1, 3)]
    first, second = ([(one.score, one.chosen) for one in run.candidates] for run in runs)
    assert first == second


def test_transformers_are_candidates_and_are_left_unfitted(signal):
    X, y = signal()
    given = [StandardScaler(copy=False), SelectKBest(k=1), SelectKBest(k=2)]
    result = lowdim.compare(X, labels=y, methods=given)
    assert tried(result) == {("StandardScaler", 6), ("SelectKBest", 1), ("SelectKBest 2", 2)}
    assert result.recommended.picked[0].share == 1
    assert not hasattr(given[1], "scores_")


def test_rows_without_a_target_and_rare_classes_are_left_out_with_notes(frame, signal):
    X, y = signal()
    X[::7, 2] = np.nan
    labels = [None] * 3 + ["odd"] * 2 + ["few"] * 3 + [f"c{value}" for value in y[8:]]
    result = lowdim.compare(frame(X, y=labels), target="y", **QUICK)
    assert "3 rows" in note(result, "missing-target")
    assert "odd (2 rows)" in note(result, "rare-classes")
    supports = {name: one["support"] for name, one in result.baseline.test.per_class.items()}
    assert supports == {"c0": 26, "c1": 26, "few": 3}
    assert result.chance.score == pytest.approx(1 / 3)


def test_a_tiny_table_is_compared_by_every_method(signal):
    X, y = signal(rows=18, columns=4, gap=30)
    result = lowdim.compare(X, labels=y, k=[1, 2])
    assert len({method for method, _ in tried(result)}) == 9
    assert (result.recommended.k, result.recommended.score) == (1, 1)


def test_no_method_depends_on_the_tables_unit(signal):
    X, y = signal()
    runs = [
        lowdim.compare(X * unit, labels=y, methods=["pca", "kpca"], k=2, scale="none")
        for unit in (1, 1024)
    ]
    small, large = ([one.score for one in run.candidates] for run in runs)
    assert large == pytest.approx(small)
    assert min(large) > 0.9


def test_sparse_rows_are_compared():
    random = np.random.default_rng(0)
    y = np.arange(80) % 2
    counts = random.poisson(0.15, size=(80, 120))
    counts[:, :5] += random.poisson(4, size=(80, 5)) * y[:, None]
    result = lowdim.compare(sparse.csr_array(counts), labels=y, k=1)
    assert {"svd", "pca", "chi2", "corr", "lda", "kpca", "isomap"} <= dict(tried(result)).keys()
    assert result.recommended.score > 0.95
    assert result.baseline.equations


def test_a_large_table_is_sampled_with_a_note(signal, monkeypatch):
    monkeypatch.setattr(posing, "_MOST_ROWS", 50)
    X, y = signal(rows=200)
    result = lowdim.compare(X, labels=y, **QUICK)
    assert "50 of the 200 rows" in note(result, "compare-sample")
    assert result.recommended.test.confusion.sum(axis=1).tolist() == [25, 25]
    assert "sample of 50" in str(result)
    assert "to expect on new rows" not in result._repr_html_()
    picked = lowdim.compare(X, labels=y, pick="corr:1:knn", **QUICK)
    assert len(picked.model._fitted.outcome.predictor.y) == 200


def test_a_thousand_classes_are_judged_by_neighbours_alone(tmp_path):
    random, y = np.random.default_rng(0), np.arange(3_000) % 1_000
    X = 0.01 * random.normal(size=(3_000, 4)) + random.normal(size=(1_000, 4))[y]
    result = lowdim.compare(X, labels=np.char.add("c", y.astype(str)), methods=["pca"], k=3)
    assert [one.model for one in result.candidates] == ["knn"]
    assert [one.code for one in result.notes].count("model-skipped") == 2
    assert result.recommended.score > 0.95
    result.write(tmp_path, report=False)
    assert (tmp_path / "summary.json").stat().st_size < 5e6


def test_an_svm_learns_from_a_sample_of_many_rows_and_is_tested_on_all(signal):
    X, y = signal(rows=2_600, columns=2)
    result = lowdim.compare(X, labels=y, **QUICK)
    assert "2,000 of a fold's 2,080" in note(result, "svm-sample")
    assert all(one.test.confusion.sum() == 2_600 for one in result.candidates)


def test_a_feature_made_from_the_target_is_named(frame, signal):
    X, _ = signal()
    result = lowdim.compare(frame(X, y=3 * X[:, 2] + 1), target="y", **QUICK)
    assert note(result, "feature-gives-target-away").startswith("f2 alone")


def test_a_size_that_a_method_cannot_give_is_skipped_with_a_note(signal):
    X, y = signal()
    result = lowdim.compare(X, labels=y, methods=["lda"], k=[1, 4])
    assert tried(result) == {("lda", 1)}
    assert "lda at 4" in note(result, "size-skipped")


def test_a_method_that_fails_is_left_out_unless_it_was_asked_for(signal, monkeypatch):
    X, _ = signal()
    fit_sweep = reductions.fit_sweep

    def failing(sweep, *arguments):
        if sweep.name == "isomap":
            raise ValueError("The graph is empty.")
        return fit_sweep(sweep, *arguments)

    monkeypatch.setattr(reductions, "fit_sweep", failing)
    result = lowdim.compare(X, labels=X[:, 0], k=2)
    assert tried(result) == {("corr", 2), ("trees", 2), ("pca", 2), ("kpca", 2)}
    assert note(result, "method-skipped") == "Left out isomap: The graph is empty."
    with pytest.raises(lowdim.InputError, match="isomap failed"):
        lowdim.compare(X, labels=X[:, 0], methods=["isomap"])


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (["same"] * 60, {}, "nothing to predict"),
        ([2.5] * 60, {}, "nothing to predict"),
        (pl.Series([None] * 60, dtype=pl.Float64), {}, "no values|empty"),
        ([f"s{row}" for row in range(60)], {}, "looks like an id"),
        (np.arange(100, 160)[::-1], {}, "looks like an id"),
        (["a"] * 58 + ["b"] * 2, {}, "fewer than two classes"),
        (["a", "b"] * 4 + [None] * 52, {}, "Only 8 rows"),
        (["a", "b"] * 30, {"target": None}, "--target"),
        (["a", "b"] * 30, {"group": "ward"}, "'ward', but there is no such column"),
        (["a", "b"] * 30, {"group": "y"}, "both the target and the group"),
        (["a", "b"] * 30, {"group": "half"}, "fewer than 3 groups"),
        (["a"] * 30 + ["b"] * 30, {"group": "half"}, "only one group"),
        (["a", "b"] * 30, {"methods": ["pacmap"]}, "cannot be 'pacmap'"),
        (["a", "b"] * 30, {"methods": []}, "empty"),
        (["a", "b"] * 30, {"methods": [TSNE()]}, "cannot place held-out rows"),
        (["a", "b"] * 30, {"models": ["ols"]}, "models cannot be 'ols'"),
        (["a", "b"] * 30, {"models": [Ridge()]}, "scikit-learn classifier"),
        (["a", "b"] * 30, {"pick": "pca"}, "as in pca:7"),
        (["a", "b"] * 30, {"pick": "pca:8"}, "from 1 to 7"),
        (["a", "b"] * 30, {"pick": "pca:0"}, "Give METHOD:K"),
        (["a", "b"] * 30, {"pick": "pcb:2"}, "method cannot be 'pcb'"),
        (["a", "b"] * 30, {"pick": "pca:2:ols"}, "model cannot be 'ols'"),
        (["a", "b"] * 30, {"time": "y"}, "both the target and the time"),
        (["a", "b"] * 30, {"time": "half"}, "fewer than three moments"),
        (["a"] * 56 + ["b"] * 4, {"time": "rows"}, "a past in which y varies"),
        (["a", "b"] * 30, {"k": 0.9}, "whole numbers"),
        (["a", "b"] * 30, {"k": 40}, "nothing to compare"),
        (["a", "b"] * 30, {"drop": [f"f{column}" for column in range(6)]}, "nothing to reduce"),
        (np.linspace(0, 1, 60), {"methods": ["lda"]}, "lda separates classes"),
    ],
)
def test_what_cannot_be_compared_is_refused_with_the_cause(frame, signal, target, options, message):
    data = frame(signal()[0], y=target, half=np.arange(60) // 30)
    with pytest.raises(lowdim.InputError, match=message):
        lowdim.compare(data, **{"target": "y", **options})


@pytest.mark.parametrize("run", [lowdim.reduce, partial(lowdim.compare, **QUICK)])
def test_an_encoded_column_is_not_said_to_be_left_out(frame, signal, run):
    X, y = signal()
    data = frame(X, y=y, colour=["red", "green", "blue"] * 20)
    assert "colour" in note(run(data, target="y"), "text-columns")
    encoded = run(data, target="y", encode=True)
    assert "colour" in note(encoded, "encoded-categories")
    assert "text-columns" not in {note.code for note in encoded.notes}


@pytest.mark.parametrize(
    ("group", "message"),
    [("site", "One group holds all but 2 rows"), (3, "3, but there is no such column")],
)
def test_an_unusable_group_is_named_as_the_cause(frame, signal, group, message):
    X, _ = signal()
    data = frame(X[:, 1:], y=X[:, 0], site=["a", "b", *["c"] * 58])
    with pytest.raises(lowdim.InputError, match=message):
        lowdim.compare(data, target="y", group=group, **QUICK)


def test_durations_serve_as_groups_or_as_classes(frame, signal):
    X, y = signal()
    days = np.timedelta64(86_400_000, "ms")
    data = frame(X, y=y * days, stay=np.arange(60) // 4 * days)
    for group in (None, "stay"):
        options = {"methods": ["pca"], "k": 1, "models": ["svm"], "group": group}
        assert lowdim.compare(data, target="y", **options).recommended.score == 1
    assert "f0" in str(lowdim.reduce(data, target="y", method="corr", k=1))


def test_a_label_given_to_a_method_is_used():
    result = lowdim.compare("sample:wine", methods={"mine": "pca"}, k=2)
    assert {one.method for one in result.candidates} == {"mine"}
