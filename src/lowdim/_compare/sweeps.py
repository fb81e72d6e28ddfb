"""The methods to try, and the sizes at which to try each."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from scipy import sparse

from lowdim._compare.options import CompareOptions
from lowdim._compare.problem import Problem
from lowdim._compare.record import ALL_FEATURES, CHANCE
from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.options import check_choice
from lowdim._core.wording import listed, plural
from lowdim._methods import METHODS, Method
from lowdim._methods.declaration import Shortcuts, TargetUse


@dataclass(frozen=True, eq=False)
class Sweep:
    """One fit in each fold, whose best columns serve all of its `sizes`."""

    name: str
    method: Method | None = None
    plan: Shortcuts | None = None
    sizes: Sequence[int] = ()
    """Rising; empty for a user's `transformer`, which is tried as it was given."""
    transformer: Any = None

    @property
    def title(self) -> str:
        return self.method.title if self.method and self.method.name == self.name else self.name

    @property
    def selects(self) -> bool:
        return self.method.kind.selects if self.method else hasattr(self.transformer, "get_support")


def plan_sweeps(
    problem: Problem, options: CompareOptions, shape: tuple[int, int]
) -> tuple[list[Sweep], list[Note]]:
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
    asked = _checked_sizes(options.k)
    methods = _suited(problem) if options.methods is None else _named(options.methods)
    sweeps, notes = [], []
    for name, method in methods.items():
        if not isinstance(method, Method):
            sweeps.append(Sweep(name, transformer=method))
            continue
        plan = Shortcuts(method.compare_sizes, method.sizes_nest)
        plan = (method.shortcuts or plan) if problem.is_large else plan
        largest = min(rows - 2, columns - 1, _own_limit(method, problem) or columns)
        # A method that has a limit of its own is also tried right at it.
        usual = {min(size, largest) if method.most_dims else size for size in plan.sizes}
        sizes = [size for size in asked or sorted(usual) if size <= largest]
        if asked and sizes != asked:
            skipped = listed([str(size) for size in asked if size > largest])
            message = f"Did not try {name} at {skipped}: it gives at most {largest} here."
            notes.append(Note("size-skipped", message, "-k"))
        fits = [sizes] if plan.sizes_nest else [[size] for size in sizes]
        sweeps += [Sweep(name, method, plan, own) for own in fits if own]
    if not sweeps:
        reasons = " ".join(note.message for note in notes)
        raise InputError(f"There is nothing to compare. {reasons} Give smaller sizes with -k.")
    return sweeps, notes


def _suited(problem: Problem) -> dict[str, Any]:
    has_classes, is_sparse = problem.task == "classify", sparse.issparse(problem.table.X)
    return {
        name: method
        for name, method in METHODS.items()
        if method.compared_when(has_classes, is_sparse)
        and (has_classes or method.target is not TargetUse.CLASSES)
    }


def _named(methods: Sequence[Any] | Mapping[str, Any]) -> dict[str, Any]:
    """Each method or transformer under a name of its own."""
    if isinstance(methods, str) or hasattr(methods, "fit"):
        methods = [methods]
    pairs = methods.items() if isinstance(methods, Mapping) else [(None, one) for one in methods]
    named: dict[str, Any] = {}
    for label, method in pairs:
        if not isinstance(method, str):
            _check_transformer(method)
        else:
            check_choice(method, list(METHODS), "-m")
            if label in (None, method):
                named[method] = METHODS[method]
                continue
        name = stem = str(label or type(method).__name__)
        number = 1
        while name in (*named, *METHODS, ALL_FEATURES, CHANCE):
            number += 1
            name = f"{stem} {number}"
        named[name] = METHODS[method] if isinstance(method, str) else method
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


def _checked_sizes(k: int | Sequence[int] | None) -> list[int]:
    given: list[Any] = [] if k is None else list(k) if isinstance(k, Iterable) else [k]
    if not all(isinstance(size, Integral) and int(size) > 0 for size in given):
        raise InputError(f"-k cannot be {k!r}. Give whole numbers of dimensions, from 1 up.")
    return sorted({int(size) for size in given})


def _own_limit(method: Method, problem: Problem) -> int | None:
    if method.target is TargetUse.CLASSES and problem.task == "regress":
        raise InputError(
            f"{method.name} separates classes, and {problem.table.target_name} holds amounts. "
            "Choose another method, or give --task classify."
        )
    return method.most_dims(len(problem.classes)) if method.most_dims else None
