"""The model that a comparison leaves: it predicts, and its file holds no pickle."""

import json
import zipfile

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA, KernelPCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lowdim
from lowdim._cli.app import run

QUICK = {"methods": ["corr"], "k": 1}


def reloaded(result, folder):
    result.write(folder, report=False, force=True)
    return lowdim.load(folder / "model.lowdim")


@pytest.fixture(scope="module")
def rows(signal):
    """Training and fresh rows in mixed units, their classes, and an amount."""
    X, y = signal(rows=240, classes=3, gap=3.5)
    amount = 2 * X[:, 0] - X[:, 1] + np.sin(1e3 * X[:, 2])
    X = X * [1, 1e3, 1e-2, 5, 1, 1] + 50
    return X[:120], X[120:], y, amount


@pytest.mark.parametrize(
    "pick",
    ["corr:2:svm", "chi2:2:knn", "trees:2:trees", "lda:2:svm", "isomap:3:knn", "all:6:trees"],
)
def test_a_saved_classifier_predicts_fresh_rows(rows, pick, tmp_path):
    X, fresh, y, _ = rows
    labels = np.array(["b", "=a", "c"])[y]
    result = lowdim.compare(X, labels=labels[:120], pick=pick, scale="standard", **QUICK)
    model = reloaded(result, tmp_path)
    predicted = model.predict(fresh)
    assert (predicted == result.model.predict(fresh)).all()
    assert (predicted == labels[120:]).mean() == pytest.approx(result._record.saved.score, abs=0.15)
    assert model.transform(fresh).shape == (120, int(pick.split(":")[1]))
    assert model.predict(fresh[7:8]) == predicted[7]
    if pick.endswith("svm"):
        with pytest.raises(lowdim.InputError, match="no class probabilities"):
            model.predict_proba(fresh)
    else:
        shares = model.predict_proba(fresh)
        assert shares.sum(axis=1) == pytest.approx(1)
        assert (np.array(model.classes)[shares.argmax(axis=1)] == predicted).all()


@pytest.mark.parametrize("labels", [[7, -1, 300], [0.5, 1.5, 2.0], [True, False, True]])
def test_classes_come_back_as_the_table_had_them(rows, labels, tmp_path):
    X, _, y, _ = rows
    labels = np.array(labels)[y[:120]]
    result = lowdim.compare(X, labels=labels, task="classify", pick="all:6:knn", **QUICK)
    predicted = reloaded(result, tmp_path).predict(X)
    assert predicted.dtype == labels.dtype and (predicted == labels).mean() > 0.7


@pytest.mark.parametrize("model", ["ols", "ridge"])
def test_the_saved_model_is_the_printed_equation(rows, model, tmp_path):
    X, fresh, _, amount = rows
    result = lowdim.compare(X, labels=amount[:120], pick=f"pca:4:{model}", **QUICK)
    (equation,) = result._record.saved.equations
    solved = equation.intercept + fresh @ list(equation.coefficients.values())
    assert reloaded(result, tmp_path).predict(fresh) == pytest.approx(solved)


@pytest.mark.parametrize("pick", ["corr:3:svm", "corr:3:knn", "all:40:trees"])
def test_a_model_of_sparse_rows_takes_them_sparse_or_dense(pick, tmp_path):
    random, y = np.random.default_rng(0), np.arange(80) % 2
    counts = random.poisson(0.2, size=(80, 40)) + np.outer(y, np.arange(40) < 3) * 3
    result = lowdim.compare(sparse.csr_array(counts), labels=y, pick=pick, **QUICK)
    model = reloaded(result, tmp_path)
    assert (model.predict(sparse.csr_array(counts)) == y).mean() > 0.95
    assert (model.predict(counts) == y).mean() > 0.95


@pytest.mark.parametrize(
    ("method", "model"),
    [(PLSRegression(2), LinearRegression()), (PCA(4, whiten=True), PLSRegression(2))],
)
def test_a_users_linear_parts_are_saved_as_plain_arrays(rows, method, model, tmp_path):
    X, fresh, _, amount = rows
    options = {"methods": {"own": method}, "models": {"mine": model}, "scale": "standard"}
    result = lowdim.compare(X, labels=amount[:120], pick="own", **options)
    assert [(one.method, one.model) for one in result.candidates] == [("own", "mine")]
    scaler = StandardScaler().fit(X)
    scores = method.fit(scaler.transform(X), amount[:120]).transform
    expected = model.fit(scores(scaler.transform(X)), amount[:120])
    predicted = reloaded(result, tmp_path).predict(fresh)
    assert predicted == pytest.approx(expected.predict(scores(scaler.transform(fresh))).ravel())


def test_a_users_selector_and_logistic_regression_are_saved(rows, tmp_path):
    X, fresh, y, _ = rows
    parts = SelectKBest(k=2), LogisticRegression()
    result = lowdim.compare(
        X,
        labels=y[:120],
        methods=parts[:1],
        models=parts[1:],
        scale="standard",
        pick="SelectKBest:2",
    )
    expected = make_pipeline(StandardScaler(), *parts).fit(X, y[:120]).predict_proba(fresh)
    assert reloaded(result, tmp_path).predict_proba(fresh) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "name"),
    [
        (
            {"methods": ["pca"], "k": 2, "models": [RandomForestClassifier(5)]},
            "RandomForestClassifier",
        ),
        ({"methods": [KernelPCA(4, kernel="rbf")], "pick": "KernelPCA"}, "KernelPCA"),
    ],
)
def test_what_only_a_pickle_could_hold_predicts_but_is_not_written(rows, options, name, tmp_path):
    X, fresh, y, _ = rows
    result = lowdim.compare(X, labels=y[:120], **options)
    assert (result.model.predict(fresh) == y[120:]).mean() > 0.5
    assert f"only a pickle could hold {name}" in str(result)
    result.write(tmp_path, report=False)
    assert [path.name for path in tmp_path.iterdir()] == ["summary.json"]
    with pytest.raises(lowdim.InputError, match=f"your {name}"):
        lowdim.save(result.model, tmp_path / "model.lowdim")


def test_a_users_predictor_is_left_out_where_it_needs_more_columns(rows):
    X, _, _, amount = rows
    result = lowdim.compare(
        X, labels=amount[:120], methods="pca", k=[2, 5], models=PLSRegression(4)
    )
    assert [one.k for one in result.candidates] == [5]
    assert any(note.message == "PLSRegression failed on pca:2." for note in result.notes)


def test_predictions_warn_of_drift_and_a_mere_reduction_has_none(rows):
    X, fresh, y, _ = rows
    with pytest.warns(lowdim.LowdimWarning, match="unlike the training rows"):
        lowdim.compare(X, labels=y[:120], **QUICK).model.predict(fresh * 1000)
    with pytest.raises(lowdim.InputError, match="only reduces"):
        lowdim.reduce(X).model.predict(fresh)


def test_a_column_named_prediction_gives_way(rows, frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, _, _, amount = rows
    frame(X, y=amount[:120]).rename({"f0": "prediction"}).write_csv("in.csv")
    model = reloaded(lowdim.compare("in.csv", target="y", pick="corr:1", **QUICK), tmp_path)
    assert run(["apply", "model.lowdim", "in.csv", "-o", "out.csv"]) == 0
    written = pl.read_csv("out.csv")
    assert written.columns == ["y", "prediction_input", "prediction"]
    assert written["prediction"].to_numpy() == pytest.approx(model.predict("in.csv"))
    assert model.transform("in.csv")[:, 0] == pytest.approx(X[:, 0])


@pytest.mark.parametrize(
    ("judge", "field", "value"),
    [("knn", "n_classes", 2), ("knn", "k", 0), ("svm", "kernel", "x"), ("trees", "n_features", 9)],
)
def test_a_damaged_predictor_is_refused(rows, judge, field, value, tmp_path):
    X, _, y, _ = rows
    reloaded(lowdim.compare(X, labels=y[:120], models=judge, **QUICK), tmp_path)
    with zipfile.ZipFile(tmp_path / "model.lowdim") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["model.json"])
    document["content"]["fields"]["outcome"]["fields"]["predictor"]["fields"][field] = value
    with zipfile.ZipFile(tmp_path / "changed.lowdim", "w") as archive:
        for name, content in (members | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, content)
    with pytest.raises(lowdim.InputError, match="damaged"):
        lowdim.load(tmp_path / "changed.lowdim")
