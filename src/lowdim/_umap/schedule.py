"""What each epoch does: gather, spread and settle."""

import numpy as np

from lowdim._umap.layout import Step

# The push starts this much weaker, and holds so for a share of the epochs. Groups form unbroken.
_EXAGGERATION, _GATHER_SHARE = 4.0, 0.15
_SETTLE_SHARE = 0.5
_MOMENTUM, _FINAL_MOMENTUM = 0.9, 0.5
_PUSH_PER_SAMPLE = 0.7


def default_epochs(n_rows: int) -> int:
    """Small maps can afford more."""
    return int(np.clip(2_500_000 / n_rows, 200, 500))


def plan(n_epochs: int, repulsion: float, rate: float) -> list[Step]:
    """Rate and momentum fall at the end, which averages out the noise of the samples."""
    done = np.arange(n_epochs) / max(n_epochs, 1)
    exaggerations = _EXAGGERATION ** np.clip(2 - done / _GATHER_SHARE, 0, 1)
    heat = np.minimum(1, (1 - done) / _SETTLE_SHARE)
    momenta = 1 - (1 - _FINAL_MOMENTUM) * ((1 - _MOMENTUM) / (1 - _FINAL_MOMENTUM)) ** heat
    columns = [_PUSH_PER_SAMPLE * repulsion / exaggerations, momenta, rate * heat]
    return [Step(*line) for line in np.column_stack(columns).tolist()]
