"""Stand-ins for reductions that are none of lowdim's methods, so that a model can hold them."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array

from lowdim._core.matrices import dense
from lowdim._core.state import Saved, State
from lowdim._core.types import Array, Matrix
from lowdim._estimators._base import FLOATS, Embedder
from lowdim._estimators._selector import Selector

_LINEAR_STATE = ("components_", "scalings_", "x_rotations_", "scale_")
# Finding a transformer's axes takes a row for each column.
_MOST_PROBED_COLUMNS = 50_000
_PROBE_CELLS = 4_000_000
_SPANNED_ROWS = 500


class KeptColumns(Selector):
    """All the columns, or those that a user's selector kept."""

    _state: ClassVar[State] = {"support_": Saved("columns", "b")}

    @classmethod
    def of(cls, support: Array) -> Self:
        kept = cls()
        kept.support_, kept.n_features_in_, kept.notes_ = support, len(support), []
        return kept


class Transformed(Embedder):
    """A user's transformer: as `X @ axes_ + offset_` where that holds, which a file can hold."""

    _state: ClassVar[State] = {"axes_": Saved("columns dims"), "offset_": Saved("dims")}
    axes_: Array | None = None
    offset_: Array
    transformer_: Any = None

    @classmethod
    def of(cls, transformer: Any, X: Matrix, reduced: Matrix) -> Self:
        """From a transformer that made `reduced` of `X`."""
        stand_in = cls()
        stand_in.n_features_in_, stand_in.offset_ = X.shape[1], np.zeros(reduced.shape[1])
        if affine := _affine(transformer, X, reduced):
            stand_in.axes_, stand_in.offset_ = affine
        else:
            stand_in.transformer_ = transformer
        return stand_in

    def transform(self, X: Matrix) -> Matrix:
        if self.axes_ is None:
            return checked_output(self.transformer_.transform(X.copy()))
        return np.asarray(X @ self.axes_ + self.offset_)

    @property
    def foreign(self) -> str | None:
        """The transformer's name, if it is needed and so cannot be saved."""
        return None if self.transformer_ is None else type(self.transformer_).__name__

    @property
    def _n_features_out(self) -> int:
        return len(self.offset_)

    def _linear_axes(self) -> Matrix | None:
        return self.axes_


def checked_output(reduced: Any) -> Matrix:
    """What a transformer gave, as a finite matrix. PLS gives the target's scores too."""
    reduced = reduced[0] if isinstance(reduced, tuple) else reduced
    rows = check_array(reduced, accept_sparse="csr", dtype=FLOATS)
    return sparse.csr_array(rows) if sparse.issparse(rows) else rows


def _affine(transformer: Any, X: Matrix, reduced: Matrix) -> tuple[Array, Array] | None:
    """Step along each column in turn, and see whether those slopes give `reduced`."""
    width = X.shape[1]
    last = transformer[-1] if isinstance(transformer, Pipeline) else transformer
    may_be_linear = any(hasattr(last, name) for name in _LINEAR_STATE)
    if not may_be_linear or width > _MOST_PROBED_COLUMNS or sparse.issparse(reduced):
        return None

    def placed(rows: Array) -> Array:
        given = sparse.csr_array(rows) if sparse.issparse(X) else rows.copy()
        return dense(checked_output(transformer.transform(given)))

    rows = dense(X[: min(_SPANNED_ROWS, _PROBE_CELLS // width)]).astype(np.float64)
    steps, size, slopes = np.ptp(rows, axis=0), _PROBE_CELLS // width, []
    steps[steps == 0] = 1
    for start in range(0, width, size):
        moves = np.eye(min(size, width - start), width, start) * steps
        slopes.append(placed(rows[0] + moves) - placed(rows[:1]))
    axes = np.vstack(slopes) / steps[:, None]
    offset = (reduced - X @ axes).mean(axis=0)
    agrees = np.abs(X @ axes + offset - reduced) <= 1e-4 * reduced.std(axis=0) + 1e-12
    return (axes, offset) if agrees.all() else None
