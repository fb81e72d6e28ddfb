import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_wine
from sklearn.utils.estimator_checks import parametrize_with_checks

from lowdim import InputError
from lowdim._blocks.threads import threads
from lowdim._estimators._from_moments import summarise
from lowdim._estimators.pls import PLS


def mixtures(count, width, targets=1):
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(count, 6))
    X = factors @ rng.normal(size=(6, width)) + rng.normal(size=(count, width))
    Y = factors @ rng.normal(size=(6, targets)) + 0.3 * rng.normal(size=(count, targets))
    return X * rng.uniform(0.1, 10, width) + 5, Y[:, 0] if targets == 1 else Y


def spectra(count, width, noise):
    """Sums of broad bands that overlap, so that singular values fall to the noise."""
    rng = np.random.default_rng(0)
    bands = np.exp(-(((np.linspace(0, 1, width) - rng.random((30, 1))) / 0.2) ** 2))
    amounts = rng.random((count, 30))
    X = amounts @ bands + noise * rng.normal(size=(count, width))
    return X, amounts[:, 0] + 0.01 * rng.normal(size=count)


@parametrize_with_checks([PLS(1), PLS(task="regress")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize("shape", [(200, 30), (40, 300)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_it_is_scikit_learns_regression(form, shape, targets, scale):
    X, y = mixtures(*shape, targets)
    ours = PLS(5, scale=scale).fit(form(X[10:]), y[10:])
    theirs = PLSRegression(5, scale=scale).fit(X[10:], y[10:])
    assert_allclose(ours.predict(form(X[:10])), theirs.predict(X[:10]), atol=1e-9)
    assert_allclose(ours.transform(form(X[:10])), theirs.transform(X[:10]), atol=1e-8)
    for name in ("coef_", "x_weights_", "x_loadings_", "x_rotations_", "y_loadings_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-9)
    assert_allclose((X @ ours.coef_.T + ours.intercept_).squeeze(), theirs.predict(X), atol=1e-9)
    ours._check_state()


@pytest.mark.parametrize("noise", [1e-3, 1e-5, 1e-7])
@pytest.mark.parametrize("shape", [(600, 100), (80, 700)])
def test_twenty_components_of_smooth_spectra_predict_as_scikit_learns(shape, noise):
    X, y = spectra(*shape, noise)
    ours, theirs = (model(20).fit(X[20:], y[20:]) for model in (PLS, PLSRegression))
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=0, atol=1e-6)


def test_classes_are_regressed_as_indicators():
    X, codes = load_wine(return_X_y=True)
    names = np.array(["barolo", "grignolino", "barbera"])
    ours = PLS(3).fit(X, names[codes])
    theirs = PLSRegression(3).fit(X, (names[codes][:, None] == ours.classes_).astype(float))
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-10)
    assert_array_equal(ours.predict(X), ours.classes_[theirs.predict(X).argmax(axis=1)])
    assert ours.score(X, names[codes]) > 0.98
    assert [note.code for note in ours.fit(X, codes).notes_] == ["task-classify"]
    assert not hasattr(ours.set_params(task="regress").fit(X, codes), "classes_")


def test_shares_and_vip_follow_their_definitions():
    X, Y = mixtures(100, 12, 2)
    model = PLS(3).fit(X, Y)
    scores = model.transform(X)
    for data, shares in ((X, model.explained_variance_ratio_), (Y, model.y_variance_ratio_)):
        correlations = np.corrcoef(scores.T, data.T)[:3, 3:]
        assert_allclose(shares, (correlations**2).mean(axis=1))
    explained = (scores**2).sum(axis=0) * (model.y_loadings_**2).sum(axis=0)
    assert_allclose(model.vip_**2, 12 * model.x_weights_**2 @ explained / explained.sum())
    assert_allclose(scores, (X - X.mean(axis=0)) @ model._linear_axes(), atol=1e-10)


@pytest.mark.parametrize("by_class", [False, True])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_merged_moments_give_the_fit_of_the_rows(form, by_class):
    X, y = mixtures(300, 20)
    y = np.digitize(y, [-1, 1]).astype(str) if by_class else y
    halves = (slice(100), slice(100, None))
    first, second = (summarise(form(X[rows]), y[rows], by_class=by_class) for rows in halves)
    streamed, whole = PLS(4)._fit_moments(first.merge(second), np.float64), PLS(4).fit(form(X), y)
    assert_allclose(streamed.transform(X), whole.transform(X), atol=1e-9)
    assert_allclose(streamed.coef_, whole.coef_, atol=1e-10)
    assert streamed.score(X, y) == pytest.approx(whole.score(X, y))


def test_a_dask_array_is_fitted_by_its_blocks():
    da = pytest.importorskip("dask.array")
    X, y = mixtures(90, 8)
    lazy = PLS().fit(da.from_array(X, (30, 8)), da.from_array(y, 30))
    assert_allclose(lazy.predict(X), PLS().fit(X, y).predict(X), atol=1e-10)


def test_components_nest_and_ignore_the_thread_count():
    X, Y = mixtures(900, 400, 2)
    assert_allclose(PLS(6).fit_transform(X, Y)[:, :2], PLS(2).fit_transform(X, Y), atol=1e-9)
    for size in (2, 6):
        with threads(1):
            alone = PLS(size).fit(X, Y).coef_
        with threads(3):
            assert_array_equal(PLS(size).fit(X, Y).coef_, alone)


@pytest.mark.parametrize("offset", [0, 1e8])
@pytest.mark.parametrize("route", ["dense", "sparse", "moments"])
def test_beyond_the_rank_components_are_zero_and_the_fit_is_least_squares(route, offset):
    base, y = mixtures(80, 3)
    X = np.column_stack([base, base[:, 0] - base[:, 1], np.full(80, 0.1), base[:, 2] / 3]) + offset
    if route == "moments":
        model = PLS(6)._fit_moments(summarise(X, y + offset), np.float64)
    else:
        model = PLS(6).fit(sparse.csr_array(X) if route == "sparse" else X, y + offset)
    design = np.column_stack([base, np.ones(80)])
    assert_allclose(model.predict(X) - offset, design @ np.linalg.lstsq(design, y)[0], atol=1e-6)
    assert not model.transform(X)[:, 3:].any()
    assert model.vip_[4] == model.coef_[0, 4] == 0
    assert "found 3 of the 6" in model.notes_[-1].message


def test_sparse_rows_are_not_made_dense():
    X = sparse.random_array((3000, 5000), density=1e-3, format="csr", rng=0)
    tracemalloc.start()
    PLS(3).fit(X, np.arange(3000) % 7)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 5000 * 8 / 20


def test_bad_input_is_refused_with_the_cure():
    X, Y = mixtures(20, 4, 2)
    with pytest.raises(InputError, match="4 or fewer"):
        PLS(5).fit(X, Y)
    with pytest.raises(InputError, match="one column of labels"):
        PLS(task="classify").fit(X, Y)
    with pytest.raises(InputError, match="target that varies"):
        PLS().fit(X, np.ones(20))
    with pytest.raises(InputError, match="target that varies"):
        PLS()._fit_moments(summarise(X, np.ones(20)), np.float64)
