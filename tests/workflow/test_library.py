import json
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from notes import codes
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

import lowdim
from lowdim._methods import METHODS


@pytest.fixture
def wine():
    data = load_wine(as_frame=True)
    frame = data.data.assign(grape=data.target.map({0: "a", 1: "b", 2: "c"}))
    frame.insert(0, "id", [f"w{row:03}" for row in range(len(frame))])
    return frame


def test_pca_equals_scikit_learn_on_standardised_columns(wine):
    result = lowdim.reduce(wine, target="grape")
    peer = PCA(0.9)
    expected = peer.fit_transform(StandardScaler().fit_transform(load_wine().data))
    assert list(result.reduced) == ["id", "grape", *(f"pc{i}" for i in range(1, 9))]
    np.testing.assert_allclose(result.reduced.iloc[:, 2:], expected, atol=1e-8)
    assert result.quality["variance_kept"] == pytest.approx(peer.explained_variance_ratio_.sum())


@pytest.mark.parametrize("method", METHODS)
def test_the_model_reproduces_the_result_from_columns_in_any_order(method, wine, tmp_path):
    wine.loc[::9, "hue"] = np.nan
    wine["cellar"] = np.resize(["north", "south"], len(wine))
    result = lowdim.reduce(wine, method=method, k=2, target="grape", encode=True)
    lowdim.save(result.model, tmp_path / "m")
    shuffled = wine.iloc[:, ::-1].drop(columns=["grape", "id"]).assign(extra=1.0)
    again = lowdim.load(tmp_path / "m").transform(shuffled)
    np.testing.assert_allclose(again, result.reduced.iloc[:, 2:], atol=1e-9)
    assert {"trustworthiness", "continuity", "knn_recall", "triplet_accuracy"} <= set(
        result.quality
    )


def test_a_model_takes_a_path_an_array_or_a_frame(wine, tmp_path):
    model = pickle.loads(pickle.dumps(lowdim.reduce(wine).model))
    wine.to_csv(tmp_path / "w.csv", index=False)
    array = wine[model.features].to_numpy()
    for data in (
        tmp_path / "w.csv",
        array,
        sparse.csr_array(array),
        pl.read_csv(tmp_path / "w.csv"),
    ):
        np.testing.assert_allclose(model.transform(data), model.transform(wine), atol=1e-12)
    with pytest.raises(lowdim.InputError, match="proline"):
        model.transform(wine.drop(columns="proline"))


def test_a_model_warns_of_other_units_only(wine):
    model = lowdim.reduce(wine).model
    with warnings.catch_warnings(action="error"):
        model.transform(wine)
    with pytest.warns(lowdim.LowdimWarning, match="proline"):
        model.transform(wine.assign(proline=wine.proline / 1000))


@pytest.mark.parametrize("method", ["pca", "svd"])
def test_all_components_rebuild_the_table_in_its_units(method, wine):
    result = lowdim.reduce(wine, method=method, k=13)
    for reduced in (result.reduced, result.model.transform(wine)):
        rebuilt = result.model.inverse_transform(reduced)
        np.testing.assert_allclose(rebuilt, load_wine().data, atol=1e-7)


@pytest.mark.parametrize("method", ["corr", "chi2"])
def test_a_selector_returns_the_users_own_columns(method, wine):
    reduced = lowdim.reduce(wine, method=method, k=3, target="grape").reduced
    assert reduced.shape[1] == 5
    pd.testing.assert_frame_equal(reduced, wine[list(reduced)])


def test_pandas_keeps_its_index_and_all_else_becomes_polars(wine):
    assert list(lowdim.reduce(wine[::-2]).reduced.index) == list(wine[::-2].index)
    assert isinstance(lowdim.reduce(load_wine().data).reduced, pl.DataFrame)


def test_categories_alone_reduce_once_encoded():
    frame = pl.DataFrame({"soil": ["clay", "sand", "peat"] * 8, "shade": ["full", "part"] * 12})
    with pytest.raises(lowdim.InputError, match="--encode"):
        lowdim.reduce(frame)
    result = lowdim.reduce(frame, encode=True, k=3)
    assert result.quality["variance_kept"] == pytest.approx(1)
    assert "100%" in result._repr_html_()
    with pytest.warns(lowdim.LowdimWarning, match="soil=rock"):
        result.model.transform(frame.with_columns(soil=pl.lit("rock")))
    with pytest.raises(lowdim.InputError, match="shade"):
        result.model.transform(frame.drop("shade"))


def test_rows_without_a_target_are_reduced_but_not_fitted(wine):
    known = lowdim.reduce(wine[10:], method="lda", target="grape", scale="none")
    wine.loc[:9, "grape"] = None
    result = lowdim.reduce(wine, method="lda", target="grape", scale="none")
    assert "missing-targets" in codes(result)
    np.testing.assert_allclose(result.reduced.iloc[:, 2:], known.model.transform(wine))


def test_a_label_named_like_a_new_column_is_kept(wine):
    reduced = lowdim.reduce(wine.rename(columns={"grape": "pc1"}), target="pc1", k=1).reduced
    assert list(reduced) == ["id", "pc1_input", "pc1"]


def test_wide_input_passes_through_pca_before_tsne():
    X = np.random.default_rng(0).normal(size=(70, 60))
    assert "pca-before-tsne" in codes(lowdim.reduce(X, method="tsne"))
    assert "pca-before-tsne" not in codes(lowdim.reduce(X, method="tsne", pca_dims=0))


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_kernel_pca_does_not_depend_on_the_tables_unit(kernel):
    X = np.random.default_rng(0).random((60, 5))
    small, large = (
        lowdim.reduce(X * unit, method="kpca", kernel=kernel, scale="none") for unit in (1, 255)
    )
    np.testing.assert_allclose(small.reduced, large.reduced, atol=1e-8)
    assert "kernel-gamma" in codes(large)


def test_a_dominant_column_or_row_is_named():
    cancer = load_breast_cancer(as_frame=True).data
    assert not codes(lowdim.reduce(cancer)) & {"dominant-column", "dominant-row"}
    notes = {note.code: note.message for note in lowdim.reduce(cancer, scale="none").notes}
    assert "worst area" in notes["dominant-column"]
    cancer.iloc[41] *= 100
    notes = {note.code: note.message for note in lowdim.reduce(cancer).notes}
    assert "row 42" in notes["dominant-row"]


def test_summary_is_strict_json_with_null_for_unmeasured_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("lowdim.quality._every_row._BUDGET", 0)
    X = np.random.default_rng(0).normal(size=(12_000, 5))
    lowdim.reduce(X, k=2).write(tmp_path, report=False)
    summary = json.loads((tmp_path / "summary.json").read_text(), parse_constant=pytest.fail)
    recall = summary["rows"]["recall"]
    assert len(recall) == 12_000 > summary["rows"]["measured"]
    assert sum(value is not None for value in recall) == summary["rows"]["measured"]
    assert summary["storage"]["saved"] == pytest.approx(3 / 5)
    assert list(summary["components"]["loadings"]["pc2"]) == [f"col{n}" for n in range(1, 6)]
    assert summary["noise_test"] is None


def test_the_recorded_call_repeats_the_run(tmp_path):
    result = lowdim.reduce("sample:wine", k=3, drop=["hue"], scale="minmax")
    result.write(tmp_path, report=False)
    call = json.loads((tmp_path / "summary.json").read_text())["command"]
    assert call == "lowdim.reduce('sample:wine', k=3, drop=['hue'], scale='minmax')"


def test_results_display_themselves(wine):
    result = lowdim.reduce(wine, k=2)
    assert "55%" in repr(result)
    assert "55%" in result._repr_html_()


def test_compare_takes_names_and_transformers(wine, tmp_path):
    result = lowdim.compare(wine, target="grape", methods=["lda", PCA()], k=2)
    assert len({candidate.method for candidate in result.candidates}) == 2
    assert result.recommended.score > 0.9 > result.chance.score
    result.write(tmp_path, report=False)
    assert (
        json.loads((tmp_path / "summary.json").read_text())["recommended"]["k"]
        == result.recommended.k
    )


def test_a_sample_of_a_pandas_frame_keeps_its_rows_index(wine):
    reduced = lowdim.reduce(wine[::-1], sample=20).reduced
    assert list(reduced["id"]) == list(wine.loc[reduced.index, "id"])


def test_a_pivoted_pandas_frame_is_indexed_by_its_records(wine):
    long = wine[["id", "alcohol", "hue", "proline"]].melt("id").sort_values("id")
    reduced = lowdim.reduce(long.reset_index(drop=True), pivot="variable,value").reduced
    assert list(reduced.index) == list(reduced["id"])


def test_a_named_index_does_not_clash_with_the_id_column(wine):
    reduced = lowdim.reduce(wine.set_index("id")).reduced
    assert list(reduced.sort_values("id").index) == list(wine["id"])


def test_a_model_of_a_transposed_frame_takes_such_frames():
    values = np.random.default_rng(0).normal(size=(4, 4))
    frame = pd.DataFrame(values, index=list("abcd"), columns=list("wxyz"))
    assert list(lowdim.reduce(frame, transpose=True).reduced.index) == list("wxyz")
    for data in (frame, values):
        result = lowdim.reduce(data, transpose=True, k=1)
        np.testing.assert_allclose(result.model.transform(data)[:, 0], result.reduced["pc1"])


def test_a_model_warns_of_rows_that_it_cannot_vouch_for(wine):
    model = lowdim.reduce(wine.assign(dose=1.0)).model
    with pytest.warns(lowdim.LowdimWarning, match="unlike the training rows in dose"):
        model.transform(wine.assign(dose=1000.0))
    with pytest.warns(lowdim.LowdimWarning, match="No new row has a value in hue"):
        model.transform(wine.assign(dose=1.0, hue=np.nan))
    with pytest.warns(lowdim.LowdimWarning, match="Over half of the cells"):
        model.transform(np.full((1, 14), np.nan))


def test_a_wider_array_than_in_training_gets_a_warning():
    X = np.random.default_rng(0).normal(size=(40, 5))
    with pytest.warns(lowdim.LowdimWarning, match="col5 went unused"):
        lowdim.reduce(X[:, 1:]).model.transform(X)
    with warnings.catch_warnings(action="error"):
        lowdim.reduce(X, drop="col5").model.transform(X)


def test_sparse_scores_are_rebuilt_like_dense_ones(wine):
    model = lowdim.reduce(wine).model
    scores = model.transform(wine)
    rebuilt = model.inverse_transform(sparse.csr_array(scores))
    np.testing.assert_allclose(rebuilt, model.inverse_transform(scores))


def test_clashing_names_are_kept_apart_or_refused(wine):
    renamed = wine.rename(columns={"id": "pc1", "grape": "pc1_input"})
    reduced = lowdim.reduce(renamed, id="pc1", target="pc1_input", k=1).reduced
    assert list(reduced) == ["pc1_input", "pc1_input_2", "pc1"]
    with pytest.raises(lowdim.InputError, match="grape=a"):
        lowdim.reduce(wine.rename(columns={"hue": "grape=a"}), encode=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": np.arange(178)}, "labels"),
        ({"jobs": "all"}, "--jobs"),
        ({"method": "tsne", "pca_dims": 2.5}, "--pca-dims"),
        ({"method": "corr", "task": "regress"}, "needs a target"),
    ],
)
def test_a_wrong_option_is_named(wine, options, cause):
    with pytest.raises(lowdim.InputError, match=cause):
        lowdim.reduce(wine, **options)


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
