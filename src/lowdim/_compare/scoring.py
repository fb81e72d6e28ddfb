"""Fit each method in each fold, and have each judge score each reduction."""

from dataclasses import replace
from functools import partial
from itertools import chain

from lowdim._blocks.threads import map_blocks
from lowdim._compare.candidates import Reduced, Scored, best, score_candidate
from lowdim._compare.held_out import HeldOut
from lowdim._compare.judges import OLS, TREES, Judge
from lowdim._compare.options import CompareOptions, Pick
from lowdim._compare.predictions import predict_fold
from lowdim._compare.problem import Problem
from lowdim._compare.record import ALL_FEATURES
from lowdim._compare.reductions import FoldRows, reduce_fold
from lowdim._compare.sweeps import Sweep
from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.stages import Run
from lowdim._core.wording import listed

_SMALL_SIZE = 5


def reduce_folds(
    problem: Problem,
    sweeps: list[Sweep],
    prepared: list[FoldRows],
    asked: bool,
    seed: int,
    run: Run,
) -> tuple[list[Reduced], list[Note]]:
    """A method that fails is left out, unless the methods were `asked` for."""
    reductions: dict[tuple[str, int], Reduced] = {}
    notes = []
    for done, sweep in enumerate(sweeps):
        run.advance("reduce", done / len(sweeps))
        # scikit-learn refuses sparse rows with a TypeError.
        failures = ValueError if sweep.method else (ValueError, TypeError)
        try:
            by_fold, own_notes = _reduce(sweep, problem, prepared, seed)
        except failures as error:
            if asked:
                raise InputError(f"{sweep.name} failed on a fold's rows: {error}") from error
            notes.append(Note("method-skipped", f"Left out {sweep.name}: {error}", "-m"))
            continue
        notes += own_notes
        for position, folds in enumerate(zip(*by_fold, strict=True)):
            reduced = Reduced(sweep, position, list(folds))
            reductions.setdefault((sweep.name, reduced.k), reduced)
    return list(reductions.values()), list(dict.fromkeys(notes))


def _reduce(
    sweep: Sweep, problem: Problem, prepared: list[FoldRows], seed: int
) -> tuple[list[list[FoldRows]], list[Note]]:
    """Each fold's rows at each size, and what the method decided in the first fold."""
    reduce = partial(reduce_fold, sweep, problem, seed=seed)
    # A user's transformer may not be safe on any but the main thread.
    in_turn = sweep.plan is None or sweep.plan.folds_in_turn
    outcomes = list(map(reduce, prepared)) if in_turn else map_blocks(reduce, prepared)
    notes = [
        replace(note, message=f"{sweep.name}, in the first fold: {note.message}", option=None)
        for note in outcomes[0][1]
    ]
    return [sized for sized, _ in outcomes], notes


def unjudged_notes(
    reductions: list[Reduced], judges: list[Judge], scored: list[Scored]
) -> list[Note]:
    """Where a user's predictor failed."""
    notes, done = [], {(one.reduced, one.judge) for one in scored}
    for judge in (judge for judge in judges if judge.is_foreign):
        if failed := [
            f"{one.sweep.name}:{one.k}" for one in reductions if (one, judge) not in done
        ]:
            notes.append(Note("model-skipped", f"{judge.name} failed on {listed(failed)}."))
    return notes


def score_reductions(
    held_out: HeldOut,
    reductions: list[Reduced],
    judges: list[Judge],
    options: CompareOptions,
    run: Run,
) -> list[Scored]:
    """With lowdim's own models and sizes, trees come second, and only where they can matter."""
    problem = held_out.problem
    is_open = options.k is None and options.models is None
    is_sparing = is_open and TREES in judges and (bool(problem.classes) or problem.is_large)
    first = [judge for judge in judges if judge is not TREES or not is_sparing]
    scored: dict[Reduced, list[Scored]] = {}
    for done, reduced in enumerate(reductions):
        run.advance("score", done / len(reductions) / (1 + is_sparing))
        scored[reduced] = _score(held_out, reduced, _suited(first, reduced), options.seed)
    again = _worth_trees(list(chain(*scored.values())), problem, options) if is_sparing else []
    for done, reduced in enumerate(again):
        run.advance("score", (1 + done / len(again)) / 2)
        scored[reduced] += _score(held_out, reduced, [TREES], options.seed)
    return list(chain(*scored.values()))


def _worth_trees(scored: list[Scored], problem: Problem, options: CompareOptions) -> list[Reduced]:
    """Each method's best size so far, what was chosen for interactions, and the user's pick.

    No other judge of amounts sees curves, so for those every small size counts too.
    """
    pick = Pick.of(options.pick) if options.pick else None
    worth = []
    for one in scored:
        candidate, method = one.candidate, one.reduced.sweep.method
        if (
            one is best([other for other in scored if other.candidate.method == candidate.method])
            or (method and method.finds_interactions)
            or (pick and (pick.method, pick.k) == (candidate.method, candidate.k))
            or (not problem.classes and candidate.k <= _SMALL_SIZE)
        ):
            worth.append(one.reduced)
    return list(dict.fromkeys(worth))


def _suited(judges: list[Judge], reduced: Reduced) -> list[Judge]:
    """Least squares is no baseline where it has about as many columns as rows."""
    rows = min(one.train.shape[0] for one in reduced.folds)
    if reduced.sweep.name == ALL_FEATURES and reduced.k >= rows - 1:
        return [judge for judge in judges if judge is not OLS] or judges
    return judges


def _score(held_out: HeldOut, reduced: Reduced, judges: list[Judge], seed: int) -> list[Scored]:
    predict = partial(predict_fold, held_out=held_out, seed=seed)
    jobs = [(judge, rows) for judge in judges if not judge.is_foreign for rows in reduced.folds]
    done = iter(map_blocks(lambda job: predict(*job), jobs))
    scored = []
    for judge in judges:
        try:
            # A user's predictor may not be safe on any but the main thread.
            folds = [
                predict(judge, rows) if judge.is_foreign else next(done) for rows in reduced.folds
            ]
        except InputError:
            # A user's predictor that takes all columns may fail on few, as PLS does.
            if reduced.sweep.name == ALL_FEATURES:
                raise
            continue
        scored.append(score_candidate(held_out, reduced, judge, folds))
    return scored
