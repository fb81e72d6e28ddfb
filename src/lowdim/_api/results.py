"""What `reduce` and `compare` return: thin views of a record, which write and display it."""

from __future__ import annotations

import sys
import warnings
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from lowdim._api.annotate import annotate
from lowdim._api.folder import ResultFolder, result_folder
from lowdim._api.model import Model
from lowdim._compare.record import Candidate, Comparison
from lowdim._core.errors import LowdimWarning
from lowdim._core.notes import Note
from lowdim._core.options import FigureFormat
from lowdim._core.stages import Run
from lowdim._findings.cluster_output import cluster_table
from lowdim._findings.record import Reduction
from lowdim._tables.options import ReadOptions
from lowdim._workflow.assess import with_noise_test
from lowdim._workflow.options import Format


class _Shown:
    """Prints as its headline, and shows its report in a notebook."""

    _record: Reduction | Comparison

    @property
    def notes(self) -> list[Note]:
        """What lowdim decided: each a `code`, a `message` and the `option` that overrides it."""
        return list(self._record.notes)

    @property
    def _tested_record(self) -> Reduction | Comparison:
        """The record with its slow test against noise, which `repr` does not wait for."""
        return self._record

    def __repr__(self) -> str:
        return "\n".join(self._record.headline())

    def __str__(self) -> str:
        return "\n".join(self._tested_record.headline())

    def _repr_html_(self) -> str:
        from lowdim._report.page import notebook_html

        return notebook_html(self._tested_record)


class Result(_Shown):
    """A reduction: the smaller table, the model that made it, and how good it is."""

    _record: Reduction

    def __init__(
        self,
        record: Reduction,
        frame: pl.DataFrame,
        index: Any,
        inputs: list[object],
        jobs: int | None,
    ) -> None:
        self._record = record
        self._model = Model(record.model)
        self._frame = frame
        self._pandas_index = index
        self._inputs = inputs
        self._jobs = jobs

    @cached_property
    def reduced(self) -> Any:
        """The columns of reduced.csv: a pandas frame for pandas input, otherwise a Polars one."""
        if self._pandas_index is None:
            return self._frame.clone()
        # pandas refuses to group, sort or merge by a name that both index and column bear.
        names = [None if name in self._frame else name for name in self._pandas_index.names]
        return _as_pandas(self._frame, self._pandas_index.set_names(names))

    @property
    def model(self) -> Model:
        """Reduces new rows in the same way."""
        return self._model

    @property
    def clusters(self) -> Any:
        """The columns of clusters.csv, in a frame like `reduced`. None without `clusters=`."""
        if not (self._record.model.clusters and self._record.clusters):
            return None
        table = cluster_table(self._record.clusters)
        return table if self._pandas_index is None else _as_pandas(table)

    @property
    def quality(self) -> dict[str, float]:
        """The measures of `lowdim.quality` by name, and `variance_kept` or `kl_divergence`."""
        return dict(self._record.scores)

    def annotate(self, adata: Any) -> None:
        """Write the result into an AnnData, where scanpy's plots look for it.

        The new dimensions become `obsm["X_pca"]`, `obsm["X_tsne"]` and so on, and any clusters
        `obs["cluster"]`, in place of what was there. Cells are matched by `obs_names`. Those that
        were not reduced, as after `sample=`, get NaN, with a warning.
        """
        annotate(adata, self._record, self._frame)

    def write(
        self,
        directory: str | PathLike[str] = "lowdim-out",
        *,
        format: Format = "csv",
        report: bool = True,
        force: bool = False,
        figures: FigureFormat | None = None,
    ) -> None:
        """Write the reduced table, model.lowdim, summary.json and report.html: all or none.

        An earlier result in `directory` is replaced only with `force`. `figures` adds the map and
        the main charts as "pdf", "svg" or "png" files.
        """
        place = Path(directory).expanduser()
        clusters = self._record.model.clusters is not None
        with result_folder(
            place,
            format,
            report=report,
            force=force,
            inputs=self._inputs,
            clusters=clusters,
            figures=figures,
        ) as folder:
            record = self._tested_record if report else self._record
            folder.rows_file.write(iter([self._frame]), record.model.written_names)
            folder.write_reduction(record, Run())
        _warn_of(folder)

    @cached_property
    def _tested_record(self) -> Reduction:
        self._record = with_noise_test(self._record, self._jobs)
        return self._record


class ComparisonResult(_Shown):
    """Methods and sizes, scored on held-out rows.

    Each candidate has a `method`, a size `k`, the `model` that scored it, a `score` and `score_sd`.
    """

    _record: Comparison

    def __init__(self, record: Comparison, inputs: list[object]) -> None:
        self._record = record
        self._inputs = inputs

    @property
    def recommended(self) -> Candidate | None:
        """The smallest candidate within a standard error of the best; None if none beats chance."""
        return self._record.recommended

    @property
    def candidates(self) -> list[Candidate]:
        """Every method at every size."""
        return list(self._record.candidates)

    @property
    def baseline(self) -> Candidate:
        """The best score with all features."""
        return self._record.baseline

    @property
    def baselines(self) -> list[Candidate]:
        """All features with each model."""
        return list(self._record.baselines)

    @property
    def model(self) -> Model | None:
        """The picked or else the recommended candidate, fitted on all rows; None without either."""
        return None if self._record.model is None else Model(self._record.model)

    @property
    def chance(self) -> Candidate:
        """The score with no features."""
        return self._record.chance

    @property
    def metric(self) -> str:
        """What the scores are: balanced accuracy, or R²."""
        return self._record.metric

    def write(
        self,
        directory: str | PathLike[str] = "lowdim-out",
        *,
        report: bool = True,
        force: bool = False,
        figures: FigureFormat | None = None,
    ) -> None:
        """Write summary.json, report.html and, if there is a model, model.lowdim: all or none.

        An earlier result in `directory` is replaced only with `force`. `figures` adds the map and
        the main charts as "pdf", "svg" or "png" files.
        """
        place = Path(directory).expanduser()
        with result_folder(
            place, None, report=report, force=force, inputs=self._inputs, figures=figures
        ) as folder:
            folder.write_comparison(self._record, Run())
        _warn_of(folder)


def _as_pandas(frame: pl.DataFrame, index: Any = None) -> Any:
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in frame}, index=index)


def _warn_of(folder: ResultFolder) -> None:
    for note in folder.warnings:
        warnings.warn(note.message, LowdimWarning, stacklevel=3)


def pandas_index(data: Any, read: ReadOptions, record: Reduction) -> Any:
    """The labels that a pandas frame gave the rows that were reduced; None for other `data`."""
    pd = sys.modules.get("pandas")
    if pd is None or not isinstance(data, pd.DataFrame):
        return None
    # The rows of a reshaped table are not the frame's.
    if read.reshapes:
        ids = record.table.ids
        return pd.RangeIndex(record.total_rows) if ids is None else pd.Index(ids)
    return data.index[record.table.places]
