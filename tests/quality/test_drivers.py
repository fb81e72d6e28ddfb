import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_blobs

import lowdim
from lowdim._findings.anonymous import anonymous_columns
from lowdim._findings.drivers import find_drivers

NAMES = ["age", "pay", "rent", "debt", "hours", "kids"]
NOISE = {
    "gaussian": lambda rng, shape: rng.normal(size=shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape),
    "uniform": lambda rng, shape: rng.random(shape),
    "flags": lambda rng, shape: rng.integers(2, size=shape),
    "ratings": lambda rng, shape: rng.integers(5, size=shape),
}


def frame(X, names=NAMES):
    return pl.DataFrame(X, schema=names[: X.shape[1]], orient="row")


def followed(data, method="kpca", **options):
    headline = lowdim.reduce(data, method=method, **options)._record.headline()
    return next((line for line in headline if "follows" in line), None)


@pytest.mark.parametrize("kind", NOISE)
@pytest.mark.parametrize("shape", [(40, 3), (300, 6)])
def test_a_projection_of_independent_columns_seldom_follows_any(kind, shape):
    rng, found = np.random.default_rng(0), 0
    for _ in range(20):
        X = NOISE[kind](rng, shape)
        X = (X - X.mean(axis=0)) / X.std(axis=0)
        places = X @ rng.normal(size=(shape[1], 2))
        found += find_drivers(X, NAMES[: shape[1]], places).beyond_chance
    assert found <= 1


@pytest.mark.parametrize("method", ["tsne", "umap", "isomap", "kpca"])
def test_a_map_of_noise_follows_nothing(method):
    assert followed(frame(np.random.default_rng(0).normal(size=(300, 5))), method) is None


def test_repeated_rows_of_noise_follow_nothing_and_linked_flags_are_not_taken_for_them():
    rng = np.random.default_rng(0)
    X = np.repeat(rng.normal(size=(60, 6)), 8, axis=0)
    assert not find_drivers(X, NAMES, X[:, :2]).beyond_chance
    flags = 1.0 * (rng.normal(size=(500, 1)) + rng.normal(size=(500, 6)) > 0)
    assert find_drivers(flags, NAMES, flags @ rng.normal(size=(6, 2))).beyond_chance


def test_the_figure_of_a_map_of_noise_says_that_it_follows_nothing():
    result = lowdim.reduce(frame(np.random.default_rng(0).normal(size=(200, 5))), method="kpca")
    figure = lowdim.plot.drivers(result)
    assert len(figure.data[0].x) == 5 and "no column beyond chance" in figure.layout.title.text


def test_no_figure_denies_what_was_never_tested():
    with pytest.raises(lowdim.InputError, match="LDA map"):
        lowdim.plot.drivers(lowdim.reduce("sample:wine", method="pls", k=2))


def test_only_the_linked_columns_are_named_though_the_link_is_curved():
    X = np.random.default_rng(0).normal(size=(400, 5))
    X[:, 1] = X[:, 0] ** 2 + 0.1 * X[:, 1]
    assert set(find_drivers(X, NAMES[:5], X[:, [0, 2]]).shares) == {"age", "pay"}


@pytest.mark.parametrize("lone", [lambda x: np.sign(x) + 0.1 * x, lambda x: 20 * x])
def test_a_column_that_shapes_the_map_alone_is_named(lone):
    X = np.random.default_rng(0).normal(size=(300, 6))
    X[:, 2] = lone(X[:, 2])
    assert followed(frame(X), "tsne", scale="none") == "The map follows rent most closely."


def test_lda_follows_the_columns_that_differ_by_class_and_no_others():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(300, 4)), [None, *rng.choice(["a", "b", "c"], 299).tolist()]
    assert followed(frame(X).with_columns(y=pl.Series(labels)), "lda", target="y") is None
    X[:, 1] += 1.5 * (np.array(labels) == "a")
    data = frame(X).with_columns(y=pl.Series(labels))
    assert followed(data, "lda", target="y") == "The map follows pay most closely."


@pytest.mark.parametrize(("stem", "width"), [("embedding", 20), ("clip", 40)])
def test_coordinates_are_not_named_but_a_column_beside_them_is(stem, width):
    X, groups = make_blobs(200, width, random_state=0)
    data = frame(X, [f"{stem}_{n}" for n in range(width)])
    result = lowdim.reduce(data, method="kpca")
    assert "follows" not in repr(result) and "What drives it" not in result._repr_html_()
    assert lowdim.plot.drivers(result).data
    assert followed(data.with_columns(price=groups * 10.0)) == "The map follows price most closely."


@pytest.mark.parametrize(
    ("pattern", "numbers", "expected"),
    [
        ("emb_{}", range(8), True),
        ("title.vector[{}]", range(8), True),
        ("col{}", range(1, 51), True),
        ("V{}", range(1, 29), True),
        ("{}", range(64), True),
        ("col{}", range(1, 9), False),
        ("Q{}", range(1, 41), False),
        ("gene_{}", range(500), False),
        ("{}", range(1960, 2020), False),
        ("december_{}", range(1, 32), False),
    ],
)
def test_numbered_coordinates_are_told_from_numbered_items(pattern, numbers, expected):
    X = np.random.default_rng(0).poisson(3, (20, len(numbers)))
    table = lowdim.read(frame(X, [pattern.format(number) for number in numbers]))
    assert len(anonymous_columns(table)) == len(numbers) * expected


def test_an_embedding_is_known_by_its_values_whatever_its_name():
    rng = np.random.default_rng(0)
    X, names = rng.normal(size=(100, 300)), [f"ada_{n}" for n in range(300)]
    amounts = np.exp(X + rng.normal(size=300))
    found = [
        anonymous_columns(lowdim.read(frame(each, names))) == set(names)
        for each in (X, X.clip(0), amounts)
    ]
    assert found == [True, True, False]


def test_a_few_distinct_rows_are_drawn_but_prove_nothing():
    X = np.tile(np.random.default_rng(0).normal(size=(8, 5)), (6, 1))
    figure = lowdim.plot.drivers(lowdim.reduce(X, method="kpca"))
    assert len(figure.data[0].x) == 5 and "no column beyond chance" in figure.layout.title.text
