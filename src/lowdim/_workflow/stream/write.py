"""The last pass: put every piece through a model, and write the rows in their order."""

import shutil
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.table import Table
from lowdim._tables.write import write_blocks, write_frame
from lowdim._workflow.model import FittedModel, applied_frame, label_names
from lowdim._workflow.staging import RowsFile
from lowdim._workflow.stream.passes import Passes, Place

FrameOf = Callable[[Table], pl.DataFrame]


def write_rows(
    passes: Passes, model: FittedModel, rows_file: RowsFile, *, reconstruct: bool = False
) -> None:
    """A cluster's workers write Parquet themselves. Anything else is written here, as one file."""
    frame_of = partial(applied_frame, model, reconstruct=reconstruct)
    if passes.runner.is_remote and rows_file.format == "parquet" and rows_file.allows_parts:
        _write_parts(passes, frame_of, rows_file.path.absolute())
    else:
        frames = passes.each("Writing", partial(_frame, frame_of))
        first = next(frames)
        labels = label_names(first, model.output_names(reconstruct=reconstruct))
        write_blocks(chain([first], frames), rows_file.path, rows_file.format, labels=labels)


def _frame(frame_of: FrameOf, table: Table, place: Place) -> pl.DataFrame:
    return frame_of(table)


def _write_parts(passes: Passes, frame_of: FrameOf, folder: Path) -> None:
    folder.mkdir()
    parts = set(passes.each("Writing", partial(_write_part, frame_of, folder)))
    for leftover in set(folder.iterdir()) - parts:
        shutil.rmtree(leftover)


def _write_part(frame_of: FrameOf, folder: Path, table: Table, place: Place) -> Path:
    """A worker may die at any point, but a file gets its name only once it is whole."""
    if not folder.is_dir():
        raise InputError(
            "The workers cannot see the output folder. Give -o a folder that every machine "
            "shares under the same path, or have the rows sent here with --format csv."
        )
    part = folder / f"part-{place.number:07}.parquet"
    write_frame(frame_of(table), part, "parquet")
    return part
