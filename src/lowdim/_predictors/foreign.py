"""A user's own scikit-learn predictor."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix
from lowdim._predictors import Predictor
from lowdim._predictors.linear import Linear


@dataclass(frozen=True, eq=False)
class Foreign:
    """It works in this process, but only a pickle could hold it."""

    estimator: Any
    n_features: int
    labels: Array
    """The classes as the estimator knows them; empty for amounts."""

    @property
    def n_classes(self) -> int:
        return len(self.labels)

    @property
    def foreign(self) -> str:
        return type(self.estimator).__name__

    def predict(self, X: Matrix) -> Array:
        predicted = np.ravel(self.estimator.predict(X.copy()))
        if self.n_classes:
            return self._positions(predicted)
        if not np.isfinite(predicted).all():
            raise ValueError("It predicts NaN or infinity.")
        return predicted.astype(np.float64)

    def probabilities(self, X: Matrix) -> Array | None:
        if not hasattr(self.estimator, "predict_proba"):
            return None
        shares = np.zeros((X.shape[0], self.n_classes))
        shares[:, self._positions(self.estimator.classes_)] = self.estimator.predict_proba(X.copy())
        return shares

    def savable(self, X: Matrix) -> Predictor:
        """A `Linear` if the public coefficients give the same answers on `X`, or else itself."""
        try:
            lines = np.atleast_2d(dense(self.estimator.coef_)).astype(np.float64)
            if self.n_classes:
                intercepts = np.zeros(len(lines)) + self.estimator.intercept_
            else:
                # Some, as PLS does, centre the rows first, and keep the centre private.
                intercepts = np.atleast_1d(np.mean(self.predict(X) - X @ lines[0]))
            if self.n_classes == 2:
                lines, intercepts = np.vstack([0 * lines, lines]), np.append(0.0, intercepts)
            shares = self.probabilities(X) if self.n_classes else None
            linear = Linear(lines, intercepts, sums_are_logits=shares is not None)
            own, copied = self.predict(X), linear.predict(X)
        except (AttributeError, ValueError):
            return self
        same = linear.n_classes == self.n_classes and np.abs(own - copied).max() <= 1e-5 * own.std()
        if same and shares is not None:
            same = np.allclose(np.asarray(linear.probabilities(X)), shares, atol=1e-5)
        return linear if same else self

    def _positions(self, labels: Array) -> Array:
        order = np.argsort(self.labels)
        return np.asarray(order[np.searchsorted(self.labels[order], labels)])
