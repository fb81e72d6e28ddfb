"""PCA in the feature space of a kernel."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.utils import check_array

from lowdim._blocks.threads import threads
from lowdim._core.errors import InputError, input_errors
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.state import Saved, State
from lowdim._core.types import Array, Matrix, Progress
from lowdim._estimators import _parameters as allow
from lowdim._estimators._base import (
    FLOATS,
    Embedder,
    check_parameters,
    new_rows,
    solver_seed,
    training_rows,
    unmasked,
)
from lowdim._estimators._kernel_axes import (
    KernelAxes,
    KernelRows,
    choose_landmarks,
    empty_axes_note,
    fit_axes,
    is_indefinite,
    place,
)
from lowdim._linalg.moments import column_scatter

_LANDMARKS = 1500
_MOST_LANDMARK_COMPONENTS = 256


class KernelPCA(Embedder):
    """Kernel PCA: exact up to 3,000 rows, and by the Nyström method beyond.

    The parameters and fitted attributes are those of `sklearn.decomposition.KernelPCA`. The
    eigensolver is chosen by cost and always runs to full precision, so `eigen_solver`, `tol`,
    `max_iter` and `iterated_power` have no effect, and nor has `copy_X`.

    The default `gamma`, one over the number of columns, suits standardised columns. Directions with
    negative eigenvalues are left out, and dimensions beyond those that exist are zero.

    Parameters
    ----------
    n_components : Dimensions to keep. None keeps all that are not zero; with landmarks, at most
        256.
    kernel : "linear", "poly", "rbf", "sigmoid", "cosine", "precomputed" or a function.
    n_landmarks : How many random rows stand for the table. None is every row of up to 3,000 and
        else 1,500; the row count gives the exact result.
    random_state : Chooses the landmarks.

    Attributes
    ----------
    X_fit_ : The landmark rows.
    notes_ : The choices that were made.
    """

    _allowed: ClassVar[allow.Allowed] = {
        "n_components": [allow.whole(1), allow.NONE],
        "kernel": [
            allow.one_of("linear", "poly", "rbf", "sigmoid", "cosine", "precomputed"),
            allow.FUNCTION,
        ],
        "gamma": [allow.number(0), allow.NONE],
        "coef0": [allow.number()],
        "kernel_params": [allow.DICT, allow.NONE],
        "alpha": [allow.number(0)],
        "fit_inverse_transform": [allow.BOOLEAN],
        "eigen_solver": [allow.one_of("auto", "dense", "arpack", "randomized")],
        "tol": [allow.number(0)],
        "max_iter": [allow.whole(1), allow.NONE],
        "iterated_power": [allow.whole(0), allow.one_of("auto")],
        "remove_zero_eig": [allow.BOOLEAN],
        "random_state": [allow.SEED],
        "copy_X": [allow.BOOLEAN],
        "n_jobs": [allow.NONE, allow.whole()],
        "degree": [allow.number(0, 1_000_000)],
        "n_landmarks": [allow.whole(2), allow.NONE],
    }
    _state: ClassVar[State] = {
        "gamma_": Saved(kinds="iuf", least=0),
        "X_fit_": Saved("landmarks columns", may_be_sparse=True),
        "eigenvalues_": Saved("dims"),
        "eigenvectors_": Saved("rows dims"),
        "_landmarks": Saved("landmarks", "iu", indexes="rows"),
        "_offset": Saved("landmarks"),
        "_weights": Saved("dims landmarks"),
        "dual_coef_": Saved("landmarks columns", optional=True),
        "X_transformed_fit_": Saved("landmarks dims", optional=True),
    }

    notes_: list[Note]

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str | Callable[..., float] = "linear",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        fit_inverse_transform: bool = False,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        iterated_power: int | str = "auto",
        remove_zero_eig: bool = False,
        random_state: Any = None,
        copy_X: bool = True,
        n_jobs: int | None = None,
        n_landmarks: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.alpha = alpha
        self.fit_inverse_transform = fit_inverse_transform
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.iterated_power = iterated_power
        self.remove_zero_eig = remove_zero_eig
        self.random_state = random_state
        self.copy_X = copy_X
        self.n_jobs = n_jobs
        self.n_landmarks = n_landmarks

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the axes of `X`. `y` is ignored."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Find the axes of `X`, and return its rows' scores on them."""
        return self._fit(X)

    def transform(self, X: Any) -> Array:
        """The scores of new rows."""
        X = new_rows(self, X, dtype=FLOATS)
        with threads(self.n_jobs):
            scores = place(self._kernel_rows(X), X.shape[0], self._offset, self._weights)
        return scores.astype(X.dtype, copy=False)

    def inverse_transform(self, X: Any) -> Array:
        """Rows that would have about these scores, by kernel ridge regression on the landmarks."""
        if not hasattr(self, "dual_coef_"):
            raise NotFittedError("inverse_transform needs a fit with fit_inverse_transform=True.")
        with input_errors(), threads(self.n_jobs):
            kernel = self._kernel(check_array(unmasked(X)), self.X_transformed_fit_)
            return np.asarray(kernel @ self.dual_coef_ + self._inverse_origin)

    def _fit_rows(
        self, X: Matrix, y: Array | None, names: Sequence[str], progress: Progress
    ) -> Array:
        """Also sets a `gamma` that was left open: the default suits columns of variance 1 only."""
        notes = []
        if self.gamma is None and self.kernel not in ("linear", "cosine"):
            mean, squares = column_scatter(X)
            # The rbf kernel sees differences between rows; the others see the rows' products.
            size = squares.sum() / X.shape[0] + (0 if self.kernel == "rbf" else mean @ mean)
            if size and not np.isclose(size, X.shape[1]):
                self.gamma = gamma = float(1 / size)
                message = (
                    f"Set the kernel's gamma to {gamma:.3g}, to suit the scale of the columns."
                )
                notes.append(Note("kernel-gamma", message, "--gamma"))
        self.fit(X).notes_ += notes
        return self.transform(X)

    def _fit(self, X: Any) -> Array:
        check_parameters(self)
        X = training_rows(self, X, dtype=FLOATS, ensure_min_samples=2)
        self._check_usable(X)
        for earlier in ("dual_coef_", "X_transformed_fit_"):
            self.__dict__.pop(earlier, None)
        self.gamma_ = 1 / X.shape[1] if self.gamma is None else self.gamma
        self._landmarks, self.notes_ = choose_landmarks(
            X.shape[0], self.n_landmarks, _LANDMARKS, solver_seed(self)
        )
        self.X_fit_ = X[self._landmarks]
        with threads(self.n_jobs):
            scores = self._keep(self._find_axes(X))
            if self.fit_inverse_transform:
                self._fit_inverse(scores[self._landmarks])
        return scores.astype(X.dtype, copy=False)

    def _check_usable(self, X: Matrix) -> None:
        if self.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise InputError(f"A precomputed kernel must be square, and this one is {X.shape}.")
        if self.fit_inverse_transform and (self.kernel == "precomputed" or sparse.issparse(X)):
            raise InputError("fit_inverse_transform needs dense rows, and no precomputed kernel.")

    def _find_axes(self, X: Matrix) -> KernelAxes:
        n_rows, n_landmarks = X.shape[0], len(self._landmarks)
        count = self.n_components or n_landmarks
        if self.n_components is None and _MOST_LANDMARK_COMPONENTS < n_landmarks < n_rows:
            count = _MOST_LANDMARK_COMPONENTS
            message = f"Looked for the leading {count} components only, as the table is large."
            self.notes_.append(Note("components-capped", message, "-k"))
        among_landmarks = self._kernel_rows(self.X_fit_)(slice(None))
        if is_indefinite(among_landmarks):
            message = (
                "The kernel is indefinite on these rows, so it is no true inner product. "
                "Kept only directions with positive eigenvalues."
            )
            self.notes_.append(Note("indefinite-kernel", message, "--kernel"))
        return fit_axes(
            among_landmarks, self._kernel_rows(X), n_rows, min(count, n_rows), basis=n_landmarks
        )

    def _keep(self, axes: KernelAxes) -> Array:
        """Store the axes, less any zero ones that are not wanted, and return their scores."""
        values = axes.eigenvalues
        if self.remove_zero_eig or self.n_components is None:
            values = values[: max(1, np.count_nonzero(values))]
        scores = axes.scores[:, : len(values)]
        self.eigenvalues_ = values
        self.eigenvectors_ = scores / np.sqrt(np.where(values > 0, values, 1))
        self._offset, self._weights = axes.offset, axes.weights[: len(values)].copy()
        self.notes_ += empty_axes_note(values)
        return np.ascontiguousarray(scores)

    def _fit_inverse(self, scores: Array) -> None:
        ridge = self._kernel(scores, scores) + self.alpha * np.eye(len(scores))
        with input_errors():
            self.dual_coef_ = linalg.solve(
                ridge, self.X_fit_ - self._inverse_origin, assume_a="sym"
            )
        self.X_transformed_fit_ = scores

    @property
    def _inverse_origin(self) -> Any:
        """A linear kernel of centred scores cannot make a constant, so the mean is added to it."""
        return self.X_fit_.mean(axis=0) if self.kernel == "linear" else 0.0

    def _kernel_rows(self, X: Matrix) -> KernelRows:
        if self.kernel == "precomputed":
            return lambda rows: dense(X[rows][:, self._landmarks]).astype(float)
        landmarks = self.X_fit_.astype(float)
        if self.kernel not in ("linear", "rbf") or sparse.issparse(landmarks):
            return lambda rows: self._kernel(X[rows].astype(float), landmarks)
        # These kernels give the same axes about any origin, and a far one would cost digits.
        centre = np.median(landmarks, axis=0)
        landmarks -= centre
        return lambda rows: self._kernel(dense(X[rows]) - centre, landmarks)

    def _kernel(self, left: Matrix, right: Matrix) -> Array:
        named = {"gamma": self.gamma_, "degree": self.degree, "coef0": self.coef0}
        options = (self.kernel_params or {}) if callable(self.kernel) else named
        with np.errstate(over="ignore", invalid="ignore"):
            kernel = pairwise_kernels(left, right, self.kernel, filter_params=True, **options)
        if not np.isfinite(kernel).all():
            raise InputError(
                "The kernel is not finite on these rows. Scale the columns, or change the "
                "kernel's gamma (--gamma) or degree (--degree)."
            )
        return np.asarray(kernel)

    @property
    def _n_features_out(self) -> int:
        return len(self.eigenvalues_)
