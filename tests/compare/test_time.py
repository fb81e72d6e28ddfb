"""Series are tested on their future, and rows that may not be independent are warned of."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from notes import codes

import lowdim
from lowdim._compare.folds import make_forward_folds
from lowdim._tables.dates import moments

QUICK = {"target": "y", "methods": ["pca"], "k": 4}
DAYS = [date(2021, 11, 20) + timedelta(day) for day in range(240)]


@pytest.fixture(scope="module")
def walks(frame):
    steps = np.random.default_rng(0).normal(size=(240, 9)).cumsum(axis=0)
    return frame(steps[:, 1:], y=steps[:, 0], day=DAYS)


def test_unrelated_walks_fool_shuffled_folds_and_not_folds_in_time(walks):
    shuffled = lowdim.compare(walks, time="none", **QUICK)
    assert shuffled.recommended.score > 0.7
    assert not codes(shuffled) & {"time-detected", "row-order"}

    unasked = lowdim.compare(walks.sample(fraction=1, shuffle=True, seed=0), **QUICK)
    assert "time-detected" in codes(unasked)
    assert (unasked.recommended, unasked.model) == (None, None)
    by_rows = lowdim.compare(walks.drop("day"), time="rows", **QUICK)
    assert [one.score for one in by_rows.candidates] == [one.score for one in unasked.candidates]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%y", "%b %d, %Y", "%Y%m%d", "index"])
def test_dates_are_followed_as_people_write_them(walks, form):
    data = walks.reverse()
    if form == "index":
        data = pd.DataFrame(data.drop("day").to_dict(as_series=False), pd.to_datetime(DAYS[::-1]))
    else:
        data = data.with_columns(pl.col("day").dt.strftime(form))
    result = lowdim.compare(data, models="ols", **QUICK)
    assert "time-detected" in codes(result)
    assert result.baseline.score == lowdim.compare(walks, models="ols", **QUICK).baseline.score


@pytest.mark.parametrize("classes", [False, True])
def test_a_real_relation_in_a_series_is_recommended(walks, classes):
    noise = np.random.default_rng(1).normal(size=240)
    y = walks["f3"].diff().fill_null(0).to_numpy() + np.sin(np.arange(240) / 9)
    data = walks.with_columns(f3=y + 0.2 * noise, y=y > 0 if classes else y)
    result = lowdim.compare(data, target="y", time="day", methods=["corr"], k=[1, 2])
    assert result.recommended.columns == ["f3"]
    assert "on later rows" in str(result)


@pytest.mark.parametrize("seed", range(4))
def test_a_seasonal_relation_is_recommended_at_its_smallest(frame, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(120, 5))
    X[:, 2] = 10 * np.sin(np.arange(120) * np.pi / 6) + 0.3 * X[:, 2]
    data = frame(X, y=8 * X[:, 2] + 18 * random.normal(size=120), day=DAYS[:120])
    result = lowdim.compare(data, target="y", methods=["corr"], k=1, models="ols")
    assert "time-detected" in codes(result)
    assert result.recommended.columns == ["f2"]


@pytest.mark.parametrize("name", ["birth_date", "signed_up"])
def test_a_date_that_only_restates_a_feature_makes_no_series(frame, signal, name):
    X, _ = signal(rows=240)
    X[:, 1] = np.arange(240)[::-1] // 4
    data = frame(X, y=X[:, 1] / 10 + X[:, 2] + np.sin(1e3 * X[:, 0]), **{name: DAYS})
    result = lowdim.compare(data, target="y", methods=["corr"], k=2, models="ols")
    assert not result._record.in_time and "row-order" not in codes(result)
    assert sorted(result.recommended.columns) == ["f1", "f2"]


def test_a_few_bad_dates_are_left_out_and_many_are_warned_of(walks):
    data = walks.sample(fraction=1, shuffle=True, seed=0).with_columns(pl.col("day").cast(str))
    data[3, "day"], data[9, "day"] = "unknown", "2019-02-30"
    assert {"time-detected", "missing-time"} <= codes(lowdim.compare(data, models="ols", **QUICK))
    data[list(range(40)), "day"] = None
    assert "40 rows have no date" in str(lowdim.compare(data, models="ols", **QUICK))


def test_a_year_that_the_target_wanders_along_is_warned_of(walks):
    data = walks.drop("day").with_columns(Year=1780 + pl.int_range(240))
    result = lowdim.compare(data.sample(fraction=1, shuffle=True, seed=0), models="ols", **QUICK)
    assert "--time Year" in str(result)


def test_classes_that_come_in_spells_are_a_series(walks):
    data = walks.with_columns(y=pl.int_range(240) // 60 % 2, f0=np.sin(np.arange(240) ** 2))
    assert "time-detected" in codes(lowdim.compare(data, models="knn", **QUICK))


def test_the_entities_of_a_panel_suggest_a_group(frame):
    steps = np.random.default_rng(0).normal(size=(30, 8, 7)).cumsum(axis=0).reshape(240, 7)
    data = frame(
        steps[:, 1:], y=steps[:, 0], store=list("abcdefgh") * 30, day=sorted(DAYS[:30] * 8)
    )
    for time in (None, "day"):
        assert "--group store" in str(lowdim.compare(data, time=time, models="ols", **QUICK))


def test_tree_selection_doubts_its_shuffles_on_a_series_in_any_order(walks):
    data = walks.sample(fraction=1, shuffle=True, seed=0)
    assert "Do not rely on that" in repr(lowdim.reduce(data, method="trees", target="y"))


def test_a_relation_under_a_drift_that_nothing_explains_is_told_of(frame):
    X = np.random.default_rng(0).normal(size=(240, 6))
    data = frame(X[:, 1:], y=X[:, 1] + np.arange(240) / 15 + 0.3 * X[:, 0], day=DAYS)
    result = lowdim.compare(data, target="y", methods=["corr"], k=1, models="ols")
    assert result.recommended is None
    assert "move with the changes in y" in str(result)


def test_a_trend_shared_by_luck_is_not_recommended(frame):
    random = np.random.default_rng(0)
    values = np.linspace(0, 30, 240)[:, None] * [1, 1, -2, 1, 3, 1] + random.normal(size=(240, 6))
    result = lowdim.compare(frame(values[:, 1:], y=values[:, 0], day=DAYS), **QUICK)
    assert result.baseline.score > 0.3
    assert result.recommended is None


def test_rows_of_one_moment_share_a_fold_in_any_order(walks):
    data = walks.with_columns(year=2000 + pl.int_range(240) // 20).drop("day")
    orders = (data, data.sample(fraction=1, shuffle=True, seed=1))
    first, second = (lowdim.compare(rows, time="year", **QUICK) for rows in orders)
    assert first.baseline.k == 8
    assert [one.score for one in first.candidates] == [one.score for one in second.candidates]


@pytest.mark.parametrize("groups", [None, np.arange(200) % 10, np.arange(200) // 7])
def test_folds_and_their_searches_learn_only_from_the_past_and_from_other_groups(groups):
    times, y = np.arange(200) // 3, np.arange(200) % 2 + np.arange(200) % 3
    folds = make_forward_folds(y, y, times, groups, 0)
    assert len(folds) == 5
    for fold in folds:
        assert times[fold.train].max() < times[fold.test].min()
        assert groups is None or not set(groups[fold.train]) & set(groups[fold.test])
        assert fold.searches
        for fitted, checked in fold.searches:
            assert fold.train[fitted].max() < fold.train[checked].min()


def test_a_series_without_dates_is_warned_of_in_the_headline(walks):
    result = lowdim.compare(walks.drop("day"), **QUICK)
    assert "--time rows" in str(result) and "enough" not in str(result)


def test_a_sorted_table_is_no_series(frame, signal):
    X, y = signal(rows=240, classes=3, gap=2)
    amount = X[:, 1] + 2 * y
    tables = [
        frame(X, y=y).sort("y"),
        frame(X, y=y).sort("y").with_columns(day=pl.Series(DAYS)),
        pl.concat([frame(X, y=y)[:150].sort("y"), frame(X, y=y)[150:].sort("y")]),
        frame(X, y=amount).sort("y"),
        frame(X, y=amount, kind=y.astype(str).astype(object) + "a").sort(
            "kind", maintain_order=True
        ),
        frame(X, y=amount, day=DAYS),
    ]
    for table in tables:
        result = lowdim.compare(table, models="trees", **QUICK)
        assert not codes(result) & {"row-order", "time-detected", "series-not-tested-in-time"}


def test_dates_that_could_be_in_two_orders_are_not_guessed(walks):
    texts = [f"{1 + row % 12:02}/{1 + row // 12 % 10:02}/{2020 + row // 120}" for row in range(240)]
    data = walks.with_columns(day=pl.Series(texts))
    assert "time-detected" in codes(lowdim.compare(data, models="ols", **QUICK))
    data = data.sample(fraction=1, shuffle=True, seed=0)
    assert "the day or the month" in str(lowdim.compare(data, models="ols", **QUICK))
    with pytest.raises(lowdim.InputError, match="the day or the month"):
        lowdim.compare(data, time="day", **QUICK)
    with pytest.raises(lowdim.InputError, match="'soon'"):
        lowdim.compare(
            data.with_columns(day=pl.Series([*texts[:50], *["soon"] * 190])), time="day", **QUICK
        )


@pytest.mark.parametrize(
    "rising",
    [
        ["2023-12-31 23:59:59.5", "2024-01-01T03:00:00+02:00", "2024-01-01 01:30Z", "2024-1-2"],
        ["1/31/2024 12:10 AM", "1/31/2024 9:00 am", "1/31/2024 12:05 PM", "2/1/2024 1:00 pm"],
        ["2019 Q4", "2020-Q1", "2020Q3"],
        ["December 2019", "Feb 2020", "Sept. 2020"],
        ["2019-11", "2020-02", "2020-10"],
        ["31-Dec-99", "1-Jan-00", "15-Feb-00"],
        ["2019-W09", "2019-W12", "2020W01"],
        ["22Mar2019", "Fri, 29 Mar 2019", "1st April 2019"],
        ["1990M04", "1990M11", "20190322 09:00", "2019-03-22 10:00:00 EST"],
        ["9:30", "10:15:01", "23:00"],
        [datetime(2020, 1, 1, 1), datetime(2020, 1, 1, 2)],
    ],
)
def test_moments_rise_as_their_dates_do(rising):
    readings = moments(pl.Series([*rising, None]))
    assert readings
    for reading in readings:
        assert (np.diff(reading[:-1]) > 0).all() and np.isnan(reading[-1])


@pytest.mark.parametrize("name", ["patient_id", "Subject", "recording", "plot"])
def test_a_repeating_id_suggests_a_group(frame, name):
    random, who = np.random.default_rng(0), np.arange(120) // 5
    X = random.normal(size=(24, 8))[who] + 0.1 * random.normal(size=(120, 8))
    ids = np.char.add("r", who.astype(str)) if name == "recording" else who * 7
    data = frame(X, y=random.permutation(24)[who] % 2, **{name: ids})
    result = lowdim.compare(data, **QUICK)
    assert f"--group {name}" in str(result) and "row-order" not in codes(result)
    assert "--group" not in str(lowdim.compare(data, group=name, **QUICK))


def test_an_id_that_bears_on_nothing_and_an_amount_that_does_stay_out_of_the_headline(frame):
    random = np.random.default_rng(0)
    age = random.integers(20, 60, 300)
    X = age[:, None] / 5 + random.normal(size=(300, 6))
    data = frame(X, y=age + X[:, 0], age=age, region_id=random.integers(6, size=300))
    result = lowdim.compare(data, models="ols", **QUICK)
    assert "--group" not in str(result) and "repeated-id-unrelated" in codes(result)
