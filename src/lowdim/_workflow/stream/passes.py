"""One reading of every piece of the input."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any, TypeVar

from lowdim._blocks.runner import Runner
from lowdim._core.table import Table
from lowdim._core.types import Progress

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Place:
    """A piece of the input, its number, and the position of its first row once that is known."""

    piece: Any
    number: int
    first_row: int = 0


@dataclass(frozen=True)
class Passes:
    """Calls `work(table, place)` on each piece, wherever the runner reads it."""

    runner: Runner
    places: list[Place]
    progress: Progress

    @classmethod
    def over(cls, pieces: Sequence[Any], runner: Runner, progress: Progress) -> "Passes":
        return cls(runner, [Place(piece, number) for number, piece in enumerate(pieces)], progress)

    def counted(self, piece_rows: list[int]) -> "Passes":
        """The same pieces, less the empty ones, each knowing where it starts."""
        starts = accumulate(piece_rows, initial=0)
        found = zip(self.places, starts, piece_rows, strict=False)
        places = [replace(place, first_row=start) for place, start, rows in found if rows]
        return replace(self, places=places)

    def each(self, title: str, work: Callable[[Table, Place], Outcome]) -> Iterator[Outcome]:
        return self.runner.each(
            partial(_read_for, work), self.places, partial(self.progress, title)
        )

    def merged(
        self,
        title: str,
        work: Callable[[Table, Place], Outcome],
        merge: Callable[[Outcome, Outcome], Outcome],
    ) -> Outcome:
        advance = partial(self.progress, title)
        return self.runner.merged(partial(_read_for, work), self.places, merge, advance)


def _read_for(work: Callable[[Table, Place], Outcome], place: Place) -> Outcome:
    return work(place.piece.read(), place)
