"""A comparison, as the list of its stages."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from lowdim._blocks.threads import map_blocks, threads
from lowdim._compare.candidates import Reduced, Scored, best, chance_candidate
from lowdim._compare.chance import beats_chance
from lowdim._compare.dependence import dependence_notes
from lowdim._compare.details import add_details
from lowdim._compare.held_out import HeldOut
from lowdim._compare.judges import SVM, SVM_ROWS, Judge, plan_judges
from lowdim._compare.leaks import leak_notes
from lowdim._compare.options import CompareOptions, Pick
from lowdim._compare.posing import pose_problem
from lowdim._compare.predictions import TRAINING_ROWS_SCORED
from lowdim._compare.pretreatments import choose_pretreatments, pretreatment_notes
from lowdim._compare.problem import Problem
from lowdim._compare.recommend import above_chance, chance_note, level_notes, picked, recommend
from lowdim._compare.record import ALL_FEATURES, Candidate, Comparison, skill
from lowdim._compare.reductions import prepare_fold
from lowdim._compare.refit import Refit, fit_model, unsaved_notes
from lowdim._compare.safety import safe_columns
from lowdim._compare.scoring import reduce_folds, score_reductions, unjudged_notes
from lowdim._compare.sweeps import Sweep, plan_sweeps
from lowdim._compare.verdict import DOUBTS, model_notes
from lowdim._compare.whole_table import WholeTable
from lowdim._core.errors import LowdimWarning
from lowdim._core.notes import Note
from lowdim._core.options import check_choice
from lowdim._core.stages import Run
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._findings.calibration import Influence
from lowdim._findings.drivers import leading_features
from lowdim._findings.spectra import find_spectra
from lowdim._methods import MethodChoice
from lowdim._model.model import FittedModel
from lowdim._model.reading import Reading
from lowdim._model.reducer import Reducer
from lowdim._prepare.options import PrepareOptions

if TYPE_CHECKING:
    from lowdim._estimators.pls import PLS

_PREVIEW_DIMENSIONS = 3


def compare_table(
    table: Table, reading: Reading, options: CompareOptions, prepare: PrepareOptions, run: Run
) -> Comparison:
    """Score every method and size on held-out rows, and recommend the smallest that holds up."""
    seed, pick = options.seed, None if options.pick is None else Pick.of(options.pick)
    with _stage(run, "prepare"):
        problem = pose_problem(table, options, seed, encodes=prepare.encodes)
        judges, judge_notes = plan_judges(problem, options.models)
        if pick and pick.model:
            check_choice(pick.model, [judge.name for judge in judges], "--pick's model")
        held_out = HeldOut.of(problem, seed)
        by_fold, prepare, pretreatments = choose_pretreatments(held_out, prepare, seed)
        whole = WholeTable.of(problem, prepare, seed)
        jobs = list(zip(held_out.folds, by_fold, strict=True))
        folds = map_blocks(lambda job: prepare_fold(problem, *job, seed), jobs)
        spectra = find_spectra(whole.survey, whole.preparation, by_variance=True)
    with _stage(run, "reduce"):
        trains, on_spectra = [one.train for one in folds], spectra is not None
        sweeps, sweep_notes = plan_sweeps(problem, options, pick, trains, on_spectra=on_spectra)
        asked = options.methods is not None
        reductions, method_notes = reduce_folds(problem, sweeps, folds, asked, seed, run)
    with _stage(run, "score"):
        everything = Reduced(Sweep(ALL_FEATURES), 0, folds)
        scored = score_reductions(held_out, [everything, *reductions], judges, options, run)
        baseline = best([one for one in scored if one.reduced is everything])
        judge_notes += unjudged_notes(reductions, judges, scored)
        chance = chance_candidate(held_out)
        follows = beats_chance(held_out, np.array([one.predictions for one in scored]), seed)
        real = above_chance(scored, follows, chance)
        if real:
            choice, rule = recommend(held_out, real, whole.X.shape[1], seed)
        else:
            choice, rule = None, chance_note(held_out, scored, chance)
        saved = picked(pick, scored) if pick else choice
    with _stage(run, "explain"):
        doubts = leak_notes(whole, real) if real else level_notes(held_out, follows)
        top = skill(best(real).candidate.score, chance) if real else 0.0
        doubts += dependence_notes(problem, options, top)
        featured: dict[Reduced, Refit | None] = {
            everything: None,
            (choice or best(scored)).reduced: None,
        }
        model = None
        if saved:
            full = WholeTable.of(problem.unsampled, prepare, seed) if problem.unsampled else whole
            refit = featured[saved.reduced] = Refit.at_size(full, saved.reduced, seed)
            model = fit_model(refit, saved, reading, seed)
            doubts += unsaved_notes(model)
        candidates = add_details(held_out, whole, scored, featured, seed)
        is_doubted = any(note.code in DOUBTS for note in (*table.notes, *problem.notes, *doubts))
        for one in real:
            is_featured = one in (choice, saved) and not is_doubted
            safe = _safe(held_out, whole, one, candidates[one], seed) if is_featured else []
            candidates[one] = replace(candidates[one], beats_chance=True, safe=safe)
        preview, preview_names = _preview(whole, seed)

    notes = [
        *whole.preparation.reading_notes(table.notes),
        *problem.notes,
        *pretreatment_notes(pretreatments),
        *whole.preparation.notes,
        *judge_notes,
        *sweep_notes,
        *method_notes,
        *_sampling_notes(held_out, judges),
        rule,
        *doubts,
    ]
    shown = saved or best(scored)
    record = Comparison(
        source=table,
        table=problem.table,
        target=problem.target,
        metric=problem.metric,
        folds=len(folds),
        classes=problem.classes,
        baseline=candidates[baseline],
        baselines=[candidates[one] for one in scored if one.reduced is everything],
        chance=chance,
        candidates=[candidates[one] for one in scored if one.reduced is not everything],
        recommended=None if choice is None else candidates[choice],
        saved=None if saved is None else candidates[saved],
        model=model,
        in_time=problem.times is not None,
        notes=notes,
        seconds=run.seconds,
        command=run.command,
        preview=preview,
        preview_names=preview_names,
        prepared=whole.X,
        preparation=whole.preparation,
        leading_features=leading_features(problem.table, preview, whole.preparation.kept),
        predicted=None if problem.classes else held_out.predicted(shown.predictions),
        influence=_influence(model, problem),
        spectra=spectra,
        pretreatments=pretreatments,
    )
    if model and model.outcome:
        model.outcome.notes.extend(model_notes(record))
    return record


@contextmanager
def _stage(run: Run, name: str) -> Iterator[None]:
    with run.stage(name), threads(), warnings.catch_warnings():
        # The first would repeat a note for every fold; a fit cut short shows in its score.
        warnings.simplefilter("ignore", LowdimWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def _safe(
    held_out: HeldOut, whole: WholeTable, one: Scored, candidate: Candidate, seed: int
) -> list[str]:
    steady = [name for name, share in candidate.shares.items() if share == 1]
    return safe_columns(held_out, one, steady, whole.X.shape[1], seed)


def _influence(model: FittedModel | None, problem: Problem) -> Influence | None:
    if model is None or not model.reducer.method.kind.predicts:
        return None
    outcomes = problem.classes or [problem.target.name]
    return Influence.of(cast("PLS", model.reducer.estimator), model.preparation, outcomes)


def _preview(whole: WholeTable, seed: int) -> tuple[Array, list[str]]:
    choice = MethodChoice(k=min(_PREVIEW_DIMENSIONS, *whole.X.shape))
    reducer, names = Reducer(choice.estimators(whole.X.shape, seed, None)), whole.preparation.names
    return reducer.fit_transform(whole.X, None, names), reducer.column_names(names)


def _sampling_notes(held_out: HeldOut, judges: list[Judge]) -> list[Note]:
    rows = max(len(fold.train) for fold in held_out.folds)
    notes = []
    if rows > SVM_ROWS and any(judge.fit is SVM.fit for judge in judges):
        message = (
            f"Each SVM learnt from {SVM_ROWS:,} of a fold's {rows:,} training rows, as its time "
            "grows with their square. All rows would score a little higher."
        )
        notes.append(Note("svm-sample", message))
    if rows > TRAINING_ROWS_SCORED:
        message = (
            f"Training scores are measured on {TRAINING_ROWS_SCORED:,} rows of each fold; "
            "held-out scores are measured on every row."
        )
        notes.append(Note("training-score-sample", message))
    return notes
