import numpy as np
import pytest
import tsne_reference as reference
from neighbor_search import nearest_neighbors
from scipy import sparse

import lowdim
from lowdim._blocks.threads import threads
from lowdim._tsne import calibration
from lowdim._tsne.affinities import conditional_affinities, joint_affinities
from lowdim._tsne.cuda import calibration as in_arrays

X = np.random.default_rng(0).normal(size=(200, 8))
CALIBRATIONS = [calibration.calibrate, in_arrays.calibrate]


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
@pytest.mark.parametrize("perplexity", [1.5, 5, 30])
@pytest.mark.parametrize("calibrate", CALIBRATIONS)
def test_calibration_reaches_the_perplexity(calibrate, perplexity, scale):
    distances = np.sort(np.random.default_rng(0).lognormal(0, 2, (50, 91))) * scale
    p, sigmas = calibrate(distances, perplexity)
    assert np.exp(-np.sum(p * np.log(p), axis=1)) == pytest.approx(perplexity, rel=1e-4)
    assert sigmas == pytest.approx(
        [reference.sigma_for(row, perplexity) for row in distances], rel=1e-3
    )


@pytest.mark.parametrize("calibrate", CALIBRATIONS)
def test_tied_neighbours_share_the_weight(calibrate):
    p, sigmas = calibrate(np.array([[2.0] * 10, [0.0] * 10, [0.0] * 5 + [1.0] * 5]), 3)
    np.testing.assert_allclose(p, [[0.1] * 10, [0.1] * 10, [0.2] * 5 + [0] * 5], atol=1e-6)
    assert np.isfinite(sigmas).all()


def test_joint_affinities_match_the_reference():
    joint = joint_affinities(conditional_affinities(nearest_neighbors(X, 31), 10))
    expected, _ = reference.affinities(X, 10, 31)
    np.testing.assert_allclose(sparse.vstack(joint.strips).toarray(), len(X) * expected, atol=1e-5)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_many_strips_hold_the_average_with_the_transpose(count):
    rows = np.random.default_rng(0).normal(size=(13_000, 3))
    conditional = conditional_affinities(nearest_neighbors(rows, 7), 2)
    with threads(count):
        joint = sparse.vstack(joint_affinities(conditional).strips)
    expected = (conditional.strips[0] + conditional.strips[0].T) / 2
    assert joint.nnz == expected.nnz
    assert abs(joint - expected).max() < 1e-7


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock", "chebyshev"])
def test_reported_sigmas_and_divergence_are_those_of_the_map(metric):
    model = lowdim.TSNE(perplexity=10, metric=metric, random_state=0).fit(1000 * X)
    P, sigmas = reference.affinities(1000 * X, 10, 31, metric)
    assert model.sigmas_ == pytest.approx(sigmas, rel=1e-3)
    assert model.kl_divergence_ == pytest.approx(
        reference.divergence(P, model.embedding_), rel=1e-3
    )
    assert model.kl_divergence_exaggerated_ > model.kl_divergence_


def test_the_exact_method_uses_every_pair():
    model = lowdim.TSNE(perplexity=10, method="exact", random_state=0).fit(X)
    P, _ = reference.affinities(X, 10, len(X) - 1)
    assert model.kl_divergence_ == pytest.approx(
        reference.divergence(P, model.embedding_), rel=1e-4
    )
