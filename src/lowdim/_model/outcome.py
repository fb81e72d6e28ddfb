"""What a model from `compare` predicts, and how that becomes columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from lowdim._core.notes import Note
from lowdim._core.types import Matrix

if TYPE_CHECKING:
    from lowdim._predictors import Predictor

PREDICTION, PROBABILITY = "prediction", "probability_"


@dataclass(frozen=True, eq=False)
class Outcome:
    """A predictor of the target from the reduced rows."""

    predictor: Predictor
    labels: list[Any]
    """The classes as the user's table has them: text, numbers or flags. Empty for an amount."""
    notes: list[Note]
    """What the comparison found of it, to be said again wherever it is used."""

    def columns(self, reduced: Matrix) -> list[pl.Series]:
        """`prediction`, then each class's probability if the predictor has them."""
        predicted = self.predictor.predict(reduced)
        if not self.labels:
            return [pl.Series(PREDICTION, predicted)]
        shares = self.predictor.probabilities(reduced)
        named = () if shares is None else zip(self.labels, shares.T, strict=True)
        classes = pl.Series(PREDICTION, self.labels).gather(predicted)
        return [classes, *(pl.Series(f"{PROBABILITY}{label}", own) for label, own in named)]

    def check_state(self, width: int) -> None:
        if (self.predictor.n_features, self.predictor.n_classes) != (width, len(self.labels)):
            raise ValueError("its predictor does not suit its columns or its classes")
        kinds = {type(label) for label in self.labels}
        if len(kinds) > 1 or not kinds <= {str, int, float, bool}:
            raise ValueError("its classes are not all text or all numbers")
        if not all(isinstance(note, Note) for note in self.notes):
            raise ValueError("its notes are no notes")
