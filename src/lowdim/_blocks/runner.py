"""Run one function over many pieces with only a few in memory, and merge what it returns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol

from lowdim._blocks.threads import Outcome, map_blocks, row_blocks, thread_count, threads

Work = Callable[[Any], Outcome]
Merge = Callable[[Outcome, Outcome], Outcome]
# Called with the share of the pieces that is done.
Advance = Callable[[float], None]

# Each piece that is being worked on costs its size in memory, several times over.
_MOST_AT_ONCE = 4


class Runner(Protocol):
    """This machine's threads, or a cluster. On a cluster, `work` and the pieces must pickle."""

    is_remote: bool

    def each(
        self, work: Work[Outcome], pieces: Sequence[Any], advance: Advance
    ) -> Iterator[Outcome]:
        """`work(piece)` for every piece, in order."""

    def merged(
        self, work: Work[Outcome], pieces: Sequence[Any], merge: Merge[Outcome], advance: Advance
    ) -> Outcome:
        """The same outcomes, merged by `merge_tree`."""


class ThreadRunner:
    is_remote = False

    def each(
        self, work: Work[Outcome], pieces: Sequence[Any], advance: Advance
    ) -> Iterator[Outcome]:
        for wave in row_blocks(len(pieces), min(thread_count(), _MOST_AT_ONCE)):
            share = -(-thread_count() // (wave.stop - wave.start))
            yield from map_blocks(partial(_on_threads, share, work), pieces[wave])
            advance(wave.stop / len(pieces))

    def merged(
        self, work: Work[Outcome], pieces: Sequence[Any], merge: Merge[Outcome], advance: Advance
    ) -> Outcome:
        return merge_tree(self.each(work, pieces, advance), merge)


def _on_threads(count: int, work: Work[Outcome], piece: Any) -> Outcome:
    """Threads beyond one for each piece serve inside the pieces."""
    with threads(count):
        return work(piece)


def merge_tree(parts: Iterable[Outcome], merge: Merge[Outcome]) -> Outcome:
    """Merge neighbours pair by pair, holding one part for each level of the tree.

    The tree depends on the number of parts alone, so threads and a cluster round alike.
    """
    waiting: list[Outcome] = []
    for number, part in enumerate(parts, start=1):
        waiting.append(part)
        while number % 2 == 0:
            waiting[-2:] = [merge(*waiting[-2:])]
            number //= 2
    while len(waiting) > 1:
        waiting[-2:] = [merge(*waiting[-2:])]
    return waiting[0]
