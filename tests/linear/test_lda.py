import numpy as np
import pytest
import sklearn
from packaging.version import Version
from scipy import sparse
from sklearn.covariance import OAS
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from lowdim import LDA, PCA, InputError
from lowdim._estimators import lda as module


def assert_same_but_for_signs(ours, theirs, atol=1e-6):
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=atol)


def wide(seed):
    y = np.arange(60) % 3
    X = np.random.default_rng(seed).normal(size=(60, 400))
    X[:, :40] += 1.5 * y[:, None]
    return np.maximum(X, 0), y


@pytest.mark.skipif(
    Version(sklearn.__version__) < Version("1.9"),
    reason="An older scikit-learn divides the pooled covariance by rows less classes.",
)
@pytest.mark.parametrize(
    "load, priors",
    [
        (load_wine, None),
        (load_wine, [0.6, 0.3, 0.1]),
        (load_breast_cancer, None),
        (load_digits, None),
    ],
)
def test_matches_scikit_learn(load, priors):
    X, y = load(return_X_y=True)
    ours, theirs = LDA(priors=priors).fit(X, y), LinearDiscriminantAnalysis(priors=priors).fit(X, y)
    assert_same_but_for_signs(ours.transform(X), theirs.transform(X))
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-7)
    for name in ("coef_", "intercept_", "explained_variance_ratio_", "means_", "xbar_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-6)


@pytest.mark.parametrize("data", [load_wine(return_X_y=True), wide(0)], ids=["tall", "wide"])
def test_a_given_shrinkage_means_what_it_does_in_scikit_learn(data):
    theirs = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3).fit(*data)
    ours = LDA(shrinkage=0.3).fit(*data)
    np.testing.assert_allclose(
        ours.predict_proba(data[0]), theirs.predict_proba(data[0]), atol=1e-7
    )


def test_wide_rows_are_shrunk_with_a_note_and_generalise():
    lda = LDA().fit(*wide(0))
    assert [note.code for note in lda.notes_] == ["lda-shrinkage"]
    assert lda.score(*wide(1)) > 0.95


def test_wide_rows_give_the_same_axes_dense_sparse_and_through_moments():
    X, y = wide(0)
    expected = LDA(store_covariance=True).fit_transform(X, y)
    for form in (np.asarray, sparse.csr_array):
        np.testing.assert_allclose(LDA().fit_transform(form(X), y), expected, atol=1e-7)


def test_a_column_that_is_constant_within_classes_is_used():
    y = np.arange(200) % 2
    X = np.column_stack([np.random.default_rng(0).normal(size=(200, 3)), y * 0.1])
    assert LDA().fit(X, y).score(X, y) == 1


def test_copied_and_constant_columns_change_nothing():
    X, y = load_wine(return_X_y=True)
    padded = np.column_stack([X, X[:, 0] * 3, np.full(len(X), 0.1)])
    lda = LDA().fit(padded, y)
    assert_same_but_for_signs(lda.transform(padded), LDA().fit_transform(X, y))
    assert [note.code for note in lda.notes_] == ["lda-singular"]


@pytest.mark.parametrize("shape", [(12, 4), (6, 40)])
def test_identical_rows_give_zeros(shape):
    assert not LDA().fit_transform(np.ones(shape), np.arange(shape[0]) % 3).any()


@pytest.mark.parametrize(
    "y, options, cause",
    [
        (np.zeros(12), {}, "one class"),
        (np.linspace(0, 1, 12), {}, "measurements"),
        (np.arange(12), {}, "class of its own"),
        (np.arange(12) % 2, {"n_components": 2}, "at most 1"),
        (np.arange(12) % 2, {"priors": [1]}, "priors"),
    ],
)
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_impossible_requests_are_explained(y, options, cause):
    with pytest.raises(InputError, match=cause):
        LDA(**options).fit(np.random.default_rng(0).normal(size=(12, 3)), y)


def test_a_column_whose_squares_underflow_gives_a_finite_result():
    random = np.random.default_rng(0)
    y = np.arange(60) % 3
    X = (random.normal(size=(60, 3)) + y[:, None]) * [1, 1, 1e-200]
    assert np.isfinite(LDA().fit_transform(X, y)).all()


def sparse_classes(shape):
    y = np.arange(shape[0]) % 4
    rates = 0.1 * np.random.default_rng(0).gamma(4, 0.25, (4, shape[1]))
    return sparse.csr_array(np.random.default_rng(1).poisson(rates[y]).astype(float)), y


@pytest.mark.parametrize(
    "shape, shrinkage", [((900, 80), None), ((900, 80), 0.3), ((90, 300), 0.3)]
)
def test_large_sparse_rows_give_the_same_axes_without_a_covariance(shape, shrinkage, monkeypatch):
    X, y = sparse_classes(shape)
    X = sparse.hstack([X, X[:, :1], np.full((shape[0], 1), 7.0)], format="csr")
    formed = LDA(shrinkage=shrinkage).fit(X, y)
    monkeypatch.setattr("lowdim._estimators.lda._FORMED_SPARSE", 0)
    lean = LDA(shrinkage=shrinkage).fit(X, y)
    np.testing.assert_allclose(lean.transform(X), formed.transform(X), atol=1e-4)
    np.testing.assert_allclose(lean.predict_proba(X), formed.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("shape", [(90, 300), (900, 80)])
def test_large_sparse_rows_are_shrunk_where_a_difference_would_be_lost(shape, monkeypatch):
    X, y = sparse_classes(shape)
    # It equals the first column but for a difference between the classes.
    X = sparse.hstack([X, X[:, :1].toarray() + (y == 0)[:, None]], format="csr")
    formed = LDA().fit(X, y)
    monkeypatch.setattr("lowdim._estimators.lda._FORMED_SPARSE", 0)
    lean = LDA().fit(X, y)
    assert [note.code for note in lean.notes_] == ["lda-shrinkage"]
    np.testing.assert_allclose(lean.transform(X), formed.transform(X), atol=0.1, rtol=0.05)
    monkeypatch.setattr("lowdim._estimators.lda.pairs_fit_in_memory", lambda _: False)
    with pytest.raises(InputError, match="larger shrinkage"):
        LDA(shrinkage=0).fit(X, y)


@pytest.mark.parametrize("formed_up_to", [0, 4000], ids=["iterated", "formed"])
@pytest.mark.parametrize("shape, shrinkage", [((900, 80), None), ((90, 300), "auto")])
@pytest.mark.parametrize("noise", [1e-5, 1e-7, 1e-9])
def test_a_sparse_column_that_nearly_gives_a_class_away_spares_the_later_axes(
    noise, shape, shrinkage, formed_up_to, monkeypatch
):
    X, y = sparse_classes(shape)
    leak = (y == 0) + noise * np.random.default_rng(2).normal(size=len(y))
    X = sparse.hstack([X, leak[:, None]], format="csr")
    expected = LDA(shrinkage=shrinkage).fit_transform(X.toarray(), y)
    monkeypatch.setattr("lowdim._estimators.lda._FORMED_SPARSE", formed_up_to)
    scores = LDA(shrinkage=shrinkage).fit_transform(X, y)
    # Iteration estimates the oracle's shrinkage.
    atol = 0.05 if shrinkage and not formed_up_to else 1e-4
    np.testing.assert_allclose(scores[:, 1:], expected[:, 1:], atol=atol)


@pytest.mark.parametrize(
    "shape, options",
    [
        ((90, 300), {"shrinkage": 0.0, "solver": "eigen"}),
        ((900, 80), {"tol": 0.9}),
        ((90, 300), {"tol": 1.5, "shrinkage": 0.1}),
    ],
)
def test_large_sparse_rows_can_have_directions_left_out(shape, options, monkeypatch):
    X, y = sparse_classes(shape)
    formed = LDA(**options).fit(X.toarray(), y)
    monkeypatch.setattr("lowdim._estimators.lda._FORMED_SPARSE", 0)
    lean = LDA(**options).fit(X, y)
    assert lean.notes_ == formed.notes_
    np.testing.assert_allclose(lean.transform(X), formed.transform(X), atol=1e-7)


def test_iteration_that_does_not_converge_is_not_called_singular(monkeypatch):
    X, y = sparse_classes((210, 200))
    expected = LDA().fit_transform(X, y)
    monkeypatch.setattr("lowdim._estimators.lda._FORMED_SPARSE", 0)
    monkeypatch.setattr("lowdim._linalg.sparse_discriminant._MOST_STEPS", 50)
    lda = LDA().fit(X, y)
    assert not lda.notes_
    np.testing.assert_allclose(lda.transform(X), expected, atol=1e-7)
    monkeypatch.setattr("lowdim._estimators.lda._FORMED_AT_NEED", 0)
    (note,) = LDA().fit(X, y).notes_
    assert note.code == "lda-shrinkage"
    assert "iteration" in note.message


@pytest.mark.parametrize("priors", [[0.5, 0.5, 0, 0], [1, 0, 0, 0]])
def test_large_sparse_rows_have_zero_axes_where_no_classes_differ(priors, monkeypatch):
    X, y = sparse_classes((900, 80))
    monkeypatch.setattr("lowdim._estimators.lda._FORMED_SPARSE", 0)
    axes = LDA(priors=priors).fit(X, y).scalings_
    assert axes.shape == (80, 3)
    assert axes.any(axis=0).sum() == np.count_nonzero(priors) - 1


@pytest.mark.parametrize("shape", [(6000, 6000), (6000, 6001)])
def test_products_beyond_memory_are_refused_at_once(shape, monkeypatch):
    monkeypatch.setattr("lowdim._linalg.classes.memory_limit", lambda: 10**9)
    with pytest.raises(InputError, match="Reduce the columns first"):
        LDA().fit(np.broadcast_to(np.float32(0), shape), np.arange(shape[0]) % 2)


def test_too_many_classes_for_the_memory_are_refused_at_once(monkeypatch):
    monkeypatch.setattr("lowdim._linalg.classes.memory_limit", lambda: 10**9)
    with pytest.raises(InputError, match=r"2,000 classes.*Merge rare classes"):
        LDA().fit(sparse.eye_array(6000, 20_000), np.arange(6000) % 2000)


@pytest.mark.parametrize("solver", ["lsqr", "eigen"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shrinkage": 0.3},
        {"shrinkage": "auto"},
        {"shrinkage": 0.3, "priors": [0.6, 0.3, 0.1]},
        {"covariance_estimator": OAS()},
    ],
    ids=str,
)
def test_the_other_solvers_estimate_scikit_learns_covariance(solver, options):
    X, y = load_wine(return_X_y=True)
    ours = module.LinearDiscriminantAnalysis(solver=solver, **options).fit(X, y)
    theirs = LinearDiscriminantAnalysis(solver=solver, **options).fit(X, y)
    np.testing.assert_allclose(ours.covariance_, theirs.covariance_, rtol=1e-9)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-7)


def test_the_stored_covariance_is_the_one_that_the_axes_whiten():
    model = LDA(store_covariance=True).fit(*wide(0))
    spread = model.scalings_.T @ model.covariance_ @ model.scalings_
    np.testing.assert_allclose(spread, np.eye(2), atol=1e-9)
    assert not hasattr(model.set_params(store_covariance=False).fit(*wide(0)), "covariance_")


@pytest.mark.parametrize(
    "options, cure",
    [
        ({"covariance_estimator": OAS(), "shrinkage": 0.1}, "only one of the two"),
        ({"covariance_estimator": PCA()}, "PCA has no covariance_"),
    ],
)
def test_a_covariance_estimator_that_cannot_serve_is_refused(options, cure):
    with pytest.raises(InputError, match=cure):
        LDA(**options).fit(*load_wine(return_X_y=True))
