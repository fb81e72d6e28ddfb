import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import brentq
from scipy.spatial.distance import cdist, pdist, squareform

from lowdim import UMAP, InputError

RANDOM = np.random.default_rng(0)
X, CLASSES = RANDOM.normal(size=(120, 6)), RANDOM.integers(-1, 3, 120)


def papers_graph(distances, k=15, local_connectivity=1, mix=1):
    """Algorithms 2 and 3 of McInnes, Healy and Melville, a row at a time."""
    directed = np.zeros_like(distances)
    for row, line in enumerate(distances):
        near = np.argsort(line)[1:k]
        rho = np.interp(local_connectivity, np.arange(k), [0, *line[near]])
        gaps = np.maximum(line[near] - rho, 0)
        sigma = brentq(lambda s, g=gaps: np.exp(-g / s).sum() - np.log2(k), 1e-9, 1e9, maxiter=500)
        directed[row, near] = np.exp(-gaps / sigma)
    both = directed * directed.T
    return mix * (directed + directed.T - both) + (1 - mix) * both


def graph_of(rows, y=None, **arguments):
    return UMAP(n_epochs=0, **arguments).fit(rows, y).graph_.toarray()


@pytest.mark.parametrize(
    ("arguments", "theirs"),
    [
        ({}, {}),
        ({"n_neighbors": 4}, {"k": 4}),
        ({"n_neighbors": 100}, {"k": 100}),
        ({"local_connectivity": 2.5}, {"local_connectivity": 2.5}),
        ({"local_connectivity": 0}, {"local_connectivity": 0}),
        ({"set_op_mix_ratio": 0.3}, {"mix": 0.3}),
    ],
)
def test_the_graph_is_the_papers(arguments, theirs):
    assert graph_of(X, **arguments) == pytest.approx(papers_graph(cdist(X, X), **theirs), abs=2e-5)


@pytest.mark.parametrize("count", [14, 1e30])
def test_a_local_connectivity_of_all_neighbours_joins_them_fully(count):
    assert np.unique(graph_of(X, local_connectivity=count)).tolist() == [0, 1]


@pytest.mark.parametrize("metric", ["cosine", "cityblock", "correlation", "precomputed"])
def test_the_graph_is_of_the_metrics_own_distances(metric):
    distances = cdist(X, X, "chebyshev" if metric == "precomputed" else metric)
    graph = graph_of(distances if metric == "precomputed" else X, metric=metric)
    assert graph == pytest.approx(papers_graph(distances), abs=5e-5)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_a_metric_takes_its_variances_from_the_rows(metric):
    graph = graph_of(sparse.csr_array(X), metric=metric)
    assert graph == pytest.approx(papers_graph(squareform(pdist(X, metric))), abs=5e-5)


def test_an_approximate_search_gives_the_graph_in_the_rows_own_order():
    rows = RANDOM.normal(size=(2000, 3))
    exact, approximate = graph_of(rows), graph_of(rows, search="approximate")
    assert np.abs(exact - approximate).sum() < 0.05 * exact.sum()


@pytest.mark.parametrize(("weight", "across"), [(0.5, np.exp(-5)), (0.9, np.exp(-25)), (1, 0)])
def test_classes_weaken_the_edges_between_them(weight, across):
    unknown = (CLASSES == -1) | (CLASSES[:, None] == -1)
    factors = np.where(unknown, np.exp(-1), np.where(CLASSES[:, None] == CLASSES, 1, across))
    weakened = papers_graph(cdist(X, X)) * factors
    weakened /= weakened.max(axis=1, keepdims=True)
    expected = weakened + weakened.T - weakened * weakened.T
    assert graph_of(X, CLASSES, target_weight=weight) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("names", [["a", "b", "c", None], [0.0, 1.0, 2.0, np.nan]])
def test_classes_may_be_words_and_may_be_missing(names):
    assert np.array_equal(graph_of(X, [names[at] for at in CLASSES]), graph_of(X, CLASSES))


@pytest.mark.parametrize("container", [np.ma.array, list])
def test_a_masked_class_is_unknown(container):
    masked = np.ma.array(np.maximum(CLASSES, 0), mask=CLASSES == -1)
    assert np.array_equal(graph_of(X, container(masked)), graph_of(X, CLASSES))


def test_copies_that_disagree_on_their_class_count_as_unknown():
    rows, model = np.vstack([X] * 10), UMAP(n_epochs=0)
    disputed = model.fit(rows, np.concatenate([CLASSES % 2, *[1 - CLASSES % 2] * 9])).graph_
    assert "classes-disputed" in [note.code for note in model.notes_]
    assert np.array_equal(disputed.toarray(), graph_of(rows, np.full(len(rows), -1)))


def test_a_class_given_to_a_late_copy_counts_for_all():
    rows, late = np.vstack([X] * 10), np.concatenate([np.full(9 * len(X), -1), CLASSES])
    assert np.array_equal(graph_of(rows, late), graph_of(rows, np.tile(CLASSES, 10)))


def test_many_whole_numbers_are_classes_with_a_note():
    assert UMAP(n_epochs=0).fit(X, np.arange(120) % 30).notes_[0].code == "task-classify"


@pytest.mark.parametrize("amounts", [X[:, 0], (1000 * X[:, 0]).astype(int)])
def test_amounts_are_not_taken_for_classes(amounts):
    model = UMAP(n_epochs=0).fit(X, amounts)
    assert [note.code for note in model.notes_] == ["target-unused"]
    assert np.array_equal(model.graph_.toarray(), graph_of(X))


@pytest.mark.parametrize(
    "y",
    [
        CLASSES[:-1],
        [[0] * (at + 2) for at in CLASSES],
        [{at} for at in CLASSES],
        np.fromiter(((at, []) for at in CLASSES), object),
    ],
    ids=["too few", "lists", "sets", "lists within tuples"],
)
def test_anything_but_one_class_to_a_row_is_refused(y):
    with pytest.raises(InputError, match="one class for each of 120 rows"):
        UMAP().fit(X, y)


@pytest.mark.parametrize(
    ("spread", "min_dist", "a", "b"),
    [(1, 0.1, 1.5769, 0.8951), (1, 0, 1.9328, 0.7905), (2, 0.5, 0.2589, 1.0575)],
)
def test_the_curve_is_that_of_umap_learn(spread, min_dist, a, b):
    model = UMAP(n_epochs=0, spread=spread, min_dist=min_dist).fit(X)
    assert (model.a_, model.b_) == pytest.approx((a, b), abs=1e-4)
