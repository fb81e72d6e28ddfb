"""What each step of the descent does: gather, release, spread and settle."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_GATHER_SHARE, _RELEASE_SHARE, _SETTLE_SHARE = 0.15, 0.12, 0.15
_MOST_GATHER_STEPS = 250
_GATHER_MOMENTUM, _SPREAD_MOMENTUM, _FINAL_MOMENTUM = 0.97, 0.985, 0.6
# In units of the step that would take a row to the middle of its neighbours. With the optimiser's
# look-ahead, any rate up to 1.32 is stable on every graph.
_RATE = 1.3


class Step(NamedTuple):
    exaggeration: float
    momentum: float
    rate: float


@dataclass(frozen=True)
class Schedule:
    steps: list[Step]
    exaggerated: int
    """How many steps are at the full early exaggeration."""
    released: int
    """How many come before the exaggeration is at its final value."""


def default_steps(n_rows: int, pace: float) -> int:
    """Small maps can afford more steps, and very large ones have further to spread."""
    steps = max(min(500, 2_500_000 / n_rows), 200, 200 * (n_rows / 100_000) ** 0.2)
    return min(1000, round(steps / pace**0.5))


def plan(n_steps: int, *, early: float, late: float, pace: float) -> Schedule:
    """Exaggeration holds, then falls from `early` to `late`; momentum falls at the very end.

    `pace` is the share of the largest stable rate to use.
    """
    gather = min(int(_GATHER_SHARE * n_steps), _MOST_GATHER_STEPS)
    release, settle = int(_RELEASE_SHARE * n_steps), int(_SETTLE_SHARE * n_steps)
    exaggerations = np.full(n_steps, float(late))
    exaggerations[:gather] = early
    exaggerations[gather : gather + release] = np.geomspace(early, late, release + 2)[1:-1]
    momenta = np.full(n_steps, _SPREAD_MOMENTUM)
    momenta[:gather] = _GATHER_MOMENTUM
    frictions = np.geomspace(1 - _SPREAD_MOMENTUM, 1 - _FINAL_MOMENTUM, settle)
    momenta[n_steps - settle :] = 1 - frictions
    pairs = zip(exaggerations.tolist(), momenta.tolist(), strict=True)
    steps = [Step(*pair, _RATE * pace) for pair in pairs]
    return Schedule(steps, gather, gather + release)
