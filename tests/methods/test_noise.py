import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.preprocessing import scale

from lowdim._findings.noise import parallel_analysis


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


def test_there_is_no_verdict_without_rows_that_vary():
    for X in (np.ones((100, 3)), np.eye(4)):
        assert parallel_analysis(X) is None
