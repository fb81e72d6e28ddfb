"""From the rows' neighbours to a map, stage by stage."""

from dataclasses import dataclass, replace

import numpy as np

from lowdim._core.types import Array, Progress
from lowdim._maps.limits import NEAREST_KEPT, refuse_beyond_memory
from lowdim._neighbors.graph import NeighborIndex
from lowdim._tsne.affinities import conditional_affinities, joint_affinities
from lowdim._tsne.forces.cpu import CpuForces
from lowdim._tsne.optimiser import Descent, descend
from lowdim._tsne.settings import Settings

_PEAK_BYTES_PER_NEIGHBOR = 32
_CURE = 'Lower the perplexity (--perplexity), leave out method="exact"'


@dataclass(frozen=True, eq=False)
class FittedMap:
    descent: Descent
    sigmas: Array
    neighbor_recall: float | None
    nearest: Array | None = None
    """The first of each row's neighbours, where the rows were too many to search exactly."""


def fit_map(
    index: NeighborIndex, start: Array, settings: Settings, progress: Progress
) -> FittedMap:
    """Neighbours, affinities, descent. The work is done in the search's order of rows."""
    refuse_beyond_memory(len(start), settings.n_neighbors, _PEAK_BYTES_PER_NEIGHBOR, _CURE)
    progress("neighbours", 0.0)
    neighbors = index.graph(settings.n_neighbors, progress)
    order = np.arange(len(start)) if neighbors.order is None else neighbors.order
    recall = neighbors.recall
    nearest = None if neighbors.exact else neighbors.indices[:, :NEAREST_KEPT].copy()

    progress("affinities", None)
    conditional = conditional_affinities(neighbors, settings.perplexity)
    del neighbors
    affinities = joint_affinities(conditional)
    del conditional

    forces = CpuForces(affinities, start[order], settings.angle)
    descent = descend(forces, settings.schedule, settings.stopping, progress)

    inverse = np.argsort(order)
    descent = replace(descent, positions=descent.positions[inverse])
    nearest = None if nearest is None else order.astype(np.int32)[nearest[inverse]]
    return FittedMap(centred(descent), affinities.sigmas[inverse], recall, nearest)


def centred(descent: Descent) -> Descent:
    """The same map, with its mean at the origin."""
    mean = descent.positions.mean(axis=0, dtype=float).astype(np.float32)
    return replace(descent, positions=descent.positions - mean)
