"""Take what a figure needs from the object a user passed, or say what to pass."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from lowdim._compare.record import Candidate, Comparison, SearchCurve
from lowdim._core.errors import InputError
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._findings.calibration import Influence
from lowdim._findings.components import Decomposition
from lowdim._findings.record import Reduction
from lowdim._findings.selection import Selection
from lowdim._findings.spectra import Spectra
from lowdim.plot._columns import Column, Record, named_column, table_of, target_column

Part = TypeVar("Part")
HAS_COMPONENTS = 'a result with components, as of method="pca"'
KEEPS_A_COLUMN = "a kept column, and this selection has none: reduce with k=1 or more"


def needed(part: Part | None, what: str) -> Part:
    if part is None:
        raise InputError(f"This figure needs {what}.")
    return part


def tested(result: object) -> object:
    """A result's record with its test against noise, which for a map also finds the clusters."""
    return getattr(result, "_tested_record", result)


def _record_of(result: object, kind: type[Part], what: str) -> Part:
    record = getattr(result, "_record", result)
    return needed(record if isinstance(record, kind) else None, what)


def any_source(source: object) -> Record | Table:
    what = "what lowdim.read, lowdim.reduce or lowdim.compare returns"
    return source if isinstance(source, Table) else any_record(source, what)


def any_record(result: object, what: str = "a result of lowdim.reduce or lowdim.compare") -> Record:
    record = getattr(result, "_record", result)
    return needed(record if isinstance(record, Reduction | Comparison) else None, what)


def reduction(result: object) -> Reduction:
    return _record_of(result, Reduction, "a result of lowdim.reduce")


def comparison(result: object) -> Comparison:
    return _record_of(result, Comparison, "a result of lowdim.compare")


def components(result: object) -> Decomposition:
    return needed(reduction(result).components, HAS_COMPONENTS)


def selection(result: object) -> Selection:
    return needed(reduction(result).selection, 'a selection, as of method="corr"')


def spectra(record: Record) -> Spectra:
    return needed(record.spectra, "rows that are spectra: name their treatment with spectra=")


def influence(record: Record) -> Influence:
    source = record.calibration if isinstance(record, Reduction) else record
    return needed(
        source.influence if source else None,
        'a result of method="pls", or a comparison that saved one',
    )


def target(source: object) -> Column:
    return needed(target_column(any_source(source)), "a target: name its column with target=")


def image_shape(source: object) -> tuple[int, ...]:
    what = "rows that are pictures: an IDX file, a folder of images or a 3-D array"
    return needed(table_of(any_source(source)).image_shape, what)


def numeric_columns(source: object, names: Sequence[str], *, fewest: int) -> list[Column]:
    names = [names] if isinstance(names, str) else names
    columns = [named_column(any_source(source), name, classes=False) for name in names]
    if text := [column.name for column in columns if column.levels is not None]:
        raise InputError(f"This figure needs columns of numbers, and {text[0]} holds text.")
    return needed(columns if len(columns) >= fewest else None, f"{fewest} or more columns")


def candidate(result: object, chosen: Candidate | None) -> Candidate:
    return chosen or comparison(result).featured


def search_curve(curve: Mapping[str, Any]) -> SearchCurve:
    names = [field.name for field in fields(SearchCurve)]
    if set(names) - set(curve) or len({len(curve[name]) for name in names[1:]}) > 1:
        raise InputError(f"Give a parameter, and lists of one length as {', '.join(names[1:])}.")
    return SearchCurve(**{name: curve[name] for name in names})


def confusion(counts: Any, labels: Sequence[object] | None) -> tuple[Array, list[str]]:
    matrix = np.asarray(counts)
    if matrix.ndim != 2 or len(set(matrix.shape)) > 1 or matrix.dtype.kind not in "iuf":
        raise InputError("Give a result of lowdim.compare, or a square array of counts.")
    names = [str(label) for label in (range(len(matrix)) if labels is None else labels)]
    if len(names) != len(matrix):
        raise InputError(f"There are {len(matrix)} classes but {len(names)} labels. Give one each.")
    return matrix, names
