import inspect
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sklearn.manifold
import tsne_reference as reference
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import silhouette_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from lowdim import PCA, TSNE, InputError

DIGITS, LABELS = load_digits(return_X_y=True)
BLOBS, GROUPS = make_blobs(300, 10, centers=4, random_state=0)


@pytest.mark.filterwarnings("ignore::lowdim.LowdimWarning")
@parametrize_with_checks([TSNE(perplexity=3, max_iter=40)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_takes_every_argument_of_scikit_learn():
    theirs = sklearn.manifold.TSNE().get_params()
    theirs = {name: value for name, value in theirs.items() if value != "deprecated"}
    assert set(theirs) <= set(inspect.signature(TSNE).parameters)
    assert silhouette_score(TSNE(**theirs).fit_transform(BLOBS), GROUPS) > 0.7


@pytest.mark.parametrize("dimensions", [1, 2])
def test_the_divergence_is_at_most_a_hundredth_above_scikit_learns(dimensions):
    X = DIGITS[:400]
    P, _ = reference.affinities(X, 30, 91)
    ours = TSNE(dimensions, random_state=0).fit_transform(X)
    theirs = sklearn.manifold.TSNE(dimensions, random_state=0).fit_transform(X)
    assert reference.divergence(P, ours) < 1.01 * reference.divergence(P, theirs)


def test_more_dimensions_fit_better():
    models = [TSNE(dimensions, random_state=0).fit(DIGITS) for dimensions in (1, 2, 3)]
    assert [model.embedding_.shape[1] for model in models] == [1, 2, 3]
    assert models[0].kl_divergence_ > models[1].kl_divergence_ > models[2].kl_divergence_


@pytest.mark.parametrize("dimensions", [2, 3])
def test_one_seed_gives_one_map_at_any_thread_count(dimensions):
    # Large enough for approximate neighbours, several strips of edges and, in 2-D, the mesh.
    X, _ = make_blobs(17_000, 12, centers=9, random_state=0)
    one, three = (
        TSNE(dimensions, max_iter=25, random_state=1, n_jobs=jobs).fit(X) for jobs in (1, 3)
    )
    assert np.array_equal(one.embedding_, three.embedding_)
    assert one.kl_divergence_ == three.kl_divergence_
    assert [note.code for note in one.notes_] == ["approximate-neighbours"]


def test_fits_from_several_threads_at_once():
    def fit(seed):
        return TSNE(max_iter=60, random_state=seed).fit_transform(DIGITS)

    with ThreadPoolExecutor(3) as pool:
        first, other, again = pool.map(fit, [0, 1, 0])
    assert np.array_equal(first, fit(0))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_works_inside_a_parallel_grid_search():
    pipeline = make_pipeline(PCA(5), TSNE(random_state=0), KNeighborsClassifier())
    search = GridSearchCV(pipeline, {"tsne__perplexity": [5, 20]}, cv=2, n_jobs=2)
    assert search.fit(BLOBS, GROUPS).best_score_ > 0.99


@pytest.mark.parametrize(
    ("X", "arguments"),
    [
        (cdist(BLOBS, BLOBS), {"metric": "precomputed"}),
        (kneighbors_graph(BLOBS, 40, mode="distance"), {"metric": "precomputed", "perplexity": 10}),
        (BLOBS, {"metric": "minkowski", "metric_params": {"p": 3}}),
        (BLOBS, {"metric": "cosine", "search": "approximate"}),
        (BLOBS, {"metric": "manhattan", "init": "random"}),
        (BLOBS, {"init": BLOBS[:, :2] * 1e-4, "learning_rate": 10}),
        (BLOBS, {"learning_rate": 1e6}),
        (sparse.csr_matrix(np.pad(BLOBS, ((0, 0), (0, 500)))), {}),
    ],
)
@pytest.mark.filterwarnings("ignore:Parameter p is found")
def test_every_kind_of_input_finds_the_groups(X, arguments):
    model = TSNE(random_state=0, **arguments).fit(X)
    assert silhouette_score(model.embedding_, GROUPS) > 0.65
    assert (
        KNeighborsClassifier().fit(model.embedding_, GROUPS).score(model.transform(X), GROUPS)
        > 0.99
    )


def test_late_exaggeration_tightens_the_groups():
    plain, tight = (TSNE(exaggeration=late, random_state=0).fit_transform(BLOBS) for late in (1, 3))
    assert tight[GROUPS == 0].std(axis=0).max() < plain[GROUPS == 0].std(axis=0).max() / 2


def test_the_callback_follows_every_step_and_can_stop_the_fit():
    seen = []
    model = TSNE(max_iter=30, callback=lambda *event: seen.append(event)).fit(BLOBS)
    assert list(dict(seen)) == ["neighbours", "affinities", "t-SNE"]
    assert [share for stage, share in seen if stage == "t-SNE"] == [n / 30 for n in range(1, 31)]
    assert model.n_iter_ == 30

    def interrupt(stage, share):
        if stage == "t-SNE":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        TSNE(callback=interrupt).fit(BLOBS)


@pytest.mark.parametrize(
    "rule", [{"min_grad_norm": 1e-2}, {"n_iter_without_progress": 0, "min_grad_norm": 0}]
)
def test_stops_early_by_either_rule(rule):
    assert (
        TSNE(perplexity=5, max_iter=4000, random_state=0, **rule)
        .fit(BLOBS[GROUPS == 0][:20])
        .n_iter_
        < 4000
    )


def test_set_output_and_feature_names():
    frame = TSNE(max_iter=20).set_output(transform="pandas").fit_transform(BLOBS)
    assert list(frame.columns) == ["tsne0", "tsne1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_components": 4}, "1, 2 or 3 dimensions"),
        ({"perplexity": 0}, "perplexity"),
        ({"metric": "nearness"}, "nearness"),
        ({"metric": "precomputed"}, "square"),
        ({"init": np.zeros((3, 2))}, "a position for each row"),
        ({"init": np.full((300, 2), np.nan)}, "finite"),
        ({"n_jobs": 0}, "jobs"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        TSNE(**arguments).fit(BLOBS)
