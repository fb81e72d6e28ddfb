import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_wine, make_blobs
from sklearn.preprocessing import scale

from lowdim import TSNE, Isomap, KernelPCA
from lowdim._blocks.threads import threads
from lowdim._findings.noise import group_test, parallel_analysis
from lowdim._findings.separation import separation

REDUCERS = [TSNE(random_state=0), Isomap(), KernelPCA(2, kernel="rbf")]


def factors(count, n_rows, width, seed=0):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(n_rows, count)) @ rng.normal(size=(count, width))
    return scale(signal + rng.normal(size=(n_rows, width)))


@pytest.mark.parametrize("shape", [(300, 20), (40, 2500), (30_000, 20)])
def test_parallel_analysis_counts_the_planted_factors(shape):
    found = parallel_analysis(factors(3, *shape))
    assert found.real_components == 3
    assert found.rows == min(shape[0], 10_000)


def test_parallel_analysis_has_pcas_shares_for_dense_and_sparse_rows():
    X = load_digits().data[:300]
    squares = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
    for form in (np.asarray, sparse.csr_array):
        found = parallel_analysis(form(X))
        np.testing.assert_allclose(found.shares[:20], squares[:20] / squares.sum())


def test_independent_columns_seldom_have_a_real_component():
    tables = np.random.default_rng(0).exponential(size=(100, 80, 6)) * np.arange(1, 7)
    assert sum(parallel_analysis(X).real_components > 0 for X in tables) <= 10


def test_separation_is_the_share_outside_the_largest_group():
    places = np.repeat([[0.0, 0], [1, 0], [0, 1]], [200, 120, 80], axis=0)
    assert separation(places) == (pytest.approx(0.5, abs=0.02), 3)
    assert separation(places * 0) == (0, 1)


@pytest.mark.parametrize("reducer", REDUCERS, ids=lambda reducer: type(reducer).__name__)
@pytest.mark.parametrize("seed", range(3))
def test_three_blobs_are_real_and_one_correlated_gaussian_is_not(reducer, seed):
    blobs = group_test(make_blobs(420, 10, random_state=seed)[0], reducer, seed=seed)
    assert (blobs.real, blobs.groups) == (True, 3)
    assert not group_test(factors(2, 420, 10, seed), reducer, seed=seed).real


def test_uniform_noise_is_not_real_and_digits_and_wines_are():
    reducer = TSNE(random_state=0)
    assert not group_test(np.random.default_rng(0).random((420, 10)), reducer).real
    assert group_test(scale(load_wine().data), reducer).real
    digits = group_test(load_digits().data, reducer)
    assert (digits.real, digits.rows) == (True, 1000)


@pytest.mark.filterwarnings("error")
def test_few_wide_sparse_rows_give_one_result_on_any_threads():
    rng = np.random.default_rng(0)
    X = sparse.csr_array(rng.poisson(np.repeat(rng.random((2, 1500)) ** 8, 20, axis=0)))
    with threads(1):
        serial = group_test(X, TSNE(random_state=0))
    with threads(3):
        assert group_test(X, TSNE(random_state=0)) == serial
    assert serial.real


def test_there_is_no_verdict_without_rows_that_vary():
    for X in (np.ones((100, 3)), np.eye(4)):
        assert parallel_analysis(X) is None
        assert group_test(X, Isomap()) is None
