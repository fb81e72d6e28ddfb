"""A method with the size and the options that a user chose for it, checked."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

from lowdim._core.errors import InputError
from lowdim._core.options import Task, check_choice, is_count
from lowdim._core.wording import listed
from lowdim._methods.builtin import METHODS, PCA, SVD
from lowdim._methods.declaration import Method, Option
from lowdim._methods.options import METRIC, PCA_DIMS

if TYPE_CHECKING:
    from lowdim._estimators._base import Estimator

DEVICES = ("cpu", "cuda")


def method_options() -> dict[str, Option]:
    """Every method's own options, by name."""
    return {option.name: option for method in METHODS.values() for option in method.options}


def methods_where(holds: Callable[[Method], object]) -> list[str]:
    return [name for name, method in METHODS.items() if holds(method)]


@dataclass(frozen=True)
class MethodChoice:
    method: Method = PCA
    k: float | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    """Of the options that were set, by name."""
    device: str = "cpu"

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> MethodChoice:
        """From the flat arguments of the command or of `lowdim.reduce`."""
        name, device = arguments.get("method") or PCA.name, arguments.get("device") or "cpu"
        check_choice(name, list(METHODS), "--method")
        check_choice(device, DEVICES, "--device")
        values = {n: arguments[n] for n in method_options() if arguments.get(n) is not None}
        choice = cls(METHODS[name], _checked_k(arguments.get("k")), values, device)
        for option in values:
            choice._check(method_options()[option])
        if choice.k is not None and choice.k < 1:
            choice.require("A share of the variance for -k", lambda method: method.takes_share)
        if choice.takes_distances:
            choice.require(
                "--metric precomputed", lambda one: one.kind.is_map and METRIC in one.options
            )
        if device == "cuda":
            choice.require("--device cuda", lambda method: method.runs_on_gpu)
        return choice

    @property
    def metric(self) -> str:
        return str(self.values.get(METRIC.name, "euclidean"))

    @property
    def takes_distances(self) -> bool:
        """Whether the table's cells are distances between its rows."""
        return self.metric == "precomputed"

    def require(self, what: str, holds: Callable[[Method], object]) -> None:
        if not holds(self.method):
            names = methods_where(holds)
            raise InputError(
                f"{what} applies to {listed(names)}, and the method is {self.method.name}. "
                f"Leave it out, or use -m {names[0]}."
            )

    def estimators(self, shape: tuple[int, int], seed: int, task: Task | None) -> list[Estimator]:
        """The method's estimator for a matrix of this shape, after any that lead in to it."""
        # A rotation keeps Euclidean distances and angles, but not Manhattan distances.
        usual = 0 if self.metric in ("manhattan", "precomputed") else self.method.lead_in
        if not 0 < (dims := self.values.get(PCA_DIMS.name, usual)) < min(shape):
            return [self._estimator(seed, task)]
        # Centring would change the angles between rows.
        lead_in = MethodChoice(SVD if self.metric == "cosine" else PCA, dims, device=self.device)
        return [lead_in._estimator(seed, None), self._estimator(seed, task)]

    def _estimator(self, seed: int, task: Task | None) -> Estimator:
        estimator = self.method.estimator_class()(**self.method.defaults)
        common = {"n_components": self.k, "k": self.k, "random_state": seed, "task": task}
        wanted = {name: ("-k", value) for name, value in (common | {"device": self.device}).items()}
        for option in self.method.options:
            wanted[option.parameter or option.name] = option.flag, self.values.get(option.name)
        for name in estimator.get_params():
            flag, value = wanted.get(name, ("", None))
            if value is None:
                continue
            rules = estimator._allowed.get(name, ())
            if rules and not any(rule.holds(value) for rule in rules):
                numbers = " or ".join(rule.words for rule in rules if rule.is_range)
                cure = f"Give {numbers}." if numbers else f"See {self.method.name} in --help."
                raise InputError(f"{flag} cannot be {value!r}. {cure}")
            estimator.set_params(**{name: value})
        estimator._size_was_given = self.k is not None
        return estimator

    def _check(self, option: Option) -> None:
        value = self.values[option.name]
        if isinstance(option.type, tuple):
            check_choice(value, option.type, option.flag)
        self.require(option.flag, lambda method: option in method.options)
        if option is PCA_DIMS and not is_count(value):
            raise InputError(f"{option.flag} is a whole number of columns, or 0 for no PCA.")
        if option is PCA_DIMS and value and self.takes_distances:
            raise InputError(f"{option.flag} would spoil precomputed distances. Leave it out.")
        if option.only_with:
            other, suited = option.only_with
            if self.values.get(other.name, self.method.defaults.get(other.name)) not in suited:
                raise InputError(
                    f"{option.flag} applies to {other.flag} {listed(suited)} only. "
                    "Choose that, or leave it out."
                )


def _checked_k(k: Any) -> float | None:
    number = isinstance(k, Real) and not isinstance(k, bool) and k < sys.float_info.max
    if number and float(k) >= 1 and float(k).is_integer():
        return int(k)
    if k is None or (number and 0 < float(k) < 1):
        return None if k is None else float(k)
    raise InputError(
        f"-k cannot be {k!r}. Give a whole number of dimensions or, for "
        f"{listed(methods_where(lambda method: method.takes_share))}, a share of the variance "
        "between 0 and 1."
    )
