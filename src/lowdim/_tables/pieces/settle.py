"""Settle how a large input is read, in the same pass as the first work on it.

The pass goes by a guess from the first rows, and gathers evidence from all of them. It is repeated
only if that evidence changes a type, the recipe or a piece's number of rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

from lowdim._blocks.runner import Advance, Merge, Runner
from lowdim._blocks.threads import Outcome
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._tables import sources
from lowdim._tables.evidence import TOP_ROWS, Evidence
from lowdim._tables.gaps import code_sample, with_value_notes
from lowdim._tables.pieces.partitions import Piece
from lowdim._tables.pixels import find_pictures
from lowdim._tables.rows import Content, first_rows, join, types_of


@dataclass(frozen=True)
class _Seen:
    """What a pass found in a run of pieces."""

    top: Content
    counts: list[int]
    evidence: Evidence
    infinite: int
    sample: list[Array]
    outcome: list[Any] | None
    """The work's outcome in a list, which is empty without rows. None if it could not be done."""


def settle(
    pieces: list[Piece],
    work: Callable[[int, Table], Outcome],
    merge: Merge[Outcome],
    runner: Runner,
    advance: Advance,
) -> tuple[list[Piece], list[Note], Outcome]:
    """The pieces that have rows, the notes on reading them, and the merged outcome of `work`."""
    settled = False
    while True:
        first, counts = pieces[0], [piece.span.rows for piece in pieces]
        look = partial(_look, work, sum(counts), settled)
        seen = runner.merged(look, pieces, partial(_merge, merge, settled), advance)
        with sources.naming(first.source):
            sources.require_rows(seen.top)
            recipe = first.recipe.revised(seen.top, seen.evidence, guess=True)
            shape = find_pictures(recipe.table_of(seen.top)[0]).image_shape
            before = (first.recipe, types_of(first.like), first.image_shape, counts)
            if settled := before == (recipe, types_of(seen.top), shape, seen.counts):
                top = recipe.revised(seen.top, seen.evidence).table_of(seen.top)[0]
        if settled and seen.outcome:
            notes = with_value_notes(top, seen.infinite, seen.sample).notes
            return [piece for piece in pieces if piece.span.rows], notes, seen.outcome[0]
        like = first_rows(seen.top, 0)
        pieces = [
            replace(piece, recipe=recipe, like=like, image_shape=shape)
            for piece in numbered(pieces, seen.counts)
        ]


def numbered(pieces: list[Piece], counts: list[int]) -> list[Piece]:
    """The pieces, each knowing how many rows it has and where they start."""
    return [
        replace(piece, span=replace(piece.span, rows=count), first_row=start)
        for piece, count, start in zip(pieces, counts, accumulate(counts, initial=0), strict=False)
    ]


def _look(work: Callable[[int, Table], Any], total: int, settled: bool, piece: Piece) -> _Seen:
    content = piece.load()
    evidence, readings = piece.recipe.examine(content, piece.first_row)
    top = first_rows(content, max(0, TOP_ROWS - piece.first_row))
    seen = _Seen(top, [evidence.rows], evidence, 0, [], None if evidence.rows else [])
    if evidence.rows and types_of(content) == types_of(piece.like):
        table, infinite = piece.recipe.table_of(content, readings)
        del content, readings
        seen = replace(seen, infinite=infinite, sample=code_sample(table, piece.first_row, total))
        seen = replace(seen, outcome=_attempt(settled, work, total, piece.placed(table)))
    return seen


def _merge(merge: Merge[Any], settled: bool, first: _Seen, later: _Seen) -> _Seen:
    both = None if first.outcome is None or later.outcome is None else first.outcome + later.outcome
    return _Seen(
        join([first.top, later.top]),
        first.counts + later.counts,
        first.evidence.merge(later.evidence),
        first.infinite + later.infinite,
        first.sample + later.sample,
        _attempt(settled, merge, *both) if both and len(both) == 2 else both,
    )


def _attempt(settled: bool, function: Callable[..., Any], *arguments: Any) -> list[Any] | None:
    """Misread rows can make work fail, so a failure counts only once the reading is settled."""
    try:
        return [function(*arguments)]
    except Exception:
        if settled:
            raise
        return None
