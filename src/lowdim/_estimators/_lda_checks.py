"""What LDA refuses, and what it notes of a fit."""

import numpy as np
from sklearn.utils.multiclass import type_of_target

from lowdim._core.errors import InputError, input_errors
from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._linalg.discriminant import WithinClasses

# A column's weight over the median one's.
_SUSPECT_WEIGHT = 1e6


def check_classes(y: Array) -> None:
    """Refuse a target of measurements."""
    with input_errors():
        kind = type_of_target(y, input_name="y", raise_unknown=True)
    if kind == "continuous":
        raise InputError(
            "Unknown label type: continuous. LDA separates classes, and this target holds "
            "measurements. Choose a target of classes, or a method such as pca or corr."
        )


def check_sizes(asked: int | None, counts: Array, n_columns: int) -> None:
    if len(counts) < 2:
        raise InputError("LDA separates classes, but the target has only one class.")
    if counts.sum() == len(counts):
        raise InputError(
            "LDA needs more rows than classes, but every row has a class of its own. "
            "Choose a target whose values repeat."
        )
    most = min(len(counts) - 1, n_columns)
    if (asked or 0) > most:
        raise InputError(
            f"LDA finds at most {most:,} axes for {len(counts):,} classes in {n_columns:,} "
            f"columns, not {asked:,}. Set n_components (-k) to {most:,} or fewer."
        )


def singularity_notes(within: WithinClasses, shrinkage: float) -> list[Note]:
    width, rank = len(within.scale), len(within.variances)
    if rank == width:
        return []
    cause = f"vary in only {rank:,} directions"
    if shrinkage:
        return [shrinkage_note(width, cause, shrinkage)]
    cure = "LDA left the other directions out"
    return [Note("lda-singular", f"Within the classes, the {width:,} columns {cause}, so {cure}.")]


def faint_column_notes(axes: Array) -> list[Note]:
    weights = np.abs(axes).max(axis=0)
    if not weights.any() or weights.max() < _SUSPECT_WEIGHT * np.median(weights[weights > 0]):
        return []
    message = (
        f"Column {weights.argmax() + 1:,} barely varies within the classes, and got a weight of "
        f"{weights.max():.1g}, so a small change in it moves a row far. Drop it, unless its unit "
        "is just that small."
    )
    return [Note("lda-faint-column", message, "--drop")]


def shrinkage_note(width: int, cause: str, shrinkage: float) -> Note:
    message = (
        f"Within the classes, the {width:,} columns {cause}. To use the others too, "
        f"LDA shrank their covariance by {shrinkage:.2g} toward uncorrelated columns."
    )
    return Note("lda-shrinkage", message)
