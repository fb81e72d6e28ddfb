"""The one loop that turns a start into a map, on any device.

Each row's step is its gradient over its stiffness Σ p·q, which is the curvature of its own
attraction. That makes one rate right for every row, so the momentum can be near 1, and the slow
spreading of the map takes a few hundred steps and not thousands.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lowdim._core.types import Array, Progress
from lowdim._tsne.schedule import Schedule, Step

# Edges lighter than this share of a row's weight, times the perplexity, are most of the edges but
# little of the pull. Their pull is summed only every few steps, and reused in between.
LIGHT_EDGE = 0.18
_STEPS_PER_LIGHT_SUM = 4
_STEPS_PER_CHECK = 50

# The constants of a move; `forces.cpu._move` shows how they act.
LEAST_STIFFNESS = 0.05
LOOK_AHEAD = 0.25
BRAKE = 3.0
LONGEST_MOVE = 3.0


class Forces(Protocol):
    """A map in the making, on one device. Only the last three methods read from that device."""

    def sum_forces(self, *, light_edges_too: bool) -> None: ...
    def move(self, step: Step) -> None: ...
    def gradient_norm(self, exaggeration: float) -> float: ...
    def divergence(self) -> float: ...
    def positions(self) -> Array: ...


@dataclass(frozen=True)
class Stopping:
    """scikit-learn's two reasons to stop early."""

    min_grad_norm: float
    patience: int


@dataclass(frozen=True, eq=False)
class Descent:
    positions: Array
    divergence: float
    exaggerated_divergence: float
    n_steps: int


def descend(forces: Forces, schedule: Schedule, stopping: Stopping, progress: Progress) -> Descent:
    """Follow the schedule to its end, or until the map has stopped improving."""
    exaggerated_divergence = np.nan
    best, best_at = np.inf, schedule.released
    # Summing KL is dear, so it is watched only in a run long enough to exhaust the patience.
    watch_divergence = (
        len(schedule.steps) - schedule.released > stopping.patience + 3 * _STEPS_PER_CHECK
    )
    for done, step in enumerate(schedule.steps):
        if done == schedule.exaggerated:
            exaggerated_divergence = forces.divergence()
        forces.sum_forces(light_edges_too=done % _STEPS_PER_LIGHT_SUM == 0)
        forces.move(step)
        progress("t-SNE", (done + 1) / len(schedule.steps))
        # A map that exaggeration has shrunk has a tiny gradient too, until it has had time to grow.
        if done >= 2 * schedule.released and (done + 1) % _STEPS_PER_CHECK == 0:
            if watch_divergence and (divergence := forces.divergence()) < best:
                best, best_at = divergence, done
            stalled = watch_divergence and done - best_at > stopping.patience
            if stalled or forces.gradient_norm(step.exaggeration) < stopping.min_grad_norm:
                progress("t-SNE", 1.0)
                break
    return Descent(forces.positions(), forces.divergence(), exaggerated_divergence, done + 1)
