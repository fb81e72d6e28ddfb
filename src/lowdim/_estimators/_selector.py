"""What the estimators that keep some of the columns share."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lowdim._blocks.threads import threads
from lowdim._core.errors import InputError, input_errors
from lowdim._core.notes import Note
from lowdim._core.state import Saved, State
from lowdim._core.types import Array, Matrix, Progress
from lowdim._estimators._base import Estimator, check_parameters, training_pairs, training_rows
from lowdim._estimators._targets import read_target

# Scores that agree to this many decimals tie: what lies beyond depends on the column order.
DECIMALS = 11


class Selector(SelectorMixin, Estimator):
    """Subclasses supply `_select`, which sets the state, and say why in `_reasons`."""

    _state: ClassVar[State] = {
        "support_": Saved("columns", "b"),
        "scores_": Saved("columns", finite=False, optional=True),
        "_varies": Saved("columns", "b"),
        "_order": Saved("columns", "iu", indexes="columns"),
    }
    _needs_target: ClassVar[bool] = False
    task: str
    support_: Array
    _order: Array
    """The columns, the best first."""
    notes_: list[Note]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the columns of `X` to keep. `y` holds amounts, or classes of any type."""
        return self._fit_named(X, y, None)

    def transform(self, X: Any) -> Any:
        """The kept columns of `X`, in their original order."""
        check_is_fitted(self)
        with input_errors():
            return super().transform(X)

    def _fit_named(self, X: Any, y: Any, names: Sequence[str] | None) -> Self:
        """`fit`, for a matrix whose column names are known to the caller."""
        check_parameters(self)
        if y is None and not self._needs_target:
            X, target, self.notes_ = training_rows(self, X, ensure_min_samples=2), None, []
        else:
            X, y = training_pairs(self, X, y, ensure_min_samples=2)
            target, self.notes_ = read_target(y, self.task)
        names = getattr(self, "feature_names_in_", None) if names is None else names
        with threads():
            self._select(X, target, NamedColumns(X.shape[1], names, X))
        return self

    def _select(self, X: Matrix, target: Array | None, columns: "NamedColumns") -> None:
        raise NotImplementedError

    def _reasons(self, names: Sequence[str]) -> list[str]:
        """Why each column that varies was kept or dropped."""
        raise NotImplementedError

    def _set_varying(self, varies: Array) -> None:
        self._varies = varies
        if not varies.any():
            raise InputError("Every feature is constant, so there is none to keep.")

    def _kept_count(self, k: int) -> int:
        """`k`, unless fewer features vary."""
        available = int(self._varies.sum())
        if k > available:
            message = f"Kept {available:,} of the {k:,} features asked for: all that vary."
            self.notes_.append(Note("fewer-features", message, "-k"))
        return min(k, available)

    def _verdict(self, names: Sequence[str], target_name: str) -> str | None:
        """The outcome for the headline, if `scores_` do not say how each follows the target."""
        return None

    @property
    def _measure(self) -> str:
        """What `scores_` are."""
        return "score"

    @property
    def _correlation(self) -> str:
        """How to correlate the columns when describing them."""
        return "pearson"

    def _rivals(self) -> dict[str, str]:
        """For each column that was dropped as collinear, the kept one that it repeats."""
        return {}

    def _fit_rows(
        self, X: Matrix, y: Array | None, names: Sequence[str], progress: Progress
    ) -> Matrix:
        return self._fit_named(X, y, names).transform(X)

    def _linear_axes(self) -> Matrix:
        return sparse.eye_array(len(self.support_), format="csr")[:, np.flatnonzero(self.support_)]

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = self._needs_target
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class NamedColumns:
    """What to call each column, and an order among them that ignores their position.

    That order is by name. Without names it is by a checksum of the values in `X`.
    """

    def __init__(self, count: int, names: Sequence[str] | None, X: Matrix) -> None:
        self.names = [f"x{i}" for i in range(count)] if names is None else list(map(str, names))
        self._tie_keys = _checksums(X) if names is None else np.array(self.names)

    def ranked(self, scores: Array) -> Array:
        """The columns' positions, the highest score first."""
        return np.lexsort((self._tie_keys, -np.round(scores, DECIMALS)))


def _checksums(X: Matrix) -> Array:
    weights = np.random.default_rng(0).uniform(1, 2, X.shape[0])
    return np.asarray(weights @ X if sparse.issparse(X) else np.einsum("i,ij->j", weights, X))
