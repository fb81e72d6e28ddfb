import dataclasses

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import balanced_accuracy_score, r2_score

from lowdim._blocks.threads import threads
from lowdim._core.errors import InputError
from lowdim._trees.boosting import fit_boosted_trees
from lowdim._trees.budget import plan_budget
from lowdim._trees.ensemble import BoostedTrees
from lowdim._trees.rows import sample_evenly


@pytest.fixture(scope="module")
def wine():
    X, y = load_wine(return_X_y=True)
    return fit_boosted_trees(X[::2], y[::2], 3), X[1::2], y[1::2]


def test_curves_are_learnt_as_well_as_by_scikit_learn(tables):
    source = tables.relation("curves", 0, n_columns=8)
    (X, y), (fresh, truth) = source.draw(600), source.draw(batch=1)
    with threads(1):
        ours = r2_score(truth, fit_boosted_trees(X, y).predict(fresh))
    assert ours > max(0.6, HistGradientBoostingRegressor().fit(X, y).score(fresh, truth))


@pytest.mark.parametrize(
    ("kind", "width"), [("sign-parity-4", 4), ("flag-parity-6", 6), ("rare-corner", 20)]
)
def test_parity_and_rare_classes_are_learnt(tables, kind, width):
    source = tables.relation(kind, 0, width)
    trees, (fresh, truth) = fit_boosted_trees(*source.draw(), 2), source.draw(batch=1)
    assert balanced_accuracy_score(truth, trees.predict(fresh)) > 0.85


def test_many_classes_get_probabilities(wine):
    trees, X, y = wine
    probabilities = trees.probabilities(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), trees.predict(X))
    assert np.mean(trees.predict(X) == y) > 0.9


def test_probabilities_match_the_true_ones():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(4000, 3))
    truth = np.where(X[:, 0], 0.3, 0.05)
    trees = fit_boosted_trees(X, rng.random(4000) < truth, 2)
    assert abs(trees.probabilities(X, balanced=False)[:, 1] - truth).mean() < 0.02
    odds = truth / (1 - truth) * (1 - truth.mean()) / truth.mean()
    assert abs(trees.probabilities(X)[:, 1] - odds / (1 + odds)).mean() < 0.04


def test_noise_is_not_fitted(tables):
    source = tables.noise("normal", 0)
    fresh, truth = source.draw(batch=1)
    assert r2_score(truth, fit_boosted_trees(*source.draw()).predict(fresh)) > -0.03


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    steps = np.arange(200.0)
    X, y = 1.7e15 + steps[:, None], unit * (steps > 70)
    np.testing.assert_allclose(fit_boosted_trees(X, y).predict(X) / unit, y / unit, atol=0.3)


def test_sparse_rows_and_threads_change_nothing():
    X = sparse.random_array((3000, 40), density=0.3, rng=0, format="csr")
    y = X.toarray()[:, 3] > 0.5
    with threads(1):
        expected = fit_boosted_trees(X.toarray(), y, 2).probabilities(X.toarray())
    with threads(3):
        np.testing.assert_array_equal(fit_boosted_trees(X, y, 2).probabilities(X), expected)
    assert np.mean(expected.argmax(axis=1) == y) > 0.99


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_very_wide_table_keeps_the_column_that_matters(form):
    X = np.random.default_rng(0).poisson(1.0, size=(200, 3000)).astype(float)
    y = X[:, 2900] > 0
    trees = fit_boosted_trees(form(X[:100]), y[:100], 2)
    assert np.mean(trees.predict(form(X[100:])) == y[100:]) > 0.95


def test_nothing_to_learn_gives_the_mean():
    X = np.random.default_rng(0).normal(size=(9, 2))
    np.testing.assert_array_equal(fit_boosted_trees(X, np.full(9, 2.5)).predict(X), 2.5)
    np.testing.assert_allclose(fit_boosted_trees(X[:2] * 0, [1, 3]).predict(X), 2)


def test_a_class_without_rows_is_never_predicted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    trees = fit_boosted_trees(X, 2 * rng.integers(2, size=200), 3)
    assert set(trees.predict(X)) <= {0, 2}
    assert not trees.probabilities(X)[:, 1].any()


@pytest.mark.parametrize(
    ("X", "y", "n_classes", "message"),
    [
        ([[0.0], [np.nan]], [0, 1], 0, "NaN"),
        ([[0.0], [1.0]], [0, np.inf], 0, "infinity"),
        ([[0.0], [1.0]], [0, 2], 2, "numbered from 0"),
        ([[0.0], [1.0]], [0], 0, "one target for each row"),
    ],
)
def test_bad_input_is_refused(X, y, n_classes, message):
    with pytest.raises(InputError, match=message):
        fit_boosted_trees(X, y, n_classes)


def test_the_wrong_width_is_refused(wine):
    with pytest.raises(InputError, match="13 columns"):
        wine[0].predict(wine[1][:, :5])


def test_saved_arrays_predict_the_same(wine, tmp_path):
    trees, X, _ = wine
    np.savez(tmp_path / "trees.npz", allow_pickle=False, **dataclasses.asdict(trees))
    with np.load(tmp_path / "trees.npz") as saved:
        loaded = BoostedTrees(**{k: v if v.ndim else v.item() for k, v in saved.items()})
    np.testing.assert_array_equal(loaded.probabilities(X), trees.probabilities(X))


@pytest.mark.parametrize(
    ("field", "damage"),
    [
        ("children", lambda t: np.where(t.columns >= 0, np.arange(len(t.columns), dtype="i4"), 0)),
        ("children", lambda t: np.where(t.columns >= 0, len(t.columns) - 1, t.children)),
        ("children", lambda t: np.where(t.columns < 0, -1, t.children)),
        ("children", lambda t: t.children.astype(float)),
        ("columns", lambda t: np.where(t.columns >= 0, 13, t.columns)),
        ("features", lambda t: t.features + 1),
        ("roots", lambda t: t.roots - 1),
        ("roots", lambda t: t.roots.tolist()),
        ("thresholds", lambda t: t.thresholds[1:]),
        ("values", lambda t: t.values[1:]),
        ("values", lambda t: t.values[:, 1:]),
        ("values", lambda t: t.values * np.nan),
        ("n_classes", lambda t: 2),
        ("n_features", lambda t: "13"),
    ],
)
def test_damaged_trees_are_refused(wine, field, damage):
    with pytest.raises(ValueError, match="trees"):
        dataclasses.replace(wine[0], **{field: damage(wine[0])})


def test_only_many_classes_break_the_budget():
    assert plan_budget(10**7, 10**5, 2).seconds < 10 < plan_budget(8_000, 30, 1_000).seconds


def test_a_sample_keeps_a_rare_class_whole():
    y = (np.arange(1000) % 100 == 0).astype(int)
    rows = sample_evenly(y, 2, 100, np.random.default_rng(0))
    assert np.bincount(y[np.unique(rows)]).tolist() == [90, 10]
