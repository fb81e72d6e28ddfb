"""Every option of the command line, declared once. Each takes the name it has in the library."""

from pathlib import Path
from typing import Any, get_args

import click

from lowdim._prepare.options import Impute, Scale, Task
from lowdim._workflow.options import (
    DEFAULT_SEED,
    CorrMethod,
    Device,
    Format,
    Kernel,
    Method,
    Metric,
    Search,
)

_YES_NO = {"yes": True, "true": True, "no": False, "false": False, "none": False}


def _value(flags: str, metavar: str, help: str, type: Any = str, **more: Any) -> click.Option:
    return click.Option(flags.split(), metavar=metavar, help=help, type=type, **more)


def _choice(flags: str, metavar: str, help: str, choices: Any) -> click.Option:
    return _value(flags, metavar, help, click.Choice(get_args(choices), case_sensitive=False))


def _flag(flags: str, help: str) -> click.Option:
    return click.Option(flags.split(), is_flag=True, default=None, help=help)


def _header(text: str) -> bool | int:
    if text.lower() in _YES_NO:
        return _YES_NO[text.lower()]
    if not text.isdecimal() or not int(text):
        raise click.BadParameter(f"{text!r} is not yes, no or the number of a line from 1.")
    return int(text)


def _threshold(text: str) -> float | tuple[float, float]:
    try:
        if "," not in text:
            return float(text)
        negative, positive = text.split(",")
        return float(negative), float(positive)
    except ValueError:
        raise click.BadParameter(
            f"{text!r} is not a number like 0.5, or two like -0.4,0.6."
        ) from None


def _names(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    return [part.strip() for value in values for part in value.split(",")] or None


def _sizes(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    sizes = _names(context, option, values)
    if sizes and not all(size.isdecimal() for size in sizes):
        raise click.BadParameter(f"{','.join(values)!r} is not whole numbers like 2,5,10.")
    return sizes and [int(size) for size in sizes]


INPUT = click.Argument(["source"], metavar="INPUT")
MODEL = click.Argument(["model"], metavar="MODEL", type=Path)

METHOD = _choice(
    "-m --method", "METHOD", "pca (default), tsne, corr, chi2, lda, isomap, kpca or svd.", Method
)
K = _value(
    "-k",
    "N|SHARE",
    "Dimensions to keep; 2 for a map. For pca, below 1 is a share of the variance (0.9).",
    float,
)
METHODS = _value(
    "-m --method methods",
    "METHODS",
    "Methods to try, as in pca,corr. By default, those that suit the data.",
    multiple=True,
    callback=_names,
)
SIZES = _value(
    "-k",
    "SIZES",
    "Sizes to try, as in 2,5,10. By default, a ladder.",
    multiple=True,
    callback=_sizes,
)
RECONSTRUCT = _flag("--reconstruct", "Write the denoised table in its own units (pca, svd).")
JSON = _flag("--json", "Print one JSON object.")

ROLES = [
    _value("--target", "COL", "The column to colour by or to predict."),
    _value("--id", "COL", "The column that names the rows, or none."),
    _value("--labels", "FILE", "The target or row names from an IDX, .npy or one-column file."),
]
DROP = _value("--drop", "COL", "A column to leave out. Repeatable.", multiple=True)
GROUP = _value("--group", "COL", "Keep rows with the same value here in one fold.")

TRANSPOSE = _flag("--transpose", "Features run down the file, and rows across.")
TRANSPOSE_AGAIN = _flag(
    "--transpose/--no-transpose", "Whether features run down the file. By default, as in training."
)
READING = [
    _value("--sheet", "NAME", "A workbook's sheet, by name or number."),
    _value("--na", "VALUE", "A value that means missing, such as -999. Repeatable.", multiple=True),
    _value("--sample", "N", "Use this many rows, drawn at random.", int),
    _value("--header", "yes|no|LINE", "Whether there is a header, or its line number.", _header),
    _value("--sep", "CHAR", "The separator between cells."),
    _value("--decimal", "CHAR", "The decimal mark: . or ,"),
    _value("--encoding", "NAME", "The text encoding, such as cp1252."),
]

PREPARING = [
    _choice("--scale", "HOW", "auto (default), standard, minmax, log, counts or none.", Scale),
    _choice("--impute", "HOW", "Fill cells by auto (default), knn, median, mean or zero.", Impute),
    _flag("--encode", "Bring category columns in as 0 and 1."),
    _choice("--task", "KIND", "classify or regress, for a numeric target.", Task),
]

OWN = [
    _flag("--whiten", "pca: give every component variance 1."),
    _value("--perplexity", "X", "tsne: about how many neighbours each row heeds (30).", float),
    _value("--max-iter", "N", "tsne: the number of steps.", int),
    _value("--exaggeration", "X", "tsne: late attraction; above 1 draws groups tighter.", float),
    _value("--pca-dims", "N", "tsne: columns that PCA leaves first (50); 0 for no PCA.", int),
    _choice("--search", "HOW", "tsne: auto (default), exact or approximate neighbours.", Search),
    _choice("--metric", "NAME", "tsne, isomap: euclidean (default), cosine or manhattan.", Metric),
    _value("--neighbors", "N", "isomap: neighbours joined to each row.", int),
    _value("--landmarks", "N", "isomap, kpca: rows that stand for a large table.", int),
    _choice("--kernel", "NAME", "kpca: rbf (default), poly, sigmoid, cosine or linear.", Kernel),
    _value("--gamma", "X", "kpca: the kernel's coefficient.", float),
    _value("--degree", "N", "kpca: the poly kernel's degree (3).", int),
    _value("--threshold", "R", "corr: least correlation to keep: 0.5, or -0.4,0.6.", _threshold),
    _choice("--corr-method", "NAME", "corr: pearson (default), spearman or kendall.", CorrMethod),
    _value("--max-collinearity", "R", "corr: of a pair beyond this, keep one (0.9).", float),
    _value("--bins", "N", "chi2: bins for each measurement.", int),
]

SEED = _value("--seed", "N", f"Fixes every random choice ({DEFAULT_SEED}).", int)
JOBS = _value("--jobs", "N", "Threads; by default one for each core.", int)
DEVICE = _choice("--device", "cpu|cuda", "For tsne and pca. cuda is not yet run on a GPU.", Device)
SCHEDULER = _value("--scheduler", "ADDRESS", "A Dask scheduler's address, or local to start one.")

FOLDER = _value("-o --output", "DIR", "Where to write (lowdim-out).", Path, default="lowdim-out")
FILE = _value("-o --output", "FILE", "The file to write.", Path, required=True)
FORMAT = _choice("--format", "NAME", "csv, parquet (default with --scheduler) or npy.", Format)
FILE_FORMAT = _choice("--format", "NAME", "csv, parquet or npy; by default as FILE ends.", Format)
NO_REPORT = _flag("--no-report", "Skip report.html and its test against noise.")
FORCE = _flag("--force", "Replace an earlier result.")
QUIET = _flag("-q --quiet", "Show no progress and no notes.")
