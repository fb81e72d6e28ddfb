from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits

import lowdim
from lowdim import quality
from lowdim._findings.faithfulness import measure
from lowdim._findings.noise_recall import local_dimension


def verdict(X, method="tsne", **options):
    return lowdim.reduce(X, method=method, **options)._record.quality.verdict()


@pytest.mark.parametrize("shape", [(300, 10), (800, 40), (500, 300)])
@pytest.mark.parametrize("method", ["tsne", "umap"])
def test_a_map_of_noise_keeps_what_the_yardstick_says(shape, method):
    found = lowdim.reduce(
        np.random.default_rng(1).normal(size=shape), method=method
    )._record.quality
    recall = found.led_in_recall or found.scores["knn_recall"]
    assert recall == pytest.approx(found.noise_recall, rel=0.2)
    assert found.verdict().startswith("Fine detail is lost")


def test_the_yardstick_claims_no_more_rows_than_it_was_measured_on():
    X = np.random.default_rng(0).normal(size=(100, 10))
    found = measure(X, X[:, :2], is_map=True)
    assert "of as many rows of noise" in found.verdict()
    assert "of 10,000 rows of noise" in replace(found, row_recall=np.zeros(70_000)).verdict()


def test_clean_cell_types_among_noisy_genes_lose_no_detail():
    rng = np.random.default_rng(0)
    profiles = np.exp(
        rng.normal(-2, 1.2, 800) + rng.normal(size=(6, 800)) * (rng.random((6, 800)) < 0.2)
    )
    counts = rng.poisson(profiles[rng.integers(6, size=1200)] * rng.lognormal(0, 0.3, (1200, 1)))
    result = lowdim.reduce(counts, method="tsne")
    assert result.quality["knn_recall"] < 0.25
    assert "lost" not in repr(result) and "the components that were mapped" in repr(result)


def test_two_components_lose_the_detail_that_a_map_keeps():
    X = load_digits().data
    assert verdict(X, "pca", k=2).startswith("Fine detail is lost")
    assert "noise" not in verdict(X, "pca", k=2)
    assert verdict(X).startswith("On average a row keeps 5")


def test_the_local_dimension_is_that_of_the_rows_neighbourhoods():
    distances = np.sort(np.random.default_rng(0).random((2000, 10)) ** (1 / 6), axis=1)
    assert local_dimension(distances) == pytest.approx(6, rel=0.1)
    distances[:, :3] = 0
    assert np.isfinite([local_dimension(distances), local_dimension(distances * 0)]).all()


@pytest.mark.parametrize("is_map", [True, False])
@pytest.mark.parametrize(
    ("form", "metric"),
    [
        (np.asarray, "euclidean"),
        (np.asarray, "cosine"),
        (np.asarray, "manhattan"),
        (sparse.csr_array, "euclidean"),
        (np.round, "euclidean"),
    ],
)
def test_rows_outside_the_ranked_sample_get_their_own_recall(monkeypatch, form, metric, is_map):
    X = np.random.default_rng(0).normal(size=(600, 8)) * np.linspace(2, 0.3, 8)
    Y, X = X[:, : 2 if is_map else 5], form(X)
    whole = measure(X, Y, metric=metric)
    monkeypatch.setattr("lowdim.quality._measure._BUDGET", 4e6)
    found = measure(X, Y, metric=metric, is_map=is_map)
    assert len(found.measured_rows) < 100
    np.testing.assert_allclose(found.row_recall, whole.row_recall)
    assert found.scores["knn_recall"] == pytest.approx(whole.scores["knn_recall"])


def test_a_search_that_the_sample_shows_wrong_is_not_used(monkeypatch):
    monkeypatch.setattr("lowdim.quality._measure._BUDGET", 4e6)
    X = np.random.default_rng(0).normal(size=(600, 8))
    X[:200] += 1e5
    X[200:400] -= 1e5
    found = measure(X, X[:, :4])
    assert found.scores["knn_recall"] > 0.25
    assert found.recalled_rows == len(found.measured_rows)


@pytest.mark.parametrize("method", ["pca", "tsne"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rows_that_are_all_equally_far_apart_have_no_neighbours_to_keep(method, form):
    result = lowdim.reduce(form(np.eye(100)), method=method, k=2)
    assert "equally far" in repr(result) and "of its 10" not in repr(result)
    assert result.quality["knn_recall"] == 0
    for name in ("trustworthiness", "continuity", "triplet_accuracy"):
        assert result.quality[name] < 0.7


@pytest.mark.parametrize("rounded", [lambda X: X.round(2), lambda X: X.astype(np.float32)])
def test_rounding_does_not_hide_that_rows_are_equally_far_apart(rounded):
    noise = np.random.default_rng(0).normal(size=(100, 2000))
    assert "equally far" in verdict(rounded(np.linalg.qr(noise[:, :100])[0]), "pca", k=2)
    assert "equally far" not in verdict(noise, "pca", k=2)


def test_copies_are_neighbours_however_many_and_a_twin_among_strangers_counts_once():
    rng = np.random.default_rng(0)
    copies = np.repeat(rng.normal(size=(2, 5)), [80, 20], axis=0)
    assert quality.knn_recall(copies, copies[:, :2] + 1e-3 * rng.normal(size=(100, 2))) == 1
    twins, places = np.repeat(np.eye(50), 2, axis=0), np.repeat(rng.random((50, 2)), 2, axis=0)
    assert quality.knn_recall(twins, places) == pytest.approx(0.1)
