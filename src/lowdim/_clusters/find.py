"""The stages from prepared rows to clusters."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from lowdim._blocks.threads import threads
from lowdim._clusters.assigner import Assigner, nearest_in_group
from lowdim._clusters.communities import contract, find_communities, neighbor_graph
from lowdim._clusters.copies import Copies
from lowdim._clusters.distinct import Distinct
from lowdim._clusters.doubts import Doubts
from lowdim._clusters.judge import REAL, GapJudge
from lowdim._clusters.lattice import Lattice
from lowdim._clusters.merging import Merged, Strengths, merge_communities
from lowdim._clusters.neighbors import near_pairs, nearest, nearest_others
from lowdim._clusters.projection import Projection
from lowdim._clusters.prototypes import choose_prototypes
from lowdim._clusters.segments import segment_centres
from lowdim._core.errors import InputError
from lowdim._core.options import ClusterCount
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._linalg.classes import class_rows

NEIGHBORS = 15
# With fewer distinct rows than this share, copies crowd the given neighbours.
_LEAST_DISTINCT = 0.95
_FEWEST_POINTS = 6
_SEGMENT_ROWS = 20_000


@dataclass(frozen=True)
class Boundary:
    """What parts two adjacent clusters."""

    pair: tuple[int, int]
    """The lower label first."""
    strength: float
    """About how many standard errors thinner the rows are between the two than in either.
    It is 0 for a cut through one group."""
    real: bool


@dataclass(frozen=True, eq=False)
class Clustering:
    """The clusters of a table."""

    labels: Array
    """From 0, by falling size."""
    boundaries: tuple[Boundary, ...]
    groups: Array
    """Each row's cluster under "auto", in no particular order."""
    nearest_miss: float
    """The greatest strength of a boundary that was tested and is not real."""
    doubts: Doubts
    assigner: Assigner

    @property
    def supported(self) -> int:
        """How many clusters the data supports."""
        return int(np.count_nonzero(np.bincount(self.groups)))

    def ordered_by(self, sizes: Array) -> "Clustering":
        """The same clusters, numbered by these falling sizes."""
        order = np.argsort(-sizes, kind="stable")
        number = np.argsort(order).astype(np.int32)
        centres, groups = self.assigner.centres[order], self.assigner.centre_groups[order]
        pairs = (sorted(number[list(each.pair)].tolist()) for each in self.boundaries)
        boundaries = [
            replace(each, pair=(low, high))
            for each, (low, high) in zip(self.boundaries, pairs, strict=True)
        ]
        return replace(
            self,
            labels=number[self.labels],
            boundaries=tuple(sorted(boundaries, key=lambda each: each.pair)),
            assigner=replace(self.assigner, centres=centres, centre_groups=groups),
        )


def find_clusters(
    X: Matrix,
    neighbors: Array | None = None,
    *,
    count: ClusterCount = "auto",
    metric: str = "euclidean",
    seed: int = 0,
) -> Clustering:
    """Cluster finite rows, dense or CSR: into the groups that gaps part, or into `count` segments.

    X must hold the columns themselves and no principal components, since only they show which are
    discrete. `neighbors` holds the indices of each row's nearest others, nearest first, found on X
    or on its principal components. With fewer than `NEIGHBORS` a row, they are searched for here.
    """
    most = None if count == "auto" else int(count)
    with threads():
        projection = Projection.fit(X, metric=metric, seed=seed)
        points = projection.points(X)
        distinct = Distinct.of(points)
        if most and most > len(distinct.rows):
            raise InputError(
                f"{most:,} clusters need as many different rows, and there are "
                f"{len(distinct.rows):,}. Ask for fewer."
            )
        lattice = Lattice.of(X, projection, distinct.rows, seed)
        indices = _distinct_neighbors(points, distinct, neighbors, seed)
        copies = Copies.of(points, distinct, indices, lattice)
        counted, indices = copies.counted_rows(distinct), copies.neighbors(indices)
        communities, merged = _find_groups(points, distinct, counted, indices, lattice, most, seed)

        # The labels are the assigner's own, so that it is exact on these rows at a bounded size.
        unique = distinct.among(points)
        prototypes, prototype_groups = choose_prototypes(unique, merged.groups[communities], seed)
        groups = prototype_groups[nearest(prototypes, unique)][distinct.of_row]
        centres, centre_groups = _centres(points, groups, distinct, counted, most, seed)
        labels = nearest_in_group(centres, centre_groups, points, groups)
        known = np.isin(prototype_groups, centre_groups)
        assigner = Assigner(
            projection, prototypes[known], prototype_groups[known], centres, centre_groups
        )
        boundaries = _boundaries(assigner, distinct.among(labels), indices, merged.strengths)
    if merged.supported.max() > merged.groups.max():
        groups = merged.supported[communities][distinct.of_row]
    doubts = Doubts.of(points, groups, merged, seed)
    found = Clustering(labels, boundaries, groups, merged.nearest_miss, doubts, assigner)
    return found.ordered_by(np.bincount(labels))


def _distinct_neighbors(points: Array, distinct: Distinct, given: Array | None, seed: int) -> Array:
    """The neighbours among the distinct points. Where those are too few, each is its own."""
    n_points = len(distinct.rows)
    if given is not None and len(given) != len(points):
        raise InputError(f"Give the neighbours of all {len(points):,} rows, not {len(given):,}.")
    if n_points < _FEWEST_POINTS:
        return np.arange(n_points, dtype=np.int32)[:, None].repeat(2, axis=1)
    k = min(NEIGHBORS, n_points // 3)
    if given is None or given.shape[1] < k or n_points < _LEAST_DISTINCT * len(points):
        return nearest_others(distinct.among(points), k, seed)
    return np.asarray(distinct.of_row[distinct.among(given[:, :k])])


def _find_groups(
    points: Array,
    distinct: Distinct,
    counted: Array,
    indices: Array,
    lattice: Lattice,
    most: int | None,
    seed: int,
) -> tuple[Array, Merged]:
    """Each distinct point's community, and the groups that those merge into."""
    if len(indices) == 1 or len(counted) < _FEWEST_POINTS:
        return np.zeros(len(indices), int), Merged(np.zeros(1, int), np.zeros(1, int))
    graph = neighbor_graph(indices, np.bincount(distinct.of_row[counted]))
    communities = find_communities(graph, seed)
    shuffled = np.random.default_rng(seed).permutation(counted)
    rows = [shuffled[places] for places in class_rows(communities[distinct.of_row[shuffled]])]
    has_copies = len(distinct.rows) < len(points)
    neighbors = distinct.rows.astype(np.int32)[indices][distinct.of_row] if has_copies else indices
    judge = GapJudge(points, rows, contract(graph, communities), neighbors, lattice)
    return communities, merge_communities(judge, most)


def _centres(
    points: Array, groups: Array, distinct: Distinct, counted: Array, count: int | None, seed: int
) -> tuple[Array, Array]:
    """The centre and the group of each cluster, from a sample in which every group occurs."""
    names, firsts = np.unique(groups, return_index=True)
    count = count or len(names)
    sample = counted[sample_rows(len(counted), _SEGMENT_ROWS, seed)]
    missed = firsts[~np.isin(names, groups[sample])]
    rows = np.unique(np.concatenate([sample, missed, distinct.rows[:count]]))
    centres, owners = segment_centres(points[rows], np.searchsorted(names, groups[rows]), count)
    return centres, names[owners]


def _boundaries(
    assigner: Assigner, labels: Array, indices: Array, strengths: Strengths
) -> tuple[Boundary, ...]:
    """Clusters are adjacent if they hold neighbours or have near centres."""
    centres, groups = assigner.centres, assigner.centre_groups
    ends = labels[indices[:, -1]]
    found = [np.column_stack([labels, ends])[labels != ends], near_pairs(centres)]
    for pair in strengths:
        first, second = (np.flatnonzero(groups == group) for group in pair)
        if len(first) and len(second):
            one, other = divmod(cdist(centres[first], centres[second]).argmin(), len(second))
            found.append(np.array([[first[one], second[other]]]))
    boundaries = []
    for one, other in np.unique(np.sort(np.vstack(found)), axis=0).tolist():
        low, high = sorted(groups[[one, other]].tolist())
        strength = 0.0 if low == high else strengths.get((low, high))
        if strength is not None:
            boundaries.append(Boundary((one, other), strength, strength >= REAL))
    return tuple(boundaries)
