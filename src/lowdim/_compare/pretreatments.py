"""On spectra, each fold chooses a pretreatment from its own training rows.

The held-out rows thus score the choosing along with the choice (nested cross-validation).
"""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from lowdim._blocks.threads import map_blocks
from lowdim._compare.folds import Fold
from lowdim._compare.held_out import HeldOut
from lowdim._compare.latent import predict_at_sizes
from lowdim._compare.record import Pretreatments
from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._methods.builtin import PLS
from lowdim._prepare.filling import Filler
from lowdim._prepare.noisy import find_channel_noise
from lowdim._prepare.options import UNTREATED, PrepareOptions
from lowdim._prepare.preparation import Preparation
from lowdim._prepare.survey import Survey
from lowdim._prepare.wavelengths import recognised_positions

_TRIED = (UNTREATED, "snv", "d1", "snv,d1", "snv,d2")
_MOST_COMPONENTS, _MOST_ROWS = 10, 1_000
# The best size alone would favour the pretreatment whose scores are the most erratic.
_BEST_SIZES = 3


def choose_pretreatments(
    held_out: HeldOut, given: PrepareOptions, seed: int
) -> tuple[list[PrepareOptions], PrepareOptions, Pretreatments | None]:
    """How to prepare each fold, how to prepare the saved model's rows, and the record of it."""
    tried = _preparations(held_out, given, seed)
    if not tried or not all(fold.searches for fold in held_out.folds):
        return [given] * len(held_out.folds), given, None
    scores = np.array(map_blocks(partial(_search, held_out, tried, seed), held_out.folds))
    chosen = scores.argmax(axis=1).tolist()
    votes = Counter(chosen)
    usual = max(votes, key=lambda at: (votes[at], scores[:, at].mean()))
    names = [_title(one) for one in tried]
    record = Pretreatments(names, [names[at] for at in chosen], names[usual])
    return [tried[at] for at in chosen], tried[usual], record


def pretreatment_notes(record: Pretreatments | None) -> list[Note]:
    if record is None:
        return []
    message = (
        f"The rows look like spectra, so each fold tried these with {PLS.title} on its training "
        f"rows: {'; '.join(_TRIED)}."
    )
    if len(record.tried) > len(_TRIED):
        message += " Each went without the noisy channels, and the first also with them."
    return [Note("pretreatments-tried", message, "--spectra")]


def _preparations(held_out: HeldOut, given: PrepareOptions, seed: int) -> list[PrepareOptions]:
    table = held_out.problem.table
    is_open = given.spectra is None and given.scale != "counts"
    if not is_open or (positions := recognised_positions(table)) is None:
        return []
    tried = [replace(given, spectra=steps) for steps in _TRIED]
    survey = Survey.of(table, seed)
    rows = Filler.fit(survey, "auto", None, positions).apply(table.X[survey.some_rows()], table)
    noise = find_channel_noise(rows, positions)
    if noise is None or not noise.decides(noise.share_of(rows)):
        return tried
    # The last is for channels that only look like noise, and hold what predicts the target.
    return [*(replace(one, skips_noisy_channels=True) for one in tried), tried[0]]


def _search(held_out: HeldOut, tried: list[PrepareOptions], seed: int, fold: Fold) -> Array:
    """Each preparation's score on splits of the fold's training rows."""
    problem = held_out.problem
    splits = [(fitted[:_MOST_ROWS], checked[:_MOST_ROWS]) for fitted, checked in fold.searches]
    used = np.unique(np.concatenate([rows for split in splits for rows in split]))
    splits = [(np.searchsorted(used, a), np.searchsorted(used, b)) for a, b in splits]
    table, y = problem.table.take(fold.train[used]), problem.y[fold.train[used]]
    splits = [(a, b) for a, b in splits if len(a) > 2 and np.ptp(y[a]) > 0]
    survey, scores = Survey.of(table, seed), np.zeros(len(tried))
    for at, options in enumerate(tried if splits else []):
        X = Preparation.fit(survey, options).transform(table)
        sizes = range(1, min(_MOST_COMPONENTS, X.shape[1], *(len(a) - 2 for a, _ in splits)) + 1)
        lines = [predict_at_sizes(PLS, sizes, problem, X[a], y[a], X[b]) for a, b in splits]
        by_size = held_out.score(np.hstack([y[b] for _, b in splits]), np.hstack(lines))
        scores[at] = np.sort(by_size)[-_BEST_SIZES:].mean()
    return scores


def _title(options: PrepareOptions) -> str:
    steps = str(options.spectra) if options.treatments else "no pretreatment"
    return steps + " without the noisy channels" * options.skips_noisy_channels
