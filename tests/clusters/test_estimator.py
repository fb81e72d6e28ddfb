import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils import estimator_checks

import lowdim


@estimator_checks.parametrize_with_checks([lowdim.Clusters()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("width", [5, 100])
def test_a_saved_estimator_predicts_the_same(width, tmp_path):
    X, truth = make_blobs(300, width, random_state=0)
    frame = pd.DataFrame(X).add_prefix("x")
    fitted = lowdim.Clusters(metric="cosine").fit(frame[::2])
    lowdim.save(fitted, tmp_path / "c.lowdim")
    loaded = lowdim.load(tmp_path / "c.lowdim")
    np.testing.assert_array_equal(loaded.predict(frame[::2]), fitted.labels_)
    assert adjusted_rand_score(truth, loaded.predict(frame)) > 0.95
    assert loaded.real_boundaries_.tolist() == [True] * 3


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("_prototype_groups", lambda groups: groups + 10**6),
        ("_centre_groups", np.zeros_like),
        ("_prototypes", lambda points: points[:, 1:]),
        ("_origin", lambda origin: origin[1:]),
    ],
)
def test_parts_that_disagree_are_refused_on_loading(name, change, tmp_path):
    fitted = lowdim.Clusters().fit(make_blobs(150, 5, random_state=0)[0])
    setattr(fitted, name, change(getattr(fitted, name)))
    lowdim.save(fitted, tmp_path / "c.lowdim")
    with pytest.raises(lowdim.InputError, match="damaged"):
        lowdim.load(tmp_path / "c.lowdim")


@pytest.mark.parametrize("model", [lowdim.TSNE(max_iter=1), lowdim.UMAP(n_epochs=1)])
def test_a_map_hands_on_its_neighbours_in_the_rows_own_order(model):
    X = np.random.default_rng(0).normal(size=(600, 3))
    nearest = model.set_params(search="approximate").fit(X)._nearest_rows()
    true = np.argsort(np.linalg.norm(X[:, None] - X, axis=2))[:, 1:16]
    assert (nearest == true).mean() > 0.9
