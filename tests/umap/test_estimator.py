import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import silhouette_score
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.utils.estimator_checks import parametrize_with_checks

import lowdim
from lowdim import UMAP, InputError
from lowdim.quality import knn_recall, triplet_accuracy

DIGITS, LABELS = load_digits(return_X_y=True)
BLOBS, GROUPS = make_blobs(300, 10, centers=4, random_state=0)


def mapped(rows, y=None, **arguments):
    return UMAP(random_state=0, **arguments).fit_transform(rows, y)


def spacing(Y):
    return np.median(KDTree(Y).query(Y, 11)[0][:, -1])


@pytest.mark.filterwarnings("ignore::lowdim.LowdimWarning")
@parametrize_with_checks([UMAP(5, n_epochs=20)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_digits_keep_their_neighbours_and_their_arrangement():
    # umap-learn 0.6 scores 0.44 and 0.69.
    Y = mapped(DIGITS)
    assert knn_recall(DIGITS, Y) > 0.49
    assert triplet_accuracy(DIGITS, Y) > 0.66


def test_a_short_run_is_not_shaken_apart():
    # umap-learn 0.6 scores 0.39.
    assert knn_recall(DIGITS, mapped(DIGITS, n_epochs=11)) > 0.39


def test_a_training_row_lands_on_itself_despite_the_metrics_rounding():
    model = UMAP(metric="correlation", n_epochs=20).fit(sparse.csr_array(DIGITS[:300]))
    assert np.array_equal(model.transform(sparse.csr_array(DIGITS[:300])), model.embedding_)


def test_more_dimensions_keep_more():
    maps = [mapped(DIGITS[:600], n_components=count) for count in (1, 2, 5, 100)]
    assert [Y.shape[1] for Y in maps] == [1, 2, 5, 100]
    one, two, five, hundred = (knn_recall(DIGITS[:600], Y) for Y in maps)
    assert one < two < min(five, hundred)


def test_min_dist_loosens_the_groups_and_spread_scales_the_map():
    tight, usual, loose = (mapped(BLOBS, min_dist=least) for least in (0, 0.1, 0.8))
    assert spacing(tight) < spacing(usual) < spacing(loose) / 1.5
    assert mapped(BLOBS, min_dist=0.3, spread=3) == pytest.approx(3 * usual, abs=1e-4)


@pytest.mark.parametrize("argument", [{"repulsion_strength": 4}, {"negative_sample_rate": 20}])
def test_more_repulsion_widens_the_groups(argument):
    assert spacing(mapped(BLOBS, **argument)) > 1.3 * spacing(mapped(BLOBS))


def test_classes_are_drawn_apart():
    noise = np.random.default_rng(0).normal(size=(300, 10))
    assert silhouette_score(mapped(noise), GROUPS) < 0.05
    assert silhouette_score(mapped(noise, GROUPS), GROUPS) > 0.4


@pytest.mark.parametrize("dimensions", [2, 5])
def test_one_seed_gives_one_map_at_any_thread_count(dimensions):
    # Large enough for approximate neighbours and several strips of edges.
    X, _ = make_blobs(17_000, 12, centers=9, random_state=0)
    one, three = (mapped(X, n_components=dimensions, n_epochs=20, n_jobs=jobs) for jobs in (1, 3))
    assert np.array_equal(one, three)


def test_another_seed_gives_another_map():
    assert not np.array_equal(mapped(BLOBS), UMAP(random_state=1).fit_transform(BLOBS))


@pytest.mark.parametrize(
    ("X", "arguments"),
    [
        (cdist(BLOBS, BLOBS), {"metric": "precomputed"}),
        (kneighbors_graph(BLOBS, 20, mode="distance"), {"metric": "precomputed"}),
        (BLOBS, {"metric": "minkowski", "metric_kwds": {"p": 3}}),
        (BLOBS, {"metric": "cosine", "search": "approximate"}),
        (BLOBS, {"metric": "manhattan", "init": "random"}),
        (BLOBS, {"init": "spectral"}),
        (BLOBS, {"init": BLOBS[:, :2] * 1e-4, "learning_rate": 10}),
        (BLOBS, {"set_op_mix_ratio": 0, "low_memory": False}),
        (sparse.csr_matrix(np.pad(BLOBS, ((0, 0), (0, 500)))), {}),
    ],
)
@pytest.mark.filterwarnings("ignore:Parameter p is found")
def test_every_kind_of_input_finds_the_groups(X, arguments):
    model = UMAP(random_state=0, **arguments).fit(X)
    assert silhouette_score(model.embedding_, GROUPS) > 0.65
    judge = KNeighborsClassifier().fit(model.embedding_, GROUPS)
    assert judge.score(model.transform(X), GROUPS) > 0.99


def test_a_spectral_start_takes_a_graph_in_many_pieces():
    X, groups = make_blobs(2000, 5, centers=100, center_box=(-1e3, 1e3), random_state=0)
    assert silhouette_score(mapped(X, init="spectral"), groups) > 0.7


@pytest.mark.parametrize("is_graph", [False, True])
def test_distances_alone_give_a_start_that_orders_a_line(is_graph):
    X = np.random.default_rng(0).uniform(size=(200, 1))
    distances = kneighbors_graph(X, 20, mode="distance") if is_graph else cdist(X, X)
    start = mapped(distances, metric="precomputed", n_components=1, n_epochs=0)
    assert abs(np.corrcoef(X[:, 0], start[:, 0])[0, 1]) > 0.9


def test_the_callback_follows_every_epoch():
    seen = []
    UMAP(n_epochs=30, callback=lambda *event: seen.append(event)).fit(BLOBS)
    assert list(dict(seen)) == ["neighbours", "graph", "UMAP"]
    assert [share for stage, share in seen if stage == "UMAP"] == [n / 30 for n in range(1, 31)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_components": 101}, "up to 100 dimensions"),
        ({"n_neighbors": 1}, "n_neighbors"),
        ({"min_dist": 2}, "at most the map's spread"),
        ({"metric": "nearness"}, "nearness"),
        ({"metric": "precomputed"}, "square"),
        ({"init": np.zeros((3, 2))}, "a position for each row"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        UMAP(**arguments).fit(BLOBS)


def test_in_reduce_the_target_only_colours_the_map():
    plain = lowdim.reduce(BLOBS, method="umap", neighbors=10, min_dist=0.3)
    coloured = lowdim.reduce(BLOBS, labels=GROUPS[::-1], method="umap", neighbors=10, min_dist=0.3)
    assert plain.reduced.columns == ["umap1", "umap2"]
    assert plain.reduced.equals(coloured.reduced["umap1", "umap2"])
    usual = lowdim.reduce(BLOBS, method="umap", neighbors=10)
    assert spacing(plain.reduced.to_numpy()) > spacing(usual.reduced.to_numpy())


def test_other_methods_load_nothing_of_umap():
    program = (
        "import sys, numpy, lowdim; X = numpy.random.rand(99, 5);"
        "lowdim.reduce(X); lowdim.reduce(X, method='tsne', max_iter=5);"
        "sys.exit(any('umap' in name for name in sys.modules))"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
