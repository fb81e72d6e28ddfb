"""The symmetric affinities, made and kept on the GPU."""

from typing import NamedTuple

from lowdim._blocks.cuda import DeviceArray, Kernels, cupy
from lowdim._blocks.threads import row_blocks
from lowdim._tsne.cuda.calibration import calibrate

_CALIBRATION_CELLS = 1 << 23

KERNELS = Kernels(__file__)


class DeviceEdges(NamedTuple):
    """n·P as the three arrays of a CSR matrix."""

    starts: DeviceArray
    ends: DeviceArray
    weights: DeviceArray


def conditional_weights(distances: DeviceArray, perplexity: float) -> tuple[DeviceArray, ...]:
    """p(j|i) over each row's neighbours, and each row's σ."""
    cp, (n_rows, k) = cupy(), distances.shape
    weights, sigmas = cp.empty((n_rows, k), cp.float32), cp.empty(n_rows, cp.float64)
    for block in row_blocks(n_rows, max(1, _CALIBRATION_CELLS // k)):
        weights[block], sigmas[block] = calibrate(distances[block], perplexity)
    return weights, sigmas


def joint_edges(indices: DeviceArray, conditional: DeviceArray) -> DeviceEdges:
    """The average of p(j|i) and p(i|j). An edge that only one of its rows lists gains a twin."""
    cp, (n_rows, k) = cupy(), indices.shape
    ends, n_edges = indices.reshape(-1), n_rows * k
    origins, weights = cp.empty(n_edges, cp.int32), cp.empty(n_edges, cp.float32)
    is_one_way = cp.empty(n_edges, cp.bool_)
    KERNELS("average", n_edges, k, ends, conditional, origins, weights, is_one_way)

    origins, ends, weights = (
        cp.concatenate([listed, twins[is_one_way]])
        for listed, twins in [(origins, ends), (ends, origins), (weights, weights)]
    )
    # CuPy's sort is stable, so each row's edges are summed in the same order in every run.
    order = cp.argsort(origins)
    starts = cp.searchsorted(origins[order], cp.arange(n_rows + 1, dtype=cp.int32))
    return DeviceEdges(starts, ends[order], weights[order])
