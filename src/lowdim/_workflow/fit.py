"""Fit the reducer to a prepared table."""

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix, Progress
from lowdim._core.wording import plural
from lowdim._prepare.options import Task
from lowdim._prepare.task import choose_task, known_targets, target_values
from lowdim._workflow.methods import Reducer
from lowdim._workflow.options import SUPERVISED, ReduceOptions


class Supervision:
    """The target as a method may use it: the `rows` that have one, and their values `y`."""

    def __init__(self, table: Table, options: ReduceOptions, *, missing: int = 0) -> None:
        """If `table` is a sample, `missing` counts the rows of the whole that have no target."""
        self.task: Task | None = None
        self.rows: Array | None = None
        self.y: Array | None = None
        self.notes: list[Note] = []
        if _uses_target(table, options):
            self.task, self.notes = _task_for(table, options)
            self.y = target_values(table, self.task)
            self._leave_out_unknown(table, self.y, missing)

    def known(self, X: Matrix) -> Matrix:
        """The rows of `X` that `y` speaks of."""
        return X if self.rows is None else X[self.rows]

    def _leave_out_unknown(self, table: Table, y: Array, missing: int) -> None:
        known = known_targets(table)
        if not known.any():
            raise InputError(f"The target {table.target_name} is empty. Choose another --target.")
        if missing := missing or int((~known).sum()):
            self.rows, self.y = np.flatnonzero(known), y[known]
            message = (
                f"{table.target_name} is missing in {plural(missing, 'row')}, which "
                "took no part in the fit but are reduced like the rest."
            )
            self.notes.append(Note("missing-targets", message, "--target"))


def check_reducible(table: Table) -> None:
    if table.X.shape[0] < 2:
        rows = plural(table.X.shape[0], "row")
        raise InputError(f"{table.source} has {rows} of data, and a reduction needs at least 2.")


def fit_reducer(
    prepared: Matrix,
    names: list[str],
    supervision: Supervision,
    options: ReduceOptions,
    progress: Progress,
) -> tuple[Reducer, Array]:
    """The fitted reducer, and every prepared row through it."""
    reducer = Reducer.plan(options.method, prepared.shape, seed=options.seed, task=supervision.task)
    training = supervision.known(prepared)

    def advance(step: str, share: float | None) -> None:
        progress(f"Reducing: {step}", share)

    reduced = reducer.fit_transform(training, supervision.y, names=names, progress=advance)
    return reducer, reduced if training is prepared else reducer.transform(prepared)


def _uses_target(table: Table, options: ReduceOptions) -> bool:
    method = options.method.method
    if method not in SUPERVISED or (
        method == "corr" and table.target_name is None and not options.task
    ):
        return False
    if table.target_name is None:
        raise InputError(
            f"{method} needs a target. Name its column with --target, or use --labels."
        )
    return True


def _task_for(table: Table, options: ReduceOptions) -> tuple[Task, list[Note]]:
    task, notes = choose_task(table, options.task)
    if options.method.method == "lda" and task == "regress":
        raise InputError(
            f"lda needs classes, and {table.target_name} is taken for an amount. If its values "
            "are classes, add --task classify; otherwise use -m corr or -m pca."
        )
    return task, notes
