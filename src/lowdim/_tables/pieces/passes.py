"""Passes over a table's rows, whether they come in one piece or many."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import Protocol, TypeVar

from lowdim._blocks.runner import Runner, ThreadRunner
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Progress, silent
from lowdim._tables.pieces.partitions import Partitions

Outcome = TypeVar("Outcome")


class Readable(Protocol):
    def read(self) -> Table: ...


@dataclass(frozen=True)
class _Loaded:
    table: Table

    def read(self) -> Table:
        return self.table


@dataclass(frozen=True)
class Passes:
    """Calls `work(table)` on each piece, wherever the runner reads it."""

    pieces: Sequence[Readable]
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

    No piece is empty, and each piece's table knows its rows' `positions`.
    """
    if isinstance(rows, Table):
        return Passes([_Loaded(rows)], rows.notes), work(rows.X.shape[0], rows)
    counts = [piece.span.count() for piece in rows.pieces]
    starts = zip(rows.pieces, accumulate(counts, initial=0), counts, strict=False)
    pieces = [replace(piece, first_row=start) for piece, start, count in starts if count]
    passes = Passes(pieces, rows.head.notes, runner, progress)
    return passes, passes.merged("Reading", partial(work, sum(counts)), merge)


def _read_for(work: Callable[[Table], Outcome], piece: Readable) -> Outcome:
    return work(piece.read())
