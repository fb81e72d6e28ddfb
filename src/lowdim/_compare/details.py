"""Add to scored candidates what explains them: search curves, equations and picked features."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks
from lowdim._compare.candidates import Scored, best
from lowdim._compare.explain import (
    WholeTable,
    equations,
    find_substitutes,
    linear_axes,
    picked_features,
)
from lowdim._compare.judges import KNN
from lowdim._compare.predictions import trace_settings
from lowdim._compare.problem import Problem
from lowdim._compare.record import ALL_FEATURES, Candidate, Equation, SearchCurve
from lowdim._compare.reductions import FittedSweep, fit_sweep
from lowdim._compare.sweeps import Sweep
from lowdim._core.types import Matrix

_MOST_CLASSES_WITH_HYPERPLANES = 10
_FEW_CANDIDATES = 10


def add_details(
    whole: WholeTable, scored: list[Scored], featured: list[Scored], seed: int
) -> dict[Scored, Candidate]:
    """The finished candidates. Where they are costly, only the leaders get all parts."""
    problem = whole.problem
    leading = scored if len(scored) <= _FEW_CANDIDATES else _leading(scored, featured)
    solved = leading if problem.is_large else scored
    curves = _search_curves(problem, [one for one in leading if one.judge.parameter])
    found = _equations(whole, [one for one in solved if one.judge is not KNN], seed)
    picks = {
        one: [rows.features for rows in one.reduced.folds]
        for one in scored
        if one.candidate.method != ALL_FEATURES
    }
    picked = {name for folds in picks.values() for names in folds for name in names}
    substitutes = find_substitutes(whole, picked)
    return {
        one: replace(
            one.candidate,
            search=curves.get(one),
            equations=found.get(one, []),
            picked=picked_features(picks.get(one, []), substitutes),
        )
        for one in scored
    }


def _leading(scored: list[Scored], featured: list[Scored]) -> list[Scored]:
    """The featured reductions with every judge, and each judge's best reduction."""
    reductions = [one for one in scored if one.candidate.method != ALL_FEATURES]
    judges = {one.judge for one in reductions}
    leaders = [best([one for one in reductions if one.judge is judge]) for judge in judges]
    shown = [one.reduced for one in featured]
    return [one for one in scored if one in leaders or one.reduced in shown]


def _search_curves(problem: Problem, scored: list[Scored]) -> dict[Scored, SearchCurve]:
    jobs = [(one.judge, rows) for one in scored for rows in one.reduced.folds]
    traces = iter(map_blocks(lambda job: trace_settings(*job, problem.y), jobs))
    curves = {}
    for one in scored:
        train, test = np.stack([next(traces) for _ in one.reduced.folds], axis=1)
        curves[one] = SearchCurve(
            one.judge.parameter,
            list(one.judge.settings),
            train.mean(axis=0).tolist(),
            train.std(axis=0, ddof=1).tolist(),
            test.mean(axis=0).tolist(),
            test.std(axis=0, ddof=1).tolist(),
        )
    return curves


def _equations(whole: WholeTable, scored: list[Scored], seed: int) -> dict[Scored, list[Equation]]:
    if len(whole.problem.classes) > _MOST_CLASSES_WITH_HYPERPLANES:
        return {}
    refit = cache(partial(_refit, whole, seed=seed))
    jobs = {}
    for one in scored:
        if one.candidate.method == ALL_FEATURES:
            jobs[one] = whole.X, sparse.eye_array(whole.X.shape[1], format="csr")
        elif linear := refit(one.reduced.sweep):
            fit, axes = linear
            columns = fit.columns[one.reduced.position]
            jobs[one] = fit.rows[:, columns], axes[:, columns]
    found = map_blocks(lambda job: equations(whole, *job, seed), list(jobs.values()))
    return dict(zip(jobs, found, strict=True))


def _refit(whole: WholeTable, sweep: Sweep, *, seed: int) -> tuple[FittedSweep, Matrix] | None:
    """The method fitted on all rows, with its axes, if it is linear."""
    if sweep.method and sweep.method.kind.is_map:
        return None
    problem, names = whole.problem, whole.preparation.names
    fit = fit_sweep(sweep, whole.X, problem.y, names, problem.task, seed)
    axes = (
        fit.reducer.linear_axes() if sweep.method else linear_axes(fit.reducer, whole.X, fit.rows)
    )
    return None if axes is None else (fit, axes)
