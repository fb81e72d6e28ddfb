"""Settle how many dimensions to keep, where the data has to be asked before the fit."""

from dataclasses import dataclass, field, replace

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.target import Target
from lowdim._core.types import Matrix
from lowdim._core.wording import plural
from lowdim._findings.calibration import Predicted, Validation
from lowdim._findings.noise import ParallelAnalysis
from lowdim._findings.rank import count_components
from lowdim._findings.variables import count_by_shuffling
from lowdim._prepare.preparation import Preparation
from lowdim._workflow.options import ReduceOptions

_UNTESTED_SIZE = 2
_MANY_AMOUNTS = 1_000


@dataclass(frozen=True, eq=False)
class Sizing:
    """The size, and what was found on the way to it."""

    k: float | None
    notes: list[Note] = field(default_factory=list)
    noise_test: ParallelAnalysis | None = None
    validation: Validation | None = None
    predicted: Predicted | None = None


def settle_size(
    table: Table,
    preparation: Preparation,
    prepared: Matrix,
    target: Target | None,
    options: ReduceOptions,
) -> Sizing:
    choice = options.choice
    if choice.method.makes_factors(choice.values):
        return _by_noise(choice.k, parallel_analysis(preparation, prepared, options.seed))
    if target and choice.method.kind.predicts:
        settled = replace(options.prepare, scale=preparation.scale)  # type: ignore[arg-type]
        return _by_held_out_rows(table, prepared, target, replace(options, prepare=settled))
    return Sizing(choice.k)


def parallel_analysis(
    preparation: Preparation, prepared: Matrix, seed: int
) -> ParallelAnalysis | None:
    columns, amounts = preparation.unfiltered_columns(), len(preparation.kept)
    X = prepared if isinstance(columns, slice) else prepared[:, columns]
    # Among very many amounts, noise alone reaches further than a category's levels do.
    if preparation.categories and amounts < max(_MANY_AMOUNTS, 0.9 * prepared.shape[1]):
        return count_by_shuffling(X, np.array(preparation.sources)[columns].tolist(), seed)
    return count_components(X, seed=seed)


def _by_noise(k: float | None, test: ParallelAnalysis | None) -> Sizing:
    if k is not None:
        return Sizing(k, noise_test=test)
    real = test.real_components if test else 0
    message = f"Kept {plural(real, 'factor')}: as many as there are components above noise."
    if not real:
        why = "none stands above noise" if test else "the table is too small to test against noise"
        message = f"Kept 1 factor, the fewest possible, as {why}."
    return Sizing(real or 1, [Note("factors-above-noise", message, "-k")], test)


def _by_held_out_rows(
    table: Table, prepared: Matrix, target: Target, options: ReduceOptions
) -> Sizing:
    from lowdim._workflow.validation import validate

    given = options.choice.k
    try:
        validation, predicted = validate(table, target, options)
    except InputError as obstacle:
        k = given or min(_UNTESTED_SIZE, *prepared.shape)
        cause = str(obstacle).partition(". ")[0].removesuffix(".")
        message = f"Kept {plural(int(k), 'component')} without a test on held-out rows. {cause}."
        return Sizing(k, [Note("not-validated", message, "-k")])
    message = (
        f"Kept {plural(validation.k, 'component')}: the fewest of 1 to {validation.sizes[-1]} "
        f"whose {validation.metric} on held-out rows is close to the best, "
        f"{max(validation.scores):z.3f}."
    )
    notes = [] if given else [Note("size-by-held-out-rows", message, "-k")]
    return Sizing(validation.k, notes, validation=validation, predicted=predicted)
