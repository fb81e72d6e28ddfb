"""What each epoch does: gather, spread and settle."""

import numpy as np

from lowdim._umap.layout import Step

# The push starts this much weaker, and holds so for a share of the epochs. Groups form unbroken.
_EXAGGERATION, _GATHER_SHARE = 20.0, 0.1
# It then grows over this share. Any faster, and a group that lies across another is torn in two.
_SPREAD_SHARE = 0.5
_SETTLE_SHARE = 0.5
_SAMPLES, _FEWEST_SAMPLES = 32, 4
# A shorter run has no time to recover from gathering or from momentum, and takes less of both.
_FULL_RUN = 200
_MOMENTUM, _FINAL_MOMENTUM = 0.95, 0.5
# With more dimensions a random row is seldom near, so the push is raised, by this much at most.
_MOST_PUSH_GAIN = 2.0
# Distant groups share no edge, so only the principal components can say where they belong. The more
# of them the map holds, the less they conflict with the neighbours, and the harder they may draw.
_GUIDANCE_IN_A_PLANE, _MOST_GUIDANCE = 0.004, 0.03


def default_epochs(n_rows: int) -> int:
    """Small maps can afford more."""
    return int(np.clip(2_500_000 / n_rows, 200, 500))


def start_size(dimensions: int, *, is_random: bool) -> float:
    """Near the finished map's deviation, since a shape that must grow far crumples on the way."""
    return 1.0 if is_random else 10 / max(dimensions, 2)


def plan(
    n_epochs: int, dimensions: int, repulsion: float, rate: float, *, guided: bool
) -> list[Step]:
    """All but the push fades at the end, which leaves UMAP's own loss and averages out noise."""
    done, length = np.arange(n_epochs) / max(n_epochs, 1), min(1, n_epochs / _FULL_RUN)
    push = repulsion * np.clip(np.sqrt(dimensions / 2), 1, _MOST_PUSH_GAIN)
    spread = np.clip((done - _GATHER_SHARE) / _SPREAD_SHARE, 0, 1)
    exaggerations = _EXAGGERATION ** (length * (1 - spread))
    heat = np.minimum(1, (1 - done) / _SETTLE_SHARE)
    drag = 1 - _FINAL_MOMENTUM
    momenta = 1 - drag * ((1 - _MOMENTUM) / drag) ** (length * heat)
    guidance = guided * min(_GUIDANCE_IN_A_PLANE * (dimensions / 2) ** 2, _MOST_GUIDANCE)
    columns = [push / exaggerations, momenta, rate * heat, guidance * rate * heat]
    # A weak push adds little noise, and so needs few samples.
    samples = np.maximum(_FEWEST_SAMPLES, _SAMPLES / exaggerations).astype(int)
    return list(map(Step, *(column.tolist() for column in [*columns, samples])))
