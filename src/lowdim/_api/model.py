"""The model as a user of the library sees it."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lowdim._blocks.threads import threads
from lowdim._core.errors import InputError, LowdimWarning
from lowdim._core.matrices import dense
from lowdim._core.stages import Run
from lowdim._core.types import Array
from lowdim._core.wording import plural
from lowdim._model.model import FittedModel
from lowdim._model.outcome import PREDICTION, PROBABILITY
from lowdim._tables.options import ReadOptions
from lowdim._tables.read import read_table
from lowdim._tables.roles import Expected
from lowdim._workflow.apply import WARNING_CODES, apply_source
from lowdim._workflow.options import ApplyOptions


class Model:
    """A fitted preparation and reducer, which treats new rows as it did the training rows.

    One from `compare` also predicts the target.
    """

    def __init__(self, fitted: FittedModel) -> None:
        self._fitted = fitted

    @property
    def method(self) -> str:
        """The method's name, as in `lowdim.reduce`."""
        return self._fitted.reducer.method.name

    @property
    def features(self) -> list[str]:
        """The numeric columns that the model reads, in the order that it expects of an array."""
        return list(self._fitted.preparation.features)

    def transform(self, data: Any) -> Array:
        """Reduce a file, an array or a data frame to an array of rows by new dimensions.

        Columns are matched by name, or by position in an array; others are ignored. Rows that are
        unlike the training rows give a `LowdimWarning`.
        """
        frame = self._applied(replace(self._fitted, clusters=None, outcome=None), data)
        return frame[self._fitted.reduced_names].to_numpy(order="c", writable=True)

    def assign(self, data: Any) -> Array:
        """The cluster of each row of `data`, numbered as in the result's column `cluster`."""
        if self._fitted.clusters is None:
            raise InputError('This model has no clusters. Reduce with clusters="auto".')
        return self._applied(self._fitted, data)[self._fitted.cluster_name].to_numpy(writable=True)

    @property
    def classes(self) -> list[Any]:
        """Those that a model from `compare` predicts, in the order of `predict_proba`'s columns."""
        return list(self._fitted.outcome.labels) if self._fitted.outcome else []

    def predict(self, data: Any) -> Array:
        """Each row's class or amount, by a model from `compare`. `data` is as for `transform`."""
        self._check_predicts()
        return self._applied(self._fitted, data)[PREDICTION].to_numpy(writable=True)

    def predict_proba(self, data: Any) -> Array:
        """Rows by `classes`: each one's probability, were all classes equally common."""
        self._check_predicts()
        frame = self._applied(self._fitted, data)
        if frame.columns[-1] == PREDICTION:
            raise InputError(
                "This model has no class probabilities. Of lowdim's own, knn and trees have them: "
                'choose one with pick="METHOD:K:trees".'
            )
        names = [f"{PROBABILITY}{label}" for label in self.classes]
        return frame[names].to_numpy(order="c", writable=True)

    def inverse_transform(self, reduced: Any) -> Array:
        """Rebuild `features`, in their own units, from reduced rows. For pca and svd.

        `reduced` is what `transform` returns, or a table such as `result.reduced`.
        """
        self._fitted.check_invertible()
        scores = dense(read_table(reduced, ReadOptions(), Expected(self._fitted.reduced_names)).X)
        if missing := int(np.count_nonzero(~np.isfinite(scores))):
            raise InputError(
                f"The reduced rows have {plural(missing, 'missing cell')}. Remove those rows."
            )
        with threads():
            return self._fitted.reconstruct(scores)

    def _check_predicts(self) -> None:
        if self._fitted.outcome is None:
            raise InputError("This model only reduces. One that predicts comes from `compare`.")

    @staticmethod
    def _applied(fitted: FittedModel, data: Any) -> pl.DataFrame:
        frames: list[pl.DataFrame] = []
        options = ApplyOptions(fitted.reading.read_options(data, {}))
        for note in apply_source(fitted, data, options, frames, Run()).notes:
            if note.code in WARNING_CODES:
                warnings.warn(note.message, LowdimWarning, stacklevel=3)
        return pl.concat(frames)

    def __repr__(self) -> str:
        features, kept = plural(len(self.features), "feature"), len(self._fitted.reduced_names)
        return f"<Model {self.method}: {features} to {kept:,}>"
