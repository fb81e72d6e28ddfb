"""Comparing frames under any supported Polars."""

from inspect import signature

from polars.testing import assert_frame_equal

_RENAMED = "rel_tol" in signature(assert_frame_equal).parameters
_TOLERANCES = ("rel_tol", "abs_tol") if _RENAMED else ("rtol", "atol")


def assert_frame_close(ours, expected, tolerance=1e-7):
    assert_frame_equal(ours, expected, **dict.fromkeys(_TOLERANCES, tolerance))
