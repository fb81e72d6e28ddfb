from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from sklearn.tree import ExtraTreeRegressor

from lowdim import TreeSelector
from lowdim._blocks.threads import threads
from lowdim._trees.importance import _node_sums, weigh_columns
from lowdim._trees.products import _strongest, find_products
from lowdim._trees.screening import centred_ranks


def fitted(source, k=None):
    return TreeSelector(k, task=source.task).fit(*source.draw())


def kept(selector):
    return tuple(selector.get_support(indices=True))


@pytest.mark.parametrize("kind", ["curves", "quadrants", "folded-parity", "sign-parity-6"])
def test_the_true_columns_rank_first(tables, kind):
    source = tables.relation(kind, 0)
    selector = fitted(source, len(source.true_columns))
    assert kept(selector) == source.true_columns
    assert sorted(selector.ranking_) == list(range(1, 31))
    assert selector.scores_[selector.support_].sum() > 0.8 * selector.scores_.sum()


def test_weak_columns_beside_a_strong_one_beat_their_shadows(tables):
    source = tables.relation("weak-beside-strong", 0, n_columns=12)
    assert kept(fitted(source)) == source.true_columns


@pytest.mark.parametrize("kind", ["correlated", "imbalanced"])
def test_noise_keeps_nothing(tables, kind):
    selector = fitted(tables.noise(kind, 0))
    assert kept(selector) == ()
    assert "nothing-beats-shuffles" in [note.code for note in selector.notes_]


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
        expected = TreeSelector(2).fit(X.toarray(), y)
    with threads(3):
        selector = TreeSelector(2).fit(sparse.csc_matrix(X), y)
    np.testing.assert_array_equal(selector.ranking_, expected.ranking_)
    np.testing.assert_array_equal(selector.scores_, expected.scores_)
    assert kept(selector) == (2, 5)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_very_wide_table_is_ranked_whole(form):
    X = np.random.default_rng(0).poisson(0.7, size=(120, 2500)).astype(float)
    X[:, 7] = 0
    selector = TreeSelector(2, task="regress").fit(form(X), X[:, 2400] + X[:, 30])
    assert kept(selector) == (30, 2400)
    assert selector.ranking_[7] == len(set(selector.ranking_)) == 2500
    assert [note.code for note in selector.notes_] == ["trees-screened"]


def test_many_classes_are_told_apart():
    X = np.random.default_rng(0).uniform(size=(600, 8))
    y = (10 * (10 * X[:, 1]).astype(int) + (10 * X[:, 6]).astype(int)).astype(int)
    assert kept(TreeSelector(2, task="classify").fit(X, y)) == (1, 6)


def test_two_rows_give_nothing():
    selector = TreeSelector().fit(np.eye(2, 3), [0.5, 1.5])
    assert kept(selector) == ()
    assert not selector.scores_.any()


def test_a_copy_of_a_strong_column_ranks_below_a_weak_one():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 5))
    X[:, 1] = X[:, 0] + 0.05 * rng.normal(size=400)
    selector = TreeSelector(2).fit(X, 3 * X[:, 0] + X[:, 4])
    assert kept(selector) in [(0, 4), (1, 4)]


def test_node_sums_follow_the_rows_paths():
    X = np.random.default_rng(0).normal(size=(500, 3)).astype(np.float32)
    tree = ExtraTreeRegressor(max_depth=10, random_state=0).fit(X, X)
    expected = tree.decision_path(X).T @ X.astype(float)
    np.testing.assert_allclose(_node_sums(tree.tree_, tree.apply(X), X), expected, atol=1e-9)
