import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import chi2_contingency

from lowdim import Chi2Selector, InputError


def oracle(column, y):
    return chi2_contingency(pd.crosstab(column, y), correction=False)[:2]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_categories_and_quantile_bins_match_scipys_test(form):
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=600)
    y = np.array(["red", "green", "blue"])[codes]
    flag = rng.random(600) < 0.2 + 0.1 * codes
    levels = rng.integers(-2, 3, size=600)
    amount = rng.normal(size=600) - 0.3 * codes
    X = np.column_stack([flag, ~flag, levels, amount, -amount])
    deciles = pd.qcut(amount, 10)
    selector = Chi2Selector(2).fit(form(X), y)
    expected = np.array([oracle(column, y) for column in (flag, flag, levels, deciles, deciles)])
    np.testing.assert_allclose(selector.scores_, expected[:, 0])
    np.testing.assert_allclose(selector.pvalues_, expected[:, 1])
    assert [note.code for note in selector.notes_] == ["chi2-binned"]


def test_features_rank_by_p_value_and_not_by_statistic():
    rng = np.random.default_rng(2)
    y = np.arange(400) % 2
    X = np.column_stack([rng.integers(10, size=400), (np.arange(400) < 10) & (y == 1)])
    selector = Chi2Selector(1).fit(X, y)
    assert selector.scores_[0] > selector.scores_[1]
    assert selector.get_support().tolist() == [False, True]


def test_p_values_that_underflow_are_still_told_apart():
    y = np.arange(20_000) % 2
    X = np.column_stack([np.where(np.arange(20_000) < wrong, 0, y) for wrong in (900, 10, 400)])
    selector = Chi2Selector(1).fit(X, y)
    assert not selector.pvalues_.any()
    assert selector.get_support().tolist() == [False, True, False]


@pytest.mark.parametrize("n_rows", [43, 500])
def test_noise_has_honest_p_values(n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, 1000))
    assert 0.02 < (Chi2Selector().fit(X, np.arange(n_rows) % 2).pvalues_ < 0.05).mean() < 0.09


def test_a_numeric_target_is_binned_and_a_curve_is_found():
    X = np.random.default_rng(0).normal(size=(300, 6))
    selector = Chi2Selector(1).fit(X, X[:, 4] ** 2)
    assert selector.get_support(indices=True).tolist() == [4]
    assert "chi2-target-binned" in [note.code for note in selector.notes_]


def test_rare_values_keep_a_bin_and_constants_are_never_kept():
    y = np.arange(1000) < 20
    X = np.column_stack([np.ones(1000), y * np.arange(1.0, 1001)])
    selector = Chi2Selector(2).fit(X, y)
    np.testing.assert_allclose(selector.scores_, [0, 1000])
    assert selector.get_support().tolist() == [False, True]
    assert "fewer-features" in [note.code for note in selector.notes_]


def test_a_target_is_needed():
    with pytest.raises(InputError, match="requires y"):
        Chi2Selector().fit(np.eye(4))
