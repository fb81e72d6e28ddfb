"""`read`, `reduce`, `compare`, `save` and `load`. Their options are the command line's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from lowdim._api.keywords import FitKeywords, ReadKeywords, ReduceKeywords, checked_call, takes
from lowdim._api.staging import staged
from lowdim._core.options import pick
from lowdim._core.stages import Run
from lowdim._tables.options import ReadOptions
from lowdim._workflow.options import ReduceOptions

if TYPE_CHECKING:
    from lowdim._api.results import ComparisonResult, Result
    from lowdim._core.table import Table


@takes(ReadKeywords)
def read(data: Any, **options: Unpack[ReadKeywords]) -> Table:
    """Read a table as every command does, and say in its `notes` what was decided.

    Args:
        data: A file, folder or glob; `sample:digits`, `sample:cancer` or `sample:wine`; a NumPy
            or SciPy sparse array; or a pandas or Polars frame.
        target, id, drop: Columns by name. Without a header they are `col1`, `col2`, …
        columns: The features, by name, glob such as `Q*` or range such as `1100..1650`.
        carry: Columns to copy into the output.
        category: Columns whose numbers are codes.
        levels: Answers in rising order, as in `"Never,Sometimes,Often"`, to read as 1, 2, 3.
            A list of such texts or lists gives several scales.
        pivot: For a long table, the column that names the features and the one with their values.
        labels: The target or row names, as a file or as one value for each row.
        transpose: Whether the features run down the table and the rows across.
        sheet: A workbook's sheet, by name or counted from 1.
        na: Further spellings of a missing cell, such as `-999`.
        sample: Keep this many rows, drawn at random by `seed`.
        header: Whether there is a header, or the number of its line.
        sep, decimal, encoding: A text file's dialect, where it is not to be detected.

    Returns:
        A table with `X`, `features`, `ids`, `target` and `notes`.
    """
    checked_call(read, data, options)
    from lowdim._tables.read import read_table

    return read_table(data, pick(ReadOptions, options))


@takes(ReduceKeywords)
def reduce(
    data: Any, *, method: str = "pca", k: float | None = None, **options: Unpack[ReduceKeywords]
) -> Result:
    """Read a table, prepare it, reduce it and measure what was kept.

    `data` and the options from `target` to `encoding` are those of `read`. An option of another
    method than `method` is an error.

    Args:
        method: `pca`, `tsne`, `umap`, `corr`, `chi2`, `trees`, `lda`, `pls`, `isomap`, `kpca`
            or `svd`.
        k: The dimensions to keep; for `pca`, a number below 1 is a share of the variance.
        scale: `auto`, `standard`, `minmax`, `log`, `counts`, `none`, or `mixed`, which brings
            category columns in and weighs them as amounts.
        impute: How to fill missing cells: `auto`, `knn`, `median`, `mean` or `zero`.
        encode: Whether to bring category columns in as columns of 0 and 1.
        spectra: Steps that treat each row as a spectrum, as in `"snv,d1"`: `snv`, `msc`, `smooth`,
            `d1` and `d2`, the last three with an optional window, as in `d1:15`.
        most_variable: Keep so many columns: those that vary most for their mean.
        task: `classify` or `regress`, for a numeric target that could be either.
        whiten: For `pca`.
        rotate: For `pca`: `varimax` or `oblimin` turns the components into factors.
        metric: For `pca` and `svd`, what neighbours are measured by; it does not change the fit.
        perplexity, max_iter, exaggeration, pca_dims, metric, search: For `tsne`.
        neighbors, min_dist, pca_dims, metric, search: For `umap`.
        neighbors, metric, landmarks: For `isomap`.
        threshold, corr_method, max_collinearity: For `corr`.
        bins: For `chi2`.
        kernel, gamma, degree, landmarks: For `kpca`.
        clusters: `auto` adds the column `cluster`, with as many clusters as the data supports.
            A number gives that many segments.
        seed: Fixes every random choice.
        jobs: The number of threads, by default one for each core. It never changes the result.
        device: `cuda` runs `tsne` or `pca` on an NVIDIA GPU.
        scheduler: The address of a Dask scheduler, or `local` to start one.

    Returns:
        A result with `reduced`, `model`, `clusters`, `quality`, `notes` and `write`.
    """
    arguments = {"method": method, "k": k, **options}
    run, chosen = Run(checked_call(reduce, data, arguments)), ReduceOptions.of(arguments)
    import polars as pl

    from lowdim._api.results import Result, pandas_index
    from lowdim._workflow.reduce import reduce_source

    frames: list[pl.DataFrame] = []
    record = reduce_source(data, chosen, frames, run)
    index = pandas_index(data, chosen.read, record)
    return Result(record, pl.concat(frames), index, _files(data, options), chosen.jobs)


@takes(FitKeywords)
def compare(
    data: Any,
    *,
    methods: Sequence[Any] | Mapping[str, Any] | None = None,
    k: int | Sequence[int] | None = None,
    group: str | None = None,
    time: str | None = None,
    models: Sequence[Any] | Mapping[str, Any] | None = None,
    pick: str | None = None,
    **options: Unpack[FitKeywords],
) -> ComparisonResult:
    """Find which method, at how few dimensions, keeps what predicts `target`.

    Everything is fitted inside the folds. The options that are not listed here are those of `read`
    and `reduce`.

    Args:
        methods: Method names and scikit-learn transformers, or a mapping that names each. By
            default, the methods that suit the data.
        k: The size or sizes to try. By default, a range that suits each method.
        group: A column whose equal values mark rows that must share a fold.
        time: A column of dates or numbers, or `rows`: train on the past and test on what follows.
            By default that is done if the target follows itself along a date; `none` never does.
        models: What predicts from each reduction: `knn`, `svm` and `trees` for classes, `ols`,
            `ridge` and `trees` for amounts, and scikit-learn predictors; or a mapping that names
            each. By default, those three.
        pick: `METHOD:K` or `METHOD:K:MODEL`, the candidate to fit in place of the recommended one.

    Returns:
        A result with `recommended`, `model`, `candidates`, `baseline`, `chance`, `metric`, `notes`
        and `write`.
    """
    own = {"methods": methods, "k": k, "group": group, "time": time, "models": models, "pick": pick}
    arguments = {**own, **options}
    run = Run(checked_call(compare, data, arguments))
    from lowdim._api.results import ComparisonResult
    from lowdim._workflow.compare import compare_source

    return ComparisonResult(compare_source(data, arguments, run), _files(data, options))


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a result's `model`, or one fitted lowdim estimator, as JSON and arrays.

    A file already at `path` is replaced, but only once the new one is whole.
    """
    from lowdim._api.model import Model
    from lowdim._model.file import write_model

    place = Path(path).expanduser()
    with staged(place.parent, [place.name], force=True) as staging:
        write_model(model._fitted if isinstance(model, Model) else model, staging / place.name)


def load(path: str | PathLike[str]) -> Any:
    """Read the model or the estimator that `save` or a command wrote. No code is run."""
    from lowdim._api.model import Model
    from lowdim._model.file import read_model
    from lowdim._model.model import FittedModel

    content = read_model(Path(path).expanduser())
    return Model(content) if isinstance(content, FittedModel) else content


def _files(data: object, options: ReadKeywords) -> list[object]:
    """The inputs that writing the result must not replace."""
    return [one for one in (data, options.get("labels")) if isinstance(one, str | PathLike)]
