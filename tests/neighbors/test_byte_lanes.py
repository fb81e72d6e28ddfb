"""Products of bytes are exact at every width of vector that this processor has."""

import numpy as np
import pytest
from numba import njit

from lowdim._core import byte_lanes
from lowdim._core.byte_lanes import COLUMNS_AT_ONCE, add_products, dot_products, multiply_adds
from lowdim._core.lanes import LANES, splat, store


@pytest.mark.parametrize("multiply_add", multiply_adds(), ids=lambda one: f"{one[0]} bytes")
def test_dot_products(monkeypatch, multiply_add):
    monkeypatch.setattr(byte_lanes, "multiply_adds", lambda: [multiply_add])

    @njit
    def products(panel, query, found):
        store(found, 0, dot_products(add_products(splat(0.0), panel, 0, query, 0), np.int32(7)))

    rows = np.random.default_rng(0).integers(0, 128, (LANES, COLUMNS_AT_ONCE), np.int8)
    query, found = np.array([63, -63, 5, -17], np.int8), np.empty(LANES, np.float32)
    products(rows, query, found)
    np.testing.assert_array_equal(found, rows.astype(int) @ query - 7)
