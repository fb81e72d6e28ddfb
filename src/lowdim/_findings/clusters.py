"""The clusters of a table: how far to believe them, and what each one is."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed, percent, plural, shorten
from lowdim._findings.agreement import Agreement
from lowdim._findings.anonymous import is_anonymous, is_numbered
from lowdim._findings.islands import Islands
from lowdim._findings.markers import NAMING_MARKERS, Marker, describing_rows, find_markers
from lowdim._findings.words import find_words
from lowdim._prepare.preparation import Preparation
from lowdim._tables.roles import ANNOTATION

if TYPE_CHECKING:
    from lowdim._clusters.doubts import Doubts
    from lowdim._clusters.find import Boundary

_NAMING_WORDS = 3
# Words that are together in a smaller share of a cluster's rows do not say what it is about.
_LEAST_COVER = 0.2
_DOMINANT = 0.8
# Under this many rows, only a wide gap can pass the test.
_FEW_ROWS = 100
_MOST_LISTED = 3


@dataclass(frozen=True, eq=False)
class Cluster:
    number: int
    """From 1, by falling size."""
    size: int
    name: str
    """Empty where nothing that a reader could use sets it apart."""
    markers: list[Marker]
    no_gap_to: list[int]
    """The other segments that were cut from the same cloud."""

    @property
    def title(self) -> str:
        return f"{self.number}: {self.name}" if self.name else str(self.number)


@dataclass(frozen=True, eq=False)
class ClusterFinding:
    labels: Array
    """For each row of the record's table, a position in `clusters`."""
    clusters: list[Cluster]
    boundaries: tuple[Boundary, ...]
    supported: int
    """How many clusters the data supports."""
    apart: float
    """The share of rows outside the largest of those."""
    nearest_miss: float
    """The greatest strength of a boundary that is not real."""
    doubts: Doubts
    are_segments: bool
    """Whether the user gave their number."""
    of_map: bool
    anonymous: bool
    """Whether single columns mean nothing to a reader."""
    agreement: Agreement | None
    islands: Islands | None

    @property
    def noun(self) -> str:
        return "segment" if self.are_segments else "cluster"

    @property
    def total_rows(self) -> int:
        return sum(cluster.size for cluster in self.clusters)

    def verdict(self) -> str:
        agreement = self.agreement.verdict(self.noun) if self.agreement else None
        return " ".join(filter(None, [self.gap_verdict(), agreement, self.island_verdict()]))

    def island_verdict(self) -> str | None:
        if (islands := self.islands) is None:
            return None
        columns = listed([shorten(name, 30) for name in islands.columns], _MOST_LISTED)
        if self.supported == 1 and columns:
            return f"The map's islands are only the values of {columns}."
        if self.supported == 1:
            return "The map draws islands all the same."
        nouns = self.noun + "s" * (len(islands.clusters) > 1)
        cause = f"that are only the values of {columns}" if columns else "with no real gap between"
        return f"The map breaks {nouns} {_numbers(islands.clusters)} into islands {cause}."

    def gap_verdict(self) -> str:
        if self.are_segments:
            sentences = [self._segment_verdict(), self._doubt()]
        elif self.supported > 1:
            sentences = [self._count_verdict(), self._doubt()]
        else:
            sentences = [self._one_cloud_verdict()]
        return " ".join(filter(None, sentences))

    def _count_verdict(self) -> str:
        clusters = plural(len(self.clusters), "cluster")
        largest = self.clusters[0].size / self.total_rows
        though = f", though one holds {percent(largest)} of the rows" * (largest >= _DOMINANT)
        if self.doubts.narrow_gap or self.doubts.series:
            return f"The rows seem to fall into {clusters}{though}."
        return f"The rows fall into {clusters}, and the gaps between them are real{though}."

    def _one_cloud_verdict(self) -> str:
        if self.doubts.near_miss:
            start = "Groups in this map are unproven" if self.of_map else "No clusters are proven"
            return f"{start}, but there may be some: one gap in the data only just fails the test."
        start = "Do not trust groups in this map" if self.of_map else "The rows form one cluster"
        few = f", though in {self.total_rows} rows only a wide one would show"
        return (
            f"{start}: the test finds no real gap in the data{few * (self.total_rows < _FEW_ROWS)}."
        )

    def _doubt(self) -> str | None:
        doubts = self.doubts
        if doubts.series:
            return (
                "Each row is much like the one before: if they are in order of time, the clusters "
                "may only be where a drifting series lingered."
            )
        if doubts.narrow_gap and doubts.near_miss:
            return "The count is uncertain: one gap only just passes the test, and one just fails."
        if doubts.narrow_gap:
            return "The weakest gap only just passes the test, so there may be fewer clusters."
        if doubts.near_miss:
            gap = "Another gap" if self.supported > 1 else "One gap in the data"
            return f"{gap} only just fails the test, so there may be more clusters."
        return None

    def _segment_verdict(self) -> str:
        count = len(self.clusters)
        segments, real = plural(count, "segment"), plural(self.supported, "real cluster")
        if count == 1 and self.supported == 1:
            return "The rows are left in one segment: the test finds no real gap in the data."
        if count == 1:
            return f"The rows are left in one segment, and hold {real}."
        if self.supported == 1:
            return f"The {segments} are cuts through one cloud: no boundary is a real gap."
        clouds = sorted({tuple(sorted([c.number, *c.no_gap_to])) for c in self.clusters})
        cuts = [_numbers(cloud) for cloud in clouds if len(cloud) > 1]
        if not cuts:
            gaps = "A real gap parts the" if count == 2 else "Real gaps part all"
            return f"{gaps} {segments}{f', but the data holds {real}' * (self.supported > count)}."
        if len(cuts) > _MOST_LISTED:
            cuts[_MOST_LISTED:] = ["some others"]
        return (
            f"The {segments} are cut from {real}: there is no real gap between segments "
            f"{', nor between '.join(cuts)}."
        )


def describe_clusters(
    table: Table,
    prepared: Matrix,
    labels: Array,
    sizes: Array,
    clouds: Array,
    preparation: Preparation,
    seed: int,
) -> list[Cluster]:
    """`sizes` counts all rows, of which `table` may be a sample.

    `clouds` gives, for each segment, the real cluster that it was cut from.
    """
    if len(sizes) == 1:
        return [Cluster(1, int(sizes[0]), "", [], [])]
    rows = describing_rows(labels, seed)
    by_prepared, kept, chosen = preparation.scale == "counts", preparation.kept, table
    if len(kept) < len(table.features):
        chosen = replace(table, X=table.X[:, kept], features=preparation.names[: len(kept)])
    markers = find_markers(chosen, prepared, labels, rows, by_prepared=by_prepared)
    anonymous = is_anonymous(table)
    needs_words = anonymous or is_numbered(table)
    words = find_words(table, labels, rows, of_categories=anonymous) if needs_words else None
    clusters = []
    for at, size in enumerate(sizes.tolist()):
        own, telling = words[at] if words else [], markers[at]
        if anonymous:
            telling = [marker for marker in telling if marker.kind == "category"]
        else:
            # An annotation of cells is often an earlier clustering, whose numbers name nothing.
            telling = [one for one in telling if table.ignored.get(one.column) != ANNOTATION]
        naming = own[:_NAMING_WORDS] or telling[:NAMING_MARKERS]
        name = ", ".join(marker.phrase for marker in naming)
        if own and sum(word.mean for word in naming) < _LEAST_COVER:
            name = f"mixed, partly {name}"
        others = [int(other) + 1 for other in np.flatnonzero(clouds == clouds[at]) if other != at]
        clusters.append(Cluster(at + 1, size, name, own + markers[at], others))
    return clusters


def _numbers(numbers: list[int] | tuple[int, ...]) -> str:
    # After other numbers, "and 2 more" would read as one of them.
    return listed([str(number) for number in numbers], rest="others")
