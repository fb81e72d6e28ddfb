import numpy as np
import pytest
from notes import fit_codes
from scipy import sparse
from sklearn import decomposition
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel
from sklearn.preprocessing import KernelCenterer

from lowdim import InputError, KernelPCA
from lowdim._blocks.threads import threads


def rows(n_rows=350):
    X = make_blobs(n_rows + 30, 5, centers=5, cluster_std=2, random_state=0)[0] / 5
    return X[:n_rows], X[n_rows:]


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid", "cosine"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_a_small_table_gives_scikit_learns_result(kernel, form):
    X, new = rows()
    ours = KernelPCA(3, kernel=kernel)
    theirs = decomposition.KernelPCA(3, kernel=kernel)
    np.testing.assert_allclose(ours.fit_transform(form(X)), theirs.fit_transform(X), atol=1e-8)
    np.testing.assert_allclose(ours.transform(form(new)), theirs.transform(new), atol=1e-8)
    for name in ("eigenvalues_", "eigenvectors_", "gamma_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-8)
    assert fit_codes(ours) == (["indefinite-kernel"] if kernel == "sigmoid" else [])


def test_the_inverse_is_scikit_learns():
    X, new = rows(100)
    options = {"kernel": "rbf", "fit_inverse_transform": True, "alpha": 0.1}
    ours, theirs = KernelPCA(4, **options).fit(X), decomposition.KernelPCA(4, **options).fit(X)
    scores = theirs.transform(new)
    np.testing.assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores))
    ours.set_params(fit_inverse_transform=False).fit(new)
    with pytest.raises(NotFittedError):
        ours.inverse_transform(scores)


@pytest.mark.parametrize("n_landmarks", [None, 15])
def test_precomputed_and_callable_kernels_equal_the_named_one(n_landmarks):
    X, new = rows(40)
    options = {"n_landmarks": n_landmarks, "random_state": 0}
    expected = KernelPCA(2, kernel="rbf", **options).fit(X).transform(new)
    given = KernelPCA(2, kernel="precomputed", **options).fit(rbf_kernel(X))
    called = KernelPCA(2, kernel=lambda a, b: np.exp(-((a - b) ** 2).mean()), **options).fit(X)
    np.testing.assert_allclose(given.transform(rbf_kernel(new, X)), expected, atol=1e-9)
    np.testing.assert_allclose(called.transform(new), expected, atol=1e-9)


@pytest.mark.parametrize(("kernel", "error"), [("linear", 1e-8), ("poly", 1e-6), ("rbf", 0.01)])
def test_landmarks_come_close_to_the_exact_result(kernel, error):
    X, new = rows(1000)
    exact = decomposition.KernelPCA(3, kernel=kernel).fit(X)
    ours = KernelPCA(3, kernel=kernel, n_landmarks=200, random_state=0)
    scores = ours.fit_transform(X)
    signs = np.sign((scores * exact.eigenvectors_).sum(axis=0))
    np.testing.assert_allclose(scores * signs, exact.transform(X), atol=error)
    np.testing.assert_allclose(ours.transform(new) * signs, exact.transform(new), atol=error)
    assert fit_codes(ours) == ["landmarks"]


def test_a_large_table_takes_landmarks_alike_on_any_threads(monkeypatch):
    monkeypatch.setattr("lowdim._estimators.kernel_pca._LANDMARKS", 300)
    X, _ = rows(8000)
    model = KernelPCA(2, kernel="rbf", random_state=0)
    with threads(1):
        serial = model.fit_transform(X)
    with threads(3):
        np.testing.assert_array_equal(model.fit_transform(X), serial)
    assert len(model.X_fit_) == 300


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_huge_mean_changes_nothing(kernel):
    X, _ = rows()
    model = KernelPCA(2, kernel=kernel)
    np.testing.assert_allclose(model.fit_transform(X + 1e8), model.fit_transform(X), atol=1e-6)


def test_an_indefinite_kernel_keeps_its_positive_part():
    X, _ = rows(100)
    values = np.linalg.eigvalsh(KernelCenterer().fit_transform(sigmoid_kernel(X)))[::-1]
    model = KernelPCA(100, kernel="sigmoid").fit(X)
    np.testing.assert_allclose(model.eigenvalues_, np.maximum(values, 0), atol=1e-9)
    assert np.isfinite(model.transform(X)).all()
    assert fit_codes(model) == ["indefinite-kernel", "empty-dimensions"]


def test_landmarks_do_not_blow_up_an_indefinite_kernel():
    X, _ = rows(1000)
    exact = decomposition.KernelPCA(2, kernel="sigmoid").fit(X)
    model = KernelPCA(2, kernel="sigmoid", n_landmarks=200, random_state=0).fit(X)
    np.testing.assert_allclose(model.eigenvalues_, exact.eigenvalues_, rtol=0.05)


@pytest.mark.parametrize("n_landmarks", [None, 20])
def test_dimensions_that_the_rows_lack_are_zero_or_left_out(n_landmarks):
    X, _ = rows()
    assert KernelPCA(n_landmarks=n_landmarks).fit_transform(X).shape == (350, 5)
    flat = KernelPCA(2, kernel="rbf", n_landmarks=n_landmarks).fit(np.full((350, 5), 0.1))
    assert not flat.transform(X).any()
    assert "empty-dimensions" in fit_codes(flat)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "poly", "degree": 900}, "not finite"),
        ({"kernel": "precomputed"}, "square"),
        ({"kernel": "gauss"}, "kernel"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        KernelPCA(2, **options).fit(rows()[0])
