import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score

from lowdim import TSNE, UMAP, InputError, LowdimWarning
from lowdim.quality import knn_recall

X, GROUPS = make_blobs(600, 10, centers=4, random_state=0)


@pytest.fixture(params=[TSNE, UMAP])
def method(request):
    return request.param


@pytest.fixture
def mapped(method):
    def fit(rows, dimensions=2, **arguments):
        model = method(n_components=dimensions, random_state=0, **arguments).fit(rows)
        assert np.isfinite(model.embedding_).all()
        if method is TSNE:
            assert np.isfinite(model.sigmas_).all()
            assert np.isfinite([model.kl_divergence_, model.kl_divergence_exaggerated_]).all()
        return model

    return fit


@pytest.mark.parametrize(
    ("scale", "shift"), [(1e8, 0), (1e-8, 0), (1e150, 0), (1e-150, 0), (1, 1e9)]
)
def test_units_and_origin_do_not_matter(mapped, method, scale, shift):
    plain, changed = mapped(X), mapped(X * scale + shift)
    if method is TSNE:
        assert changed.kl_divergence_ == pytest.approx(plain.kl_divergence_, rel=0.03)
        assert changed.sigmas_ == pytest.approx(plain.sigmas_ * scale, rel=1e-3, abs=0)
    else:
        assert abs(changed.graph_ - plain.graph_).max() < 1e-4
    assert silhouette_score(changed.embedding_, GROUPS) > 0.7


@pytest.mark.parametrize("distance", [1e4, 1e12, 1e300])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_far_outlier_leaves_the_rest_alone(mapped, method, distance, dimensions):
    model = mapped(np.vstack([np.full(10, distance), X]), dimensions)
    assert silhouette_score(model.embedding_[1:], GROUPS) > 0.7
    plain = mapped(X, dimensions)
    if method is TSNE:
        assert model.kl_divergence_ < 1.06 * plain.kl_divergence_
    else:
        assert knn_recall(X, model.embedding_[1:]) > knn_recall(X, plain.embedding_) - 0.03


def test_tight_groups_far_apart_keep_their_own_structure(mapped):
    both = mapped(np.vstack([X, X + 1e5]))
    assert silhouette_score(both.embedding_, [*GROUPS, *(GROUPS + 4)]) > 0.6


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("value", [0.0, 3.0])
def test_identical_rows_share_one_place(mapped, method, convert, metric, value):
    with pytest.warns(LowdimWarning, match="perplexity" if method is TSNE else "neighbours"):
        model = mapped(convert(np.full((500, 4), value)), metric=metric)
    assert len(np.unique(model.embedding_, axis=0)) == 1
    assert "identical-rows" in [note.code for note in model.notes_]


def test_many_duplicates(mapped):
    rows = np.concatenate([np.arange(600), np.arange(300), np.zeros(5000, int)])
    Y = mapped(X[rows]).embedding_
    assert np.array_equal(Y, Y[rows])
    assert len(np.unique(Y, axis=0)) == 600
    assert silhouette_score(Y[:600], GROUPS) > 0.6


def test_too_large_a_perplexity_shrinks_with_a_warning():
    with pytest.warns(LowdimWarning, match="from 500 to 13"):
        model = TSNE(perplexity=500).fit(X[:40])
    assert np.isfinite([*model.embedding_.flat, *model.sigmas_, model.kl_divergence_]).all()
    assert (model.perplexity, model.perplexity_) == (500, 13)


def test_too_many_neighbours_shrink_with_a_warning():
    with pytest.warns(LowdimWarning, match="from 500 to 39"):
        model = UMAP(500).fit(X[:40])
    assert np.isfinite(model.embedding_).all()
    assert (model.n_neighbors, model.n_neighbors_) == (500, 39)


@pytest.mark.filterwarnings("ignore::lowdim.LowdimWarning")
@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize("rows", [[[0], [1]], [[0, 0], [1, 0], [9, 9]]])
def test_two_or_three_rows(mapped, rows, dimensions):
    model = mapped(np.array(rows, float), dimensions)
    assert len(np.unique(model.embedding_, axis=0)) == len(rows)
    assert np.isfinite(model.transform(np.array(rows) + 0.2)).all()


def test_one_column_still_fills_the_plane(mapped):
    assert mapped(X[:, :1]).embedding_.std(axis=0).min() > 1


def test_pure_noise_neither_collapses_nor_flies_apart(mapped, method):
    Y = mapped(np.random.default_rng(0).normal(size=(1000, 50))).embedding_
    least, most = (10, 200) if method is TSNE else (3, 20)
    assert least < np.ptp(Y) < most


@pytest.mark.parametrize(("value", "message"), [(np.nan, "NaN. Fill"), (np.inf, "infinity")])
def test_values_that_are_not_finite_are_refused(method, value, message):
    with pytest.raises(InputError, match=message):
        method().fit(np.vstack([X, np.full(10, value)]))


def test_one_row_is_refused(method):
    with pytest.raises(InputError, match="1 sample"):
        method().fit(X[:1])


@pytest.mark.parametrize("model", [TSNE(method="exact"), UMAP(500_000)])
def test_work_beyond_memory_is_refused_before_it_starts(model):
    with pytest.raises(InputError, match="GB"):
        model.fit(np.arange(1_000_000.0)[:, None])
