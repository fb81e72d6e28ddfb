"""A method's estimator, after any that lead in to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.types import Array, Matrix, Progress, silent
from lowdim._methods import Method
from lowdim._methods.builtin import PCA, model_methods
from lowdim._methods.options import PCA_DIMS

if TYPE_CHECKING:
    from lowdim._estimators._base import Estimator


def method_of(estimator: object) -> Method | None:
    """The method whose estimator this is; None for any other object."""
    kind = type(estimator)
    for method in model_methods().values():
        # Comparing the names first spares importing every estimator.
        named = str(method.estimator).endswith(f":{kind.__name__}")
        if method.estimator is kind or (named and method.estimator_class() is kind):
            return method
    return None


@dataclass(frozen=True, eq=False)
class Reducer:
    steps: list[Estimator]

    @property
    def estimator(self) -> Estimator:
        return self.steps[-1]

    @property
    def method(self) -> Method:
        method = method_of(self.estimator)
        assert method is not None
        return method

    @property
    def makes_factors(self) -> bool:
        return self.method.makes_factors(self.estimator.get_params(deep=False))

    @property
    def notes(self) -> list[Note]:
        """The automatic choices made in fitting."""
        notes = [self._lead_in_note(step) for step in self.steps[:-1]]
        return notes + [note for step in self.steps for note in step.notes_]

    @property
    def parameters(self) -> dict[str, Any]:
        """As they were settled in fitting."""
        lead_in = {"pca_dims": sum(step.n_components for step in self.steps[:-1])}
        return self.estimator._settled_parameters() | (lead_in if self.method.lead_in else {})

    def fit_transform(
        self, X: Matrix, y: Array | None, names: Sequence[str], progress: Progress = silent
    ) -> Array:
        for step in self.steps[:-1]:
            X = step.fit(X).transform(X)
        return dense(self.estimator._fit_rows(X, y, names, progress))

    def transform(self, X: Matrix) -> Array:
        return dense(self.estimator.transform(self.led_in(X)))

    def led_in(self, X: Matrix) -> Matrix:
        """`X` as the method's own estimator sees it."""
        for step in self.steps[:-1]:
            X = step.transform(X)
        return X

    def linear_axes(self) -> Matrix | None:
        """Prepared columns by dimensions, if the reduction is linear."""
        return self.estimator._linear_axes() if len(self.steps) == 1 else None

    def column_names(self, prepared_names: Sequence[str]) -> list[str]:
        """`pc1`, `pc2`, … or, for a selection, the names of the columns that it keeps."""
        if self.method.kind.selects:
            return [prepared_names[column] for column in self.estimator.get_support(indices=True)]
        prefix = "factor" if self.makes_factors else self.method.column_prefix or self.method.name
        return [f"{prefix}{number + 1}" for number in range(self.estimator._n_features_out)]

    def check_state(self, width: int) -> None:
        if not self.steps:
            raise ValueError("it has no estimator")
        for step in self.steps:
            if step.n_features_in_ != width:
                raise ValueError("its parts disagree about the number of columns")
            width = 0 if step is self.estimator else step._n_features_out

    def _lead_in_note(self, step: Estimator) -> Note:
        name = "PCA" if method_of(step) is PCA else "a truncated SVD"
        message = (
            f"Took {step.n_features_in_:,} columns to {len(step.components_)} by {name} before "
            f"{self.method.title}, which is faster and sheds noise; they keep "
            f"{step.explained_variance_ratio_.sum():.0%} of the variance."
        )
        option = PCA_DIMS.flag if PCA_DIMS in self.method.options else None
        return Note(f"pca-before-{self.method.name}", message, option)
