"""Merge adjacent clusters of communities, the least parted pair first."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lowdim._clusters.gaps import Gap
from lowdim._clusters.judge import REAL, GapJudge
from lowdim._core.types import Array

# The strength of the boundary between each two adjacent groups, the lower number first.
Strengths = dict[tuple[int, int], float]


@dataclass(frozen=True, eq=False)
class Merged:
    """What became of the communities."""

    groups: Array
    """Each community's group, of as many as were asked for."""
    supported: Array
    """The same for as many as the data supports."""
    strengths: Strengths = field(default_factory=dict)
    nearest_miss: float = 0.0
    """The greatest strength of a boundary that was not real."""
    weakest: float = np.inf
    """The least strength of a real one."""
    is_thin: bool = False
    """Whether they lie along a curve or over a sheet."""


def merge_communities(judge: GapJudge, most: int | None) -> Merged:
    """Merge until every boundary is real.

    Beyond `most` groups, the closest are joined even though gaps part them.
    """
    merged = _Agglomeration(judge)
    merged.merge_until_real()
    parted, nearest_miss = merged.labels.copy(), merged.highest_merged
    tested = {(a, b): merged.gap(a, b).strength for a, b in judge.adjacent(parted).tolist()}
    merged.merge_down_to(most or merged.count)
    groups = np.unique(merged.labels, return_inverse=True)[1]
    group_of = dict(zip(parted.tolist(), groups.tolist(), strict=True))
    strengths: Strengths = {}
    for pair, strength in tested.items():
        low, high = sorted(group_of[label] for label in pair)
        if low != high:
            strengths[low, high] = min(strength, strengths.get((low, high), np.inf))
    supported = np.unique(parted, return_inverse=True)[1]
    weakest = min(tested.values(), default=np.inf)
    return Merged(groups, supported, strengths, nearest_miss, weakest, judge.is_thin)


class _Agglomeration:
    """`labels` gives each community's cluster. A merged cluster gets a number never used before."""

    def __init__(self, judge: GapJudge) -> None:
        self._judge = judge
        self.labels = np.arange(len(judge.sizes))
        self.count = len(self.labels)
        self.highest_merged = 0.0
        self._gaps: dict[tuple[int, int], Gap] = {}

    def merge_until_real(self) -> None:
        while self._sweep(lambda gap: gap.strength, REAL, 1):
            pass

    def merge_down_to(self, count: int) -> None:
        """Merge by separation, since strength also grows with the clusters' sizes."""
        while self._sweep(lambda gap: gap.separation, np.inf, count):
            pass

    def gap(self, first: int, second: int) -> Gap:
        """The gap between two current clusters, the lower number first."""
        if (first, second) not in self._gaps:
            sides = (np.flatnonzero(self.labels == label) for label in (first, second))
            self._gaps[first, second] = self._judge.gap(*sides)
        return self._gaps[first, second]

    def _sweep(self, score: Callable[[Gap], float], limit: float, fewest: int) -> bool:
        """Merge the pairs that score under `limit`, and say whether there were any.

        A pair that a merge has changed keeps its old place in the queue, and is measured anew
        only when its turn comes.
        """
        count_before = self.count
        member = {label: community for community, label in enumerate(self.labels.tolist())}
        pairs = self._judge.adjacent(self.labels).tolist() if self.count > fewest else []
        queue = sorted((score(self.gap(a, b)), member[a], member[b]) for a, b in pairs)
        while queue and self.count > fewest:
            queued, *ends = heapq.heappop(queue)
            first, second = sorted(self.labels[ends].tolist())
            if first == second:
                continue
            current = score(self.gap(first, second))
            if current > queued:
                heapq.heappush(queue, (current, ends[0], ends[1]))
            elif current < limit:
                joined = (self.labels == first) | (self.labels == second)
                self.labels[joined] = self.labels.max() + 1
                self.count -= 1
                if not self.gap(first, second).is_fold:
                    self.highest_merged = max(self.highest_merged, current)
        return self.count < count_before
