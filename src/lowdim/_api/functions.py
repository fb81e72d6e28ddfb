"""`read`, `reduce`, `compare`, `save` and `load`. Their options are the command line's."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from lowdim._prepare.options import Impute, Scale, Task
from lowdim._tables.options import ReadOptions
from lowdim._workflow.options import (
    DEFAULT_SEED,
    CorrMethod,
    Device,
    Kernel,
    Method,
    Metric,
    ReduceOptions,
    Search,
    pick,
)
from lowdim._workflow.stages import Run
from lowdim._workflow.staging import RowsFile, staged

if TYPE_CHECKING:
    from lowdim._api.results import ComparisonResult, Result
    from lowdim._core.table import Table


def read(
    data: Any,
    *,
    target: str | None = None,
    id: str | None = None,
    drop: str | Sequence[str] = (),
    labels: Any = None,
    transpose: bool = False,
    sheet: str | int | None = None,
    na: str | float | Sequence[str | float] = (),
    sample: int | None = None,
    header: bool | int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    seed: int = DEFAULT_SEED,
) -> Table:
    """Read a table as every command does, and say in its `notes` what was decided.

    Args:
        data: A file, folder or glob; `sample:digits`, `sample:cancer` or `sample:wine`; a NumPy
            or SciPy sparse array; or a pandas or Polars frame.
        target, id, drop: Columns by name. Without a header they are `col1`, `col2`, …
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
    options = pick(ReadOptions, locals())
    from lowdim._tables.read import read_table

    return read_table(data, options)


def reduce(
    data: Any,
    *,
    method: Method = "pca",
    k: float | None = None,
    target: str | None = None,
    id: str | None = None,
    drop: str | Sequence[str] = (),
    labels: Any = None,
    transpose: bool = False,
    sheet: str | int | None = None,
    na: str | float | Sequence[str | float] = (),
    sample: int | None = None,
    header: bool | int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    scale: Scale = "auto",
    impute: Impute = "auto",
    encode: bool = False,
    task: Task | None = None,
    whiten: bool | None = None,
    perplexity: float | None = None,
    max_iter: int | None = None,
    exaggeration: float | None = None,
    pca_dims: int | None = None,
    metric: Metric | None = None,
    search: Search | None = None,
    neighbors: int | None = None,
    threshold: float | tuple[float, float] | None = None,
    corr_method: CorrMethod | None = None,
    max_collinearity: float | None = None,
    bins: int | None = None,
    kernel: Kernel | None = None,
    gamma: float | None = None,
    degree: int | None = None,
    landmarks: int | None = None,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    device: Device = "cpu",
    scheduler: str | None = None,
) -> Result:
    """Read a table, prepare it, reduce it and measure what was kept.

    `data` and the options from `target` to `encoding` are those of `read`. An option of another
    method than `method` is an error.

    Args:
        method: `pca`, `tsne`, `corr`, `chi2`, `lda`, `isomap`, `kpca` or `svd`.
        k: The dimensions to keep; for `pca`, a number below 1 is a share of the variance.
        scale: `auto`, `standard`, `minmax`, `log`, `counts` or `none`.
        impute: How to fill missing cells: `auto`, `knn`, `median`, `mean` or `zero`.
        encode: Whether to bring category columns in as columns of 0 and 1.
        task: `classify` or `regress`, for a numeric target that could be either.
        whiten: For `pca`.
        perplexity, max_iter, exaggeration, pca_dims, metric, search: For `tsne`.
        neighbors, metric, landmarks: For `isomap`.
        threshold, corr_method, max_collinearity: For `corr`.
        bins: For `chi2`.
        kernel, gamma, degree, landmarks: For `kpca`.
        seed: Fixes every random choice.
        jobs: The number of threads, by default one for each core. It never changes the result.
        device: `cuda` runs `tsne` or `pca` on an NVIDIA GPU.
        scheduler: The address of a Dask scheduler, or `local` to start one.

    Returns:
        A result with `reduced`, `model`, `quality`, `notes` and `write`.
    """
    arguments = dict(locals())
    options = ReduceOptions.of(arguments)
    import polars as pl

    from lowdim._api.model import Model
    from lowdim._api.results import Result, pandas_index
    from lowdim._workflow.model import labelled_frame
    from lowdim._workflow.reduce import reduce_source

    with TemporaryDirectory(prefix="lowdim-") as scratch:
        streamed = RowsFile(Path(scratch, "reduced.parquet"), "parquet", allows_parts=False)
        record, fitted = reduce_source(data, options, streamed, Run(_call(reduce, arguments)))
        if streamed.path.exists():
            frame = pl.read_parquet(streamed.path, glob=False)
        else:
            frame = labelled_frame(record.table, record.reduced, record.reduced_names)
    index = pandas_index(data, options.read, record)
    return Result(record, Model(fitted), frame, index, _files(data, labels))


def compare(
    data: Any,
    *,
    methods: Sequence[Any] | Mapping[str, Any] | None = None,
    k: int | Sequence[int] | None = None,
    group: str | None = None,
    target: str | None = None,
    id: str | None = None,
    drop: str | Sequence[str] = (),
    labels: Any = None,
    transpose: bool = False,
    sheet: str | int | None = None,
    na: str | float | Sequence[str | float] = (),
    sample: int | None = None,
    header: bool | int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    scale: Scale = "auto",
    impute: Impute = "auto",
    encode: bool = False,
    task: Task | None = None,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
) -> ComparisonResult:
    """Find which method, at how few dimensions, keeps what predicts `target`.

    Everything is fitted inside the folds. The options that are not listed here are those of `read`
    and `reduce`.

    Args:
        methods: Method names and scikit-learn transformers, or a mapping that names each. By
            default, the methods that suit the data.
        k: The size or sizes to try. By default, a ladder.
        group: A column whose equal values mark rows that must share a fold.

    Returns:
        A result with `recommended`, `candidates`, `baseline`, `chance`, `metric`, `notes` and
        `write`.
    """
    arguments = dict(locals())
    from lowdim._api.results import ComparisonResult
    from lowdim._workflow.compare_source import compare_source

    record = compare_source(data, arguments, Run(_call(compare, arguments)))
    return ComparisonResult(record, _files(data, labels))


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a result's `model`, or one fitted lowdim estimator, as JSON and arrays.

    A file already at `path` is replaced, but only once the new one is whole.
    """
    from lowdim._api.model import Model
    from lowdim._workflow.model_file import write_model

    place = Path(path).expanduser()
    with staged(place.parent, [place.name], force=True) as staging:
        write_model(model._fitted if isinstance(model, Model) else model, staging / place.name)


def load(path: str | PathLike[str]) -> Any:
    """Read the model or the estimator that `save` or `lowdim reduce` wrote. No code is run."""
    from lowdim._api.model import Model
    from lowdim._workflow.model import FittedModel
    from lowdim._workflow.model_file import read_model

    content = read_model(Path(path).expanduser())
    return Model(content) if isinstance(content, FittedModel) else content


def _files(*sources: Any) -> list[Any]:
    return [source for source in sources if isinstance(source, str | PathLike)]


def _call(function: Callable[..., Any], arguments: dict[str, Any]) -> str:
    """The call that repeats a run. An array or an object stands under its argument's name."""
    defaults = function.__kwdefaults__ or {}
    texts = {name: _as_source(name, value) for name, value in arguments.items()}
    given = [f"{name}={texts[name]}" for name in defaults if texts[name] != repr(defaults[name])]
    return f"lowdim.{function.__name__}({', '.join([texts['data'], *given])})"


def _as_source(name: str, value: Any) -> str:
    if isinstance(value, PathLike):
        return repr(str(value))
    items = value if isinstance(value, list | tuple) else [value]
    plain = len(items) <= 50 and all(isinstance(item, str | int | float | None) for item in items)
    return repr(value) if plain else name
