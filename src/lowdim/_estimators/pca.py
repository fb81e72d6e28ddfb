"""Principal component analysis."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.validation import check_is_fitted

from lowdim._blocks.collections import is_dask
from lowdim._blocks.cuda import unsupported
from lowdim._blocks.threads import threads
from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.state import Saved, State
from lowdim._core.types import Array, Matrix, Progress
from lowdim._core.wording import percent
from lowdim._estimators import _parameters as allow
from lowdim._estimators._base import (
    UNSCANNED,
    Precision,
    check_parameters,
    new_rows,
    precision_of,
    solver_seed,
    training_rows,
)
from lowdim._estimators._from_moments import dask_summary
from lowdim._estimators._linear import PrincipalProjection, check_count, shares_of
from lowdim._estimators._rotation import rotate
from lowdim._linalg.counts import CappedShare
from lowdim._linalg.cuda import moments_on_gpu, principal_axes_on_gpu
from lowdim._linalg.minka import likeliest_dimension
from lowdim._linalg.moments import Moments, column_scatter
from lowdim._linalg.principal import (
    PrincipalAxes,
    all_squares,
    axes_of_moments,
    is_narrow,
    principal_axes,
)

# Components past the kept ones are found only within these limits of work and of count.
_SCREE_WORK, _SCREE_LENGTH = 1e10, 1500
# With more rows and columns than this, most of the axes take minutes to find and to write.
_LARGE_SIDE, _DEFAULT_CAP = 3500, 300
# A copy of the rows may stand in for their moments if it is at most so many times their size.
_COPY_ALLOWANCE = 2


class PCA(PrincipalProjection):
    """Exact principal component analysis of dense, sparse and Dask input.

    Parameters
    ----------
    n_components : int, float, "mle" or None
        A count, a share of the variance between 0 and 1, Minka's estimate, or all.
    whiten : bool
        Scale each component's scores to unit variance. One with no variance scores zero.
    rotate : "varimax", "oblimin" or None
        Make `transform` give rotated factors of unit variance. With "oblimin" they may correlate.
    random_state : int, RandomState or None
        Starts the iteration used for very large input. It moves results only in their last digits.
    device : "cpu" or "cuda"
        Where the axes are computed. "cuda" has not yet run on a GPU; see docs/gpu.md.
    copy, svd_solver, tol, iterated_power, n_oversamples, power_iteration_normalizer
        Taken so that code written for scikit-learn runs unchanged. They have no effect: X is never
        overwritten, and the shape of X chooses among solvers that all run to convergence.

    Attributes
    ----------
    components_, explained_variance_, explained_variance_ratio_, singular_values_, mean_,
    noise_variance_, n_components_, n_samples_
        As in scikit-learn. `mean_` is always float64, as a large mean needs those digits.
    rotation_ : array of (components, factors)
        Only with `rotate`: whitened scores times this are the factors. The rest stay unrotated.
    notes_ : list of Note
        What was decided for you.
    """

    _allowed: ClassVar[allow.Allowed] = {
        "n_components": [allow.whole(0), allow.between(0, 1), allow.one_of("mle"), allow.NONE],
        "copy": [allow.BOOLEAN],
        "whiten": [allow.BOOLEAN],
        "svd_solver": [allow.one_of("auto", "full", "covariance_eigh", "arpack", "randomized")],
        "tol": [allow.number(0)],
        "iterated_power": [allow.one_of("auto"), allow.whole(0)],
        "n_oversamples": [allow.whole(1)],
        "power_iteration_normalizer": [allow.one_of("auto", "QR", "LU", "none")],
        "random_state": [allow.SEED],
        "device": [allow.DEVICE],
        "rotate": [allow.one_of("varimax", "oblimin"), allow.NONE],
    }
    _state: ClassVar[State] = {
        **PrincipalProjection._state,
        "mean_": Saved("columns"),
        "noise_variance_": Saved(least=0),
        "n_samples_": Saved(kinds="iu"),
        "n_components_": Saved(kinds="iu", counts="dims"),
        "_flat_count": Saved(kinds="iu", least=0),
        "rotation_": Saved("dims dims", optional=True),
    }

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
        device: str = "cpu",
        rotate: str | None = None,
    ) -> None:
        self.n_components = n_components
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.device = device
        self.rotate = rotate

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the principal axes of X."""
        check_parameters(self)
        if is_dask(X):
            return self._fit_moments(*dask_summary(self, X))
        X = training_rows(self, X, ensure_min_samples=2, **UNSCANNED)
        # `partial_fit` may follow, and will need the moments or the rows to form them from.
        may_copy = not sparse.issparse(X) and X.nbytes <= _COPY_ALLOWANCE * 8 * X.shape[1] ** 2
        self._solve(X, form_moments=not may_copy)
        if self._cache_moments is None and is_narrow(X):
            self._cache_rows: Array | None = X.copy(order="K")
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add a batch of rows. The result is that of `fit` on all the batches together.

        It can follow `fit` on tall input of up to 4,096 dense or 1,500 sparse columns. For that,
        `fit` keeps the covariance or, where it iterates, a copy of the rows of at most twice that
        size.
        """
        check_parameters(self)
        fitted = hasattr(self, "components_")
        seen = self._seen_moments()
        if fitted and seen is None:
            raise InputError(
                "This PCA was loaded from a file, or fitted on very wide rows or by `reduce`, and "
                "holds no moments to add to. Call partial_fit on a new PCA, from the first "
                "batch on."
            )
        X = training_rows(self, X, reset=not fitted, **UNSCANNED)
        batch = moments_on_gpu(X) if self.device == "cuda" else Moments.of(X)
        moments = batch if seen is None else seen.merge(batch)
        # More rows may come, so a count need not wait for as many rows as components.
        rows = max(moments.count, X.shape[1]) if self._keeps_count else moments.count
        found = axes_of_moments(moments, self._keep(rows, X.shape[1]), seed=solver_seed(self))
        return self._adopt(found, precision_of(self.components_ if fitted else X))

    def inverse_transform(self, X: Any) -> Array:
        """The rows in their original columns, without what the dropped components held."""
        scores = self._scores(X)
        if self.rotate:
            scores = scores @ np.linalg.inv(self.rotation_).astype(scores.dtype)
        if self.whiten or self.rotate:
            scores = scores * self._deviations
        with threads():
            rows: Array = scores @ self.components_
        rows += self.mean_
        return rows

    def get_covariance(self) -> Array:
        """The covariance of the probabilistic PCA model: the components plus even noise."""
        check_is_fitted(self)
        axes = self.components_.astype(float)
        signal = np.maximum(self.explained_variance_ - self.noise_variance_, 0)
        return np.asarray((axes.T * signal) @ axes + self.noise_variance_ * np.eye(axes.shape[1]))

    def get_precision(self) -> Array:
        """The inverse of `get_covariance`."""
        return np.asarray(linalg.pinvh(self.get_covariance()))

    def score_samples(self, X: Any) -> Array:
        """Each row's log-likelihood under the probabilistic PCA model.

        It is −inf if the training rows left some direction without variance, as wide ones do when
        all components are kept. `whiten` does not change it, though it does in scikit-learn.
        """
        centred = dense(new_rows(self, X)) - self.mean_
        # The noise is a difference of sums, and so is known only to their rounding.
        has_noise = self.noise_variance_ > 1e-14 * self.explained_variance_.sum()
        if self.n_components_ - self._flat_count < centred.shape[1] and not has_noise:
            return np.full(len(centred), -np.inf)
        distances = np.einsum("ij,ij->i", centred @ self.get_precision(), centred)
        log_volume = np.linalg.slogdet(2 * np.pi * self.get_covariance()).logabsdet
        return np.asarray(-(distances + log_volume) / 2)

    def score(self, X: Any, y: Any = None) -> float:
        """The rows' mean log-likelihood."""
        return float(self.score_samples(X).mean())

    def _fit_rows(
        self, X: Matrix, y: Array | None, names: Sequence[str], progress: Progress
    ) -> Matrix:
        """No batch will follow, so the moments are wanted only for the scree."""
        check_parameters(self)
        rows = training_rows(self, X, ensure_min_samples=2, **UNSCANNED)
        return dense(self._solve(rows, form_moments=rows.shape[1] <= _SCREE_LENGTH).transform(X))

    def _solve(self, X: Matrix, *, form_moments: bool) -> Self:
        keep, seed = self._keep(*X.shape), solver_seed(self)
        if self.device == "cuda":
            found = principal_axes_on_gpu(X, keep, seed=seed)
        else:
            found = principal_axes(X, keep, seed=seed, form_moments=form_moments)
        return self._adopt(found, precision_of(X))

    def _seen_moments(self) -> Moments | None:
        """The moments of the rows fitted so far, if they or the rows were kept."""
        rows = getattr(self, "_cache_rows", None)
        return getattr(self, "_cache_moments", None) if rows is None else Moments.of(rows)

    def _fit_moments(
        self, moments: Moments, precision: Precision, names: Sequence[str] = ()
    ) -> Self:
        if self.device == "cuda":
            raise unsupported("PCA of Dask collections or of tables that are read in pieces")
        if moments.count < 2:
            raise InputError(f"PCA needs at least 2 rows, and found {moments.count}.")
        self.n_features_in_ = len(moments.mean)
        keep = self._keep(moments.count, self.n_features_in_)
        return self._adopt(axes_of_moments(moments, keep, seed=solver_seed(self)), precision)

    def _keep(self, n_rows: int, n_columns: int) -> int | float:
        """The count, or the share of variance, to ask of the solver."""
        wanted: Any = self.n_components
        if wanted == "mle" and n_rows < n_columns:
            raise InputError('n_components="mle" needs as many rows as columns. Give a count.')
        if wanted is None or wanted == "mle":
            return min(n_rows, n_columns)
        if not self._keeps_count:
            is_capped = not self._size_was_given and min(n_rows, n_columns) > _LARGE_SIDE
            return CappedShare(wanted, _DEFAULT_CAP) if is_capped else float(wanted)
        if wanted == 0:
            raise InputError("Cannot keep 0 components. Set n_components (-k) to 1 or more.")
        check_count(wanted, n_rows, n_columns)
        return int(wanted)

    def _adopt(self, found: PrincipalAxes, precision: Precision) -> Self:
        if self.n_components == "mle":
            count = likeliest_dimension(found.variances, found.count)
            found = replace(found, axes=found.axes[:count], squares=found.squares[:count])
        self.n_samples_, self.n_components_ = found.count, len(found.axes)
        self.mean_ = found.mean
        self.components_ = found.axes.astype(precision)
        self.explained_variance_ = found.variances
        self.explained_variance_ratio_ = shares_of(found.squares, found.total_squares)
        self.singular_values_ = np.sqrt(found.squares)
        dropped = min(found.count, len(found.mean)) - self.n_components_
        lost = max(found.total_squares - float(found.squares.sum()), 0) / max(found.count - 1, 1)
        self.noise_variance_ = lost / dropped if dropped > 0 else 0.0
        self._flat_count = found.count_flat()
        self.notes_ = [_flat_note(self._flat_count, self.n_components_)] if self._flat_count else []
        keep = None if self._size_was_given else self._keep(found.count, len(found.mean))
        if isinstance(keep, CappedShare) and (kept := self.explained_variance_ratio_.sum()) < keep:
            self.notes_.append(_capped_note(keep, kept))
        self._cache_moments, self._cache_rows = found.moments, None
        self.__dict__.pop("rotation_", None)
        if self.rotate:
            loadings = found.axes.T * np.sqrt(found.variances)
            self.rotation_, notes = rotate(loadings, self.rotate, self._flat_count)
            self.notes_ += notes
        return self

    def _check_state(self) -> None:
        super()._check_state()
        if self.rotate and np.linalg.matrix_rank(self.rotation_) < self.n_components_:
            raise ValueError("its rotation cannot be undone")

    def _column_deviations(self, X: Matrix) -> Array:
        """Among the training rows: `X`, unless that is a sample of them."""
        moments = self._seen_moments()
        squares = column_scatter(X)[1] if moments is None else moments.scatter.diagonal()
        return np.asarray(np.sqrt(np.maximum(squares, 0) / max(self.n_samples_ - 1, 1)))

    def _variance_shares(self, X: Matrix) -> Array:
        """The kept components' shares, then all the others' where that is cheap."""
        shares, (short, long) = super()._variance_shares(X), sorted(X.shape)
        if not (shares.any() and len(shares) < short <= _SCREE_LENGTH):
            return shares
        if (moments := self._seen_moments()) is not None:
            squares = np.maximum(np.linalg.eigvalsh(moments.scatter)[::-1], 0)
        elif long * short**2 <= _SCREE_WORK:
            squares = all_squares(X, self.mean_)
        else:
            return shares
        return np.concatenate([shares, squares[len(shares) :] / squares.sum()])

    def _projection(self) -> tuple[Array, Array]:
        if not (self.whiten or self.rotate):
            return self.mean_, self.components_
        axes = np.zeros_like(self.components_)
        varying = slice(self.n_components_ - self._flat_count)
        axes[varying] = self.components_[varying] / self._deviations[varying, None]
        return self.mean_, (self.rotation_.T @ axes).astype(axes.dtype) if self.rotate else axes

    @property
    def _deviations(self) -> Array:
        return np.asarray(np.sqrt(self.explained_variance_), self.components_.dtype)

    @property
    def _keeps_count(self) -> bool:
        return isinstance(self.n_components, Integral)


def _flat_note(flat: int, kept: int) -> Note:
    cause = f"the rows span only {kept - flat:,} dimensions"
    message = f"{flat:,} of the {kept:,} components carry no variance: {cause}."
    return Note("flat-components", message, "-k")


def _capped_note(share: CappedShare, kept: float) -> Note:
    message = (
        f"Kept {share.cap} components, which hold {percent(kept)} of the variance: the usual "
        f"{percent(share)} can take minutes on a table this large. To wait, give -k {share:g}."
    )
    return Note("fewer-components", message, "-k")
