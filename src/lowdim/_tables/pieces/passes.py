"""Passes over a table's rows, whether they come in one piece or many."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain
from operator import add
from pathlib import Path
from typing import TypeVar

import polars as pl

from lowdim._blocks.runner import Advance, Runner, ThreadRunner
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Progress, silent
from lowdim._tables import sources
from lowdim._tables.labels import load_labels
from lowdim._tables.options import ReadOptions
from lowdim._tables.pieces.partitions import Partitions, Piece
from lowdim._tables.pieces.settle import numbered, settle
from lowdim._tables.pieces.spans import Span, cut_file
from lowdim._tables.roles import Expected

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Passes:
    """Calls `work(table)` on each piece, wherever the runner reads it."""

    pieces: Sequence[Piece | Table]
    notes: list[Note]
    """The reader's notes on the whole input."""
    runner: Runner = field(default_factory=ThreadRunner)
    progress: Progress = silent

    def each(self, title: str, work: Callable[[Table], Outcome]) -> Iterator[Outcome]:
        advance = partial(self.progress, title)
        return self.runner.each(partial(_read_for, work), self.pieces, advance)

    def merged(
        self,
        title: str,
        work: Callable[[Table], Outcome],
        merge: Callable[[Outcome, Outcome], Outcome],
    ) -> Outcome:
        advance = partial(self.progress, title)
        return self.runner.merged(partial(_read_for, work), self.pieces, merge, advance)


def first_pass(
    rows: Table | Partitions,
    work: Callable[[int, Table], Outcome],
    merge: Callable[[Outcome, Outcome], Outcome],
    runner: Runner,
    progress: Progress,
) -> tuple[Passes, Outcome]:
    """Settle how the input is read, and merge `work(total rows, table)` over its pieces.

    No piece is empty, and each piece's table knows its rows' `positions`. If the rows turn out to
    need another reading than the first ones did, `work` is done again.
    """
    if isinstance(rows, Table):
        return Passes([rows], rows.notes), work(rows.X.shape[0], rows)
    advance = partial(progress, "Reading")
    cuts = runner.each(partial(_cut, rows.first), rows.paths, lambda _: None)
    spans = list(chain.from_iterable(cuts))
    pieces = numbered([replace(rows.first, span=s) for s in spans], [span.rows for span in spans])
    last_notes = []
    if rows.options.labels is not None:
        pieces, note = _labelled(pieces, rows.options, runner, advance)
        last_notes.append(note)
    pieces, notes, outcome = settle(pieces, work, merge, runner, advance)
    notes = [*sources.joined_notes(rows.paths), *notes, *last_notes]
    return Passes(pieces, notes, runner, progress), outcome


def _cut(first: Piece, path: Path) -> list[Span]:
    with sources.naming(first.source), sources.naming(first.first_part and path.name):
        return cut_file(path, first.recipe.options, first.recipe.expected or Expected())


def _labelled(
    pieces: list[Piece], options: ReadOptions, runner: Runner, advance: Advance
) -> tuple[list[Piece], Note]:
    """Labels are matched by the number of rows or by the ids, so those are settled first."""

    @cache
    def settled() -> tuple[list[int], pl.Series | None]:
        filled, _, ids = settle(pieces, _ids, add, runner, advance)
        counts = {(piece.span.path, piece.span.start): piece.span.rows for piece in filled}
        rows = [counts.get((piece.span.path, piece.span.start), 0) for piece in pieces]
        return rows, pl.concat(ids) if ids else None

    exact = all(piece.span.rows_are_exact for piece in pieces)
    counts = [piece.span.rows for piece in pieces] if exact else settled()[0]
    labels, role, note = load_labels(options, sum(counts), lambda: settled()[1])
    return [
        replace(piece, labels=(labels.slice(piece.first_row, piece.span.rows), role))
        for piece in numbered(pieces, counts)
    ], note


def _ids(total: int, table: Table) -> list[pl.Series]:
    return [] if table.id_name is None else [table.other_columns[table.id_name]]


def _read_for(work: Callable[[Table], Outcome], piece: Piece | Table) -> Outcome:
    return work(piece if isinstance(piece, Table) else piece.read())
