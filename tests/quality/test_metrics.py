"""--metric: cosine for components, and tables that hold distances."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.neighbors import NearestNeighbors

import lowdim


def vectors():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 32)) / np.arange(1, 33) ** 0.5 + 0.2
    return X * rng.lognormal(size=(300, 1))


def cosine_recall(X, Y):
    search = NearestNeighbors(n_neighbors=10, metric="cosine")
    true, found = (search.fit(Z).kneighbors(return_distance=False) for Z in (X, Y))
    return (true[:, :, None] == found[:, None]).any(axis=2).mean()


@pytest.mark.parametrize("method", ["pca", "svd"])
def test_cosine_measures_what_a_search_of_the_result_would_find(method, tmp_path):
    X, options = vectors(), {"method": method, "k": 12, "scale": "none"}
    result, plain = lowdim.reduce(X, metric="cosine", **options), lowdim.reduce(X, **options)
    assert result.reduced.equals(plain.reduced)
    Y = result.reduced.to_numpy()
    expected = {str(count): cosine_recall(X, Y[:, :count]) for count in (2, 4, 8, 12)}
    assert result.quality["knn_recall"] == pytest.approx(expected["12"])
    assert f"by cosine ({expected['4']:.0%} with 4 dimensions)" in repr(result)

    result.write(tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["recall_by_dimensions"] == pytest.approx(expected)
    assert summary["parameters"]["metric"] == "cosine"
    assert "recall_by_dimensions" in (tmp_path / "report.html").read_text()
    assert plain._record.quality.recall_by_dimensions is None


PLACES = np.random.default_rng(0).random((40, 2)) * [3, 1]
DISTANCES = cdist(PLACES, PLACES).round(4)


@pytest.mark.filterwarnings("ignore:Lowered the perplexity")
@pytest.mark.parametrize(
    ("method", "options"), [("isomap", {"neighbors": 39}), ("tsne", {}), ("umap", {})]
)
def test_a_file_of_distances_is_mapped_as_it_is(method, options, tmp_path):
    names = [f"site{n}" for n in range(40)]
    frame = pl.DataFrame(DISTANCES, schema=names).insert_column(0, pl.Series("site", names))
    frame.write_csv(path := tmp_path / "distances.csv")
    result = lowdim.reduce(path, method=method, metric="precomputed", **options)
    Y = result.reduced.drop("site").to_numpy()
    assert result.quality["knn_recall"] == pytest.approx(
        lowdim.quality.knn_recall(PLACES, Y), abs=0.01
    )
    assert result.quality["knn_recall"] > 0.8
    assert not {"distance-matrix", "scale-standard"} & {note.code for note in result.notes}
    assert "follows" not in str(result)
    if method == "isomap":
        np.testing.assert_allclose(pdist(Y), pdist(PLACES), atol=1e-3)

    result.write(tmp_path / "out")
    again = lowdim.load(tmp_path / "out" / "model.lowdim").transform(frame[:5])
    np.testing.assert_allclose(again, Y[:5], atol=1e-3)


@pytest.mark.parametrize(
    ("X", "noted"),
    [
        (DISTANCES, True),
        (np.tril(DISTANCES), True),
        (np.where(np.tri(40).T, DISTANCES, np.nan), True),
        (np.tril(DISTANCES + 1), False),
        (DISTANCES[:, ::-1], False),
        (1.0 * (DISTANCES < 0.5) - np.eye(40), False),
        (np.corrcoef(DISTANCES), False),
    ],
)
def test_distances_that_are_taken_for_features_get_a_note(X, noted):
    assert ("distance-matrix" in {note.code for note in lowdim.reduce(X).notes}) == noted


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (DISTANCES[:30], {}, "30 rows and 40 columns"),
        (DISTANCES, {"sample": 20}, "without --sample"),
        (np.where(np.tri(40), DISTANCES, np.nan), {}, "one triangle"),
        (np.tril(DISTANCES), {}, "not symmetric"),
        (np.corrcoef(DISTANCES), {}, "negative"),
        (np.exp(-DISTANCES), {}, "diagonal is not 0"),
        (DISTANCES, {"scale": "standard"}, "leave out --scale"),
        (DISTANCES, {"method": "tsne", "pca_dims": 5}, "--pca-dims"),
        (DISTANCES, {"clusters": "auto"}, "--clusters needs"),
        (DISTANCES, {"method": "pca"}, "applies to isomap, tsne and umap"),
    ],
)
def test_what_cannot_be_distances_is_refused_with_the_cause(X, options, message):
    with pytest.raises(lowdim.InputError, match=message):
        lowdim.reduce(X, **{"method": "isomap", "metric": "precomputed", **options})
