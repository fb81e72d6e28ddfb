import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import scale

import lowdim
from lowdim._blocks.threads import threads
from lowdim._findings.rank import count_components


def planted(rng, n_rows=400, width=30, strengths=(3, 2, 1, 1, 1), draw="standard_normal"):
    draw = getattr(rng, draw)
    loadings = rng.normal(size=(len(strengths), width)) * np.array(strengths)[:, None]
    return draw(size=(n_rows, len(strengths))) @ loadings + draw(size=(n_rows, width))


def rank(X):
    return count_components(X).real_components


@pytest.mark.parametrize("scaling", ["standard", "none"])
def test_a_dominant_factor_hides_no_weaker_one(scaling):
    X = planted(np.random.default_rng(0), strengths=(30, 4, 2, 1, 0.8))
    assert "5 components stand above noise." in str(lowdim.reduce(X, scale=scaling))


@pytest.mark.parametrize("first", [1, 10, 1000])
@pytest.mark.parametrize("shape", [(300, 12), (60, 500), (12_000, 20)])
@pytest.mark.parametrize("draw", ["standard_normal", "exponential"])
def test_the_planted_factors_are_counted(first, shape, draw):
    X = planted(np.random.default_rng(0), *shape, (first, 1, 1), draw)
    found = count_components(scale(X))
    assert (found.real_components, found.rows) == (3, min(shape[0], 10_000))
    assert list(found.shares[:6] > found.noise_shares[:6]) == [True] * 3 + [False] * 3


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_table_without_noise_has_its_exact_rank(dtype):
    rng = np.random.default_rng(0)
    assert rank((rng.normal(size=(200, 4)) @ rng.normal(size=(4, 15))).astype(dtype)) == 4


@pytest.mark.parametrize("factors", [0, 2])
def test_random_walks_do_not_pass_for_factors(factors):
    steps = planted(np.random.default_rng(0), strengths=[1] * factors)
    assert rank(steps.cumsum(axis=0)) == factors


def test_rows_sorted_by_class_keep_their_factors():
    rng = np.random.default_rng(0)
    assert rank(np.repeat(rng.normal(size=(4, 20)), 100, axis=0) + rng.normal(size=(400, 20))) == 3


@pytest.mark.parametrize("apart", [1, 3])
@pytest.mark.parametrize("width", [50, 100])
def test_many_sorted_classes_count_as_they_do_shuffled(apart, width):
    rng = np.random.default_rng(0)
    X = apart * np.repeat(rng.normal(size=(30, width)), 20, axis=0) + rng.normal(size=(600, width))
    assert rank(X) == rank(rng.permutation(X)) > 10


@pytest.mark.parametrize("copies", [1, 3, 12])
def test_a_column_given_again_in_another_unit_is_no_factor(copies):
    for seed in range(5):
        X = planted(np.random.default_rng(seed), width=12, strengths=(1, 1))
        assert rank(np.hstack([X, np.round(2.2 * X[:, :copies], 1)])) == 2


@pytest.mark.parametrize("n_rows", [6, 7, 9])
def test_a_few_long_rows_have_no_more_factors_than_were_planted(n_rows):
    tables = [planted(np.random.default_rng(seed), n_rows, 500, [1]) for seed in range(5)]
    assert [rank(X) for X in tables] == [1] * 5


def test_one_trait_is_one_factor_however_easy_or_hard_its_items():
    rng = np.random.default_rng(0)
    answers = np.linspace(1.7, 4.3, 20) + 1.5 * rng.normal(size=(2000, 1))
    assert rank(np.clip(np.round(answers + 0.5 * rng.normal(size=(2000, 20))), 1, 5)) == 1


def test_the_faint_profiles_of_flags_are_counted_beside_two_common_ones():
    counts = []
    for rng in map(np.random.default_rng, range(8)):
        chances = rng.dirichlet([1.2] * 2 + [0.3] * 4, 1500) @ rng.beta(0.2, 0.6, (6, 70))
        counts.append(rank(1.0 * (rng.random(chances.shape) < chances)))
    assert max(counts) == 5 and counts.count(5) >= 6


def test_the_verdict_says_how_many_of_a_real_tables_components_are_weak():
    found = count_components(scale(load_breast_cancer().data))
    weak = found.real_components - found.strong_components
    assert 3 <= found.strong_components <= 6
    assert f"The last {weak} of them are weak: together they hold" in found.verdict()


def test_wild_cells_make_no_factor():
    rng = np.random.default_rng(0)
    X = planted(rng)
    assert rank(X + 50 * (rng.random(X.shape) < 0.002)) == 5


@pytest.mark.parametrize("shape", [(80, 6), (20, 100)])
def test_independent_columns_seldom_have_a_real_component(shape):
    tables = np.random.default_rng(0).exponential(size=(60, *shape)) * np.arange(1, shape[1] + 1)
    assert sum(rank(X) > 0 for X in tables) <= 6


def test_the_shares_are_pcas_for_dense_and_sparse_rows_on_any_threads():
    X = load_digits().data[:300]
    squares = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
    with threads(1):
        serial = count_components(X)
    with threads(3):
        found = count_components(sparse.csr_array(X))
    for shares in (serial.shares, found.shares):
        np.testing.assert_allclose(shares[:20], squares[:20] / squares.sum())
    np.testing.assert_allclose(found.noise_shares[:20], serial.noise_shares[:20], rtol=1e-4)


@pytest.mark.filterwarnings("error")
def test_small_and_degenerate_tables_get_a_finite_answer_or_none():
    rng = np.random.default_rng(0)
    assert count_components(np.ones((100, 3))) is None
    assert count_components(np.eye(4)) is None
    for X, count in [
        (rng.normal(size=(30, 1)), 0),
        (np.eye(40), 0),
        (rng.normal(size=(30, 1)) * [1, 2, 3], 1),
        (np.repeat(rng.normal(size=(2, 50)), 5, axis=0), 1),
    ]:
        found = count_components(X)
        assert found.real_components == count
        assert np.isfinite(found.noise_shares).all()
