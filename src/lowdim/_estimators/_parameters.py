"""What an estimator's parameters may be: the tests, and the words for them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse

from lowdim._core.errors import InputError


@dataclass(frozen=True)
class Rule:
    """One kind of value that a parameter takes."""

    words: str
    holds: Callable[[Any], bool]
    is_range: bool = False


Allowed = Mapping[str, Sequence[Rule]]
"""For each parameter, the rules of which its value must meet one."""


class ParameterError(InputError, TypeError):
    """Both a ValueError and a TypeError, as scikit-learn's error for a bad parameter is."""


def check_allowed(owner: str, values: Mapping[str, Any], allowed: Allowed) -> None:
    for name, value in values.items():
        if name in allowed and not any(rule.holds(value) for rule in allowed[name]):
            words = ", or ".join(rule.words for rule in allowed[name])
            raise ParameterError(
                f"The {name!r} parameter of {owner} must be {words}. Got {value!r} instead."
            )


def whole(least: int | None = None, most: int | None = None) -> Rule:
    return _range("a whole number", Integral, least, most)


def number(least: float | None = None, most: float | None = None) -> Rule:
    return _range("a number", Real, least, most)


def between(low: float, high: float = math.inf) -> Rule:
    """Without either end."""
    words = f"a number above {low:,}" + (f" and below {high:,}" if high < math.inf else "")
    return Rule(words, lambda value: _is_between(value, Real, low, high), is_range=True)


def one_of(*names: str) -> Rule:
    words = ("one of " if names[1:] else "") + ", ".join(map(repr, names))
    return Rule(words, lambda value: isinstance(value, str) and value in names)


def _range(noun: str, kind: type, least: float | None, most: float | None) -> Rule:
    """With both ends. An end that is not given stops short of infinity."""

    def holds(value: Any) -> bool:
        is_end = isinstance(value, kind) and value in (least, most)
        return is_end or _is_between(value, kind, low, high)

    low, high = -math.inf if least is None else least, math.inf if most is None else most
    start = f" from {low:,}" if low > -math.inf else ""
    end = f" up to {high:,}" if high < math.inf else ""
    return Rule(noun + start + end, holds, is_range=True)


def _is_between(value: Any, kind: type, low: float, high: float) -> bool:
    is_kind = isinstance(value, kind)
    return is_kind and bool(low < value < high)


def _is_array(value: Any) -> bool:
    has_elements = any(hasattr(value, name) for name in ("__len__", "shape", "__array__"))
    return has_elements and not (np.isscalar(value) or sparse.issparse(value))


NONE = Rule("None", lambda value: value is None)
BOOLEAN = Rule("True or False", lambda value: isinstance(value, bool | np.bool_))
TEXT = Rule("a name", lambda value: isinstance(value, str))
DICT = Rule("a dict", lambda value: isinstance(value, dict))
FUNCTION = Rule("a function", callable)
ARRAY = Rule("an array", _is_array)
ESTIMATOR = Rule("an estimator", lambda value: callable(getattr(value, "fit", None)))
_WHOLE_SEED = whole(0, 2**32 - 1)
SEED = Rule(
    f"{_WHOLE_SEED.words}, a RandomState or None",
    lambda value: isinstance(value, np.random.RandomState | None) or _WHOLE_SEED.holds(value),
)
TASK = one_of("auto", "classify", "regress")
DEVICE = one_of("cpu", "cuda")
