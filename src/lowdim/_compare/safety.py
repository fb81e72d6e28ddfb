"""Which of a selection's columns noise would not match.

Folds share most of their rows, so a column that is lucky in the whole table is picked by them all.
A safe column must also be missed on held-out rows, by more than the luckiest column would be.
"""

import numpy as np
from scipy import stats

from lowdim._blocks.threads import map_blocks
from lowdim._compare.candidates import Scored
from lowdim._compare.held_out import HeldOut
from lowdim._compare.predictions import fit_judge
from lowdim._core.matrices import dense
from lowdim._core.types import Array

_FALSE_ALARMS = 0.02
_MOST_TESTED_COLUMNS = 20


def safe_columns(
    held_out: HeldOut, one: Scored, steady: list[str], width: int, seed: int
) -> list[str]:
    """Of the `steady` columns, which every fold picked among `width`, those that are safe."""
    problem, steady = held_out.problem, steady[:_MOST_TESTED_COLUMNS]

    def without_each(number: int) -> list[Array]:
        """The fold's predictions with one column at a time shuffled among its held-out rows."""
        rows, chosen = one.reduced.folds[number], one.candidate.chosen
        y, setting = problem.y[rows.fold.train], chosen[number] if chosen else None
        predictor = fit_judge(one.judge, rows.train, y, problem, setting, seed)
        order, lines = np.random.default_rng(seed).permutation(len(rows.fold.test)), []
        for column in map(list(rows.features).index, steady):
            X = dense(rows.test).copy()
            X[:, column] = X[order, column]
            lines.append(
                predictor.predict(X if isinstance(rows.test, np.ndarray) else type(rows.test)(X))
            )
        return lines

    if not steady:
        return []
    numbers = range(len(held_out.folds))
    by_fold = (
        list(map(without_each, numbers))
        if one.judge.is_foreign
        else map_blocks(without_each, numbers)
    )
    bar = stats.t.isf(_FALSE_ALARMS / width, max(held_out.units.max(), 1))
    return [
        name
        for name, lines in zip(steady, zip(*by_fold, strict=True), strict=True)
        if held_out.lead(one.predictions, held_out.joined(list(lines))) > bar
    ]
