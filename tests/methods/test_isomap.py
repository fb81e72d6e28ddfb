import numpy as np
import pytest
from notes import fit_codes
from scipy import sparse
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist
from sklearn import manifold
from sklearn.datasets import make_blobs, make_s_curve

from lowdim import InputError, Isomap


def curve(n_rows=300):
    X = make_s_curve(n_rows + 30, random_state=0)[0]
    return X[:n_rows], X[n_rows:]


@pytest.mark.parametrize(
    "options",
    [
        {"n_neighbors": 8},
        {"n_neighbors": 8, "p": 1},
        {"n_neighbors": 8, "p": 3},
        {"n_neighbors": 8, "metric": "cosine"},
        {"n_neighbors": None, "radius": 0.8},
    ],
    ids=str,
)
def test_a_small_table_gives_scikit_learns_result(options):
    X, new = curve()
    ours, theirs = Isomap(**options), manifold.Isomap(**options)
    np.testing.assert_allclose(ours.fit_transform(X), theirs.fit_transform(X), atol=1e-5)
    np.testing.assert_allclose(ours.transform(new), theirs.transform(new), atol=1e-5)
    np.testing.assert_allclose(ours.dist_matrix_, theirs.dist_matrix_, atol=1e-5)
    np.testing.assert_allclose(ours.kernel_pca_.eigenvalues_, theirs.kernel_pca_.eigenvalues_, 1e-5)
    assert ours.reconstruction_error() == pytest.approx(theirs.reconstruction_error(), rel=1e-4)
    assert fit_codes(ours) == []


def test_sparse_rows_distances_and_a_huge_mean_give_the_same_map():
    X, new = curve()
    expected = Isomap(n_neighbors=8).fit(X).transform(new)
    for metric, form in [
        ("euclidean", sparse.csr_matrix),
        ("euclidean", lambda rows: rows + 1e8),
        ("precomputed", lambda rows: cdist(rows, X)),
    ]:
        found = Isomap(n_neighbors=8, metric=metric).fit(form(X)).transform(form(new))
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_large_table_is_unrolled_by_landmarks():
    X, along = make_s_curve(3200, random_state=0)
    sheet = np.column_stack([along, X[:, 1]])
    model = Isomap(n_neighbors=10, random_state=0).fit(X[:3100])
    places = model.transform(X)
    assert fit_codes(model) == ["landmarks"]
    assert model.dist_matrix_.shape == (3100, 500)
    assert procrustes(sheet, places)[2] < 0.002
    np.testing.assert_allclose(places[:3100], model.embedding_, atol=1e-5)
    np.testing.assert_array_equal(model.transform(X[-1:]), places[-1:])


@pytest.mark.filterwarnings("ignore")
def test_a_few_pieces_are_joined_as_scikit_learn_joins_them():
    X = make_blobs(150, 3, centers=3, cluster_std=0.3, random_state=0)[0]
    model = Isomap().fit(X)
    np.testing.assert_allclose(model.embedding_, manifold.Isomap().fit_transform(X), atol=1e-4)
    assert fit_codes(model) == ["graph-disconnected"]


def test_many_pieces_of_repeated_rows_are_chained():
    angles = np.linspace(0, 4, 60)
    X = np.repeat(np.column_stack([np.cos(angles), np.sin(angles)]), 7, axis=0)
    model = Isomap(n_components=1).fit(X)
    np.testing.assert_allclose(pdist(model.embedding_[::7]), pdist(angles[:, None]), rtol=1e-3)
    assert "60 pieces" in model.notes_[0].message


def test_identical_rows_and_too_few_rows_get_notes():
    flat = Isomap().fit(np.ones((20, 3)))
    assert not flat.embedding_.any()
    assert "empty-dimensions" in fit_codes(flat)
    X = curve(3)[0]
    tiny = Isomap().fit(X)
    np.testing.assert_allclose(pdist(tiny.embedding_), pdist(X), rtol=1e-5)
    assert fit_codes(tiny) == ["fewer-neighbors"]


def test_bad_input_is_named():
    X, new = curve()
    with pytest.raises(InputError, match="one of n_neighbors and radius"):
        Isomap(radius=1).fit(X)
    with pytest.raises(InputError, match="2,100 pieces"):
        Isomap(n_neighbors=None, radius=0).fit(curve(2100)[0])
    with pytest.raises(InputError, match="within the radius"):
        Isomap(n_neighbors=None, radius=0.8).fit(X).transform(new + 9)


def test_isomap_searches_as_exactly_as_it_is_asked_to():
    X = np.random.default_rng(0).normal(size=(80, 3)) + 1e8 * (np.arange(80) % 2)[:, None]
    found = Isomap(n_neighbors=39, neighbors_algorithm="kd_tree").fit(X).dist_matrix_
    np.testing.assert_allclose(found[::2, ::2], cdist(X[::2], X[::2]), atol=1e-6)
