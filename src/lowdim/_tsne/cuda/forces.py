"""The optimiser's `Forces` on a GPU."""

import numpy as np

from lowdim._blocks.cuda import Kernels, cupy
from lowdim._core.types import Array
from lowdim._tsne.cuda.affinities import DeviceEdges
from lowdim._tsne.cuda.tree import CudaTree
from lowdim._tsne.optimiser import BRAKE, LEAST_STIFFNESS, LONGEST_MOVE, LOOK_AHEAD
from lowdim._tsne.schedule import Step

# A row's edges are dealt to this many threads, which read them side by side.
_SHARES = 8
# Tight enough for a map on a line, and for the Z of the reported KL.
_OPENING_PER_ANGLE, _WIDEST_OPENING = 0.5, 0.25

KERNELS = Kernels(__file__, SHARES=_SHARES)


class CudaForces:
    """Points and forces are four floats a row, whatever the map's dimensions."""

    def __init__(self, edges: DeviceEdges, start: Array, angle: float) -> None:
        cp = cupy()
        self._edges, (self._n_rows, self._dimensions) = edges, start.shape
        padded = np.pad(start, ((0, 0), (0, 4 - self._dimensions)))
        self._positions = cp.asarray(np.ascontiguousarray(padded, np.float32))
        self._velocities = cp.zeros((self._n_rows, 4), cp.float32)
        self._push = cp.zeros((self._n_rows, 4), cp.float32)
        self._pulls = cp.zeros((self._n_rows, _SHARES, 4), cp.float32)
        self._tree = CudaTree(self._n_rows, min(_OPENING_PER_ANGLE * angle, _WIDEST_OPENING))

    def sum_forces(self, *, light_edges_too: bool) -> None:
        """Every edge is summed at every step, as here the tree costs more than all of them."""
        KERNELS("attract", self._n_rows * _SHARES, *self._edges, self._positions, self._pulls)
        self._normaliser = self._tree(self._positions, self._push)

    def move(self, step: Step) -> None:
        forces = self._pulls, self._push, self._normaliser
        constants = map(float, (*step, LEAST_STIFFNESS, BRAKE, LONGEST_MOVE, LOOK_AHEAD))
        KERNELS("move", self._n_rows, self._positions, self._velocities, *forces, *constants)

    def gradient_norm(self, exaggeration: float) -> float:
        pull = self._pulls.sum(axis=1)[:, :3] * (exaggeration / self._n_rows)
        gradient = pull - self._push[:, :3] / self._normaliser
        return 4 * float(np.sqrt((gradient * gradient).sum().get()))

    def divergence(self) -> float:
        """KL(P‖Q) = Σ p·log(p·(1 + d²)) + log Z."""
        cp, n_rows = cupy(), self._n_rows
        terms = cp.empty(n_rows, cp.float64)
        KERNELS("edge_divergence", n_rows, *self._edges, self._positions, terms)
        normaliser = self._tree(self._positions, cp.empty((n_rows, 4), cp.float32))
        return max(0.0, float(terms.sum().get() / n_rows + np.log(normaliser.get() / n_rows)))

    def positions(self) -> Array:
        return np.array(self._positions.get()[:, : self._dimensions])
