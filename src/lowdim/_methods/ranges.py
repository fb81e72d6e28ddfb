"""What an estimator's parameter may be, in words that suit its flag."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any


def allowed_numbers(constraints: Sequence[Any]) -> str | None:
    """The numbers among scikit-learn's `constraints`, as in "a whole number from 2"."""
    from sklearn.utils._param_validation import Interval

    return " or ".join(_words(one) for one in constraints if isinstance(one, Interval)) or None


def _words(interval: Any) -> str:
    words = ["a whole number" if interval.type is Integral else "a number"]
    has_left, has_right = (interval.closed in (side, "both") for side in ("left", "right"))
    if interval.left is not None:
        words.append(f"{'from' if has_left else 'above'} {interval.left:,}")
    if interval.right is not None:
        words.append(f"{'up to' if has_right else 'and below'} {interval.right:,}")
    return " ".join(words)
