"""Fitted predictors as plain arrays, which a model file can hold.

Classes are numbered from 0, and every classifier weighs them alike.
"""

from typing import Protocol

from lowdim._core.types import Array, Matrix


class Predictor(Protocol):
    """Arrays that could not have come of a fit raise ValueError, so a loaded one is safe."""

    @property
    def n_features(self) -> int: ...

    @property
    def n_classes(self) -> int:
        """0 for amounts."""

    def predict(self, X: Matrix) -> Array: ...

    def probabilities(self, X: Matrix) -> Array | None:
        """Of a classifier: rows by classes, or None if it has none."""
