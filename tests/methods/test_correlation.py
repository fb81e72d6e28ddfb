import tracemalloc

import numpy as np
import pandas as pd
import pytest
from mlxtend.data import boston_housing_data
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.feature_selection import f_classif

from lowdim import CorrelationSelector, InputError
from lowdim._estimators._from_moments import summarise

BOSTON = "CRIM ZN INDUS CHAS NOX RM AGE DIS RAD TAX PTRATIO B LSTAT"
METHODS = ["pearson", "spearman", "kendall"]


@pytest.fixture(scope="module")
def boston():
    X, y = boston_housing_data()
    return pd.DataFrame(X, columns=BOSTON.split()), pd.Series(y)


def kept(selector):
    return set(selector.get_feature_names_out())


def notes(selector):
    return {note.code: note.message for note in selector.notes_}


def greedy(frame, relevance, limit, method):
    matrix, chosen = frame.corr(method).abs(), []
    for name in relevance.abs().sort_values(ascending=False).index:
        if not (matrix.loc[name, chosen] > limit).any():
            chosen.append(name)
    return set(chosen)


def test_nothing_is_rounded_and_a_near_miss_is_noted(boston):
    strict = CorrelationSelector(0.7).fit(*boston)
    assert kept(strict) == {"LSTAT"}
    assert "RM (0.6954)" in notes(strict)["threshold-near-miss"]
    assert kept(CorrelationSelector(0.69, max_collinearity=0.74).fit(*boston)) == {"LSTAT", "RM"}


def test_each_sign_can_have_its_own_threshold(boston):
    assert kept(CorrelationSelector((-0.8, 0.6)).fit(*boston)) == {"RM"}
    assert kept(CorrelationSelector((-0.5, 0.9)).fit(*boston)) == {"LSTAT", "PTRATIO"}


def test_it_says_which_it_dropped_for_which(boston):
    selector = CorrelationSelector().fit(*boston)
    assert selector.dropped_for_ == {"RAD": "TAX"}
    assert "RAD for TAX" in notes(selector)["collinear-dropped"]


def test_a_count_skips_collinear_features_and_notes_a_shortfall(boston):
    selector = CorrelationSelector(k=2, max_collinearity=0.6).fit(*boston)
    assert kept(selector) == {"LSTAT", "PTRATIO"}
    assert "Kept 12 of the 13" in notes(CorrelationSelector(k=13).fit(*boston))["fewer-features"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("large", [False, True])
def test_scores_and_choice_match_pandas(boston, method, form, large, monkeypatch):
    if large:
        monkeypatch.setattr("lowdim._estimators._correlations._KENDALL_PRODUCT_ROWS", 0)
        monkeypatch.setattr("lowdim._estimators._correlations._FULL_MATRIX_COLUMNS", 0)
        monkeypatch.setattr("lowdim._estimators._correlations.Correlations.batch", 4)
    X, y = boston
    X = X.assign(RAD=X.RAD - 5, TAX=X.TAX + 1e9)
    selector = CorrelationSelector(max_collinearity=0.55, method=method).fit(form(X.values), y)
    expected = X.corrwith(y, method=method)
    np.testing.assert_allclose(selector.scores_, expected, atol=1e-9)
    assert set(X.columns[selector.support_]) == greedy(X, expected, 0.55, method)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_classes_are_scored_by_the_correlation_ratio_however_they_are_named(form):
    X, y = load_wine(return_X_y=True)
    f = f_classif(X, y)[0] * 2
    expected = np.sqrt(f / (f + len(y) - 3))
    for labels in (y, np.array([7, -1, 3])[y], np.array(["c", "a", "b"], dtype=object)[y]):
        np.testing.assert_allclose(CorrelationSelector().fit(form(X), labels).scores_, expected)


def test_task_settles_what_whole_numbers_are():
    X, y = load_wine(return_X_y=True)
    assert "task-classify" in notes(CorrelationSelector().fit(X, y))
    selector = CorrelationSelector(task="regress").fit(X, y)
    np.testing.assert_allclose(selector.scores_, np.corrcoef(X.T, y)[-1, :-1])


def test_without_a_target_the_least_redundant_come_first(monkeypatch):
    monkeypatch.setattr("lowdim._estimators._correlations._BLOCK_COLUMNS", 7)
    X = load_breast_cancer(as_frame=True).data
    expected = greedy(X, 1 - (X.corr() ** 2).mean(), 0.9, "pearson")
    assert kept(CorrelationSelector().fit(X)) == expected


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("with_target", [True, False])
def test_the_choice_ignores_column_order_even_among_ties(boston, named, with_target):
    X, y = boston
    X = X.assign(minus=-X.LSTAT, feet=X.DIS * 3.28 + 1, flat=0.1)
    choices = set()
    for seed in range(6):
        shuffled = X.sample(frac=1, axis=1, random_state=seed)
        selector = CorrelationSelector(max_collinearity=0.7)
        selector.fit(shuffled if named else shuffled.values, y if with_target else None)
        choices.add(frozenset(shuffled.columns[selector.support_]))
    assert len(choices) == 1
    assert "flat" not in choices.pop()


def test_a_wide_table_never_has_its_whole_matrix():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 8000))
    X[:, -1] = -X[:, 0]
    tracemalloc.start()
    selector = CorrelationSelector().fit(X, rng.normal(size=60))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert selector.support_.sum() == 7999
    assert peak < 8000**2 * 8 / 3


def test_moments_give_the_same_fit_as_rows():
    X, y = load_wine(return_X_y=True)
    names = [f"x{column}" for column in range(X.shape[1])]
    for target, by_class in [(None, False), (y, True), (y + 0.5, False)]:
        moments = summarise(X, target, by_class=by_class)
        expected = CorrelationSelector(k=5, max_collinearity=0.6).fit(X, target)
        found = CorrelationSelector(k=5, max_collinearity=0.6)._fit_moments(moments, float, names)
        np.testing.assert_array_equal(found.transform(X), expected.transform(X))
        assert found.dropped_for_ == expected.dropped_for_


@pytest.mark.parametrize(
    ("options", "target", "message"),
    [
        ({"threshold": 0.9}, lambda y: y, r"most relevant is LSTAT \(-0.7377\)"),
        ({"threshold": 0.5}, lambda y: None, "there is none"),
        ({"threshold": (0.2, 0.5)}, lambda y: y, "a negative and a positive"),
        ({"method": "pearsons"}, lambda y: y, "method"),
        ({}, lambda y: y * 0, "one class or value"),
        ({}, lambda y: y.where(y > 6), "NaN"),
        ({}, lambda y: np.where(y > 6, "a", None), "missing"),
        ({"task": "regress"}, lambda y: np.where(y > 20, "a", "b"), "holds text"),
    ],
)
def test_bad_input_is_named(boston, options, target, message):
    X, y = boston
    with pytest.raises(InputError, match=message):
        CorrelationSelector(**options).fit(X, target(y))
