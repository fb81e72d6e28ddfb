"""All the measures of a reduction, at a cost that is bounded however large the table is."""

from dataclasses import dataclass

import numpy as np

from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import percent, plural
from lowdim.quality._distances import distances_of
from lowdim.quality._measure import rank_score, recall_by_row, rows_within_budget, triplet_score
from lowdim.quality._ranks import rank

_NEIGHBORS = 10
# Below this share of neighbours kept, nearness on the map is a weak guide.
_WEAK_RECALL = 0.25


@dataclass(frozen=True, eq=False)
class Faithfulness:
    """How well the reduced rows keep the original rows' neighbours and distances."""

    scores: dict[str, float]
    """By the names of the `lowdim.quality` functions."""
    metric: str
    n_neighbors: int
    measured_rows: Array
    """Positions of the rows that were scored: all of them, or a sample."""
    row_recall: Array
    """Every row's own neighbour recall, NaN where not measured."""
    true_neighbors: Array
    """The nearest rows in the original space, for each of `measured_rows`."""

    def verdict(self) -> str:
        recall = self.scores["knn_recall"]
        kept = (
            f"a row keeps {percent(recall)} of its {plural(self.n_neighbors, 'nearest neighbour')}"
        )
        return f"{'Fine detail is lost: on' if recall < _WEAK_RECALL else 'On'} average {kept}."


def measure(X: Matrix, Y: Matrix, *, metric: str = "euclidean", seed: int = 0) -> Faithfulness:
    """Score the reduction of `X`, whose distances are by `metric`, to `Y`."""
    original, reduced = distances_of(X, metric), distances_of(Y)
    n_rows = original.n_rows
    k = int(np.clip((n_rows - 1) // 2, 1, _NEIGHBORS))
    rows = sample_rows(n_rows, rows_within_budget(original, reduced), seed)

    in_original = rank(original, rows, k=k, ranked=rank(reduced, rows, k=k).nearest)
    in_reduced = rank(reduced, rows, ranked=in_original.nearest)

    row_recall = np.full(n_rows, np.nan)
    row_recall[rows] = recall_by_row(in_original.ranks)
    scores = {
        "trustworthiness": rank_score(in_original.ranks, n_rows),
        "continuity": rank_score(in_reduced.ranks, n_rows),
        "knn_recall": float(row_recall[rows].mean()),
        "triplet_accuracy": triplet_score(original, reduced, seed),
    }
    return Faithfulness(scores, metric, k, rows, row_recall, in_original.nearest)
