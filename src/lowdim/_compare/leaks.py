"""Find columns that give the target away."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import rankdata

from lowdim._compare.candidates import Scored
from lowdim._compare.problem import Problem, group_numbers
from lowdim._compare.whole_table import WholeTable
from lowdim._core.matrices import dense, squared_norms
from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._core.wording import listed

_SUSPECT_SKILL = 0.99
_EXACT_SCORE = 0.9999
_MOST_EXACT_COLUMNS = 10
_MOST_COLUMNS = 200
_ROWS_FOR_A_CODE = 10


def leak_notes(whole: WholeTable, scored: list[Scored]) -> list[Note]:
    """One column that predicts almost perfectly, or a few of which an amount is an exact sum."""
    problem = whole.problem
    skills = {name: _skill_alone(problem, values) for name, values in _suspects(whole)}
    names = [name for name in skills if skills[name] >= _SUSPECT_SKILL]
    names.sort(key=lambda name: -skills[name])
    found = f"{listed(names, 3)} {'each ' * (len(names) > 1)}alone predict{'s' * (len(names) == 1)}"
    for one in scored:
        picks = sorted({name for rows in one.reduced.folds for name in rows.features})
        most = 1 if problem.classes else _MOST_EXACT_COLUMNS
        if not names and 0 < len(picks) <= most and one.candidate.score >= _EXACT_SCORE:
            names = picks
            found = f"{listed(names)} {'together predict' if picks[1:] else 'alone predicts'}"
    message = (
        f"{found} {problem.target.name} all but perfectly, which may be a leak. If a column was "
        "made from the target, or is known only afterwards, leave it out with --drop."
    )
    return [Note("feature-gives-target-away", message, "--drop")] if names else []


def _suspects(whole: WholeTable) -> Iterator[tuple[str, Array]]:
    """The columns that correlate most with the target, and the categories that were encoded."""
    problem, kept = whole.problem, whole.preparation.kept
    X = whole.X[:, : len(kept)].astype(np.float64)
    target = problem.as_numbers(problem.y)
    spreads = squared_norms(X.T) - X.shape[0] * np.asarray(X.mean(axis=0)) ** 2
    closeness = np.sum((X.T @ (target - target.mean(axis=0))) ** 2, axis=1)
    closeness /= np.where(spreads > 0, spreads, np.inf)
    columns = kept[np.argsort(-closeness, kind="stable")[:_MOST_COLUMNS]]
    names = [whole.preparation.features[column] for column in columns]
    yield from zip(names, dense(problem.table.X[:, columns]).T.astype(float), strict=True)
    for name in whole.preparation.categories:
        yield name, group_numbers(problem.table.other_columns[name])


def _skill_alone(problem: Problem, values: Array) -> float:
    """In the rows that have a value, and not a code such as −999 at one end of many."""
    known = np.isfinite(values)
    if len(levels := np.unique(values[known])) > len(values) / _ROWS_FOR_A_CODE:
        known &= (values > levels[0]) & (values < levels[-1])
    values, y = values[known], problem.y[known]
    if known.mean() < 0.5 or np.ptp(values) == 0 or np.ptp(y) == 0:
        return 0.0
    if problem.task == "regress":
        pairs = (values, y), (rankdata(values), rankdata(y))
        return float(max(np.corrcoef(*pair)[0, 1] ** 2 for pair in pairs))
    # Sorted by a telling column, the classes change hardly more often than they must.
    order = np.random.default_rng(0).permutation(len(y))
    order = order[np.argsort(values[order], kind="stable")]
    changes, steps = np.diff(y[order]) != 0, np.diff(values[order]) != 0
    is_code = steps.sum() < len(y) / _ROWS_FOR_A_CODE
    needless = (changes & ~steps).sum() if is_code else changes.sum() - len(problem.classes) + 1
    # One stray row makes two changes.
    by_chance = len(y) - np.sum(np.bincount(y) ** 2) / len(y)
    return float(1 - needless / 2 / by_chance)
