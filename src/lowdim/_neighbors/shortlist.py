"""Keep each query's k nearest candidates while a search runs.

A candidate is one int64 key: its float32 distance in the high half and its row in the low half.
Keys order by distance and then by row, so ties fall the same way in whatever order they arrive.
Candidates within a bound are appended; when a list is full it is cut to k and its bound tightens.
That costs far less than keeping a heap.
"""

from typing import Any, NamedTuple

import numpy as np

from lowdim._core.compile import subroutine
from lowdim._core.lanes import LANES, at_most, load, lowest_bit, splat, store
from lowdim._core.types import Array

NO_ROW = -1
_EMPTY = np.iinfo(np.int64).max


class Shortlists(NamedTuple):
    """The candidates of a block of queries."""

    k: int
    keys: Array
    counts: Array
    bounds: Array
    """The bits of the largest distance that could still be among the k nearest."""
    scratch: Array


def empty_shortlists(n_queries: int, k: int) -> Shortlists:
    """Lists that will accept any finite distance."""
    return Shortlists(
        k,
        np.empty((n_queries, 2 * k + LANES), np.int64),
        np.zeros(n_queries, np.int64),
        np.full(n_queries, np.finfo(np.float32).max, np.float32).view(np.int32),
        np.empty(LANES, np.int32),
    )


def nearest_first(lists: Shortlists) -> tuple[Array, Array]:
    """The rows and distances of trimmed lists. A list that ran short ends in `NO_ROW`."""
    return _split(np.sort(lists.keys[:, : lists.k], axis=1))


def by_distance(rows: Array, distances: Array, k: int) -> tuple[Array, Array]:
    """The k nearest of each line of `rows`, nearest first, and their distances."""
    keys = distances.view(np.int32).astype(np.int64) << 32 | rows.view(np.uint32)
    return _split(np.sort(keys, axis=1)[:, :k])


def _split(keys: Array) -> tuple[Array, Array]:
    return keys.astype(np.int32), (keys >> 32).astype(np.int32).view(np.float32)


@subroutine
def select(keys: Array, start: int, stop: int, wanted: int) -> None:
    """Move the key that sorts to position `wanted` there, with all smaller keys before it."""
    while stop - start > 1:
        last = stop - 1
        middle = (start + last) // 2
        a, b, c = keys[start], keys[middle], keys[last]
        low, high = (a, b) if a < b else (b, a)
        pivot = low if c < low else high if c > high else c
        keys[start if pivot == a else middle if pivot == b else last] = c
        # No branch in this loop: it could not be predicted.
        boundary = np.uint64(start)
        for position in range(np.uint64(start), np.uint64(last)):
            key = keys[position]
            keys[position] = keys[boundary]
            keys[boundary] = key
            boundary += np.uint64(key < pivot)
        keys[last] = keys[boundary]
        keys[boundary] = pivot
        split = np.int64(boundary)
        if split == wanted:
            return
        if split < wanted:
            start = int(split) + 1
        else:
            stop = int(split)


@subroutine
def _cut(lists: Shortlists, query: int) -> None:
    keys = lists.keys[query]
    select(keys, np.int64(0), lists.counts[query], lists.k - 1)  # type: ignore[arg-type]
    lists.counts[query] = lists.k
    lists.bounds[query] = keys[lists.k - 1] >> 32


@subroutine
def offer(lists: Shortlists, query: int, distances: Any, rows: Array, first: int) -> None:
    """Consider the sixteen candidates `rows[first:]`, whose distances are the lanes."""
    within = at_most(distances, splat(np.int32(lists.bounds[query]).view(np.float32)))
    if within == 0:
        return
    store(lists.scratch, 0, distances)
    count = lists.counts[query]
    while within:
        lane = lowest_bit(within)
        within &= within - 1
        lists.keys[query, count] = np.int64(lists.scratch[lane]) << 32 | rows[first + lane]
        count += 1
    lists.counts[query] = count
    if count >= 2 * lists.k:
        _cut(lists, query)


@subroutine
def offer_to_each(lists: Shortlists, first: int, distances: Any, row: int) -> None:
    """Consider one candidate for the sixteen queries from `first` on."""
    within = at_most(distances, load(lists.bounds, first))
    if within == 0:
        return
    store(lists.scratch, 0, distances)
    while within:
        lane = lowest_bit(within)
        within &= within - 1
        query = first + lane
        lists.keys[query, lists.counts[query]] = np.int64(lists.scratch[lane]) << 32 | row
        lists.counts[query] += 1
        if lists.counts[query] >= 2 * lists.k:
            _cut(lists, query)


@subroutine
def trim(lists: Shortlists, query: int) -> None:
    """Leave the k nearest at the front of a finished list."""
    for position in range(lists.counts[query], lists.k):
        lists.keys[query, position] = _EMPTY
    if lists.counts[query] > lists.k:
        _cut(lists, query)
