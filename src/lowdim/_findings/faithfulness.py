"""All the measures of a reduction, at a cost that is bounded however large the table is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import percent, plural
from lowdim._findings.noise_recall import is_round, local_dimension, noise_recall, yardstick_rows
from lowdim.quality._distances import Distances, distances_of, distances_to
from lowdim.quality._every_row import every_rows_recall, is_affordable, recall_of
from lowdim.quality._measure import rank_score, recall_by_row, rows_within_budget, triplet_score
from lowdim.quality._ranks import rank
from lowdim.quality._tabulated import tabulated

_NEIGHBORS = 10
# Above this share of neighbours kept, nearness in the result is a good guide in any table.
_GOOD_RECALL = 0.5
_CLEAR_GAIN, _CLEAR_LOSS = 1.2, 0.7
_YARDSTICK_ROWS = 400
_CURVE_ROWS = 1000
_CONTRAST_ROWS = 50
# Distances that differ by less than this share may differ only as their cells were rounded.
_LEAST_CONTRAST = 0.01
# The share of the budget left for ranks where every row's recall is found besides.
_RANKING_SHARE = 0.25
# How far a quick search may be off on the sample, to give each row's figure and to give the mean.
_MOST_ROW_ERROR, _MOST_MEAN_ERROR = 0.03, 0.001


@dataclass(frozen=True, eq=False)
class Faithfulness:
    """How well the reduced rows keep the original rows' neighbours and distances."""

    scores: dict[str, float]
    """By the names of the `lowdim.quality` functions. Empty if no column was kept."""
    metric: str
    n_neighbors: int
    measured_rows: Array
    """Positions of the rows whose neighbours were ranked: all of them, or a sample."""
    row_recall: Array
    """Every row's own neighbour recall, NaN where it would cost too much."""
    true_neighbors: Array
    """The nearest rows in the original space, for each of `measured_rows`."""
    noise_recall: float | None = None
    """For a map: the `yardstick`'s recall on noise of the same local dimension."""
    yardstick: str = "t-SNE"
    led_in_recall: float | None = None
    """The recall of neighbours in the components that a map was made from, if clearly higher."""
    is_round: bool = False
    """Whether the rows spread alike in every direction, as noise does."""
    equidistant: float = 0.0
    """The share of rows that have most of the table at one distance, and so no nearest rows."""
    recall_by_dimensions: dict[int, float] | None = None
    """The recall of the first few components, by their count."""

    @property
    def recalled_rows(self) -> int:
        return int(np.isfinite(self.row_recall).sum())

    def _halved(self) -> tuple[int, float] | None:
        """The point of `recall_by_dimensions` with the most dimensions, up to half of them."""
        curve = list((self.recall_by_dimensions or {}).items())
        return max((point for point in curve if 2 * point[0] <= curve[-1][0]), default=None)

    def verdict(self) -> str | None:
        if not self.scores:
            return None
        if self.equidistant > 0.5:
            return (
                "Most rows are equally far from nearly all the others, so nearness in the result "
                "means little."
            )
        recall = self.scores["knn_recall"]
        kept = (
            f"a row keeps {percent(recall)} of its {plural(self.n_neighbors, 'nearest neighbour')}"
        )
        kept += " by cosine" * (self.metric == "cosine")
        if half := self._halved():
            kept += f" ({percent(half[1])} with {half[0]:,} dimensions)"
        if recall >= _GOOD_RECALL:
            return f"On average {kept}."
        if self.noise_recall is None:
            return f"Fine detail is lost: on average {kept}."
        if self.led_in_recall is not None:
            recall = self.led_in_recall
            kept += f", or {percent(recall)} if they are sought in the components that were mapped"
        # Within real groups the finest detail is often noise, and no map can keep more of that.
        least = self.noise_recall * (_CLEAR_GAIN if self.is_round else _CLEAR_LOSS)
        lost = recall < min(_GOOD_RECALL, least)
        rows = yardstick_rows(len(self.row_recall))
        size = "as many" if rows == len(self.row_recall) else f"{rows:,}"
        return (
            f"{'Fine detail is lost: on' if lost else 'On'} average {kept}. A {self.yardstick} map "
            f"of {size} rows of noise keeps about {percent(self.noise_recall)}."
        )


def measure(
    X: Matrix,
    Y: Matrix,
    *,
    metric: str = "euclidean",
    seed: int = 0,
    is_map: bool = False,
    yardstick: str = "t-SNE",
    lead_in: Callable[[Matrix], Matrix] | None = None,
    nested: bool = False,
) -> Faithfulness:
    """Score the reduction of `X`, whose distances are by `metric`, to `Y`.

    `lead_in` gives the rows as the method saw them. `nested` columns of `Y` are components that
    will be searched in place of `X`: by cosine if it is, and a few of them at a time too.
    """
    if not Y.shape[1]:
        no_rows = np.zeros(0, np.intp)
        return Faithfulness({}, metric, 0, no_rows, np.full(X.shape[0], np.nan), no_rows[:, None])
    reduced_metric = metric if nested and metric == "cosine" else "euclidean"
    original = tabulated(distances_of(X, metric))
    reduced = tabulated(distances_of(Y, reduced_metric))
    n_rows = original.n_rows
    k = int(np.clip((n_rows - 1) // 2, 1, _NEIGHBORS))
    size = rows_within_budget(original, reduced)
    if widens := size < n_rows and is_affordable(original, reduced, is_map=is_map):
        size = rows_within_budget(original, reduced, _RANKING_SHARE)
    rows = sample_rows(n_rows, size, seed)

    kept = rank(reduced, rows, k=k).nearest
    in_original = rank(original, rows, k=k, ranked=kept)
    in_reduced = rank(reduced, rows, ranked=in_original.nearest).ranks
    # Any rows would have done as the nearest of an equidistant one, so it scores as chance.
    in_reduced[in_original.equidistant] = n_rows / 2
    equidistant = float(in_original.equidistant.mean())

    row_recall, scored, exact = np.full(n_rows, np.nan), rows, recall_by_row(in_original.ranks)
    # Only ranks can tell how wide a tie is.
    if widens and equidistant < 0.01:
        found = every_rows_recall(original, reduced, k, metric, is_map=is_map)
        error = np.abs(found[rows] - exact).mean()
        row_recall = found if error <= _MOST_ROW_ERROR else row_recall
        scored = np.arange(n_rows) if error <= _MOST_MEAN_ERROR else rows
    row_recall[rows] = exact
    scores = {
        "trustworthiness": rank_score(in_original.ranks, n_rows),
        "continuity": rank_score(in_reduced, n_rows),
        "knn_recall": float(row_recall[scored].mean()),
        "triplet_accuracy": triplet_score(original, reduced, seed),
    }

    some = sample_rows(len(rows), _YARDSTICK_ROWS)
    judged, true, led_in = original, in_original.nearest[some], None
    if lead_in and scores["knn_recall"] < _GOOD_RECALL:
        seen = distances_of(lead_in(X), metric)
        in_seen = rank(seen, rows[some], k=k, ranked=kept[some])
        # In thousands of noisy columns the nearest rows are mostly luck, which a lead-in sheds.
        if (recall := recall_by_row(in_seen.ranks).mean()) > _CLEAR_GAIN * scores["knn_recall"]:
            judged, true, led_in = seen, in_seen.nearest, float(recall)
    of_noise = None
    # More dimensions keep more of noise too, so the yardstick would flatter them.
    if is_map and Y.shape[1] <= 3:
        lengths = judged.lengths(distances_to(judged, rows[some], true))
        of_noise = noise_recall(n_rows, local_dimension(lengths), yardstick)

    curve = None
    if nested:
        some = sample_rows(len(rows), _CURVE_ROWS)
        curve = _recall_by_dimensions(
            original, Y, reduced_metric, rows[some], in_original.nearest[some]
        )
        curve[Y.shape[1]] = scores["knn_recall"]
    return Faithfulness(
        scores=scores,
        metric=metric,
        n_neighbors=k,
        measured_rows=rows,
        row_recall=row_recall,
        true_neighbors=in_original.nearest,
        noise_recall=of_noise,
        yardstick=yardstick,
        led_in_recall=led_in,
        is_round=is_map and metric != "precomputed" and is_round(judged.coordinates(rows[some])),
        equidistant=max(equidistant, _nearly_equidistant(original, rows, in_original.nearest)),
        recall_by_dimensions=curve,
    )


def _nearly_equidistant(original: Distances, rows: Array, nearest: Array) -> float:
    """The share of `rows` whose middle neighbour is hardly nearer than the table's far rows."""
    if original.n_rows <= 2 * _NEIGHBORS:
        return 0.0
    some, others = (sample_rows(count, _CONTRAST_ROWS) for count in (len(rows), original.n_rows))
    lines = np.column_stack([nearest[some, _NEIGHBORS // 2], np.tile(others, (len(some), 1))])
    lengths = original.lengths(distances_to(original, rows[some], lines))
    far = np.quantile(lengths[:, 1:], 0.75, axis=1)
    return float(np.mean(lengths[:, 0] > (1 - _LEAST_CONTRAST) * far))


def _recall_by_dimensions(
    original: Distances, Y: Array, metric: str, rows: Array, true: Array
) -> dict[int, float]:
    """Of `Y`'s first 2, 4, 8… columns: the last seven such counts short of its width."""
    curve = {}
    for count in [2**power for power in range(1, (Y.shape[1] - 1).bit_length())][-7:]:
        kept = rank(distances_of(Y[:, :count], metric), rows, k=true.shape[1]).nearest
        curve[count] = float(recall_of(original, rows, kept, true[:, -1]).mean())
    return curve
