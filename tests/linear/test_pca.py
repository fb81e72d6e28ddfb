import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import decomposition
from sklearn.datasets import load_breast_cancer

from lowdim import PCA, InputError, TruncatedSVD
from lowdim._linalg import eigen, principal


def correlated(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(columns, columns)) * 0.85 ** np.arange(columns)[:, None]
    return rng.normal(size=(rows, columns)) @ mixing + rng.normal(size=columns)


def thinned(rows, columns):
    X = correlated(rows, columns)
    return np.where(np.abs(X) > 3, X, 0)


def assert_same_as_svd(pca, X, tolerance):
    exact = decomposition.PCA(pca.n_components_, svd_solver="full").fit(X.astype(float))
    np.testing.assert_allclose(pca.explained_variance_, exact.explained_variance_, rtol=tolerance)
    np.testing.assert_allclose(pca.components_, exact.components_, atol=tolerance)
    scores = exact.transform(X.astype(float))
    np.testing.assert_allclose(pca.transform(X), scores, atol=tolerance * np.abs(scores).max())


@pytest.fixture(params=["direct", "row products", "iteration on products", "iteration on rows"])
def route(request, monkeypatch):
    """Lower the size limits, so that small matrices take the routes of large ones."""
    if request.param != "direct":
        monkeypatch.setattr(principal, "_SMALL_SVD_WORK", 0)
    if request.param.startswith("iteration"):
        monkeypatch.setattr(eigen, "_DIRECT_SIZE", 10)
    if request.param == "iteration on rows":
        monkeypatch.setattr(principal, "_FORMED_DENSE", 10)
        monkeypatch.setattr(principal, "_FORMED_SPARSE", 10)
        monkeypatch.setattr(principal, "_FORMED_ROWS", 0)
        monkeypatch.setattr(principal, "_ROWS_PER_AXIS", 1)


@pytest.mark.parametrize("shape", [(300, 90), (90, 300)], ids=["tall", "wide"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("keep", [5, 0.5, 0.99])
def test_every_route_gives_the_full_svd(route, shape, form, keep):
    X = thinned(*shape)
    ours, exact = PCA(keep).fit(form(X)), decomposition.PCA(keep, svd_solver="full").fit(X)
    for name in [
        "components",
        "explained_variance_ratio",
        "singular_values",
        "mean",
        "noise_variance",
    ]:
        np.testing.assert_allclose(getattr(ours, f"{name}_"), getattr(exact, f"{name}_"), atol=1e-7)
    np.testing.assert_allclose(ours.transform(form(X)), exact.transform(X), atol=1e-6)


@pytest.mark.parametrize("shape", [(300, 90), (90, 300)], ids=["tall", "wide"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_truncated_svd_matches_arpack_on_every_route(route, shape, form):
    X = form(thinned(*shape))
    ours, exact = TruncatedSVD(5).fit(X), decomposition.TruncatedSVD(5, algorithm="arpack").fit(X)
    for name in ["components", "explained_variance", "explained_variance_ratio", "singular_values"]:
        np.testing.assert_allclose(getattr(ours, f"{name}_"), getattr(exact, f"{name}_"), atol=1e-7)
    scores = exact.transform(X)
    np.testing.assert_allclose(ours.transform(X), scores, atol=1e-6)
    rebuilt = exact.inverse_transform(scores)
    np.testing.assert_allclose(ours.inverse_transform(scores), rebuilt, atol=1e-6)


@pytest.mark.parametrize("shape", [(20_000, 20), (30, 200)], ids=["tall", "wide"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_mean_a_million_times_the_spread(shape, form):
    X = (correlated(*shape) + 2e6).astype(np.float32)
    centred = X - X.mean(axis=0, dtype=float)
    exact = decomposition.PCA(4, svd_solver="full").fit(centred)
    ours = PCA(4).fit(form(X))
    np.testing.assert_allclose(ours.explained_variance_, exact.explained_variance_, rtol=1e-6)
    np.testing.assert_allclose(ours.transform(form(X)), exact.transform(centred), atol=2e-5)


@pytest.mark.parametrize("scale", [1, 1e-8, 1e8, 1e-25, 1e25, "uint8"])
def test_single_precision_products_keep_four_digits(scale, monkeypatch):
    monkeypatch.setattr("lowdim._linalg.moments._SINGLE_PRECISION_WORK", 0)
    X = correlated(1500, 260) * 8 + 128
    X = X.clip(0, 255).astype(np.uint8) if scale == "uint8" else (X * scale).astype(np.float32)
    assert_same_as_svd(PCA(8).fit(X), X, 1e-4)


def test_small_components_survive_a_column_in_huge_units():
    X = load_breast_cancer().data
    X = np.column_stack([X[:, :5], np.random.default_rng(0).normal(size=len(X)) * 1e8, X[:, 5:]])
    ours, exact = PCA(whiten=True).fit(X), decomposition.PCA(svd_solver="full").fit(X)
    np.testing.assert_allclose(ours.explained_variance_, exact.explained_variance_, rtol=1e-4)
    np.testing.assert_allclose(ours.transform(X).std(axis=0, ddof=1), 1, rtol=1e-4)


def test_sparse_input_is_never_made_dense():
    # Dense, this would take 320 GB.
    X = sparse.random_array((200_000, 200_000), density=2e-6, rng=0, format="csr")
    X.data[:3] = 30, 20, 10
    assert PCA(2).fit_transform(X).shape == (200_000, 2)


@pytest.mark.parametrize("keep", [3, 0.9])
def test_partial_fit_equals_fit_from_a_first_batch_of_one_row(keep):
    X = correlated(200, 12) + 1e6
    pca = PCA(keep)
    for batch in np.split(X, [1, 3, 90]):
        pca.partial_fit(batch)
    assert pca.n_samples_ == 200
    np.testing.assert_allclose(pca.transform(X), PCA(keep).fit_transform(X), atol=1e-7)


def test_whitening_and_its_inverse():
    X = correlated(200, 6)
    pca = PCA(whiten=True).fit(X)
    np.testing.assert_allclose(np.cov(pca.transform(X).T), np.eye(6), atol=1e-9)
    np.testing.assert_allclose(pca.inverse_transform(pca.transform(X)), X, atol=1e-9)


@pytest.mark.parametrize("rows", [3, 200])
def test_whitening_does_not_blow_up_rounding_error(rows):
    X = correlated(rows, 2) @ np.random.default_rng(1).normal(size=(2, 5))
    pca = PCA(whiten=True).fit(X)
    assert not pca.transform(X + 1)[:, 2:].any()
    assert [note.code for note in pca.notes_] == ["flat-components"]


def test_probabilistic_model_and_minka_match_scikit_learn():
    rng = np.random.default_rng(0)
    X = correlated(400, 4) @ rng.normal(size=(4, 12)) + rng.normal(size=(400, 12)) * 0.1
    ours, exact = PCA("mle").fit(X), decomposition.PCA("mle").fit(X)
    assert ours.n_components_ == exact.n_components_ == 4
    np.testing.assert_allclose(ours.get_precision(), exact.get_precision(), rtol=1e-6)
    np.testing.assert_allclose(ours.score_samples(X), exact.score_samples(X), rtol=1e-6)


@pytest.mark.parametrize("shape", [(200, 120), (120, 200)])
@pytest.mark.parametrize("keep", [2, 0.9])
def test_identical_rows_give_zeros(route, shape, keep):
    X = np.full(shape, 0.1)
    pca = PCA(keep, whiten=True).fit(X)
    assert not pca.transform(X).any()
    assert not pca.explained_variance_ratio_.any()


def test_equal_eigenvalues_still_give_every_component(route):
    pca = PCA(5).fit(np.eye(100))
    np.testing.assert_allclose(pca.components_ @ pca.components_.T, np.eye(5), atol=1e-9)
    np.testing.assert_allclose(pca.explained_variance_, 1 / 99)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_no_copy_of_a_repeated_eigenvalue_is_missed(route, form):
    scales = np.concatenate([np.ones(9), 0.8 ** np.arange(1, 112)])
    X = np.vstack([np.diag(scales), -np.diag(scales)])
    np.testing.assert_allclose(PCA(10).fit(form(X)).singular_values_, scales[:10] * np.sqrt(2))


def test_tied_entries_get_one_sign_in_any_row_order():
    X = correlated(50, 2)
    X /= X.std(axis=0)
    for seed in range(10):
        assert (PCA().fit(np.random.default_rng(seed).permutation(X)).components_[:, 0] > 0).all()


@pytest.mark.parametrize("value, cause", [(np.nan, "NaN"), (np.inf, "infinity"), (1e200, "large")])
@pytest.mark.parametrize("shape", [(30, 5), (5, 30)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.filterwarnings("ignore:overflow", "ignore:invalid")
def test_non_finite_values_are_named(value, cause, shape, form):
    X = correlated(*shape)
    X[2, 3] = value
    with pytest.raises(InputError, match=cause):
        PCA(2).fit(form(X))


@pytest.mark.parametrize("keep, rows", [(6, 30), (4, 3), (0, 30), (-1, 30), (1.5, 30), (1, 1)])
def test_impossible_sizes_are_refused(keep, rows):
    with pytest.raises(InputError):
        PCA(keep).fit(correlated(rows, 5))


def test_frames_keep_their_index_and_name_their_columns():
    frame = pd.DataFrame(correlated(20, 3), columns=list("abc"), index=range(100, 120))
    pca = PCA(2).set_output(transform="pandas")
    reduced = pca.fit_transform(frame)
    assert list(reduced.columns) == ["pca0", "pca1"]
    assert reduced.index.equals(frame.index)
    with pytest.raises(InputError, match="feature names"):
        pca.transform(frame[["c", "b", "a"]])
