import numpy as np
import pytest
from scipy import sparse
from sklearn import decomposition

from lowdim import PCA, TruncatedSVD
from lowdim._findings.components import Components
from lowdim._findings.outliers import find_outliers


def table(n_rows=400, width=12, factors=3, seed=0):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(n_rows, factors)) @ rng.normal(size=(factors, width))
    return signal + 0.3 * rng.normal(size=(n_rows, width))


def describe(X, k=3, method=PCA):
    return Components.of(method(k).fit(X), X)


def unusual(X, k=3, method=PCA):
    names = [f"c{i}" for i in range(X.shape[1])]
    return find_outliers(describe(X, k, method), X, names, X.shape[0])


def test_loadings_of_standardised_columns_are_their_correlations_with_the_scores():
    X = table()
    X = X / X.std(axis=0, ddof=1)
    found = describe(X)
    expected = np.corrcoef(PCA(3).fit_transform(X).T, X.T)[:3, 3:]
    np.testing.assert_allclose(found.loadings, expected, atol=1e-10)


@pytest.mark.parametrize("shape", [(400, 12), (12, 400)])
def test_the_scree_goes_on_past_the_kept_components(shape):
    X = table(*shape)
    expected = decomposition.PCA().fit(X).explained_variance_ratio_
    np.testing.assert_allclose(describe(X).variance_shares, expected, atol=1e-12)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: X + 1e6])
def test_a_wrong_cell_shows_in_the_residual_and_an_extreme_row_in_t2(form):
    X = table()
    X[7, 5] += 6
    X[20] = 9 * np.sqrt(PCA(1).fit(X).explained_variance_) * PCA(1).fit(X).components_[0]
    found = describe(form(X))
    outliers = {outlier.row: outlier for outlier in unusual(form(X)).rows}
    assert set(outliers) == {7, 20}
    assert (outliers[7].residual_columns, outliers[7].t2_columns) == (["c5"], [])
    assert outliers[20].t2_columns[0] == f"c{np.abs(found.axes[0]).argmax()}"
    assert outliers[20].residual_columns == []

    pca = PCA(3, whiten=True).fit(X)
    scores = pca.transform(X)
    residual = ((X - pca.inverse_transform(scores))[7] ** 2).sum()
    assert outliers[20].t2 == pytest.approx((scores[20] ** 2).sum(), rel=1e-2)
    assert outliers[7].residual == pytest.approx(residual, rel=1e-2)


@pytest.mark.parametrize("method", [PCA, TruncatedSVD])
@pytest.mark.parametrize("n_rows", [30, 400])
def test_a_row_that_takes_over_a_component_is_still_found(method, n_rows):
    X = table(n_rows)
    X[4, 2] = -999
    first = unusual(X, 4, method).rows[0]
    assert (first.row, first.t2_columns) == (4, ["c2"])


@pytest.mark.parametrize(("n_rows", "k"), [(60, 3), (500, 1), (500, 2), (500, 11), (20_000, 3)])
def test_clean_tables_seldom_have_any_outlier(n_rows, k):
    counts = [unusual(table(n_rows, seed=seed), k).count for seed in range(20)]
    assert sum(counts) <= 3


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_is_no_residual(dtype):
    X = table().astype(dtype)
    found = unusual(X, 12)
    assert (found.count, found.residual_limit) == (0, 0)


@pytest.mark.parametrize("X", [np.ones((20, 4)), table(3), np.repeat(table(2), 10, axis=0)])
def test_degenerate_tables_have_finite_limits_and_no_outliers(X):
    found = unusual(X, 2)
    assert found.count == 0
    assert np.isfinite([found.t2_limit, found.residual_limit]).all()
