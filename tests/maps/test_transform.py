import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

from lowdim import TSNE, UMAP

X, LABELS = load_digits(return_X_y=True)
TRAIN, NEW = slice(0, None, 2), slice(1, None, 2)
WIDE = sparse.csr_array(np.pad(X, ((0, 0), (0, 2000))))
CASES = {
    "2d": (X, {}),
    "1d": (X, {"n_components": 1}),
    "3d": (X, {"n_components": 3}),
    "approximate": (X, {"search": "approximate", "metric": "manhattan"}),
    "sparse": (WIDE, {"metric": "cosine"}),
}


@pytest.fixture(
    scope="module",
    params=[(method, case) for method in (TSNE, UMAP) for case in CASES],
    ids=lambda pair: f"{pair[0].__name__}-{pair[1]}",
)
def fitted(request):
    method, case = request.param
    rows, arguments = CASES[case]
    return method(random_state=0, **arguments).fit(rows[TRAIN]), rows


def test_new_rows_land_among_their_kind(fitted):
    model, rows = fitted
    judge = KNeighborsClassifier().fit(model.embedding_, LABELS[TRAIN])
    assert judge.score(model.transform(rows[NEW]), LABELS[NEW]) > 0.95


def test_training_rows_land_on_themselves(fitted):
    model, rows = fitted
    assert np.array_equal(model.transform(rows[TRAIN]), model.embedding_)


def test_a_place_does_not_depend_on_the_batch(fitted):
    model, rows = fitted
    everything = model.transform(rows)
    for picks in ([7], [901, 7, 7, 3], np.random.default_rng(0).permutation(len(X))[:333]):
        assert np.array_equal(model.transform(rows[picks]), everything[picks])


def test_new_rows_get_places_of_their_own_and_the_map_stays(fitted):
    model, rows = fitted
    before = model.embedding_.copy()
    places = model.transform(rows[NEW])
    assert np.array_equal(model.embedding_, before)
    assert len(np.unique(np.vstack([before, places]), axis=0)) > 0.99 * len(X)


def test_a_pickled_model_places_alike(fitted):
    model, rows = fitted
    places = model.transform(rows[NEW])
    assert np.array_equal(pickle.loads(pickle.dumps(model)).transform(rows[NEW]), places)


@pytest.mark.parametrize("method", [TSNE, UMAP])
def test_a_wild_row_still_lands_on_the_map(method):
    model = method(random_state=0).fit(X[:300])
    place = model.transform(np.full((1, 64), 1e200))
    assert np.linalg.norm(model.embedding_ - place, axis=1).min() < 3
