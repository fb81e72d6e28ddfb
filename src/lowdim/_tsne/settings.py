"""From what the user asked for to what a fit on so many rows will use."""

from dataclasses import dataclass

from lowdim._core.notes import Note
from lowdim._neighbors.inverted_file import VERY_LARGE_ROWS
from lowdim._tsne.optimiser import Stopping
from lowdim._tsne.schedule import Schedule

_NEIGHBORS_PER_PERPLEXITY = 3


@dataclass(frozen=True)
class Settings:
    perplexity: float
    n_neighbors: int
    schedule: Schedule
    stopping: Stopping
    angle: float


def usable_perplexity(perplexity: float, n_rows: int) -> tuple[float, list[Note]]:
    """Beyond a third of the rows, every row is every other's neighbour and the map is a blur."""
    largest = max(1.0, (n_rows - 1) / _NEIGHBORS_PER_PERPLEXITY)
    if perplexity <= largest:
        return float(perplexity), []
    message = (
        f"Lowered the perplexity from {perplexity:g} to {largest:.3g}, "
        f"the most that the {n_rows:,} rows in the fit allow."
    )
    return largest, [Note("perplexity-lowered", message, "--perplexity")]


def neighbor_count(perplexity: float, n_rows: int) -> int:
    """A very large map does without the farthest third, which carry almost none of the weight."""
    multiple = 2 if n_rows > VERY_LARGE_ROWS else _NEIGHBORS_PER_PERPLEXITY
    return min(n_rows - 1, int(multiple * perplexity + 1))


def usable_rate(
    rate: float | str, n_rows: int, early_exaggeration: float
) -> tuple[float, float, list[Note]]:
    """The learning rate in scikit-learn's units, and as a share of that library's "auto".

    That rate stands for our largest stable step, so a higher one cannot be followed.
    """
    automatic = max(n_rows / early_exaggeration / 4, 50.0)
    if isinstance(rate, str):
        return automatic, 1.0, []
    if rate <= automatic:
        return float(rate), rate / automatic, []
    message = (
        f"Lowered the learning rate from {rate:g} to {automatic:.4g}, the largest that is stable."
    )
    return automatic, 1.0, [Note("learning-rate-lowered", message)]
