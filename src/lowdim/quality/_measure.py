"""From ranks and triplets to scores, and how many rows it is affordable to score."""

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array
from lowdim.quality._distances import TIE, Distances

# Costs are nominal nanoseconds and never timings, so that one seed always gives one sample.
_BUDGET = 1.8e9
_RANKING_COST = 22
_FEWEST_ROWS = 50

_TRIPLETS = (2_000, 50_000)
_TRIPLET_CELLS = 5_000_000
_BLOCK_CELLS = 2**16


def rows_within_budget(original: Distances, reduced: Distances, share: float = 1) -> int:
    """How many rows can each be set against all the others within this share of the budget."""
    row_cost = original.n_rows * (_RANKING_COST + original.pair_cost + 2 * reduced.pair_cost)
    return max(_FEWEST_ROWS, int(float(f"{share * _BUDGET / row_cost:.2g}")))


def rank_score(ranks: Array, n_rows: int) -> float:
    """One, less how far the ranks lie beyond the neighbourhood as a share of the worst case."""
    k = ranks.shape[1]
    worst = max(1, 2 * n_rows - 3 * k - 1) / 2
    return float(1 - np.maximum(ranks - k, 0).mean() / worst)


def recall_by_row(ranks: Array) -> Array:
    """The share of each row's neighbours that rank as neighbours in the other space too."""
    return np.asarray((ranks <= ranks.shape[1]).mean(axis=1))


def triplet_score(original: Distances, reduced: Distances, seed: int) -> float:
    """The share of random triplets in which the same one of two rows is nearer to the third.

    A triplet that ties in the original is left out, and one that ties only in the result counts
    half.
    """
    if original.n_rows < 3:
        return 1.0
    count = int(np.clip(_TRIPLET_CELLS // original.width, *_TRIPLETS))
    triplets = _draw_triplets(original.n_rows, count, seed)
    truth, found = _nearer(original, triplets), _nearer(reduced, triplets)
    decided = truth != 0
    return float((1 + (truth * found)[decided].mean()) / 2) if decided.any() else 0.5


def _draw_triplets(n_rows: int, count: int, seed: int) -> Array:
    """Three different rows on each line."""
    rng = np.random.default_rng(seed)
    anchors = rng.integers(n_rows, size=count)
    first = rng.integers(1, n_rows, size=count)
    second = rng.integers(1, n_rows - 1, size=count)
    second += second >= first
    return np.column_stack([anchors, anchors + first, anchors + second]) % n_rows


def _nearer(space: Distances, triplets: Array) -> Array:
    """1 where the first of the two rows is nearer to the anchor, -1 where the second, else 0."""

    def compare(block: slice) -> Array:
        anchors, first, second = triplets[block].T
        near, far = space.paired(anchors, first), space.paired(anchors, second)
        return np.where(np.isclose(near, far, rtol=TIE, atol=0), 0, np.sign(far - near))

    blocks = row_blocks(len(triplets), max(1, _BLOCK_CELLS // space.width))
    return np.concatenate(map_blocks(compare, blocks))
