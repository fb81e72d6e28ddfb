"""Each stage on the device against float64."""

import numpy as np
import pytest
import tsne_reference as reference
from scipy import sparse
from scipy.spatial.distance import cdist
from tsne_reference import clustered_map, relative_error

from lowdim._core.types import silent
from lowdim._neighbors import cuda as search
from lowdim._neighbors.inverted_file import ProbePlan
from lowdim._neighbors.space import Space
from lowdim._tsne.affinities import Affinities
from lowdim._tsne.cuda import affinities
from lowdim._tsne.cuda.forces import CudaForces
from lowdim._tsne.cuda.tree import CudaTree
from lowdim._tsne.forces.cpu import CpuForces
from lowdim._tsne.schedule import Step

DIMENSIONS = [1, 2, 3]


def rows(n_rows, width=7):
    return np.random.default_rng(0).normal(size=(n_rows, width))


def neighbors(X, k, metric="euclidean"):
    space = Space.around(X, metric)
    indices, measured, *_ = search.neighbors_on_gpu(space.points(X), k, space.metric, silent)
    return indices, space.distances(measured) * space.unit


def tree_errors(cp, tree, Y):
    positions = cp.asarray(np.pad(Y, ((0, 0), (0, 4 - Y.shape[1]))))
    push = cp.empty(positions.shape, cp.float32)
    normaliser, push = tree(positions, push).get(), push.get()
    expected_push, expected_normaliser = reference.push(Y)
    assert not push[:, Y.shape[1] :].any()
    force_error = relative_error(push[:, : Y.shape[1]], expected_push)
    return np.max([force_error, abs(normaliser / expected_normaliser - 1)])


def both_forces(cp, P, Y):
    weights = sparse.csr_array((len(P) * P).astype(np.float32))
    arrays = weights.indptr.astype(np.int64), weights.indices, weights.data
    edges = affinities.DeviceEdges(*map(cp.asarray, arrays))
    return CudaForces(edges, Y, 0.0), CpuForces(Affinities([weights], None, 10), Y, 0.0)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize(("n_rows", "k"), [(2, 1), (32, 31), (33, 5), (300, 91)])
def test_neighbours_are_exact(cp, monkeypatch, metric, n_rows, k):
    monkeypatch.setattr(search, "_TERMS_PER_LAUNCH", 250_000)
    X = rows(n_rows)
    expected = cdist(X, X, metric)
    np.fill_diagonal(expected, np.inf)
    indices, distances = (part.get() for part in neighbors(X, k, metric))
    np.testing.assert_allclose(distances, np.sort(expected)[:, :k], rtol=1e-5)
    np.testing.assert_allclose(distances, np.take_along_axis(expected, indices, 1), rtol=1e-5)


def test_tied_neighbours_come_in_row_order_and_never_include_the_row(cp):
    indices = neighbors(np.ones((70, 3)), 4)[0].get()
    assert indices[[0, 2, 69]].tolist() == [[1, 2, 3, 4], [0, 1, 3, 4], [0, 1, 2, 3]]


def test_neighbours_in_a_tight_group_far_from_the_rest(cp):
    X = np.round(rows(200) * 1024) / 1024
    X[:60] += 4096
    expected = np.sort(cdist(X, X))[:, 1:11]
    np.testing.assert_allclose(neighbors(X, 10)[1].get(), expected, rtol=1e-5)


def approximate(X, k, metric="euclidean"):
    """What the inverted file found, checked to be distinct other rows at their true distances."""
    space = Space.around(X, metric)
    found = search.neighbors_on_gpu(space.points(X), k, space.metric, silent, exact=False)
    indices, distances = found.indices.get(), space.distances(found.measured).get() * space.unit
    expected = cdist(X[found.order], X[found.order], metric)
    np.fill_diagonal(expected, np.inf)
    np.testing.assert_allclose(distances, np.take_along_axis(expected, indices, 1), 1e-4, 1e-6)
    assert np.diff(np.sort(indices)).all()
    return found, np.mean(distances <= 1.0001 * np.sort(expected)[:, k - 1 : k] + 1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
def test_the_inverted_file_finds_nearly_all_neighbours(cp, monkeypatch, metric):
    monkeypatch.setattr(search, "_QUERIES_PER_LAUNCH", 512)
    found, recall = approximate(rows(1500, 4), 10, metric)
    assert recall > 0.98
    assert found.recall == pytest.approx(recall, abs=0.01)


def test_only_the_probed_cells_are_searched_and_the_loss_is_reported(cp, monkeypatch):
    monkeypatch.setattr(search, "plan_probes", lambda *_: ProbePlan(1, 1.0, 0.0))
    found, recall = approximate(rows(1500), 10)
    assert 0.4 < recall < 0.9
    assert found.recall == pytest.approx(recall, abs=0.04)
    # No cell holds so many rows.
    assert approximate(rows(700), 600)[1] == 1


@pytest.mark.parametrize("X", [rows(2), rows(33), np.ones((300, 3))], ids=len)
def test_the_inverted_file_takes_few_rows_and_equal_ones(cp, X):
    assert approximate(X, 1)[1] == 1


@pytest.mark.parametrize("k", [31, 199])
def test_affinities(cp, monkeypatch, k):
    monkeypatch.setattr(affinities, "_CALIBRATION_CELLS", 2500)
    X = rows(200)
    indices, distances = neighbors(X, k)
    conditional, sigmas = affinities.conditional_weights(distances, 10.0)
    starts, ends, weights = (part.get() for part in affinities.joint_edges(indices, conditional))
    joint = sparse.csr_array((weights, ends, starts))
    expected, expected_sigmas = reference.affinities(X, 10, k)
    assert joint.nnz == np.count_nonzero(expected)
    assert relative_error(joint.toarray() / len(X), expected) < 1e-4
    np.testing.assert_allclose(sigmas.get(), expected_sigmas, rtol=1e-4)


@pytest.mark.parametrize("dimensions", DIMENSIONS)
@pytest.mark.parametrize("n_rows", [2, 31, 32, 33, 64, 65, 129, 700])
def test_exact_repulsion(cp, n_rows, dimensions):
    assert tree_errors(cp, CudaTree(n_rows, 0.0), clustered_map(n_rows, dimensions, 0.2)) < 1e-5


@pytest.mark.parametrize("dimensions", DIMENSIONS)
@pytest.mark.parametrize("scale", [1e-5, 0.02, 1, 4])
def test_tree_repulsion(cp, scale, dimensions):
    assert tree_errors(cp, CudaTree(1100, 0.25), clustered_map(1100, dimensions, scale)) < 0.03


def test_a_tree_stays_right_when_points_move_between_builds(cp):
    tree = CudaTree(1100, 0.25)
    tree_errors(cp, tree, clustered_map(1100, 2, seed=0))
    moved = clustered_map(1100, 2, seed=1)
    moved[0] = 1e5
    assert tree_errors(cp, tree, moved) < 0.02


@pytest.mark.parametrize("dimensions", DIMENSIONS)
def test_leaves_are_compact(cp, dimensions):
    """A tree of loose leaves would still be right, but as slow as all pairs."""
    Y = np.zeros((2048, 4), np.float32)
    Y[:, :dimensions] = np.random.default_rng(0).uniform(-1, 1, (2048, dimensions))
    tree = CudaTree(len(Y), 0.25)
    tree(cp.asarray(Y), cp.empty(Y.shape, cp.float32))
    leaves = Y[tree._order.get()].reshape(64, -1, 4)
    assert np.ptp(leaves, axis=1).max(axis=1).mean() < 1.3 * 2 / 64 ** (1 / dimensions)


@pytest.mark.parametrize("dimensions", DIMENSIONS)
def test_divergence_and_gradient(cp, dimensions):
    P, Y = reference.affinities(rows(101), 10, 31)[0], clustered_map(101, dimensions, 0.1)
    forces, _ = both_forces(cp, P, Y)
    forces.sum_forces(light_edges_too=True)
    assert forces.divergence() == pytest.approx(reference.divergence(P, Y), rel=1e-5)
    expected = np.linalg.norm(reference.gradient(P, Y, 2.0))
    assert forces.gradient_norm(2.0) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("dimensions", DIMENSIONS)
@pytest.mark.parametrize("scale", [0.1, 1])
def test_moves_are_those_of_the_cpu(cp, dimensions, scale):
    P, Y = reference.affinities(rows(101), 10, 31)[0], clustered_map(101, dimensions, scale)
    on_gpu, on_cpu = both_forces(cp, P, Y)
    for forces in on_gpu, on_cpu:
        for step in Step(12.0, 0.97, 1.3), Step(2.0, 0.9, 0.5), Step(1.0, 0.6, 1.0):
            forces.sum_forces(light_edges_too=True)
            forces.move(step)
    assert relative_error(on_gpu.positions() - Y, on_cpu.positions() - Y) < 1e-3
