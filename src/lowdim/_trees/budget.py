"""How much boosting a table gets, from its shape alone, so that no result depends on a clock."""

from dataclasses import dataclass

from lowdim._core.lanes import LANES
from lowdim._trees.ensemble import count_outputs

STEP_TREES = 5
_MOST_ROWS = 100_000
_MOST_COLUMNS, _MOST_CELLS = 1_024, 16_000_000
_FEWEST_STEPS, _MOST_STEPS = 20, 60
_FEWEST_BLOCKS = 8
_SECONDS = 4.0


@dataclass(frozen=True)
class Budget:
    """The most that one fit may use."""

    n_rows: int
    n_columns: int
    blocks_tried: int
    """Of sixteen columns each, at every node."""
    n_boosters: int
    n_steps: int
    seconds: float
    """Roughly the longest that the fit takes on one core. Most stop well before it."""


def plan_budget(n_rows: int, n_columns: int, n_classes: int) -> Budget:
    """To save time, drop boosters first, then the columns tried at each node, then steps."""
    n_rows, n_outputs = min(n_rows, _MOST_ROWS), count_outputs(n_classes)
    n_columns = min(n_columns, _MOST_COLUMNS, _MOST_CELLS // n_rows)

    def step_seconds(blocks: int) -> float:
        # Nanoseconds for each row: a pass over each block and output at about six levels.
        level = 1.5 * blocks * (n_outputs + 2) + 3 * n_outputs + 8
        return 1e-9 * STEP_TREES * n_rows * (6 * level + 15 * n_outputs)

    blocks = -(-n_columns // LANES)
    n_boosters = max(1, min(4, int(_SECONDS / (_MOST_STEPS * step_seconds(blocks)))))
    while blocks > _FEWEST_BLOCKS and _MOST_STEPS * step_seconds(blocks) > _SECONDS:
        blocks -= 1
    n_steps = max(_FEWEST_STEPS, min(_MOST_STEPS, int(_SECONDS / step_seconds(blocks))))
    seconds = n_boosters * n_steps * step_seconds(blocks)
    return Budget(n_rows, n_columns, blocks, n_boosters, n_steps, seconds)
