"""The methods to try, and the sizes at which to try each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, get_args

from scipy import sparse

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.wording import listed, plural
from lowdim._prepare.options import check_choice
from lowdim._workflow.compare.options import CompareOptions
from lowdim._workflow.compare.problem import Problem
from lowdim._workflow.options import Method

ALL_FEATURES = "all"
CHANCE = "chance"

_SIZES = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)
_SIZES_WHEN_LARGE = (1, 2, 3, 5, 10, 20, 50, 100)
_SIZES_OF_LANDMARK_METHODS = (2, 3, 5, 10, 20)
_MOST_TSNE_DIMENSIONS = 3
_LANDMARK_METHODS = ("kpca", "isomap")
_LANDMARKS = 500


@dataclass(frozen=True, eq=False)
class Ladder:
    """One fit of a method for each fold, whose first columns serve all of its `sizes`."""

    method: str
    sizes: list[int]
    """Rising; empty for a user's `transformer`, which is tried as it was given."""
    transformer: Any = None
    landmarks: int | None = None


def plan_ladders(
    problem: Problem, options: CompareOptions, shape: tuple[int, int]
) -> tuple[list[Ladder], list[Note]]:
    """`shape` is that of the smallest prepared training matrix."""
    rows, columns = shape
    if columns < 2:
        raise InputError(
            "There are fewer than two features, so there is nothing to reduce. "
            "`lowdim inspect` shows how the file was read; --encode brings in text columns."
        )
    if rows < 3:
        raise InputError(
            f"One group holds all but {plural(rows, 'row')}, too few to learn from while it is "
            "held out. Give --group a column with more even groups."
        )
    asked_sizes = _checked_sizes(options.sizes)
    methods = _suited(problem) if options.methods is None else _named(options.methods)
    ladders, notes = [], []
    for name, method in methods.items():
        if not isinstance(method, str):
            ladders.append(Ladder(name, [], method))
            continue
        largest = min(rows - 2, _most_dimensions(method, problem, columns))
        wanted = asked_sizes or _usual_sizes(method, problem, largest)
        sizes = [size for size in wanted if size <= largest]
        if asked_sizes and sizes != asked_sizes:
            skipped = listed([str(size) for size in wanted if size > largest])
            message = f"Did not try {name} at {skipped}: it gives at most {largest} here."
            notes.append(Note("size-skipped", message, "-k"))
        # A map in two dimensions is no part of the map in three.
        rungs = [[size] for size in sizes] if method == "tsne" else [sizes]
        ladders += [_ladder(method, rung, problem) for rung in rungs if rung]
    if not ladders:
        reasons = " ".join(note.message for note in notes)
        raise InputError(f"There is nothing to compare. {reasons} Give smaller sizes with -k.")
    return ladders, notes


def _ladder(method: str, sizes: list[int], problem: Problem) -> Ladder:
    hurried = problem.is_large and method in _LANDMARK_METHODS and 2 * sizes[-1] <= _LANDMARKS
    return Ladder(method, sizes, landmarks=_LANDMARKS if hurried else None)


def _suited(problem: Problem) -> dict[str, Any]:
    """t-SNE keeps neighbours and not directions, so least squares can make no use of it."""
    dense = not sparse.issparse(problem.table.X)
    classes = problem.task == "classify"
    suits = {
        "corr": True,
        "chi2": classes,
        "pca": True,
        "svd": not dense,
        "lda": classes,
        "kpca": True,
        "isomap": True,
        "tsne": classes,
    }
    return {method: method for method, suited in suits.items() if suited}


def _named(methods: Sequence[Any] | Mapping[str, Any]) -> dict[str, Any]:
    """Each method under a name of its own."""
    if isinstance(methods, str) or hasattr(methods, "fit"):
        methods = [methods]
    pairs = methods.items() if isinstance(methods, Mapping) else [(None, one) for one in methods]
    named: dict[str, Any] = {}
    for label, method in pairs:
        if isinstance(method, str):
            check_choice(method, Method, "-m")
            named[method] = method
            continue
        _check_transformer(method)
        name = stem = label or type(method).__name__
        number = 1
        while name in (*named, *get_args(Method), ALL_FEATURES, CHANCE):
            number += 1
            name = f"{stem} {number}"
        named[name] = method
    if not named:
        raise InputError("The list of methods is empty. Name some, or leave it out to try all.")
    return named


def _check_transformer(method: Any) -> None:
    needed = ("get_params", "fit_transform", "transform")
    if isinstance(method, type) or not all(hasattr(method, name) for name in needed):
        raise InputError(
            f"{method!r} cannot place held-out rows. Give a method's name, or an instance of a "
            "scikit-learn transformer that has fit_transform and transform."
        )


def _checked_sizes(sizes: Sequence[int] | None) -> list[int]:
    given: list[Any] = [] if sizes is None else [sizes] if isinstance(sizes, int) else list(sizes)
    if not all(isinstance(size, Integral) and int(size) > 0 for size in given):
        raise InputError(f"-k cannot be {sizes!r}. Give whole numbers of dimensions, from 1 up.")
    return sorted({int(size) for size in given})


def _most_dimensions(method: str, problem: Problem, columns: int) -> int:
    if method == "tsne":
        return min(columns - 1, _MOST_TSNE_DIMENSIONS)
    if method != "lda":
        return columns - 1
    if problem.task == "regress":
        raise InputError(
            f"lda separates classes, and {problem.table.target_name} holds amounts. "
            "Choose another method, or give --task classify."
        )
    return min(columns, len(problem.classes)) - 1


def _usual_sizes(method: str, problem: Problem, largest: int) -> list[int]:
    if method == "tsne":
        return [2] if problem.is_large else [2, 3]
    if method in _LANDMARK_METHODS:
        return list(_SIZES_OF_LANDMARK_METHODS)
    sizes = _SIZES_WHEN_LARGE if problem.is_large else _SIZES
    return sorted({*sizes, largest}) if method == "lda" else list(sizes)
