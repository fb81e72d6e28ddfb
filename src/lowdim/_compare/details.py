"""Add to scored candidates what explains them: search curves, equations and picked features."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from lowdim._blocks.threads import map_blocks
from lowdim._compare.candidates import Reduced, Scored, best
from lowdim._compare.explain import equations, find_substitutes, picked_features
from lowdim._compare.held_out import HeldOut
from lowdim._compare.predictions import trace_settings
from lowdim._compare.record import ALL_FEATURES, Candidate, Equation, SearchCurve
from lowdim._compare.refit import Refit
from lowdim._compare.whole_table import WholeTable
from lowdim._core.types import Array

_MOST_CLASSES_WITH_HYPERPLANES = 10
_FEW_CANDIDATES = 15
_NO_EQUATIONS: tuple[list[Equation], int] = [], Candidate.digits


def add_details(
    held_out: HeldOut,
    whole: WholeTable,
    scored: list[Scored],
    featured: dict[Reduced, Refit | None],
    seed: int,
) -> dict[Scored, Candidate]:
    """The finished candidates. Where they are costly, only the leaders get all parts.

    A `featured` reduction may bring the fit that is saved, which its details then describe.
    """
    leading = scored if len(scored) <= _FEW_CANDIDATES else _leading(scored, list(featured))
    curves = _search_curves(held_out, [one for one in leading if one.judge.parameter])
    has_equations = len(whole.problem.classes) <= _MOST_CLASSES_WITH_HYPERPLANES
    refit = cache(partial(Refit.of, whole, seed=seed))
    fits = {}
    for one in leading if whole.problem.is_large else scored:
        sweep = one.reduced.sweep
        is_linear = not (sweep.method and sweep.method.kind.is_map)
        if sweep.selects or (is_linear and has_equations and one.judge.has_equation):
            saved = featured.get(one.reduced)
            fit = saved or refit(sweep)
            fits[one] = fit, fit.columns[0 if saved else one.reduced.position]
    solved = [one for one in fits if has_equations and one.judge.has_equation]
    solutions = map_blocks(lambda one: _equations(one, *fits[one], seed), solved)
    found = dict.fromkeys(scored, _NO_EQUATIONS) | dict(zip(solved, solutions, strict=True))
    picks = {
        one: [rows.features for rows in one.reduced.folds]
        for one in scored
        if one.candidate.method != ALL_FEATURES
    }
    kept = {one: _names(*fit) for one, fit in fits.items() if one.candidate.selects}
    picked = {name for folds in picks.values() for names in folds for name in names}
    substitutes = find_substitutes(whole, picked.union(*kept.values()))
    return {
        one: replace(
            one.candidate,
            search=curves.get(one),
            equations=list(found[one][0]),
            digits=found[one][1],
            picked=picked_features(picks.get(one, []), kept.get(one, []), substitutes),
            columns=kept.get(one, []),
        )
        for one in scored
    }


def _leading(scored: list[Scored], featured: list[Reduced]) -> list[Scored]:
    """The featured reductions with every judge, and each judge's best reduction."""
    reductions = [one for one in scored if one.candidate.method != ALL_FEATURES]
    judges = {one.judge for one in reductions}
    leaders = [best([one for one in reductions if one.judge is judge]) for judge in judges]
    return [one for one in scored if one in leaders or one.reduced in featured]


def _search_curves(held_out: HeldOut, scored: list[Scored]) -> dict[Scored, SearchCurve]:
    jobs = [(one.judge, rows) for one in scored for rows in one.reduced.folds]
    traces = iter(map_blocks(lambda job: trace_settings(*job, held_out), jobs))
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


def _equations(one: Scored, fit: Refit, columns: Array, seed: int) -> tuple[list[Equation], int]:
    if (axes := fit.reducer.linear_axes()) is None:
        return _NO_EQUATIONS
    return equations(fit.whole, one, fit.rows[:, columns], axes[:, columns], seed)


def _names(fit: Refit, columns: Array) -> list[str]:
    names = fit.reducer.column_names(fit.whole.preparation.names)
    return [names[column] for column in columns]
