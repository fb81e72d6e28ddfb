import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

from lowdim._blocks.threads import threads
from lowdim._clusters.find import find_clusters
from lowdim._clusters.lattice import column_steps
from lowdim._clusters.neighbors import nearest_others
from lowdim._core.errors import InputError


def blobs(sizes, width=10, apart=7, seed=0):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(seed).normal(size=(len(truth), width))
    return apart * np.eye(len(sizes), width)[truth] + noise, truth


def helix(random):
    t = random.uniform(0, 12, 800)
    return np.column_stack([np.cos(t), np.sin(t), t / 4]) + random.normal(0, 0.02, (800, 3))


def latent_classes():
    _, truth = blobs([300, 200, 100])
    slips = np.random.default_rng(0).random((600, 12)) < 0.05
    return ((np.arange(12) % 3 == truth[:, None]) ^ slips).astype(float), truth


def wide_counts():
    random = np.random.default_rng(0)
    _, truth = blobs([200, 120, 60])
    rates = np.where(random.random((3, 1500)) < 0.05, 0.6, 0.03)
    return sparse.csr_array(random.poisson(rates[truth]).astype(np.float32)), truth


def flagged():
    X, truth = blobs([200, 200], width=3)
    return np.column_stack([X, 5.0 * truth]), truth


def stacked(*parts):
    return np.vstack(parts).astype(float), np.repeat(range(len(parts)), [*map(len, parts)])


def with_derived(random, derive):
    Z = random.normal(size=(2000, 2))
    X = np.column_stack([Z, derive(Z[:, 0])])
    return X / X.std(axis=0)


def one_figure(random):
    amounts = random.lognormal(4.5, 0.6, (1000, 2))
    units = 10 ** np.floor(np.log10(amounts))
    return np.round(amounts / units) * units


def moving_peak(random):
    offsets = np.linspace(0, 1, 50) - random.uniform(0.2, 0.8, (2000, 1))
    return np.exp(-0.5 * (offsets / 0.03) ** 2) + random.normal(0, 0.02, offsets.shape)


def heaped(random):
    units = random.choice([1, 10], (1500, 2))
    return np.round(random.normal(45, 12, units.shape) / units) * units


CLOUDS = {
    "gaussian": lambda r: r.normal(size=(600, 10)),
    "two factors": lambda r: r.normal(size=(420, 12)) @ np.r_[r.normal(size=(2, 10)), np.eye(10)],
    "one column": lambda r: r.normal(size=(600, 1)),
    "wide": lambda r: r.normal(size=(150, 1000)),
    "skewed": lambda r: r.lognormal(size=(600, 5)),
    "heavy tails": lambda r: r.standard_t(2, (600, 5)),
    "uniform": lambda r: r.random((600, 2)),
    "helix": helix,
    "Swiss roll": lambda r: datasets.make_swiss_roll(1000, random_state=r.integers(99))[0],
    "flags": lambda r: r.integers(2, size=(1000, 6)) * 2.0 - 1,
    "one-hot": lambda r: np.eye(5)[r.integers(5, size=600)],
    "ratings": lambda r: r.integers(1, 6, (600, 3)).astype(float),
    "logged counts": lambda r: sparse.csr_array(np.log1p(r.poisson([1.5, 0.1, 0.1], (2000, 3)))),
    "zero-inflated": lambda r: r.normal(5, 1, (600, 2)) * (r.random((600, 2)) < 0.5),
    "repeated rows": lambda r: np.repeat(r.normal(size=(60, 4)), 20, axis=0),
    "gross outliers": lambda r: r.normal(size=(600, 4)) * np.r_[[1e6] * 4, [1] * 596][:, None],
    "an amount and its flag": lambda r: with_derived(r, lambda z: z > 0.3),
    "an amount and its rounding": lambda r: with_derived(r, np.round),
    "powers of two": lambda r: 2.0 ** r.integers(8, size=(1000, 2)),
    "one significant figure": one_figure,
    "heaped at tens": heaped,
    "repeated rounded rows": lambda r: np.round(r.normal(0, 3, (100, 2))).repeat(20, axis=0),
    "filled coin flips": lambda r: r.choice([0, 0.5, 1], (2000, 2), p=[0.4, 0.2, 0.4]),
    "a dozen rows, repeated": lambda r: r.normal(size=(12, 3)).repeat(40, axis=0),
    "a block in the middle": lambda r: np.r_[np.zeros((200, 8)), r.normal(size=(600, 8))],
}

RANDOM = np.random.default_rng(0)
BLOCKS = {
    "beside amounts": stacked(np.zeros((300, 5)), RANDOM.normal(100, 10, (700, 5))),
    "beside counts": stacked(np.zeros((300, 5)), RANDOM.poisson(100, (700, 5))),
    "with strays": stacked(RANDOM.poisson(0.02, (300, 5)), RANDOM.poisson(50, (700, 5))),
    "of low counts": stacked(RANDOM.poisson(0.2, (300, 5)), RANDOM.poisson(50, (700, 5))),
    "beside close groups": stacked(
        np.zeros((200, 5)), RANDOM.normal(100, 3, (300, 5)), RANDOM.normal(112, 3, (300, 5))
    ),
    "of zeros and of 999": stacked(
        np.zeros((200, 5)), np.full((200, 5), 999), RANDOM.normal(100, 10, (600, 5))
    ),
    "of ten patterns": stacked(*(np.tile(row, (40, 1)) for row in RANDOM.random((10, 60)) < 0.5)),
    "of flags alone": stacked(*(np.tile(np.arange(30) % 3 == at, (50, 1)) for at in range(3))),
}

GROUPS = {
    "three of 20": lambda: blobs([20, 20, 20]),
    "small beside large": lambda: blobs([5000, 60, 30]),
    "moons": lambda: datasets.make_moons(1000, noise=0.05, random_state=0),
    "rings": lambda: datasets.make_circles(1000, noise=0.05, factor=0.5, random_state=0),
    "unlike spreads": lambda: datasets.make_blobs(
        [500, 100, 30], cluster_std=[1, 2, 0.5], random_state=170
    ),
    "latent classes": latent_classes,
    "wide counts": wide_counts,
    "marked by a flag": flagged,
}


@pytest.mark.parametrize("kind", CLOUDS)
def test_one_cloud_is_one_cluster(kind):
    for seed in range(3):
        found = find_clusters(CLOUDS[kind](np.random.default_rng(seed)), seed=seed)
        assert (found.labels.max(), found.supported, found.boundaries) == (0, 1, ())


@pytest.mark.parametrize("kind", GROUPS)
def test_real_groups_are_found_and_numbered_by_size(kind):
    X, truth = GROUPS[kind]()
    found = find_clusters(X)
    assert found.supported == truth.max() + 1
    assert adjusted_rand_score(truth, found.labels) > 0.95
    assert (np.diff(np.bincount(found.labels)) <= 0).all()
    assert found.boundaries
    assert all(boundary.real for boundary in found.boundaries)


@pytest.mark.parametrize("kind", BLOCKS)
def test_a_block_of_identical_rows_is_a_cluster(kind):
    X, truth = BLOCKS[kind]
    assert adjusted_rand_score(truth, find_clusters(X).labels) == 1


def test_the_bends_of_a_moving_peak_are_seldom_gaps():
    tables = (moving_peak(np.random.default_rng(seed)) for seed in range(5))
    found = [find_clusters(X) for X in tables]
    assert sum(each.supported > 1 for each in found) <= 2
    assert all(each.doubts.narrow_gap for each in found if each.supported > 1)


def test_digits_from_more_neighbours_than_are_needed():
    X, truth = datasets.load_digits(return_X_y=True)
    found = find_clusters(X, nearest_others(X, 90))
    assert adjusted_rand_score(truth, found.labels) >= 0.85


def test_the_wines_are_three_clusters():
    X, truth = datasets.load_wine(return_X_y=True)
    found = find_clusters(X / X.std(axis=0))
    assert found.supported == 3
    assert adjusted_rand_score(truth, found.labels) > 0.75


def test_the_cosine_ignores_lengths():
    X, truth = blobs([150, 150])
    X *= np.random.default_rng(1).lognormal(0, 3, (300, 1))
    assert adjusted_rand_score(truth, find_clusters(X, metric="cosine").labels) > 0.95


def test_segments_of_one_cloud_are_even_and_have_no_real_boundary():
    X = np.random.default_rng(0).random((1000, 1))
    X[:2] = [[1e6], [-1e6]]
    found = find_clusters(X, count=4)
    assert np.bincount(found.labels).min() > 150
    assert np.count_nonzero(np.diff(found.labels[X[:, 0].argsort()])) == 3
    assert found.boundaries
    assert not any(boundary.real for boundary in found.boundaries)


def test_extra_segments_cut_within_groups_and_say_so():
    X, truth = blobs([400, 200, 100])
    found = find_clusters(X, count=5)
    (owners,) = np.array([np.unique(truth[found.labels == label]) for label in range(5)]).T
    assert found.supported == 3
    assert {boundary.real for boundary in found.boundaries} == {True, False}
    for boundary in found.boundaries:
        assert boundary.real == (owners[boundary.pair[0]] != owners[boundary.pair[1]])


def test_too_few_segments_join_the_closest_groups():
    X, truth = blobs([100, 100, 300, 300])
    X[truth >= 2, -1] += 30
    found = find_clusters(X, count=2)
    np.testing.assert_array_equal(found.labels, truth < 2)
    assert found.supported == 4
    assert [(each.pair, each.real) for each in found.boundaries] == [((0, 1), True)]


@pytest.mark.parametrize("n_rows", [2, 3, 6, 7, 12])
def test_tiny_tables(n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, 80))
    assert find_clusters(X).labels.max() == 0
    assert sorted(find_clusters(X, count=n_rows).labels) == list(range(n_rows))


def test_identical_rows_are_one_cluster_and_cannot_be_cut():
    assert find_clusters(np.ones((50, 3))).labels.max() == 0
    with pytest.raises(InputError, match="Ask for fewer"):
        find_clusters(np.ones((50, 3)), count=2)


@pytest.mark.parametrize("count", ["auto", 5])
@pytest.mark.parametrize("make", [wide_counts, lambda: blobs([4000, 2000], apart=3.5)])
def test_training_rows_get_their_labels_in_any_batch_and_at_any_thread_count(make, count):
    X, _ = make()
    with threads(1):
        found = find_clusters(X, count=count)
    with threads(3):
        np.testing.assert_array_equal(find_clusters(X, count=count).labels, found.labels)
    batches = [found.assigner.assign(X[rows]) for rows in (slice(1), slice(1, 8), slice(8, None))]
    np.testing.assert_array_equal(np.concatenate(batches), found.labels)
    assert len(found.assigner.prototypes) <= 4096


def test_new_rows_join_their_group():
    sizes = [5000, 300, 50]
    X, truth = blobs(sizes, seed=1)
    np.testing.assert_array_equal(find_clusters(blobs(sizes)[0]).assigner.assign(X), truth)


def test_steps_of_columns():
    random = np.random.default_rng(0)
    amounts = random.normal(10, 1, 1000)

    def step(values):
        return column_steps(values, values)[1]

    assert step(amounts) < 0.01
    assert step(np.round(amounts * 2) / 2) == 0.5
    assert step(np.log1p(random.poisson(1.5, 1000))) == pytest.approx(np.log(2))
    assert 9 < step(amounts * (random.random(1000) < 0.5)) < 10
    # A rare flag whose empty cells were filled with its mean.
    assert step(np.repeat([0, 0.01, 1], [800, 190, 10])) == 0.99
