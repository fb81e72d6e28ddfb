"""Add to scored candidates what explains them: search curves, equations and picked features."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks
from lowdim._core.comparison import Candidate, Equation, SearchCurve
from lowdim._core.types import Matrix
from lowdim._workflow.compare.candidates import Entry, best
from lowdim._workflow.compare.explain import (
    WholeTable,
    equations,
    find_substitutes,
    linear_axes,
    picked_features,
)
from lowdim._workflow.compare.ladder import ALL_FEATURES, Ladder
from lowdim._workflow.compare.models import KNN
from lowdim._workflow.compare.problem import Problem
from lowdim._workflow.compare.trials import trace_settings
from lowdim._workflow.compare.views import Fit, fit_ladder

_CURVED_METHODS = ("kpca", "isomap", "tsne")
_MOST_CLASSES_WITH_HYPERPLANES = 10
_FEW_ENTRIES = 10


def add_details(
    whole: WholeTable, entries: list[Entry], featured: list[Entry], seed: int
) -> dict[Entry, Candidate]:
    """Each entry's finished candidate. Where they are costly, only the leaders get all parts."""
    problem = whole.problem
    leading = entries if len(entries) <= _FEW_ENTRIES else _leading(entries, featured)
    solved = leading if problem.is_large else entries
    curves = _search_curves(problem, [entry for entry in leading if entry.model.parameter])
    found = _equations(whole, [entry for entry in solved if entry.model is not KNN], seed)
    picks = {
        entry: [view.features for view in entry.rung.views]
        for entry in entries
        if entry.candidate.method != ALL_FEATURES
    }
    picked = {name for folds in picks.values() for names in folds for name in names}
    substitutes = find_substitutes(whole, picked)
    return {
        entry: replace(
            entry.candidate,
            search=curves.get(entry),
            equations=found.get(entry, []),
            picked=picked_features(picks.get(entry, []), substitutes),
        )
        for entry in entries
    }


def _leading(entries: list[Entry], featured: list[Entry]) -> list[Entry]:
    """The featured rungs with every model, and each model's best reduction."""
    reductions = [entry for entry in entries if entry.candidate.method != ALL_FEATURES]
    models = {entry.model for entry in reductions}
    leaders = [best([entry for entry in reductions if entry.model is model]) for model in models]
    rungs = [entry.rung for entry in featured]
    return [entry for entry in entries if entry in leaders or entry.rung in rungs]


def _search_curves(problem: Problem, entries: list[Entry]) -> dict[Entry, SearchCurve]:
    jobs = [(entry.model, view) for entry in entries for view in entry.rung.views]
    traces = iter(map_blocks(lambda job: trace_settings(*job, problem.y), jobs))
    curves = {}
    for entry in entries:
        train, test = np.stack([next(traces) for _ in entry.rung.views], axis=1)
        curves[entry] = SearchCurve(
            entry.model.parameter,
            list(entry.model.settings),
            train.mean(axis=0).tolist(),
            train.std(axis=0, ddof=1).tolist(),
            test.mean(axis=0).tolist(),
            test.std(axis=0, ddof=1).tolist(),
        )
    return curves


def _equations(whole: WholeTable, entries: list[Entry], seed: int) -> dict[Entry, list[Equation]]:
    if len(whole.problem.classes) > _MOST_CLASSES_WITH_HYPERPLANES:
        return {}
    refit = cache(partial(_refit, whole, seed=seed))
    jobs = {}
    for entry in entries:
        if entry.candidate.method == ALL_FEATURES:
            jobs[entry] = whole.X, sparse.eye_array(whole.X.shape[1], format="csr")
        elif linear := refit(entry.rung.ladder):
            fit, axes = linear
            columns = fit.rungs[entry.rung.position]
            jobs[entry] = fit.rows[:, columns], axes[:, columns]
    found = map_blocks(lambda job: equations(whole, *job, seed), list(jobs.values()))
    return dict(zip(jobs, found, strict=True))


def _refit(whole: WholeTable, ladder: Ladder, *, seed: int) -> tuple[Fit, Matrix] | None:
    """The method fitted on all rows, with its axes, if it is linear."""
    if ladder.method in _CURVED_METHODS:
        return None
    problem, names = whole.problem, whole.preparation.names
    fit = fit_ladder(ladder, whole.X, problem.y, names, problem.task, seed)
    axes = linear_axes(fit.estimator, whole.X, fit.rows)
    return None if axes is None else (fit, axes)
