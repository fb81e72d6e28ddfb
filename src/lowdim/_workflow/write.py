"""The last pass: turn every piece into its new columns, and deliver the rows in their order."""

import stat
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._findings.dominance import Extremes
from lowdim._tables.names import distinct_names
from lowdim._tables.pieces.passes import Passes
from lowdim._tables.write import write_blocks
from lowdim._workflow.options import Format


@dataclass(frozen=True)
class RowsFile:
    """A file inside a staging folder. A cluster's workers make Parquet a folder of parts."""

    path: Path
    format: Format

    def write(self, frames: Iterator[pl.DataFrame], value_names: list[str]) -> None:
        first = next(frames)
        labels = [name for name in first.columns if name not in set(value_names)]
        write_blocks(chain([first], frames), self.path, self.format, labels=labels)


# A list collects the rows in memory.
Destination: TypeAlias = RowsFile | list[pl.DataFrame]
Values: TypeAlias = Callable[[Table], Array]
Extras: TypeAlias = Callable[[Table, Array], list[pl.Series]]
"""Further columns, from a piece and its values."""


def write_rows(
    passes: Passes,
    values_of: Values,
    names: list[str],
    destination: Destination,
    clusters_of: Values | None = None,
    extras_of: Extras | None = None,
) -> Extremes:
    """Deliver each row's id, target and carried columns, its values under `names`, and extras."""
    work = partial(_labelled_frame, values_of, clusters_of, extras_of, names)
    is_remote = passes.runner.is_remote
    if is_remote and isinstance(destination, RowsFile) and destination.format == "parquet":
        return _write_parts(passes, work, destination.path.absolute())
    extremes: list[Extremes] = []

    def frames() -> Iterator[pl.DataFrame]:
        for frame, ends in passes.each("Writing", work):
            extremes.append(ends)
            yield frame

    if isinstance(destination, list):
        destination.extend(frames())
    else:
        destination.write(frames(), names)
    return reduce(Extremes.merge, extremes)


def _labelled_frame(
    values_of: Values,
    clusters_of: Values | None,
    extras_of: Extras | None,
    names: list[str],
    table: Table,
) -> tuple[pl.DataFrame, Extremes]:
    values = values_of(table)
    arrays = [*values.T, clusters_of(table)] if clusters_of else list(values.T)
    columns = list(map(pl.Series, names, map(np.ascontiguousarray, arrays)))
    beside = (table.id_name, table.target_name, *table.carried)
    labels = [table.other_columns[name] for name in beside if name]
    extras = extras_of(table, values) if extras_of else []
    # The user's own columns give way to the new ones' names.
    own = [column.name for column in extras]
    values_named = [f"{name}_input" if name in own else name for name in names]
    wanted = [f"{one.name}_input" if one.name in (*names, *own) else one.name for one in labels]
    free = distinct_names([*own, *values_named, *wanted])[0][len(own) :]
    renamed = [column.alias(name) for column, name in zip(columns + labels, free, strict=True)]
    frame = pl.DataFrame(renamed[len(names) :] + renamed[: len(names)] + extras)
    return frame, Extremes.of(table, values)


def _write_parts(
    passes: Passes, work: Callable[[Table], tuple[pl.DataFrame, Extremes]], folder: Path
) -> Extremes:
    folder.mkdir()
    usual = folder.stat().st_mode
    # Workers may run as other users. Only those who are told its path can reach a staging folder.
    folder.chmod(usual | stat.S_IRWXG | stat.S_IRWXO)
    extremes = passes.merged("Writing", partial(_write_part, work, folder), Extremes.merge)
    folder.chmod(usual)
    for draft in folder.glob("*.draft"):
        draft.unlink()
    return extremes


def _write_part(
    work: Callable[[Table], tuple[pl.DataFrame, Extremes]], folder: Path, table: Table
) -> Extremes:
    frame, extremes = work(table)
    # A worker may die at any point, so a part gets its name only once it is whole.
    draft = folder / f"{uuid.uuid4().hex}.draft"
    try:
        draft.touch()
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(
            "The workers cannot see the output folder. Give -o a folder that every machine "
            "shares under the same path, or have the rows sent here with --format csv."
        ) from error
    write_blocks([frame], draft, "parquet")
    draft.replace(folder / f"part-{table.places[0]:012}.parquet")
    return extremes
