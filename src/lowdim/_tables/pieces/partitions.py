"""A table as pieces that can be read one at a time, on any machine that sees the files.

Roles and notation are planned once, on rows from all over the input, and replayed on each piece.
"""

from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.table import Table
from lowdim._tables import files, sources
from lowdim._tables.cells import Cells
from lowdim._tables.formats import matrix_market, parquet
from lowdim._tables.gaps import blank_gaps, missing_code_notes
from lowdim._tables.kinds import column_kind
from lowdim._tables.labels import load_labels
from lowdim._tables.matrices import assign_roles, with_column
from lowdim._tables.numbers import read_text_columns
from lowdim._tables.options import ReadOptions
from lowdim._tables.pieces.spans import Cut, Span, cut_file
from lowdim._tables.pixels import find_pictures
from lowdim._tables.plan import Plan, build_table, make_plan
from lowdim._tables.roles import Expected

_PROBES = 8
_USUAL_PACKING = 5


@dataclass(frozen=True)
class Piece:
    """A run of rows. It pickles, and `read` gives the same columns and roles for every piece.

    Ids from text are integers in each piece where that loses nothing. Joined with a piece of other
    ids they become text again, as in a table that is read whole.
    """

    span: Span
    plan: Plan | None
    """None for a matrix, whose roles follow from the options alone."""
    options: ReadOptions
    expected: Expected | None
    source: str
    image_shape: tuple[int, ...] | None = None
    labels: tuple[pl.Series, str] | None = None
    first_row: int = 0

    def read(self) -> Table:
        with sources.naming(str(self.span.path)):
            table = self.table_of(self.span.load())
        if self.labels is not None:
            table = with_column(table, *self.labels)
        positions = self.first_row + np.arange(table.X.shape[0])
        return replace(table, image_shape=self.image_shape, positions=positions)

    def table_of(self, content: Cells | Table) -> Table:
        if isinstance(content, Table):
            table = assign_roles(content, self.options, self.expected)
        else:
            assert self.plan is not None
            readings = read_text_columns(content.frame, self.options.na)
            for name in readings.keys() & self.plan.marks.keys():
                if column_kind(content.frame[name], readings[name]) in ("text", "date"):
                    raise InputError(
                        f"Column {name!r} holds numbers in some parts and text in others. "
                        "Give --na for a word that means missing, or --drop the column."
                    )
            table = build_table(content.frame, readings, self.plan, order="fortran")
        return replace(blank_gaps(table, self.options.na), source=self.source)


@dataclass(frozen=True)
class Partitions:
    pieces: list[Piece]
    head: Table
    """The first rows, with the roles and notes of the whole input."""
    rows: int
    """Estimated, for text."""

    @property
    def bytes(self) -> int:
        """The features' size in memory."""
        return self.rows * len(self.head.features) * int(self.head.X.dtype.itemsize)


def open_partitions(
    source: Any, options: ReadOptions, expected: Expected | None = None
) -> Partitions | None:
    """Pieces of CSV, Parquet or NPY files; None for other input and for --transpose.

    `expected` does for pieces what `read_like` does for a table. `options.sample` is not applied.
    """
    if not sources.is_path(source) or options.transpose or matrix_market.is_10x(Path(source)):
        return None
    name = sources.source_name(source)
    with sources.naming(name):
        paths = [path.resolve() for path in sources.find_files(source)]
        cuts: list[Cut] = []
        for path in paths:
            cut = (
                cut_file(path, options, expected.features if expected else ())
                if path.is_file()
                else None
            )
            if cut is None:
                return None
            cuts.append(cut)
        if not (spans := [span for cut in cuts for span in cut.spans]):
            return None
        probes = _probe(spans)
        model = Piece(spans[0], None, replace(options, labels=None), expected, name)
        model, head = _planned(model, probes, spans)
    notes = [*([sources.joined_note(paths)] if len(paths) > 1 else []), *cuts[0].notes, *head.notes]
    pieces = [replace(model, span=span) for span in spans]
    partitions = Partitions(pieces, replace(head, notes=notes), sum(cut.rows for cut in cuts))
    return partitions if options.labels is None else _labelled(partitions, options)


def estimate_bytes(source: Any) -> int:
    """Roughly what files would take in memory, from their sizes alone; 0 for other input."""
    if not sources.is_path(source):
        return 0
    with sources.naming(sources.source_name(source)):
        is_10x = matrix_market.is_10x(Path(source))
        paths = list(Path(source).iterdir()) if is_10x else sources.find_files(source)
        return sum(_file_bytes(path) for path in paths if path.is_file())


def _file_bytes(path: Path) -> int:
    start, size = files.first_bytes(path), path.stat().st_size
    if start.startswith(parquet.PARQUET_MAGIC):
        rows, columns = parquet.parquet_shape(path)
        return max(size, 4 * rows * columns)
    return size * _USUAL_PACKING if files.is_packed(start) or start.startswith(b"PK") else size


def _probe(spans: list[Span]) -> list[Cells | Table]:
    """Rows from all over the input, or all of a small one. Every file's columns are checked."""
    chosen = {round(place) for place in np.linspace(0, len(spans) - 1, _PROBES)}
    probes: list[Cells | Table] = []
    for number, span in enumerate(spans):
        if number in chosen or span.path != spans[number - 1].path:
            with sources.naming(span.path.name if span.path != spans[0].path else "data"):
                content = (span if len(spans) == 1 else span.shortened()).load()
                sources.require_same_columns(
                    probes[0] if probes else content, content, spans[0].path
                )
            if number in chosen:
                probes.append(content)
    return probes


def _planned(model: Piece, probes: list[Cells | Table], spans: list[Span]) -> tuple[Piece, Table]:
    sample = sources.join(probes)
    if isinstance(sample, Cells):
        sample = _with_late_values(sample, spans, model.options)
        readings = read_text_columns(sample.frame, model.options.na)
        plan = make_plan(sample, readings, model.options, model.expected)
        model = replace(model, plan=plan)
    table = find_pictures(model.table_of(sample))
    if model.plan is not None:
        model = replace(model, plan=replace(model.plan, notes=[]))
    first = probes[0]
    head = table.take(
        np.arange(first.X.shape[0] if isinstance(first, Table) else first.frame.height)
    )
    notes = [*table.notes, *missing_code_notes(table)]
    return replace(model, image_shape=table.image_shape), replace(head, notes=notes)


def _with_late_values(sample: Cells, spans: list[Span], options: ReadOptions) -> Cells:
    """A named column that looks empty may be filled elsewhere, so search until each is found."""

    def filled(cells: Cells, names: list[str]) -> dict[str, Any]:
        frame = cells.frame[names]
        readings = read_text_columns(frame, options.na)
        return {
            c.name: ~readings[c.name].missing if c.name in readings else c.is_not_null().to_numpy()
            for c in frame
        }

    named = [name for name in sample.frame.columns if name not in sample.unnamed]
    empty = [name for name, rows in filled(sample, named).items() if not rows.any()]
    for span in spans if len(spans) > 1 else ():
        if not empty:
            break
        cells = span.load()
        assert isinstance(cells, Cells)
        for name, rows in filled(cells, empty).items():
            if rows.any():
                found = cells.frame.filter(rows).head(100)
                frame = pl.concat([sample.frame, found], how="diagonal_relaxed")
                sample = replace(sample, frame=frame.unique(maintain_order=True))
                empty.remove(name)
    return sample


def _labelled(partitions: Partitions, options: ReadOptions) -> Partitions:
    counts = [piece.span.count() for piece in partitions.pieces]
    labels, role, note = load_labels(options, sum(counts), partitions.head)
    pieces = [
        replace(piece, labels=(labels.slice(start, count), role))
        for piece, start, count in zip(
            partitions.pieces, accumulate(counts, initial=0), counts, strict=False
        )
    ]
    head = with_column(partitions.head, labels.head(partitions.head.X.shape[0]), role)
    return Partitions(pieces, replace(head, notes=[*head.notes, note]), sum(counts))
