from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

from lowdim._blocks.threads import threads
from lowdim._trees.importance import weigh_columns
from lowdim._trees.products import _strongest, find_products
from lowdim._trees.ranking import rank_columns
from lowdim._trees.screening import centred_ranks
from lowdim._trees.shadows import select_columns


def draw(source):
    X, y = source.draw()
    return X, y, int(y.max()) + 1 if source.task == "classify" else 0


@pytest.mark.parametrize(
    "kind", ["curves", "friedman", "madelon", "quadrants", "folded-parity", "sign-parity-6"]
)
def test_the_true_columns_rank_first(tables, kind):
    source = tables.relation(kind, 0)
    ranking, true = rank_columns(*draw(source)), list(source.true_columns)
    assert sorted(ranking.order[: len(true)]) == true
    assert sorted(ranking.order) == list(range(30))
    assert ranking.importances[true].sum() > 0.8 * ranking.importances.sum()


@pytest.mark.parametrize("kind", ["weak-beside-strong", "slope-and-parity"])
def test_the_true_columns_beat_their_shadows(tables, kind):
    source = tables.relation(kind, 0, n_columns=12)
    assert tuple(np.flatnonzero(select_columns(*draw(source)))) == source.true_columns


@pytest.mark.parametrize("kind", ["correlated", "imbalanced", "few-rows", "wide"])
def test_noise_keeps_nothing(tables, kind):
    assert not select_columns(*draw(tables.noise(kind, 0))).any()


def test_many_values_earn_a_column_no_importance():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(2, size=1000), rng.normal(size=(1000, 3))])
    y = (0.5 * X[:, 0] + rng.normal(size=1000))[:, None]
    importances = weigh_columns(centred_ranks(X), y - y.mean(), rng).importances
    assert importances[0] > 0.03 > 2 * importances[1:].max()


@pytest.mark.parametrize("order", range(2, 7))
def test_the_search_finds_the_strongest_of_all_products(order):
    rng = np.random.default_rng(order)
    lines, weights = rng.normal(size=(9, 50)), rng.normal(size=(2, 50))
    expected = sorted(
        combinations(range(9), order),
        key=lambda chosen: -np.square(weights @ lines[list(chosen)].prod(axis=0)).sum(),
    )
    assert set(_strongest(lines, weights, order)) == set(expected[:12])


def test_look_alikes_of_a_product_are_not_found(tables):
    rng = np.random.default_rng(0)
    X = tables.correlated(rng, 1000, 15, strength=0.6)
    y = X[:, [0]] * X[:, [5]] + rng.normal(size=(1000, 1))
    products = find_products(centred_ranks(X), np.arange(15), y, rng)
    assert [product.columns.tolist() for product in products] == [[0, 5]]


def test_sparse_rows_and_threads_change_nothing():
    X = sparse.random_array((300, 8), density=0.4, rng=0, format="csr")
    y = X.toarray()[:, [2, 5]].sum(axis=1)
    with threads(1):
        expected = rank_columns(X.toarray(), y)
    with threads(3):
        ranking = rank_columns(sparse.csc_matrix(X), y)
    np.testing.assert_array_equal(ranking.order, expected.order)
    np.testing.assert_array_equal(ranking.importances, expected.importances)
    assert set(ranking.order[:2]) == {2, 5}


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_very_wide_table_is_ranked_whole(form):
    X = np.random.default_rng(0).poisson(0.7, size=(120, 2500)).astype(float)
    X[:, 7] = 0
    order = rank_columns(form(X), X[:, 2400] + X[:, 30]).order
    assert (set(order[:2]), order[-1], len(set(order))) == ({30, 2400}, 7, 2500)


def test_many_classes_are_told_apart():
    X = np.random.default_rng(0).uniform(size=(600, 8))
    y = (10 * (10 * X[:, 1]).astype(int) + (10 * X[:, 6]).astype(int)).astype(int)
    assert set(rank_columns(X, y, 100).order[:2]) == {1, 6}


@pytest.mark.parametrize(
    ("X", "y"),
    [(np.ones((9, 3)), np.arange(9)), (np.eye(9, 3), np.full(9, 0.1)), (np.eye(2, 3), [0, 1])],
)
def test_nothing_to_learn_gives_nothing(X, y):
    ranking = rank_columns(X, y)
    assert sorted(ranking.order) == [0, 1, 2]
    assert not ranking.importances.any()
    assert not select_columns(X, y).any()
