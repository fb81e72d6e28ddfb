"""From a table to a problem: set aside what cannot be scored, or say why nothing can."""

from dataclasses import replace

import numpy as np
import polars as pl

from lowdim._compare.folds import FEWEST_FOLDS, FOLDS, sampling_order
from lowdim._compare.options import CompareOptions
from lowdim._compare.problem import Problem, column_of, group_numbers, set_aside
from lowdim._compare.scans import with_scans_together
from lowdim._compare.timeline import in_time
from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.options import Task
from lowdim._core.table import Table
from lowdim._core.target import Target, class_codes, known_targets
from lowdim._core.types import Array
from lowdim._core.wording import listed, plural
from lowdim._maps.copies import first_copies
from lowdim._prepare.encoding import Encoder
from lowdim._tables.names import NameIndex

_FEWEST_ROWS = 10
_MOST_ROWS = 10_000
_MOST_CELLS = 25_000_000  # Every fold keeps a prepared copy of the table.
_ROWS_WHATEVER_THE_WIDTH = 2_000


def pose_problem(
    table: Table, options: CompareOptions, seed: int, *, encodes: bool = False
) -> Problem:
    """`encodes` says whether the category columns will be features too."""
    if table.target_name is None:
        raise InputError(
            "Comparing needs something to predict. Name its column with --target, "
            "or its file with --labels."
        )
    table, groups = _split_off_groups(table, options.group)
    problem = with_target(table, groups, options.task)
    problem = in_time(problem, options.time, seed)
    problem = _without_rare_classes(problem) if problem.task == "classify" else problem
    _check_scorable(problem)
    problem = _sampled(problem, seed)
    if groups is not None or problem.times is not None:
        return problem
    return with_scans_together(problem) or _with_copies_together(problem, encodes)


def _split_off_groups(table: Table, wanted: str | None) -> tuple[Table, Array | None]:
    if wanted is None:
        return table, None
    name = NameIndex([*table.other_columns.columns, *table.features]).require(wanted, "--group")
    if name == table.target_name:
        raise InputError(
            f"{name} cannot be both the target and the group: no fold could learn what it "
            "holds out. Give --group the column that marks related rows, such as a patient."
        )
    return set_aside(table, name, "marks the groups"), group_numbers(column_of(table, name))


def with_target(table: Table, groups: Array | None, asked_task: Task | None) -> Problem:
    """The rows that have a target, as they stand."""
    name = str(table.target_name)
    target = table.other_columns[name]
    known = known_targets(table)
    notes = []
    if not known.all():
        message = f"Left out {plural(int((~known).sum()), 'row')} with no {name} to score against."
        notes.append(Note("missing-target", message))
        rows = np.flatnonzero(known)
        table, target = table.take(rows), target.filter(known)
        groups = None if groups is None else groups[rows]
    if target.n_unique() < 2:
        found = f"the same value, {target[0]!r}, in every row" if len(target) else "no values"
        raise InputError(f"{name} has {found}: nothing to predict. Choose another --target.")
    if asked_task is None and _counts_rows(target):
        raise InputError(
            f"{name} only numbers the rows, so it looks like an id. Choose another --target, "
            "or give --task regress if it is a measurement."
        )
    settled = Target.of(table, asked_task)
    assert settled is not None
    y, classes = (settled.values(table), []) if settled.task == "regress" else class_codes(target)
    return Problem(table, settled, y, classes, groups, [*notes, *settled.notes])


def _counts_rows(target: pl.Series) -> bool:
    return target.dtype.is_numeric() and bool(
        len(target) >= _FEWEST_ROWS and (np.diff(np.sort(target.to_numpy())) == 1).all()
    )


def _without_rare_classes(problem: Problem) -> Problem:
    name, y = problem.table.target_name, problem.y
    usable = np.bincount(y, minlength=len(problem.classes)) >= FEWEST_FOLDS
    reason = f"fewer than {FEWEST_FOLDS} rows"
    if len(y) >= _FEWEST_ROWS and usable[y].mean() < 0.5:
        raise InputError(
            f"{name} has {len(usable):,} different values in {len(y):,} rows, so it looks like "
            "an id and not like classes. Choose another --target, or give --task regress if it "
            "is a measurement."
        )
    if problem.groups is not None:
        usable &= np.bincount(np.unique([y, problem.groups], axis=1)[0], minlength=len(usable)) > 1
        reason += " or only one group"
    if usable.all():
        return problem
    if usable.sum() < 2:
        raise InputError(
            f"{name} leaves fewer than two classes to tell apart, as a class with {reason} "
            "cannot be both learnt and tested. Add rows, or choose another --target."
        )
    rare = [problem.classes[position] for position in np.flatnonzero(~usable)]
    message = (
        f"Left out {listed(rare)} ({plural(int((~usable[y]).sum()), 'row')}): "
        f"a class with {reason} cannot be both learnt and tested."
    )
    kept = problem.take(np.flatnonzero(usable[y]), Note("rare-classes", message))
    classes = [problem.classes[position] for position in np.flatnonzero(usable)]
    return replace(kept, y=(np.cumsum(usable) - 1)[kept.y], classes=classes)


def _check_scorable(problem: Problem) -> None:
    rows = len(problem.y)
    if rows < _FEWEST_ROWS:
        raise InputError(
            f"Only {rows} rows can be scored, and folds need at least {_FEWEST_ROWS}. "
            "Add rows, or use `lowdim reduce`, which holds none out."
        )
    if problem.groups is not None and len(np.unique(problem.groups)) < FEWEST_FOLDS:
        raise InputError(
            f"--group makes fewer than {FEWEST_FOLDS} groups, too few to fit, search and test on "
            "different ones. Choose a column with more values, or leave --group out."
        )


def _sampled(problem: Problem, seed: int) -> Problem:
    rows, X = len(problem.y), problem.table.X
    affordable = _MOST_CELLS * rows // max(X.size, 1)
    limit = int(np.clip(affordable, _ROWS_WHATEVER_THE_WIDTH, _MOST_ROWS))
    if rows <= limit:
        return problem
    message = (
        f"Compared on a stratified sample of {limit:,} of the {rows:,} rows, to save time. "
        "A model fitted on all rows may score higher, and may gain from more columns."
    )
    sample = np.sort(sampling_order(problem.strata, seed)[:limit])
    sampled = problem.take(sample, Note("compare-sample", message, "--sample"))
    return replace(sampled, unsampled=problem)


def _with_copies_together(problem: Problem, encodes: bool) -> Problem:
    """A row tested against its own copy is not held out.

    Where most rows have many equals, the features simply take few values, and equals are chance.
    """
    table = problem.table
    encoder = Encoder.fit(table) if encodes else Encoder({})
    X = encoder.apply(table.X, table) if encoder.levels else table.X
    if not X.shape[1]:
        return problem
    distinct, groups = np.unique(first_copies(X), return_inverse=True)
    copies = len(groups) - len(distinct)
    if copies == 0 or len(distinct) < max(len(groups) / 4, 4 * FOLDS):
        return problem
    message = (
        f"Found {plural(copies, 'row')} with the same features as an earlier row. Kept equal "
        "rows in one fold, so that no model is tested on a row it has seen."
    )
    return replace(problem, groups=groups).noting(Note("copies-kept-together", message, "--group"))
