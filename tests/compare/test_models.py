"""The models, the scores and the equations, against scikit-learn."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

import lowdim
from lowdim._compare.folds import make_folds
from lowdim._compare.judges import KNN, SVM
from lowdim._compare.metrics import evaluate_classes, evaluate_numbers
from lowdim._predictors.linear import LOG_PENALTIES, fit_ridge, predict_ridge


def solve(equation, X):
    terms = (value * X[:, int(name[1:])] for name, value in equation.coefficients.items())
    return equation.intercept + sum(terms)


def in_mixed_units(X):
    return X * [1, 1e3, 1e-3, 20, 5, 0.1] + [5, -4e4, 0, 100, 0, 7]


def test_knn_predicts_as_scikit_learn_does_for_every_k(signal):
    X, y = signal(rows=150, classes=3, gap=1)
    for k, predicted in zip(
        KNN.settings, KNN.predict(X[:90], y[:90], X[90:], KNN.settings), strict=True
    ):
        assert (predicted == KNeighborsClassifier(k).fit(X[:90], y[:90]).predict(X[90:])).all()


def test_knn_gives_a_rare_class_its_share_of_the_vote():
    X, y = np.arange(42.0)[:, None], np.repeat([0, 1], [40, 2])
    assert KNN.predict(X, y, np.array([[41.0], [3.0]]), [9]).tolist() == [[1, 0]]


@pytest.mark.parametrize("classes", [2, 4])
def test_svm_predicts_as_scikit_learn_does_for_every_kernel(signal, classes):
    X, y = signal(rows=200, classes=classes, gap=1)
    y[:30] = 0
    scaled = (X - X[:120].mean(axis=0)) / np.sqrt(X[:120].var(axis=0).mean())
    predictions = SVM.predict(X[:120] * 1e6, y[:120], X[120:] * 1e6, SVM.settings)
    for kernel, predicted in zip(SVM.settings, predictions, strict=True):
        svm = SVC(kernel=kernel, coef0=kernel == "poly", class_weight="balanced")
        assert (predicted == svm.fit(scaled[:120], y[:120]).predict(scaled[120:])).all()


def test_svm_takes_sparse_rows_and_a_missing_class(signal):
    X, y = signal(classes=3, gap=1)
    y = np.array([0, 2, 3])[y]
    rows = sparse.csr_array(X)
    expected = SVM.predict(X, y, X, ["linear", "rbf"])
    assert (SVM.predict(rows, y, rows, ["linear", "rbf"]) == expected).all()
    assert set(expected.ravel()) == {0, 2, 3}


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("columns", [8, 90])
def test_ridge_predicts_as_scikit_learn_does_for_every_penalty(signal, columns, form):
    X, _ = signal(columns=columns)
    X, y = X + 3, X[:, :4].sum(axis=1)
    lines = predict_ridge(form(X[:40]), y[:40], form(X[40:]), LOG_PENALTIES)
    for power, line in zip(LOG_PENALTIES, lines, strict=True):
        ridge = Ridge(10.0**power * X[:40].var(axis=0).sum()).fit(X[:40], y[:40])
        assert line == pytest.approx(ridge.predict(X[40:]), abs=1e-5)
        assert fit_ridge(form(X[:40]), y[:40], power).predict(X[40:]) == pytest.approx(
            line, abs=0.01
        )


def test_class_scores_equal_scikit_learns():
    random = np.random.default_rng(0)
    truth, predicted = random.choice(3, 90, p=[0.6, 0.3, 0.1]), random.choice(2, 90)
    found = evaluate_classes(truth, predicted, ["a", "b", "c"])
    measures = {
        "precision": metrics.precision_score,
        "recall": metrics.recall_score,
        "f1": metrics.f1_score,
        "jaccard": metrics.jaccard_score,
    }
    expected = {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
    }
    for name, measure in measures.items():
        average = "micro" if name == "jaccard" else "weighted"
        expected[name] = measure(truth, predicted, average=average, zero_division=0)
        by_class = measure(truth, predicted, average=None, zero_division=0)
        assert [scores[name] for scores in found.per_class.values()] == pytest.approx(by_class)
    assert found.scores == pytest.approx(expected)
    assert (found.confusion == metrics.confusion_matrix(truth, predicted)).all()


def test_amount_scores_equal_scikit_learns():
    truth, predicted = np.random.default_rng(0).normal(size=(2, 50))
    assert evaluate_numbers(truth, predicted).scores == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(truth, predicted),
            "mae": metrics.mean_absolute_error(truth, predicted),
            "r2": metrics.r2_score(truth, predicted),
        }
    )


@pytest.fixture(scope="module")
def amounts():
    random = np.random.default_rng(0)
    X = random.normal(size=(100, 6)) @ (np.eye(6) + 0.1 * random.normal(size=(6, 6)))
    return in_mixed_units(X), 40 + 3 * X[:, 1] - 2 * X[:, 4] + random.normal(size=100)


def test_a_score_is_that_of_a_pipeline_in_the_same_folds(frame, amounts):
    X, y = amounts
    options = {"methods": ["pca"], "k": [2, 4], "scale": "standard", "models": "ols"}
    result = lowdim.compare(frame(X, y=y), target="y", **options)
    for candidate in result.candidates:
        predicted = np.empty(100)
        for fold in make_folds(y.argsort().argsort() // 10, None, 42):
            pipeline = make_pipeline(StandardScaler(), PCA(candidate.k), LinearRegression())
            predicted[fold.test] = pipeline.fit(X[fold.train], y[fold.train]).predict(X[fold.test])
        assert candidate.score == pytest.approx(metrics.r2_score(y, predicted))
        assert candidate.test.scores["r2"] == pytest.approx(candidate.score)
        assert candidate.train.scores["rmse"] < candidate.test.scores["rmse"]


@pytest.mark.parametrize(
    ("scale", "scaler"), [("standard", StandardScaler), ("minmax", MinMaxScaler)]
)
def test_an_equation_in_the_users_units_gives_the_models_predictions(frame, amounts, scale, scaler):
    X, y = amounts
    reducers = {
        "corr": SelectKBest(f_regression, k=2),
        "pca": PCA(2),
        "PCA": PCA(3, whiten=False),
        "all": "passthrough",
    }
    methods = ["corr", "pca", reducers["PCA"]]
    result = lowdim.compare(
        frame(X, y=y), target="y", methods=methods, k=2, scale=scale, models="ols"
    )
    for candidate in [result.baseline, *result.candidates]:
        pipeline = make_pipeline(scaler(), reducers[candidate.method], LinearRegression())
        (equation,) = candidate.equations
        assert equation.outcome == "y"
        assert solve(equation, X) == pytest.approx(pipeline.fit(X, y).predict(X))
    assert list(result.candidates[0].equations[0].coefficients) == ["f1", "f4"]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", ["pca", "lda"])
def test_a_hyperplane_in_the_users_units_gives_the_svms_decisions(frame, signal, method, classes):
    X, y = signal(rows=90, classes=classes, gap=2)
    X, names, k = in_mixed_units(X), np.array(list("abc"))[y], classes - 1
    data = frame(X, y=names)
    result = lowdim.compare(data, target="y", methods=[method], k=k, scale="standard")
    (found,) = [one.equations for one in result.candidates if one.model == "svm"]

    reducer = {"pca": PCA, "lda": lowdim.LDA}[method](k)
    reduced = make_pipeline(StandardScaler(), reducer).fit_transform(X, y)
    reduced /= np.sqrt(reduced.var(axis=0).mean())
    for equation, (earlier, later) in zip(found, combinations("abc"[:classes], 2), strict=True):
        pair = np.isin(names, [earlier, later])
        svm = SVC(kernel="linear").fit(reduced[pair], names[pair])
        assert equation.outcome == f"{later} (+) against {earlier} (−)"
        assert solve(equation, X) == pytest.approx(svm.decision_function(reduced), abs=0.02)


def test_no_equation_claims_units_or_a_line_that_it_does_not_have(frame, amounts):
    X, y = amounts
    data = frame(np.abs(X), y=y)
    result = lowdim.compare(data, target="y", methods=["kpca"], k=2, scale="counts", models="ols")
    assert result.candidates[0].equations == []
    assert next(iter(result.baseline.equations[0].coefficients)) == "scaled(f0)"


def test_an_equation_spells_out_its_logarithms(frame):
    X = np.random.default_rng(0).lognormal(size=(40, 2))
    data = frame(X, y=5 + np.log1p(X) @ [2, -3])
    result = lowdim.compare(data, target="y", methods=["pca"], k=1, scale="log")
    (equation,) = result.baseline.equations
    assert equation.intercept == pytest.approx(5)
    assert equation.coefficients == pytest.approx({"ln(1 + f0)": 2, "ln(1 + f1)": -3})
