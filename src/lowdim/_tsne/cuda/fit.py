"""From points to a map, with the graph and the forces kept on the GPU."""

from dataclasses import replace

import numpy as np

from lowdim._blocks.cuda import gpu_memory
from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix, Progress
from lowdim._neighbors.cuda import neighbors_on_gpu, search_bytes
from lowdim._neighbors.space import Space
from lowdim._tsne.cuda.affinities import conditional_weights, joint_edges
from lowdim._tsne.cuda.forces import CudaForces
from lowdim._tsne.fit import FittedMap, centred
from lowdim._tsne.optimiser import descend
from lowdim._tsne.settings import Settings

# Counted at the sort of the edges, for the case that no neighbour is mutual.
_PEAK_BYTES_PER_NEIGHBOR = 80


def fit_map_on_gpu(
    space: Space,
    points: Matrix,
    start: Array,
    settings: Settings,
    progress: Progress,
    *,
    exact: bool | None = None,
    seed: int = 0,
) -> FittedMap:
    """Neighbours, affinities, descent. The work is done in the search's order of rows."""
    (n_rows, width), k = points.shape, settings.n_neighbors

    def fit() -> FittedMap:
        progress("neighbours", 0.0)
        indices, measured, order, recall = neighbors_on_gpu(
            dense(points), k, space.metric, progress, exact=exact, seed=seed
        )

        progress("affinities", None)
        conditional, sigmas = conditional_weights(space.distances(measured), settings.perplexity)
        del measured
        forces = CudaForces(joint_edges(indices, conditional), start[order], settings.angle)
        del indices, conditional

        descent = descend(forces, settings.schedule, settings.stopping, progress)
        inverse = np.argsort(order)
        descent = replace(descent, positions=descent.positions[inverse])
        return FittedMap(centred(descent), sigmas.get()[inverse], recall)

    needed = max(search_bytes(n_rows, width, k), _PEAK_BYTES_PER_NEIGHBOR * n_rows * k)
    with gpu_memory(needed, f"t-SNE of {n_rows:,} rows with {k:,} neighbours each"):
        return fit()
