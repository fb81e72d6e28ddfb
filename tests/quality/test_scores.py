import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness as sklearn_trustworthiness
from sklearn.neighbors import NearestNeighbors

from lowdim import InputError, quality
from lowdim._blocks.threads import threads
from lowdim._findings.faithfulness import measure

FUNCTIONS = [getattr(quality, name) for name in quality.__all__]


def reduction(n_rows=300, width=8):
    X = np.random.default_rng(0).normal(size=(n_rows, width)) * np.linspace(3, 1, width)
    return X, X[:, :2]


@pytest.mark.parametrize(
    "function", [quality.knn_recall, quality.trustworthiness, quality.continuity]
)
def test_a_score_does_not_depend_on_how_far_apart_two_groups_lie(function):
    X = reduction()[0]
    near, far = (X + gap * (np.arange(len(X)) % 2)[:, None] for gap in (1e3, 1e8))
    assert function(far, far[:, :2]) == pytest.approx(function(near, near[:, :2]), abs=1e-3)


def neighbors(X, k):
    return NearestNeighbors(n_neighbors=k).fit(X).kneighbors(return_distance=False)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, pd.DataFrame])
def test_trustworthiness_equals_scikit_learns(metric, form):
    X, Y = reduction()
    X = X * (np.abs(X) > 0.2)
    expected = sklearn_trustworthiness(X, Y, metric=metric)
    assert quality.trustworthiness(form(X), Y, metric=metric) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("k", [1, 12])
def test_rank_measures_are_exact_across_tiles(k):
    X, Y = reduction(2053)
    assert quality.trustworthiness(X, Y, n_neighbors=k) == pytest.approx(
        sklearn_trustworthiness(X, Y, n_neighbors=k), abs=1e-12
    )
    assert quality.continuity(X, Y, n_neighbors=k) == pytest.approx(
        sklearn_trustworthiness(Y, X, n_neighbors=k), abs=1e-12
    )


def test_measure_gives_the_public_scores_and_each_rows_recall():
    X, Y = reduction()
    found = measure(X, Y, seed=42)
    true, mapped = neighbors(X, 10), neighbors(Y, 10)
    recall = [len(set(a) & set(b)) / 10 for a, b in zip(true, mapped, strict=True)]
    np.testing.assert_array_equal(found.true_neighbors, true)
    np.testing.assert_allclose(found.row_recall, recall)
    assert found.scores == {
        "trustworthiness": quality.trustworthiness(X, Y, n_neighbors=10),
        "continuity": quality.continuity(X, Y, n_neighbors=10),
        "knn_recall": quality.knn_recall(X, Y),
        "triplet_accuracy": quality.triplet_accuracy(X, Y),
    }


def test_triplet_accuracy_estimates_the_share_over_all_triplets():
    X, Y = reduction(60)
    others = ~np.eye(60, dtype=bool)
    before, after = (cdist(Z, Z)[others].reshape(60, 59) for Z in (X, Y))
    agree = (before[:, :, None] < before[:, None]) == (after[:, :, None] < after[:, None])
    expected = agree[:, ~np.eye(59, dtype=bool)].mean()
    assert quality.triplet_accuracy(X, Y) == pytest.approx(expected, abs=0.008)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_scores_ignore_offset_scale_and_how_distances_are_given(function):
    X, Y = reduction()
    expected = pytest.approx(function(X, Y), abs=1e-6)
    assert function(X + 1e8, Y + 1e8) == expected
    assert function(X * 1e-8, Y * 1e8) == expected
    assert function(cdist(X, X), Y, metric="precomputed") == expected


def test_one_far_row_costs_the_others_no_digits():
    X, Y = reduction()
    X = X.copy()
    X[0] = 1e12
    np.testing.assert_array_equal(
        measure(X, Y).true_neighbors[1:], np.argsort(cdist(X, X), axis=1)[1:, 1:11]
    )


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_rotation_is_perfect_despite_ties_and_duplicates(function):
    rng = np.random.default_rng(1)
    X = rng.integers(3, size=(400, 4)).astype(np.uint8)
    rotation = np.linalg.qr(rng.normal(size=(4, 4)))[0]
    assert function(X, X @ rotation) == 1


def test_a_collapsed_map_scores_as_chance():
    X, Y = reduction()
    scores = measure(X, np.zeros_like(Y)).scores
    # Every row is given the same ten neighbours, so this is a mean of just ten random ranks.
    assert scores["trustworthiness"] == pytest.approx(0.5, abs=0.15)
    assert scores["triplet_accuracy"] == 0.5
    assert scores["knn_recall"] < 0.08


@pytest.mark.parametrize("n_rows", [2, 3, 4, 21])
def test_tiny_tables_are_measured(n_rows):
    X, _ = reduction(n_rows)
    assert set(measure(X, X).scores.values()) == {1}


def test_a_large_table_is_sampled_in_little_memory_and_alike_on_any_threads(monkeypatch):
    monkeypatch.setattr("lowdim.quality._measure._BUDGET", 2e8)
    X, Y = reduction(40_000)
    tracemalloc.start()
    with threads(2):
        found = measure(X, Y, seed=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with threads(1):
        assert measure(X, Y, seed=3).scores == found.scores
    rows = found.measured_rows
    assert peak < 1e8
    assert 50 < len(rows) < 1000
    np.testing.assert_array_equal(np.flatnonzero(~np.isnan(found.row_recall)), rows)
    true = NearestNeighbors(algorithm="brute").fit(X).kneighbors(X[rows], 11)[1][:, 1:]
    np.testing.assert_array_equal(found.true_neighbors, true)


def test_a_sample_estimates_the_whole():
    X, Y = reduction(1000)
    whole, part = quality.trustworthiness(X, Y), quality.trustworthiness(X, Y, sample=300)
    assert 0 < abs(whole - part) < 0.02


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Y": np.zeros((5, 2))}, "same rows"),
        ({"Y": np.full((300, 2), np.nan)}, "finite"),
        ({"n_neighbors": 150}, "1 to 149"),
        ({"metric": "hamming"}, "euclidean, cosine"),
        ({"metric": "precomputed"}, "square"),
        ({"sample": 0}, "count of rows"),
    ],
)
def test_bad_input_is_named(change, message):
    X, Y = reduction()
    with pytest.raises(InputError, match=message):
        quality.trustworthiness(**{"X": X, "Y": Y, **change})
