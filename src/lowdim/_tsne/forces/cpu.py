"""The optimiser's `Forces` on the processor's cores."""

import numpy as np

from lowdim._blocks.threads import map_blocks, map_blocks_beside, row_blocks
from lowdim._core.compile import kernel, subroutine
from lowdim._core.lanes import LANES
from lowdim._core.types import Array
from lowdim._maps.edges import Edges, split_edges
from lowdim._tsne.affinities import Affinities
from lowdim._tsne.forces.attraction import attract, edge_divergence
from lowdim._tsne.forces.kd_tree import padded
from lowdim._tsne.forces.mesh import MeshRepulsion
from lowdim._tsne.forces.repulsion import Repulsion
from lowdim._tsne.forces.tree import TreeRepulsion
from lowdim._tsne.optimiser import BRAKE, LEAST_STIFFNESS, LIGHT_EDGE, LONGEST_MOVE, LOOK_AHEAD
from lowdim._tsne.schedule import Step

_ROWS_PER_MOVE = 100_000
_DIVERGENCE_OPENING = 0.25


class CpuForces:
    """Takes the strips out of `affinities` as it lays them out, to hold one copy and not two."""

    def __init__(self, affinities: Affinities, start: Array, angle: float) -> None:
        n_rows, self._dimensions = start.shape
        self._positions = padded(start)
        self._velocities = np.zeros_like(self._positions)
        self._push = np.zeros_like(self._positions)
        # One for the heavy edges and one for the light.
        self._pulls = np.zeros((2, *self._positions.shape), np.float32)
        self._stiffness = np.zeros((2, n_rows), np.float32)
        self._repulsion = Repulsion(n_rows, self._dimensions, angle)
        self._divergence_opening = min(angle, _DIVERGENCE_OPENING)
        self._normaliser = 1.0

        strips, threshold = affinities.strips, LIGHT_EDGE / affinities.perplexity
        first_rows = np.cumsum([0, *(strip.shape[0] for strip in strips)]).tolist()

        def lay_out(at: int) -> tuple[Edges, Edges]:
            strip, strips[at] = strips[at], None
            return split_edges(strip, first_rows[at], self._positions.shape[1], threshold)

        self._edges = map_blocks(lay_out, range(len(strips)))

    def sum_forces(self, *, light_edges_too: bool) -> None:
        def attract_strip(edges: tuple[Edges, Edges]) -> None:
            scratch = np.zeros((4, LANES), np.float32)
            for kind in range(1 + light_edges_too):
                attract(
                    edges[kind], self._positions, scratch, self._pulls[kind], self._stiffness[kind]
                )

        def repel() -> None:
            self._normaliser = method(self._positions, self._push)

        method = self._repulsion.method_for(self._positions)
        # A mesh has serial parts and short parallel ones, which the attraction can hide.
        if isinstance(method, MeshRepulsion):
            map_blocks_beside(repel, attract_strip, self._edges)
        else:
            map_blocks(attract_strip, self._edges)
            repel()

    def move(self, step: Step) -> None:
        push_scale = len(self._positions) / (self._normaliser * step.exaggeration)

        def move_block(rows: slice) -> None:
            forces = self._pulls[0, rows], self._pulls[1, rows], self._push[rows]
            stiffness = self._stiffness[0, rows], self._stiffness[1, rows]
            state = self._positions[rows], self._velocities[rows]
            _move(*state, forces, stiffness, push_scale, step)

        map_blocks(move_block, row_blocks(len(self._positions), _ROWS_PER_MOVE))

    def gradient_norm(self, exaggeration: float) -> float:
        pull = self._pulls.sum(axis=0) * (exaggeration / len(self._positions))
        return 4 * float(np.linalg.norm(pull - self._push / self._normaliser))

    def divergence(self) -> float:
        """KL(P‖Q) = Σ p·log(p·(1 + d²)) + log Z, with a closer Z than the descent needs."""
        n_rows = len(self._positions)
        every_edge = [edges for pair in self._edges for edges in pair]
        parts = map_blocks(lambda edges: edge_divergence(edges, self._positions), every_edge)
        normaliser = TreeRepulsion(self._divergence_opening)(
            self._positions, np.empty_like(self._push)
        )
        return max(0.0, sum(parts) / n_rows + float(np.log(normaliser / n_rows)))

    def positions(self) -> Array:
        return self._positions[:, : self._dimensions].copy()


@kernel
def _move(
    positions: Array,
    velocities: Array,
    forces: tuple[Array, Array, Array],
    stiffness: tuple[Array, Array],
    push_scale: float,
    step: Step,
) -> None:
    # With the width a constant, the compiler can vectorise across rows.
    if positions.shape[1] == 2:
        _move_rows(positions, velocities, forces, stiffness, push_scale, step, 2)
    else:
        _move_rows(positions, velocities, forces, stiffness, push_scale, step, 4)


@subroutine
def _move_rows(
    positions: Array,
    velocities: Array,
    forces: tuple[Array, Array, Array],
    stiffness: tuple[Array, Array],
    push_scale: float,
    step: Step,
    width: int,
) -> None:
    heavy, light, push = forces[0].flat, forces[1].flat, forces[2].flat
    places, speeds = positions.flat, velocities.flat
    one, longest, scale = np.float32(1), np.float32(LONGEST_MOVE), np.float32(push_scale)
    for row in range(len(positions)):
        softness = one / (stiffness[0][row] + stiffness[1][row] + np.float32(LEAST_STIFFNESS))
        strain = np.float32(0)
        for axis in range(width):
            at = row * width + axis
            gradient = heavy[at] + light[at] - scale * push[at]
            strain += gradient * gradient * softness
        # A row under strain is rattling, not drifting with its neighbours, so it keeps less speed.
        momentum = np.float32(step.momentum) / (one + np.float32(BRAKE) * strain)
        for axis in range(width):
            at = row * width + axis
            gradient = heavy[at] + light[at] - scale * push[at]
            before = speeds[at]
            after = momentum * before - np.float32(step.rate) * softness * gradient
            after = longest if after > longest else -longest if after < -longest else after
            speeds[at] = after
            places[at] += after + np.float32(LOOK_AHEAD) * (after - before)
