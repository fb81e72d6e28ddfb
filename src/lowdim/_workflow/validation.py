"""Score a method that predicts on held-out rows, at every size, and settle its size by that."""

from dataclasses import replace

import numpy as np

from lowdim._blocks.threads import map_blocks
from lowdim._compare.candidates import chance_candidate
from lowdim._compare.chance import beats_chance
from lowdim._compare.dependence import dependence_notes
from lowdim._compare.held_out import HeldOut
from lowdim._compare.latent import predict_at_sizes
from lowdim._compare.options import CompareOptions
from lowdim._compare.posing import pose_problem
from lowdim._compare.recommend import as_good_as
from lowdim._compare.reductions import FoldRows, prepare_fold
from lowdim._compare.scans import REPEAT_SCANS
from lowdim._compare.verdict import DEPENDENT_ROWS
from lowdim._core.errors import InputError
from lowdim._core.table import Table
from lowdim._core.target import Target
from lowdim._core.types import Array
from lowdim._findings.calibration import Predicted, Validation
from lowdim._workflow.options import ReduceOptions

_MOST_COMPONENTS = 20


def validate(
    table: Table, target: Target, options: ReduceOptions
) -> tuple[Validation, Predicted | None]:
    """At the user's size, or else at the smallest that is about as good as the best.

    Raises InputError if the rows cannot be split into folds, or the folds allow no such size.
    """
    seed, choice = options.seed, options.choice
    asked = CompareOptions(task=target.task, seed=seed)
    problem = pose_problem(table, asked, seed, encodes=options.prepare.encodes)
    held_out = HeldOut.of(problem, seed)
    folds = map_blocks(
        lambda one: prepare_fold(problem, one, options.prepare, seed), held_out.folds
    )
    most = min(min(one.train.shape[0] - 2, one.train.shape[1]) for one in folds)
    if (given := int(choice.k or 1)) > most:
        raise InputError(f"A fold's training rows give at most {most} components.")
    sizes = sorted({given, *range(1, min(most, _MOST_COMPONENTS) + 1)})

    def predict(rows: FoldRows) -> Array:
        y = problem.y[rows.fold.train]
        return predict_at_sizes(choice.method, sizes, problem, rows.train, y, rows.test)

    by_fold = map_blocks(predict, folds)
    lines = np.array([held_out.joined(list(own)) for own in zip(*by_fold, strict=True)])
    scores = held_out.score(held_out.y, lines)

    def error(at: int) -> float:
        pairs = zip(held_out.folds, by_fold, strict=True)
        own = [held_out.score(problem.y[fold.test], one[at]) for fold, one in pairs]
        return held_out.score_error(lines[at], float(np.std(own, ddof=1)) / len(own) ** 0.5)

    floor = as_good_as(float(scores.max()), error(int(scores.argmax())))
    at = sizes.index(given) if choice.k else int(np.argmax(scores >= floor))
    chance, follows = chance_candidate(held_out).score, beats_chance(held_out, lines, seed)
    # As in `compare`, a size that is about as good as one that passes the test passes too.
    is_real = follows[at] or (scores[at] >= floor and follows[scores.argmax()])
    doubts = [*problem.notes, *dependence_notes(problem, asked, max(float(scores[at]), 0))]
    validation = Validation(
        target=target.name,
        metric=problem.metric,
        folds=len(folds),
        rows=len(held_out.y),
        in_time=problem.times is not None,
        sizes=sizes,
        scores=scores.tolist(),
        k=sizes[at],
        score_se=error(at),
        chance=chance,
        beats_chance=bool(is_real and scores[at] > max(chance, 0)),
        rmse=None,
        may_be_dependent=any(note.code in DEPENDENT_ROWS for note in doubts),
        has_repeat_scans=any(note.code == REPEAT_SCANS for note in doubts),
    )
    if problem.classes:
        return validation, None
    rmse = float(np.sqrt(np.mean((held_out.y - lines[at]) ** 2)))
    return replace(validation, rmse=rmse), held_out.predicted(lines[at])
