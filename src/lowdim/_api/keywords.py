"""The functions' keywords: as types for editors and checkers, and as signatures for `help`.

What each defaults to and allows is declared where it is used. A test holds these in step.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from os import PathLike
from typing import Any, TypedDict, TypeVar

from lowdim._core.options import ClusterCount, Task
from lowdim._methods import method_options
from lowdim._prepare.options import Impute, PrepareOptions, Scale
from lowdim._tables.options import ReadOptions

Function = TypeVar("Function", bound=Callable[..., Any])


class ReadKeywords(TypedDict, total=False):
    target: str | None
    id: str | None
    drop: str | Sequence[str]
    columns: str | Sequence[str]
    carry: str | Sequence[str]
    category: str | Sequence[str]
    levels: str | Sequence[str] | Sequence[Sequence[str]]
    pivot: str | Sequence[str] | None
    labels: Any
    transpose: bool
    sheet: str | int | None
    na: str | float | Sequence[str | float]
    sample: int | None
    header: bool | int | None
    sep: str | None
    decimal: str | None
    encoding: str | None
    seed: int


class FitKeywords(ReadKeywords, total=False):
    scale: Scale
    impute: Impute
    encode: bool
    spectra: str | Sequence[str] | None
    most_variable: int | None
    task: Task | None
    jobs: int | None


class ReduceKeywords(FitKeywords, total=False):
    whiten: bool | None
    rotate: str | None
    perplexity: float | None
    max_iter: int | None
    exaggeration: float | None
    pca_dims: int | None
    metric: str | None
    search: str | None
    neighbors: int | None
    min_dist: float | None
    threshold: float | tuple[float, float] | None
    corr_method: str | None
    max_collinearity: float | None
    bins: int | None
    kernel: str | None
    gamma: float | None
    degree: int | None
    landmarks: int | None
    device: str
    scheduler: str | None
    clusters: ClusterCount | None


_DEFAULTS = {field.name: field.default for field in (*fields(ReadOptions), *fields(PrepareOptions))}
_DEFAULTS["device"] = "cpu"


def takes(keywords: Any) -> Callable[[Function], Function]:
    """Spell out a function's `**options` in its signature."""

    def spell_out(function: Function) -> Function:
        signature, kind = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
        added = [
            inspect.Parameter(name, kind, default=_DEFAULTS.get(name), annotation=annotation)
            for name, annotation in keywords.__annotations__.items()
        ]
        named = list(signature.parameters.values())[:-1]
        function.__signature__ = signature.replace(parameters=named + added)  # type: ignore[attr-defined]
        return function

    return spell_out


def checked_call(function: Callable[..., Any], data: Any, arguments: Mapping[str, Any]) -> str:
    """Refuse unknown keywords, and give the call that repeats the run."""
    defaults = {name: one.default for name, one in inspect.signature(function).parameters.items()}
    if "method" in defaults:
        defaults = defaults | dict.fromkeys(method_options())
    for name in arguments.keys() - defaults.keys():
        raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}")
    texts = {name: _as_source(name, arguments[name]) for name in defaults if name in arguments}
    given = [f"{name}={text}" for name, text in texts.items() if text != repr(defaults[name])]
    return f"lowdim.{function.__name__}({', '.join([_as_source('data', data), *given])})"


def _as_source(name: str, value: Any) -> str:
    """An array or an object stands under its argument's name."""
    if isinstance(value, PathLike):
        return repr(str(value))
    items = value if isinstance(value, list | tuple) else [value]
    plain = len(items) <= 50 and all(isinstance(item, str | int | float | None) for item in items)
    return repr(value) if plain else name
