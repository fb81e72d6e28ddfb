"""k nearest neighbours, in which a row's vote is one over the size of its class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from lowdim._core.state import Saved, State, check_state
from lowdim._core.types import Array, Matrix
from lowdim._neighbors.graph import NeighborIndex, Points


@dataclass(frozen=True, eq=False)
class Voters:
    rows: Matrix
    y: Array
    n_classes: int
    k: int

    state: ClassVar[State] = {
        "rows": Saved("rows dims", "fiu", may_be_sparse=True),
        "y": Saved("rows", "iu", indexes="classes"),
        "n_classes": Saved(kinds="iu"),
        "k": Saved(kinds="iu", least=1),
    }

    def __post_init__(self) -> None:
        check_state(self, self.state, {"classes": self.n_classes})
        if not len(self.y):
            raise ValueError("there is no row to vote")

    @property
    def n_features(self) -> int:
        return int(self.rows.shape[1])

    def predict(self, X: Matrix) -> Array:
        return np.asarray(self.probabilities(X).argmax(axis=1))

    def probabilities(self, X: Matrix) -> Array:
        """Each class's share of the vote."""
        *_, votes = self._running_votes(X)
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def predict_each(self, X: Matrix, sizes: Sequence[int]) -> Array:
        """A line for each of these sizes up to `k`, from one search."""
        winners = [votes.argmax(axis=1) for votes in self._running_votes(X)]
        return np.array([winners[min(size, len(winners)) - 1] for size in sizes])

    @cached_property
    def _index(self) -> NeighborIndex:
        return NeighborIndex(Points.of(self.rows))

    def _running_votes(self, X: Matrix) -> Iterator[Array]:
        neighbors = self._index.query(X, min(self.k, len(self.y))).indices
        counts, votes = np.bincount(self.y), np.zeros((X.shape[0], self.n_classes))
        for voters in self.y[neighbors].T:
            votes[np.arange(len(voters)), voters] += 1 / counts[voters]
            yield votes
