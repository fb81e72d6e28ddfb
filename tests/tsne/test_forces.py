"""From finite differences to the float64 reference, and from that to each kernel."""

import numpy as np
import pytest
import tsne_reference as reference
from scipy import fft, sparse
from tsne_reference import clustered_map, relative_error

from lowdim._blocks.threads import threads
from lowdim._tsne import optimiser
from lowdim._tsne.affinities import Affinities
from lowdim._tsne.forces.convolution import Convolution
from lowdim._tsne.forces.cpu import CpuForces
from lowdim._tsne.forces.grid import Grid
from lowdim._tsne.forces.kd_tree import padded
from lowdim._tsne.forces.mesh import MeshRepulsion
from lowdim._tsne.forces.repulsion import Repulsion
from lowdim._tsne.forces.tree import TreeRepulsion
from lowdim._tsne.schedule import Step

DIMENSIONS = [1, 2, 3]


def small_affinities(n_rows):
    return reference.affinities(np.random.default_rng(0).normal(size=(n_rows, 6)), 10, 31)[0]


def errors(repel, Y):
    positions = padded(Y)
    push = np.zeros_like(positions)
    normaliser = repel(positions, push)
    expected_push, expected_normaliser = reference.push(Y)
    assert not push[:, Y.shape[1] :].any()
    return relative_error(push[:, : Y.shape[1]], expected_push), abs(
        normaliser / expected_normaliser - 1
    )


@pytest.mark.parametrize("dimensions", DIMENSIONS)
def test_reference_gradient_matches_finite_differences(dimensions):
    P, Y = small_affinities(40), clustered_map(40, dimensions, 0.1).astype(float)
    numeric = np.empty_like(Y)
    for at in np.ndindex(Y.shape):
        nudge = np.zeros_like(Y)
        nudge[at] = 1e-5
        numeric[at] = (
            reference.divergence(P, Y + nudge) - reference.divergence(P, Y - nudge)
        ) / 2e-5
    assert relative_error(reference.gradient(P, Y), numeric) < 1e-7


@pytest.mark.parametrize("dimensions", DIMENSIONS)
@pytest.mark.parametrize("n_rows", [2, 31, 32, 33, 700])
def test_exact_repulsion(n_rows, dimensions):
    assert np.max(errors(TreeRepulsion(0.0), clustered_map(n_rows, dimensions, 0.2))) < 1e-5


@pytest.mark.parametrize("dimensions", DIMENSIONS)
@pytest.mark.parametrize("scale", [1e-5, 0.02, 0.1, 1, 4])
@pytest.mark.parametrize(("opening", "tolerance"), [(0.2, 0.015), (0.5, 0.08)])
def test_tree_repulsion(scale, dimensions, opening, tolerance):
    Y = clustered_map(1500, dimensions, scale)
    assert np.max(errors(Repulsion(len(Y), dimensions, opening).method_for(Y), Y)) < tolerance


def test_a_tree_stays_right_when_points_move_between_builds():
    tree = TreeRepulsion(0.3)
    errors(tree, clustered_map(1500, 2, seed=0))
    assert np.max(errors(tree, clustered_map(1500, 2, seed=1))) < 0.02
    built = tree._tree
    assert np.max(errors(tree, 1.5 * clustered_map(1500, 2, seed=1) + 3)) < 0.02
    assert tree._tree is built


@pytest.mark.parametrize("scale", [0.02, 0.2, 1])
@pytest.mark.parametrize(("step", "tolerance"), [(0.2, 0.003), (0.35, 0.02), (0.65, 0.12)])
def test_mesh_repulsion(scale, step, tolerance):
    Y = clustered_map(2000, 2, scale) * np.float32([1, 0.6]) + 7
    mesh = MeshRepulsion(Grid.covering(np.ptp(Y, axis=0), step))
    mesh.low = Y.min(axis=0)
    force_error, normaliser_error = errors(mesh, Y)
    assert force_error < tolerance
    assert normaliser_error < tolerance / 10


@pytest.mark.parametrize("shape", [(16, 32), (48, 80), (144, 64), (400, 240)])
def test_convolution_is_scipys_at_any_thread_count(shape):
    grid, charges = Grid(0.65, shape), np.random.default_rng(0).random(shape, np.float32)
    size = 2 * shape[1], 2 * shape[0]
    waves = fft.rfftn(charges.astype(float), size, axes=(1, 0)) * grid.spectrum()
    expected = fft.irfftn(waves, size, axes=(1, 0))[: shape[0], : shape[1]]
    results = [charges.copy(), charges.copy()]
    for count, nodes in zip((1, 3), results, strict=True):
        with threads(count):
            Convolution(grid)(nodes)
    np.testing.assert_allclose(results[0], expected, rtol=1e-5)
    assert np.array_equal(*results)


def test_a_far_outlier_does_not_size_the_mesh():
    Y = clustered_map(30_000, 2)
    push = np.empty_like(Y)
    compact = Repulsion(len(Y), 2, 0.5)
    expected = compact.method_for(Y)(Y, push)
    assert compact._mesh is not None

    Y[0] = 1e5
    stretched = Repulsion(len(Y), 2, 0.5)
    assert stretched.method_for(Y)(Y, push) == pytest.approx(expected, rel=0.03)
    assert stretched._mesh is None


@pytest.mark.parametrize("dimensions", DIMENSIONS)
def test_one_step_and_its_measures(dimensions):
    n_rows = 301
    P, Y = small_affinities(n_rows), clustered_map(n_rows, dimensions, 0.1)
    weights = sparse.csr_array((n_rows * P).astype(np.float32))
    forces = CpuForces(Affinities([weights[:100], weights[100:]], None, 10), Y, angle=0.0)
    assert forces.divergence() == pytest.approx(reference.divergence(P, Y), rel=1e-5)

    step = Step(exaggeration=2.0, momentum=0.9, rate=0.5)
    forces.sum_forces(light_edges_too=True)
    gradient = reference.gradient(P, Y, step.exaggeration)
    assert forces.gradient_norm(step.exaggeration) == pytest.approx(
        np.linalg.norm(gradient), rel=1e-4
    )

    forces.move(step)
    stiffness = n_rows * (P * reference.similarities(Y)).sum(axis=1, keepdims=True)
    velocity = -step.rate * n_rows * gradient / (4 * step.exaggeration)
    velocity /= stiffness + optimiser.LEAST_STIFFNESS
    assert relative_error(forces.positions() - Y, (1 + optimiser.LOOK_AHEAD) * velocity) < 1e-4
