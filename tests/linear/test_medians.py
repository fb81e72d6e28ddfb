import numpy as np
import pytest

from lowdim._linalg.medians import column_medians


@pytest.mark.parametrize("rows", [1, 2, 119, 120])
def test_column_medians_are_numpys(rows):
    X = np.random.default_rng(0).normal(size=(rows, 4_200))
    X[0, 5] = np.nan
    np.testing.assert_array_equal(column_medians(X), np.median(X, axis=0))
    np.testing.assert_array_equal(column_medians(X, absolute=True), np.median(abs(X), axis=0))
    counts = np.int8(-128) * (X > 0)
    np.testing.assert_array_equal(column_medians(counts, absolute=True), 128 * np.median(X > 0, 0))
