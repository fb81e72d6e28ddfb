"""Targets as data frames and databases hand them over."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from lowdim import LDA, Chi2Selector, CorrelationSelector
from lowdim._core.errors import InputError

X = np.random.default_rng(0).normal(size=(30, 3))
CLASSES = list("abc" * 10)


@pytest.mark.parametrize("estimator", [CorrelationSelector, Chi2Selector, LDA])
@pytest.mark.parametrize(
    "y",
    [
        pd.Series([*CLASSES[1:], pd.NA], dtype="string"),
        pd.Series([*CLASSES[1:], None], dtype="category"),
        pl.Series([*CLASSES[1:], None]),
        [*CLASSES[1:], np.nan],
    ],
)
def test_a_missing_class_is_refused(estimator, y):
    with pytest.raises(InputError, match="target has missing values"):
        estimator().fit(X, y)


def test_numbers_among_the_classes_are_text():
    assert list(LDA().fit(X, pd.Series(["a", "b", 3] * 10)).classes_) == ["3", "a", "b"]


def test_decimals_are_amounts():
    y = pd.Series([Decimal(str(value)) for value in X[:, 1]])
    assert CorrelationSelector().fit(X, y).scores_ == pytest.approx(np.corrcoef(X.T)[1])


@pytest.mark.parametrize("selector", [CorrelationSelector, Chi2Selector])
@pytest.mark.parametrize("y", [[f"row {i}" for i in range(30)], pd.date_range("2020", periods=30)])
def test_ids_and_dates_are_no_classes(selector, y):
    with pytest.raises(InputError, match="class of its own"):
        selector().fit(X, y)
