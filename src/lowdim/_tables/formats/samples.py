"""The small data sets that come with scikit-learn."""

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.table import Table

PREFIX = "sample:"
_LOADERS = {"digits": "load_digits", "cancer": "load_breast_cancer", "wine": "load_wine"}


def read_sample(source: str) -> Table:
    """A sample, with its classes as the column `target`."""
    name = source.removeprefix(PREFIX).strip().lower()
    if name not in _LOADERS:
        choices = ", ".join(PREFIX + known for known in _LOADERS)
        raise InputError(f"There is no such sample. Choose from {choices}.")
    from sklearn import datasets

    bunch = getattr(datasets, _LOADERS[name])()
    is_digits = name == "digits"
    return Table(
        X=bunch.data.astype(np.uint8) if is_digits else bunch.data,
        features=[str(feature) for feature in bunch.feature_names],
        other_columns=pl.DataFrame({"target": bunch.target_names[bunch.target]}),
        target_name="target",
        image_shape=(8, 8) if is_digits else None,
    )
