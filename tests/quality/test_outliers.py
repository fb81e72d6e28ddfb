import numpy as np
import pytest
from factor_tables import table
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_wine, make_blobs

import lowdim
from lowdim._blocks.threads import threads
from lowdim._findings.limits import tail_limits
from lowdim._findings.outliers import find_outliers
from lowdim._findings.screen import Screen


def unusual(X, k=3):
    names = [f"c{i}" for i in range(X.shape[1])]
    return find_outliers(X, k, names, X.shape[0], lambda rows: [f"r{row}" for row in rows])


def flagged(X, k=3):
    return set(Screen(X, k, one_unit=False).unusual.tolist())


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: X + 1e6])
def test_a_wrong_cell_shows_in_the_residual_and_an_extreme_row_in_t2(form):
    X = table()
    X[7, 5] += 4
    X[20] = 15 * np.linalg.svd(X, full_matrices=False)[2][0] * np.linalg.norm(X, 2) / 20
    found = unusual(form(X))
    outliers = {outlier.row: outlier for outlier in found.rows}
    assert set(outliers) == {7, 20}
    assert (outliers[7].residual_columns, outliers[7].t2_columns) == (["c5"], [])
    assert outliers[7].residual > found.residual_limit and outliers[7].t2 < found.t2_limit
    assert outliers[20].t2 == pytest.approx(15**2, rel=0.2)
    assert outliers[20].t2_columns and not outliers[20].residual_columns


@pytest.mark.parametrize("n_rows", [30, 400])
def test_a_row_that_takes_over_a_component_is_still_found(n_rows):
    X = table(n_rows)
    X[4, 2] = -999
    first = unusual(X, 4).rows[0]
    assert (first.row, first.t2_columns) == (4, ["c2"])


@pytest.mark.parametrize("method", ["pca", "svd"])
@pytest.mark.parametrize(
    ("count", "verdict"), [(40, "are unusual."), (160, "form a separate group, apart in col5:")]
)
def test_rows_far_out_in_one_column_do_not_mask_one_another(method, count, verdict):
    X = table(800)
    X[:count, 4] += 30 * X[:, 4].std()
    record = lowdim.reduce(X, method=method)._record
    assert record.headline()[-1].startswith(f"{count} rows {verdict}")
    assert all(one.row < count and one.t2_columns == ["col5"] for one in record.outliers.rows)


@pytest.mark.parametrize("shape", [(500, 20), (100, 600), (6000, 16)])
@pytest.mark.parametrize("together", [True, False])
def test_a_fifth_of_the_rows_off_the_pattern_are_found_with_no_extreme_cell(shape, together):
    X, bad = table(*shape), shape[0] // 5
    signs = np.random.default_rng(1).choice([-1, 1], (1 if together else bad, shape[1]))
    X[:bad] += 2 * X.std(axis=0) * signs
    found = flagged(X)
    assert len(found & set(range(bad))) >= 0.95 * bad
    assert len(found - set(range(bad))) <= 1


def test_one_cell_ten_deviations_out_is_found_in_a_short_gaussian_table():
    tables = np.random.default_rng(0).normal(size=(10, 100, 8))
    tables[:, 5, 2] = 10
    assert [flagged(X) for X in tables] == [{5}] * 10


def test_errors_of_every_size_make_no_bridge_for_one_another():
    X = table(800)
    X[:160, 0] += np.geomspace(6, 600, 160) * X[:, 0].std()
    assert set(range(8, 160)) <= flagged(X) <= set(range(160))


def test_a_large_sparse_table_is_screened_alike_on_any_threads():
    X = sparse.random_array((1500, 2000), density=0.02, rng=0, format="lil")
    X[:300, 7] = 30
    with threads(1):
        serial = unusual(X.tocsr())
    with threads(3):
        assert unusual(X.tocsr()) == serial
    assert serial.count == 300
    assert {(one.t2_columns + one.residual_columns)[0] for one in serial.rows} == {"c7"}


def test_one_bad_column_is_found_among_more_than_are_fitted():
    X = np.random.default_rng(0).normal(size=(60, 9000))
    assert not flagged(X)
    X[:12, 8765] += 30
    found = unusual(X)
    assert {(one.row, *one.t2_columns) for one in found.rows} == {
        (row, "c8765") for row in range(12)
    }


@pytest.mark.parametrize(("load", "most_missed"), [(load_wine, 0), (load_breast_cancer, 1)])
def test_a_cell_thirty_deviations_out_is_found_in_a_real_table(load, most_missed):
    clean, missed = load().data, 0
    assert not flagged(clean)
    for column in range(0, clean.shape[1], 2):
        X = clean.copy()
        X[9, column] = X[:, column].mean() + 30 * X[:, column].std()
        missed += flagged(X) != {9}
    assert missed <= most_missed


@pytest.mark.parametrize("n_rows", [12, 25, 30])
def test_a_cell_thirty_deviations_out_is_found_in_a_few_rows(n_rows):
    tables = np.random.default_rng(0).normal(size=(6, n_rows, 10))
    tables[:, 5, 2] = 30
    assert [flagged(X) for X in tables] == [{5}] * 6


@pytest.mark.parametrize("count", [1, 40, 160])
def test_a_rare_flag_does_not_mask_a_code_in_its_column(count):
    X = table(800)
    X[:, 3] = np.random.default_rng(1).random(800) < 0.03
    X[:count, 3] = 999
    assert flagged(X) == set(range(count))


@pytest.mark.parametrize("filled", [8, 30])
def test_a_flag_that_was_filled_with_its_mean_has_no_wild_ones(filled):
    X = table(800)
    X[:, 3] = np.random.default_rng(1).random(800) < 0.03
    X[:filled, 3] = X[:, 3].mean()
    assert not flagged(X)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_giants_among_rare_counts_are_found_in_dense_and_sparse_tables(form):
    X = np.random.default_rng(0).poisson(0.03, (500, 300))
    X[:25, 3] = 100
    found = lowdim.reduce(form(X), method="svd", k=3)._record.outliers
    assert {one.row for one in found.rows} == set(range(25))


@pytest.mark.parametrize(
    ("code", "dtype"), [(-999999, np.float64), (1e10, np.float32), (9.97e36, np.float32)]
)
def test_a_few_codes_in_a_constant_column_are_found(code, dtype):
    X = table().astype(dtype)
    X[:, 3] = 0
    X[:3, 3] = code
    found = lowdim.reduce(X)._record.outliers
    assert {(one.row, *one.t2_columns) for one in found.rows} == {(row, "col4") for row in range(3)}


@pytest.mark.parametrize("seed", range(3))
def test_a_row_that_is_off_in_every_column_is_found_among_giant_cells(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_t(4, (600, 3)) @ rng.normal(size=(3, 25)) + rng.standard_t(4, (600, 25))
    X[7] += 4 * X.std(axis=0) * rng.choice([-1, 1], 25)
    [found] = unusual(X).rows
    assert found.row == 7 and found.residual_columns


def two_groups(rng, larger):
    X = table(800, seed=rng)
    X[larger:] += 3 * X.std(axis=0) * rng.choice([-1, 1], 12)
    return X


@pytest.mark.parametrize(
    "make", [lambda rng: two_groups(rng, 560), lambda rng: rng.normal(size=(800, 12)).cumsum(0)]
)
@pytest.mark.parametrize("in_one_column", [True, False])
def test_two_groups_or_a_walk_hide_no_bad_rows(make, in_one_column):
    counts = []
    for rng in map(np.random.default_rng, range(4)):
        X = make(rng)
        errors = 30 * np.eye(12)[4] if in_one_column else 4 * rng.normal(size=(80, 12))
        X[::10] += errors * X.std(axis=0)
        found = flagged(X)
        counts.append([len(found), sum(row % 10 == 0 for row in found)])
    every, bad = np.sum(counts, axis=0)
    assert bad >= 0.95 * 4 * 80 and every - bad <= 0.01 * 4 * 720


def test_a_smaller_group_is_called_one_and_a_wild_row_beside_it_is_not():
    X = two_groups(np.random.default_rng(0), 640)
    X[5, 0] = 9999
    found = unusual(X)
    assert found.verdict().startswith("160 rows form a separate group")
    assert found.verdict().endswith("1 other row is unusual.")
    assert (found.rows[0].row, found.rows[0].in_group) == (5, False)


def test_a_dear_tier_is_a_group_and_not_so_many_errors():
    rng, X = np.random.default_rng(0), table(800)
    X[:, 3] = rng.choice([10, 100, 1000], 800, p=[0.7, 0.2, 0.1]) * rng.normal(1, 0.05, 800)
    dear = np.count_nonzero(X[:, 3] > 500)
    assert unusual(X).verdict() == (
        f"{dear} rows form a separate group, apart in c3: "
        "another kind of row, or one error repeated."
    )


CLEAN = {
    "rounded shares": lambda rng: np.round(100 * rng.dirichlet([5] * 3, 800), 1),
    "salaries": lambda rng: np.column_stack(
        [table(seed=rng), rng.lognormal(10.5, 0.5, 400) * (rng.random(400) < 0.2)]
    ),
    "gaussian": lambda rng: table(500, seed=rng),
    "short": lambda rng: table(25, seed=rng),
    "wide": lambda rng: table(50, 300, seed=rng),
    "lognormal": lambda rng: rng.lognormal(size=(500, 8)),
    "wide lognormal": lambda rng: rng.lognormal(size=(50, 1500)),
    "wide counts": lambda rng: 1.0 * rng.geometric(1 / (1 + rng.gamma(0.5, 20, 500)), (60, 500)),
    "student": lambda rng: rng.standard_t(3, size=(300, 30)),
    "uniform": lambda rng: rng.random((500, 4)),
    "rare flags": lambda rng: 1.0 * (rng.random((500, 8)) < np.geomspace(0.004, 0.5, 8)),
    "mostly zero": lambda rng: rng.lognormal(size=(500, 6)) * (rng.random((500, 6)) < 0.15),
    "random walks": lambda rng: rng.normal(size=(500, 8)).cumsum(axis=0),
    "ten groups": lambda rng: make_blobs(500, 20, centers=10, random_state=rng.integers(99))[0],
    "three groups": lambda rng: make_blobs([200, 200, 100], 20, random_state=rng.integers(99))[0],
}


@pytest.mark.parametrize("kind", CLEAN)
def test_clean_tables_seldom_have_any_outlier(kind):
    tables = [CLEAN[kind](np.random.default_rng(seed)) for seed in range(12)]
    assert sum(bool(flagged(X)) for X in tables) <= 1


@pytest.mark.parametrize(("n_rows", "k"), [(60, 3), (500, 1), (500, 2), (500, 11)])
def test_clean_tables_seldom_have_any_outlier_however_many_axes_are_kept(n_rows, k):
    assert sum(len(flagged(table(n_rows, seed=seed), k)) for seed in range(20)) <= 3


@pytest.mark.parametrize("draw", ["standard_normal", "standard_cauchy", "lognormal", "random"])
def test_a_limit_is_seldom_passed_whatever_the_tail(draw):
    distances = np.abs(getattr(np.random.default_rng(0), draw)(size=(500, 300)))
    assert (distances.max(axis=1) > tail_limits(distances)).mean() <= 0.03


def test_the_verdict_owns_up_to_long_tails():
    assert unusual(table()).verdict().startswith("No row is unusual. The farthest out is r")
    assert "long tails" in unusual(CLEAN["lognormal"](np.random.default_rng(0))).verdict()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_is_no_residual(dtype):
    X = table().astype(dtype)
    found = unusual(X, 12)
    assert (found.count, found.residual_limit) == (0, 0)
    assert not flagged(np.column_stack([X, X[:, 0] + X[:, 1]]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "X", [np.ones((20, 4)), np.repeat(table(2), 10, axis=0), np.eye(30), table(12, 1)]
)
def test_degenerate_tables_have_finite_limits_and_no_outliers(X):
    found = unusual(X, 1)
    assert found.count == 0
    assert np.isfinite([found.t2_limit, found.residual_limit]).all()


def test_a_handful_of_rows_gets_no_verdict():
    assert unusual(table(8)).verdict() is None
