"""Wide rows are shortlisted by one-byte codes, which must cost no neighbours on any table."""

import numpy as np
import pytest
from neighbor_search import nearest_neighbors
from sklearn.metrics import euclidean_distances

from lowdim._blocks.threads import threads
from lowdim._neighbors import inverted_file
from lowdim._neighbors.codes import can_code
from lowdim._neighbors.graph import NeighborIndex, Points
from lowdim._neighbors.inverted_file import _Scanner

ROWS, WIDTH, K = 2_500, 131, 15


def noise(rng):
    return rng.normal(size=(ROWS, WIDTH))


def groups(rng):
    return noise(rng) + rng.normal(size=(8, WIDTH))[rng.integers(8, size=ROWS)]


def tight_group(rng):
    X = noise(rng)
    X[:600] = X[0] + 1e-3 * X[:600]
    return X


def far_row(rng):
    X = noise(rng)
    X[0] *= 1e6
    return X


def large_flag(rng):
    X = noise(rng)
    X[:, 0] = 300 * (X[:, 0] > 0)
    return X


def thin_curve(rng):
    along = rng.random((ROWS, 1))
    return 100 * np.sin(along * np.arange(WIDTH) / 20) + 1e-3 * noise(rng)


TABLES = {
    "noise": noise,
    "groups": groups,
    "tight group": tight_group,
    "far row": far_row,
    "thin curve": thin_curve,
    "hubs": lambda rng: noise(rng) * rng.lognormal(0, 0.5, (ROWS, 1)),
    "skewed": lambda rng: np.exp(2 * noise(rng)),
    "one large column": lambda rng: noise(rng) * np.append(300, np.ones(WIDTH - 1)),
    "one large flag": large_flag,
    "flags": lambda rng: 1.0 * (noise(rng) > 1.5),
}


@pytest.mark.parametrize("kind", TABLES)
def test_nearly_all_neighbours_are_found_at_their_exact_distances(kind):
    X = TABLES[kind](np.random.default_rng(0)).astype(np.float32).astype(float)
    found, truth = nearest_neighbors(X, K, exact=False), euclidean_distances(X)
    np.fill_diagonal(truth, np.inf)
    distances = np.take_along_axis(truth, found.indices, 1)
    np.testing.assert_allclose(found.distances, distances, rtol=1e-3)
    assert (np.diff(np.sort(found.indices)) > 0).all()
    recall = np.mean(distances <= np.sort(truth)[:, K - 1 : K] * (1 + 1e-9))
    assert recall > 0.97
    assert found.recall == pytest.approx(recall, abs=0.015)


@pytest.mark.parametrize("make", [noise, groups, tight_group])
def test_threads_and_batches_change_nothing(make):
    X = make(np.random.default_rng(0))
    graphs = []
    for count in (1, 3):
        with threads(count):
            graphs.append(nearest_neighbors(X, K, exact=False))
    assert np.array_equal(graphs[0].indices, graphs[1].indices)
    index = NeighborIndex(Points.of(X), exact=False)
    together, apart = index.query(X[:700], K), index.query(X[597:602], K)
    assert np.array_equal(together.indices[:, 0], np.arange(700))
    assert np.array_equal(together.indices[597:602], apart.indices)
    assert np.array_equal(together.distances[597:602], apart.distances)


@pytest.mark.skipif(not can_code(WIDTH, manhattan=False), reason="this processor has no codes")
@pytest.mark.parametrize(("kind", "is_coded"), [("noise", True), ("one large flag", False)])
def test_codes_are_given_up_where_they_are_too_coarse(kind, is_coded):
    scanner = _Scanner(TABLES[kind](np.random.default_rng(0)).astype(np.float32), manhattan=False)
    assert (scanner.codes_for(K, ROWS) is not None) == is_coded


def test_a_brisk_search_probes_less_and_says_what_it_found(monkeypatch):
    monkeypatch.setattr(inverted_file, "_BRISK_FREE_TERMS", 0)
    points = Points.of(noise(np.random.default_rng(0)))
    true = NeighborIndex(points, exact=True).graph(2).indices
    found = NeighborIndex(points, exact=False, brisk=True).graph(2).as_given()
    assert found.recall < 0.8
    recall = (found.indices[:, :, None] == true[:, None]).any(axis=2).mean()
    assert found.recall == pytest.approx(recall, abs=0.05)
