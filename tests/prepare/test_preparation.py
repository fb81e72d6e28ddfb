import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.impute import KNNImputer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import lowdim
from lowdim import InputError
from lowdim._core.table import Table
from lowdim._core.target import Target
from lowdim._prepare.preparation import Preparation, PrepareOptions
from lowdim._prepare.statistics import ColumnStats
from lowdim._prepare.survey import Survey

WINE = load_wine().data
CANCER = load_breast_cancer().data
DIGITS = load_digits().data


def table_of(X, names=None):
    return Table(X, names or [f"col{i + 1}" for i in range(X.shape[1])], pl.DataFrame())


def fit(X, names=None, **options):
    return Preparation.fit(Survey.of(table_of(X, names)), PrepareOptions(**options))


def prepare(X, **options):
    return fit(X, **options).transform(table_of(X))


def codes(notes):
    return {note.code for note in notes}


def with_gaps(X, share=0.1):
    return np.where(np.random.default_rng(0).random(X.shape) < share, np.nan, X)


def counts():
    rng = np.random.default_rng(0)
    return rng.poisson(rng.gamma(0.6, 0.8, 200) * rng.uniform(0.5, 2, (300, 1))).astype(float)


def spectra():
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, 120)
    peaks = np.exp(-(((axis - np.array([[0.2], [0.5], [0.8]])) / 0.05) ** 2))
    return rng.random((80, 3)) @ peaks + rng.normal(0, 0.002, (80, 120))


def embedding():
    rng = np.random.default_rng(0)
    return rng.normal(rng.normal(0, 0.03, 64), rng.uniform(0.03, 0.06, 64), (200, 64))


def component_scores():
    u, s, _ = np.linalg.svd(DIGITS - DIGITS.mean(axis=0), full_matrices=False)
    return (u * s)[:, :50]


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_merged_statistics_equal_those_of_the_whole(layout):
    X = with_gaps(counts())
    X[:100, 0] = np.nan
    stats = ColumnStats.of(layout(X[:100])).merge(ColumnStats.of(layout(X[100:])))
    np.testing.assert_allclose(stats.mean, np.nanmean(X, axis=0))
    np.testing.assert_allclose(stats.deviation, np.nanstd(X, axis=0))
    np.testing.assert_array_equal(stats.minimum, np.nanmin(X, axis=0))
    np.testing.assert_array_equal(stats.maximum, np.nanmax(X, axis=0))
    np.testing.assert_array_equal(stats.missing, np.isnan(X).sum(axis=0))


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (WINE, "standard"),
        (CANCER, "standard"),
        (CANCER[:, np.argsort(-CANCER.std(axis=0))], "standard"),
        (np.column_stack([embedding(), CANCER[:200, 3]]), "standard"),
        (embedding() * np.repeat([1, 1e3], 32), "standard"),
        (np.column_stack([counts() > 1, CANCER[:300, 3].round()]), "standard"),
        (np.random.default_rng(0).normal(size=(200, 20)) * np.logspace(3, -3, 20), "standard"),
        (DIGITS, "none"),
        (DIGITS / 16 - 0.5, "none"),
        (DIGITS[:, np.random.default_rng(0).permutation(64)], "none"),
        (sparse.csr_array(DIGITS), "none"),
        (spectra(), "none"),
        (embedding(), "none"),
        (component_scores(), "none"),
        (np.maximum(embedding(), 0), "none"),
        (DIGITS / np.linalg.norm(DIGITS, axis=1, keepdims=True), "none"),
        (sparse.csr_array(counts() * 0.37), "none"),
        (sparse.csr_array(counts()), "counts"),
        (counts(), "counts"),
    ],
)
def test_auto_scale_judges_unnamed_columns_by_their_values(X, expected):
    preparation = fit(X)
    assert preparation.scale == expected
    assert f"scale-{expected}" in codes(preparation.notes)


def test_auto_scale_heeds_names():
    measurements = [first + second for first in "abcdefgh" for second in "stuvwxyz"]
    assert fit(embedding(), measurements).scale == "standard"
    assert fit(CANCER, [f"{900 + 2 * i} nm" for i in range(30)]).scale == "none"
    assert fit(CANCER, [str(i) for i in range(30)]).scale == "standard"
    genes = [f"{name}{i}" for name in ("ACT", "CD") for i in range(100)]
    assert fit(counts(), genes).scale == "counts"


@pytest.mark.parametrize(
    ("scale", "peer"), [("standard", StandardScaler), ("minmax", MinMaxScaler)]
)
def test_scaling_equals_scikit_learn(scale, peer):
    np.testing.assert_allclose(
        prepare(DIGITS, scale=scale), peer().fit_transform(DIGITS), atol=1e-9
    )


def test_a_constant_column_stays_flat_despite_rounding():
    X = np.column_stack([WINE, np.full(len(WINE), 0.1)])
    assert np.abs(prepare(X)[:, -1]).max() < 1e-12
    assert "constant-columns" in codes(fit(X).notes)


@pytest.mark.parametrize("scale", ["standard", "minmax", "log", "counts", "none"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_inverse_restores_the_units_and_sparse_stays_sparse(scale, layout):
    table = table_of(layout(counts()))
    preparation = fit(table.X, scale=scale)
    prepared = preparation.transform(table)
    assert sparse.issparse(prepared) == sparse.issparse(table.X)
    restored = preparation.inverse(sparse.csr_array(prepared).toarray(), table)
    np.testing.assert_allclose(restored, counts(), atol=1e-9)


def test_counts_lose_their_row_totals_and_refuse_negative_cells():
    totals = np.expm1(prepare(counts(), scale="counts")).sum(axis=1)
    np.testing.assert_allclose(totals, counts().sum(axis=1).mean())
    with pytest.raises(InputError, match="negative"):
        prepare(embedding(), scale="counts")


def test_nearest_rows_equal_scikit_learn_and_beat_the_median():
    X = with_gaps(CANCER)
    scaler = StandardScaler().fit(X)
    expected = scaler.inverse_transform(KNNImputer().fit_transform(scaler.transform(X)))
    filled = prepare(X, scale="none")
    np.testing.assert_allclose(filled, expected, atol=1e-9)

    def error(guess):
        return np.linalg.norm((guess - CANCER) / CANCER.std(axis=0))

    assert error(filled) < 0.7 * error(prepare(X, scale="none", impute="median"))


def test_a_row_is_prepared_alike_in_any_batch():
    X = with_gaps(WINE)
    preparation = fit(X)
    alone = [preparation.transform(table_of(X[[row]]))[0] for row in range(20)]
    np.testing.assert_array_equal(alone, preparation.transform(table_of(X))[:20])


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("impute", "value"), [("median", 2), ("mean", 4), ("zero", 0)])
def test_constant_fills(layout, impute, value):
    X = layout(np.array([[0, 1], [2, 1], [10, 2], [np.nan, 3]]))
    assert prepare(X, scale="none", impute=impute)[3, 0] == value


def test_auto_takes_the_median_where_a_search_would_be_slow():
    X = with_gaps(np.random.default_rng(0).normal(size=(40_000, 10)))
    assert fit(X).impute == "median"


def test_empty_rows_and_columns_are_filled_and_the_rows_flagged():
    X = WINE.copy()
    X[7], X[:, 2] = np.nan, np.nan
    assert np.isfinite(prepare(X)).all()
    assert "row 8" in next(n for n in fit(X).notes if n.code == "mostly-filled-rows").message


def test_infinity_names_its_column():
    X = WINE.copy()
    X[3, 4] = np.inf
    with pytest.raises(InputError, match="col5"):
        fit(X)


@pytest.mark.parametrize("factor", [1000, 10, 0.1, 0.001])
def test_a_change_of_units_is_noticed(factor):
    new = CANCER[400:440].copy()
    new[:, 3] *= factor
    (note,) = fit(CANCER[:400]).review(Survey.of(table_of(new)))
    assert note.code == "unlike-training"
    assert "in col4:" in note.message


def test_pixels_divided_by_their_maximum_are_noticed():
    assert codes(fit(DIGITS).review(Survey.of(table_of(DIGITS[:50] / 16)))) == {"unlike-training"}


@pytest.mark.parametrize("X", [CANCER, DIGITS, counts()])
@pytest.mark.parametrize("batch", [1, 10, 100])
def test_held_out_rows_raise_few_alarms(X, batch):
    X = X[np.random.default_rng(0).permutation(len(X))]
    preparation = fit(X[100:])
    alarms = [
        preparation.review(Survey.of(table_of(X[i : i + batch]))) for i in range(0, 100, batch)
    ]
    assert sum(map(bool, alarms)) <= (3 if batch == 1 else 0)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["a", "b"], "classify"),
        ([3, 4, 5], "classify"),
        ([0.5, 1.5, 2.0], "regress"),
        (range(60), "regress"),
    ],
)
def test_task_follows_the_target(values, expected):
    column = pl.DataFrame({"y": np.resize(list(values), 60)})
    assert Target.of(Table(WINE[:60], [], column, target_name="y")).task == expected


@pytest.mark.parametrize("scale", ["standard", "minmax"])
def test_a_column_that_varies_by_rounding_alone_is_constant(scale):
    total = (WINE / WINE.sum(axis=1, keepdims=True)).sum(axis=1)
    assert np.ptp(total) > 0
    X = np.column_stack([WINE, total])
    assert "constant-columns" in codes(fit(X, scale=scale).notes)
    assert np.abs(prepare(X, scale=scale)[:, -1]).max() < 1e-12


def test_a_table_of_missing_cells_is_refused():
    with pytest.raises(InputError, match="no numbers"):
        fit(np.full((20, 3), np.nan))


@pytest.mark.parametrize("scale", ["standard", "minmax", "log", "counts", "none"])
def test_the_steps_say_truly_whether_they_are_affine(scale):
    frame = pl.from_numpy(with_gaps(counts()[:, :6])).with_columns(kind=np.resize(["a", "b"], 300))
    table = lowdim.read(frame)
    preparation = Preparation.fit(Survey.of(table), PrepareOptions(scale, encode=True))
    affine, prepared = preparation.affine(), preparation.transform(table)
    assert (affine is None) == (scale in ("log", "counts"))
    if affine:
        expected = (preparation.unscaled(table) - affine.offset) / affine.divisor
        np.testing.assert_allclose(prepared, expected, atol=1e-12)
    undone = preparation.inverse(prepared, table)
    np.testing.assert_allclose(undone, preparation.unscaled(table)[:, :6], atol=1e-9)
