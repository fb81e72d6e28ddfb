"""The methods to try, and the sizes at which to try each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from scipy import sparse

from lowdim._compare.options import CompareOptions, Pick, named
from lowdim._compare.problem import Problem
from lowdim._compare.record import ALL_FEATURES, CHANCE
from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.options import check_choice
from lowdim._core.types import Matrix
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
    problem: Problem,
    options: CompareOptions,
    pick: Pick | None,
    trains: list[Matrix],
    *,
    on_spectra: bool,
) -> tuple[list[Sweep], list[Note]]:
    """For folds with these prepared training rows."""
    rows, columns = (min(train.shape[axis] for train in trains) for axis in (0, 1))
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
    methods = _suited(problem, on_spectra)
    if options.methods is not None:
        methods = named(options.methods, METHODS, "-m", (ALL_FEATURES, CHANCE))
    tried = set(methods)
    if pick and pick.method != ALL_FEATURES:
        check_choice(pick.method, [*(METHODS | methods), ALL_FEATURES], "--pick's method")
        methods.setdefault(pick.method, METHODS.get(pick.method))
    sweeps, notes = [], []
    for name, method in methods.items():
        if not isinstance(method, Method):
            _check_transformer(method)
            sweeps.append(Sweep(name, transformer=method))
            continue
        plan = Shortcuts(method.compare_sizes, method.sizes_nest)
        plan = (method.shortcuts or plan) if problem.is_large else plan
        largest = min(rows - 2, columns - 1, _own_limit(method, problem) or columns)
        # A method that has a limit of its own is also tried right at it.
        usual = {min(size, largest) if method.most_dims else size for size in plan.sizes}
        sizes = [size for size in asked or sorted(usual) if size <= largest]
        if asked and sizes != asked and name in tried:
            skipped = listed([str(size) for size in asked if size > largest])
            message = f"Did not try {name} at {skipped}: it gives at most {largest} here."
            notes.append(Note("size-skipped", message, "-k"))
        if pick and pick.method == name:
            most = min(rows - 2, _own_limit(method, problem) or columns, columns)
            if pick.k is None or pick.k > most:
                raise InputError(f"--pick needs a size from 1 to {most}, as in {name}:{most}.")
            sizes = sorted({pick.k, *(sizes if name in tried else ())})
        fits = [sizes] if plan.sizes_nest else [[size] for size in sizes]
        sweeps += [Sweep(name, method, plan, own) for own in fits if own]
    if not sweeps:
        reasons = " ".join(note.message for note in notes)
        raise InputError(f"There is nothing to compare. {reasons} Give smaller sizes with -k.")
    return sweeps, notes


def _suited(problem: Problem, on_spectra: bool) -> dict[str, Any]:
    has_classes, is_sparse = problem.task == "classify", sparse.issparse(problem.table.X)
    return {
        name: method
        for name, method in METHODS.items()
        if (method.compared_when(has_classes, is_sparse) or (on_spectra and method.for_spectra))
        and (has_classes or method.target is not TargetUse.CLASSES)
    }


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
