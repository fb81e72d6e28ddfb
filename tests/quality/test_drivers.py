import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_blobs

import lowdim
from lowdim._findings.drivers import are_anonymous, find_drivers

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
        found += bool(find_drivers(X, NAMES[: shape[1]], X @ rng.normal(size=(shape[1], 2))))
    assert found <= 1


@pytest.mark.parametrize("method", ["tsne", "isomap", "kpca"])
def test_a_map_of_noise_follows_nothing(method):
    assert followed(frame(np.random.default_rng(0).normal(size=(300, 5))), method) is None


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


def test_coordinates_are_not_named_but_a_column_beside_them_is():
    X, groups = make_blobs(200, 20, random_state=0)
    data = frame(X, [f"embedding_{n}" for n in range(20)])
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
    assert set(are_anonymous([pattern.format(number) for number in numbers])) == {expected}
