"""What every estimator shares: input checks, and what the layers above may ask of it."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from lowdim._core.errors import InputError, input_errors
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.state import Saved, SavedAs, State, check_state
from lowdim._core.types import Array, Matrix, Progress
from lowdim._estimators._parameters import Allowed, check_allowed
from lowdim._estimators._targets import plain_target

# Moments and projections find NaN and infinity in their own sums, which saves a pass over X.
UNSCANNED: dict[str, Any] = {"ensure_all_finite": False}
FLOATS = [np.float64, np.float32]

Precision = type[np.float32] | type[np.float64]


class Estimator(BaseEstimator):
    """What lowdim asks of a method, beside scikit-learn's contract.

    These names have an underscore only to stay out of the public estimators' promised surface.
    """

    _state: ClassVar[State]
    """What a model file holds of the fit. The size `columns` is `n_features_in_`."""
    _allowed: ClassVar[Allowed] = {}
    notes_: Sequence[Note] = ()
    n_features_in_: int
    _size_was_given = True
    """False where lowdim chose the size, which the fit may then lower to save minutes."""

    def _fit_rows(
        self, X: Matrix, y: Array | None, names: Sequence[str], progress: Progress
    ) -> Matrix:
        """Fit to prepared rows whose columns bear these `names`, and return the rows reduced."""
        return dense(self.fit(X, y).transform(X))

    def _fit_moments(self, moments: Any, precision: Precision, names: Sequence[str] = ()) -> Self:
        """Fit to rows that are known only by their moments, if the method is declared to."""
        raise NotImplementedError

    def _own_scores(self) -> dict[str, float]:
        """The method's own measures of its fit."""
        return {}

    def _settled_parameters(self) -> dict[str, Any]:
        """The parameters, with what the fit settled on in place of what was asked."""
        plumbing = ("callback", "n_jobs", "verbose", "copy", "copy_X")
        return {name: value for name, value in self.get_params().items() if name not in plumbing}

    def _linear_axes(self) -> Matrix | None:
        """Columns by dimensions, if `transform(X)` is `X @ axes` plus a constant."""
        return None

    def _nearest_rows(self) -> Array | None:
        """Each training row's nearest others, if the fit found them at a cost worth saving."""
        return None

    @classmethod
    def _whole_state(cls) -> State:
        return {
            "n_features_in_": Saved(kinds="iu", least=1),
            "feature_names_in_": Saved("columns", "OU", optional=True),
            "notes_": SavedAs(list | tuple),
            "_sklearn_output_config": SavedAs(dict, optional=True),
            **cls._state,
        }

    def _check_state(self) -> None:
        """Raise ValueError if what was loaded could not have come of a fit."""
        check_parameters(self)
        check_state(self, self._whole_state(), {"columns": self.n_features_in_})


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """An estimator that makes new columns. Subclasses supply `_n_features_out`."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = any(
            getattr(self, name, None) == "precomputed" for name in ("metric", "kernel")
        )
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def check_parameters(estimator: Estimator) -> None:
    """Hold the estimator's parameters to its `_allowed`."""
    check_allowed(type(estimator).__name__, estimator.get_params(deep=False), estimator._allowed)


def training_rows(estimator: Estimator, X: Any, **checks: Any) -> Matrix:
    """X as an array or a CSR array, with its width and column names recorded on the estimator.

    `checks` are those of scikit-learn's `check_array`.
    """
    with input_errors():
        X = validate_data(estimator, unmasked(X), accept_sparse="csr", **checks)
    return _as_matrix(X)


def training_pairs(estimator: Estimator, X: Any, y: Any, **checks: Any) -> tuple[Matrix, Array]:
    """`training_rows` and a target of the same length."""
    with input_errors():
        y = None if y is None else plain_target(y)
        X, y = validate_data(estimator, unmasked(X), y, accept_sparse="csr", **checks)
    return _as_matrix(X), y


def new_rows(estimator: Estimator, X: Any, **checks: Any) -> Matrix:
    """X as an array or a CSR array, with the columns that the estimator was fitted on."""
    check_is_fitted(estimator)
    return training_rows(estimator, X, reset=False, **checks)


def precision_of(X: Matrix) -> Precision:
    """float32 for float32 input, else float64."""
    return np.float32 if X.dtype == np.float32 else np.float64


def seed_of(random_state: Any) -> int:
    """One whole number from any `random_state` that scikit-learn takes."""
    if isinstance(random_state, Integral):
        return int(random_state)
    with input_errors():
        return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))


def solver_seed(estimator: Estimator) -> int:
    """None counts as 0, since these methods are repeatable without a seed in scikit-learn."""
    return 0 if estimator.random_state is None else seed_of(estimator.random_state)


def unmasked(X: Any) -> Any:
    if np.ma.is_masked(X):
        raise InputError("X has masked cells, which are missing values. Fill them first.")
    return X


def _as_matrix(X: Any) -> Matrix:
    if not sparse.issparse(X):
        return X
    X = sparse.csr_array(X)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X
