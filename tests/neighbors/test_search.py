import numpy as np
import pytest
from neighbor_search import nearest_neighbors
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_swiss_roll

import lowdim
from lowdim._neighbors.graph import NeighborIndex, Points

RANDOM = np.random.default_rng(0)
DENSE = RANDOM.normal(size=(333, 7))
SPARSE = sparse.random_array(
    (333, 400), density=0.04, format="csr", rng=RANDOM, data_sampler=RANDOM.standard_normal
)
METRICS = {"euclidean": "euclidean", "cosine": "cosine", "manhattan": "cityblock"}


def true_distances(X, metric="euclidean"):
    X = X.toarray() if sparse.issparse(X) else X
    distances = cdist(X, X, METRICS[metric])
    np.fill_diagonal(distances, np.inf)
    return distances


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    "X", [DENSE, SPARSE, sparse.csr_array(DENSE)], ids=["dense", "sparse", "full"]
)
@pytest.mark.parametrize("k", [1, 20, 332])
def test_exact_search(X, metric, k):
    found, truth = nearest_neighbors(X, k, metric=metric), true_distances(X, metric)
    assert found.exact
    np.testing.assert_allclose(found.distances, np.sort(truth)[:, :k], rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(
        np.take_along_axis(truth, found.indices, 1), found.distances, rtol=1e-5, atol=1e-6
    )


@pytest.mark.parametrize("metric", METRICS)
def test_approximate_search_finds_as_many_as_it_says(metric):
    roll, _ = make_swiss_roll(3000, noise=0.5, random_state=0)
    X = np.hstack([roll, np.random.default_rng(0).normal(size=(3000, 10))])
    found = nearest_neighbors(X, 15, metric=metric, exact=False)
    truth = true_distances(X, metric)
    recall = np.mean(np.take_along_axis(truth, found.indices, 1) <= np.sort(truth)[:, 14:15])
    assert 0.96 < recall < 1
    assert found.recall == pytest.approx(recall, abs=0.015)


@pytest.mark.parametrize("exact", [True, False])
def test_no_row_is_its_own_neighbour_among_duplicates(exact):
    X = np.repeat(DENSE[:4], 100, axis=0)
    found = nearest_neighbors(X, 30, exact=exact)
    assert not found.distances.any()
    assert (found.indices != np.arange(400)[:, None]).all()
    assert (found.indices // 100 == np.arange(400)[:, None] // 100).all()
    assert (np.diff(np.sort(found.indices)) > 0).all()


def test_small_cells_still_yield_k_neighbours():
    X = np.vstack([DENSE, 1000 * DENSE[:20]])
    found = nearest_neighbors(X, 60, exact=False)
    assert (np.diff(np.sort(found.indices)) > 0).all()
    assert np.isfinite(found.distances).all()


def test_distances_keep_their_digits_far_from_the_origin():
    np.testing.assert_allclose(
        nearest_neighbors(DENSE + 1e8, 5).distances,
        np.sort(true_distances(DENSE))[:, :5],
        rtol=1e-5,
    )


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("period", [1, 3])
def test_a_sparse_column_that_dwarfs_the_others_costs_them_no_digits(metric, period):
    X = np.column_stack([SPARSE.toarray(), 2.0**30 * (np.arange(333) % period == 0)])
    if metric == "cosine":
        expected = true_distances(X / np.linalg.norm(X, axis=1, keepdims=True)) ** 2 / 2
    else:
        expected = true_distances(X, metric)
    found = nearest_neighbors(sparse.csr_array(X), 5, metric=metric)
    np.testing.assert_allclose(found.distances, np.sort(expected)[:, :5], rtol=1e-5)


@pytest.mark.parametrize("X", [DENSE, SPARSE.toarray()], ids=["dense", "sparse"])
def test_a_row_of_zeros_is_at_right_angles_to_all(X):
    X = sparse.csr_array(np.vstack([np.zeros((2, X.shape[1])), X]))
    np.testing.assert_allclose(
        nearest_neighbors(X, 3, metric="cosine").distances[0], [0, 1, 1], atol=1e-6
    )


def test_sparse_and_dense_queries_agree():
    index = NeighborIndex(Points.of(SPARSE))
    found = index.query(SPARSE[:50].toarray(), 5)
    assert np.array_equal(found.indices, index.query(SPARSE[:50], 5).indices)
    assert np.array_equal(found.indices[:, 0], np.arange(50))
    assert not found.distances[:, 0].any()


def test_a_sparse_search_of_hours_is_refused_with_the_cure():
    X = sparse.random_array((1_200_000, 1000), density=0.002, format="csr", rng=0)
    with pytest.raises(lowdim.InputError, match=r"about 1\d minutes.*TruncatedSVD"):
        nearest_neighbors(X, 5)
