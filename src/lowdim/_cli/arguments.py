"""Every argument of the command line, declared once for the commands that share it."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lowdim._core.errors import InputError
from lowdim._prepare import options as prepare
from lowdim._workflow import options as workflow


def _section(title: str) -> Any:
    def option(help: str, *flags: str, metavar: str | None = None) -> Any:
        return Option(*flags, help=help, metavar=metavar, rich_help_panel=title, show_default=False)

    return option


_main = _section("Options")
_columns = _section("Columns")
_reading = _section("Reading")
_preparing = _section("Preparing")
_own = _section("The method's own")
_running = _section("Running")
_writing = _section("Writing")

# fmt: off
Input = Annotated[str, Argument(metavar="INPUT", help=(
    "A file, a folder, a glob, - for standard input, or sample:digits, sample:cancer, sample:wine."
))]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model.lowdim that reduce wrote.")]

Method = Annotated[workflow.Method, _main(
    "pca (default), tsne, corr, chi2, lda, isomap, kpca or svd.", "-m", "--method", metavar="METHOD"
)]
K = Annotated[float | None, _main(
    "Dimensions to keep. For pca, below 1 is a share of the variance (0.9); for a map, 2.",
    "-k", metavar="N|SHARE",
)]
Methods = Annotated[list[str] | None, _main(
    "Methods to try, as in pca,corr. By default, those that suit the data.",
    "-m", "--method", metavar="METHODS",
)]
Sizes = Annotated[list[str] | None, _main(
    "Sizes to try, as in 2,5,10. By default, a ladder.", "-k", metavar="SIZES"
)]
Reconstruct = Annotated[bool, _main(
    "Write the denoised table in its original columns and units (pca, svd).", "--reconstruct"
)]
Json = Annotated[bool, _main("Print one JSON object.", "--json")]

Target = Annotated[str | None, _columns("The column to colour by or to predict.", metavar="COL")]
Id = Annotated[str | None, _columns("The column that names the rows, or none.", metavar="COL")]
Drop = Annotated[list[str] | None, _columns("A column to leave out. Repeatable.", metavar="COL")]
Labels = Annotated[str | None, _columns(
    "The target or row names from a second file: IDX, .npy or one-column text.", metavar="FILE"
)]
Group = Annotated[str | None, _columns(
    "Keep rows with the same value here in one fold.", metavar="COL"
)]

Transpose = Annotated[bool, _reading("Features run down the file, rows across.", "--transpose")]
TransposeAgain = Annotated[bool | None, _reading(
    "Whether features run down the file. By default, as in training.", "--transpose/--no-transpose"
)]
Sheet = Annotated[str | None, _reading("A workbook's sheet, by name or number.", metavar="NAME")]
Na = Annotated[list[str] | None, _reading(
    "A value that means missing, such as -999. Repeatable.", metavar="VALUE"
)]
Sample = Annotated[int | None, _reading("Use this many rows, drawn at random.", metavar="N")]
Header = Annotated[str | None, _reading(
    "Whether there is a header, or the number of its line.", metavar="yes|no|LINE"
)]
Sep = Annotated[str | None, _reading("The separator between cells.", metavar="CHAR")]
Decimal = Annotated[str | None, _reading("The decimal mark: . or ,", metavar="CHAR")]
Encoding = Annotated[str | None, _reading("The text encoding, such as cp1252.", metavar="NAME")]

Scale = Annotated[prepare.Scale, _preparing(
    "auto (default), standard, minmax, log, counts or none.", metavar="HOW"
)]
Impute = Annotated[prepare.Impute, _preparing(
    "Fill missing cells by auto (default), knn, median, mean or zero.", metavar="HOW"
)]
Encode = Annotated[bool, _preparing("Bring category columns in as 0 and 1.", "--encode")]
Task = Annotated[prepare.Task | None, _preparing(
    "classify or regress: whether a numeric target holds classes or amounts.", metavar="KIND"
)]

Whiten = Annotated[bool | None, _own("pca: give every component variance 1.", "--whiten")]
Perplexity = Annotated[float | None, _own(
    "tsne: about how many neighbours each row heeds (30).", metavar="X"
)]
MaxIter = Annotated[int | None, _own("tsne: the number of steps.", metavar="N")]
Exaggeration = Annotated[float | None, _own(
    "tsne: late attraction; above 1 draws groups tighter.", metavar="X"
)]
PcaDims = Annotated[int | None, _own(
    "tsne: columns that PCA leaves first (50); 0 for no PCA.", metavar="N"
)]
Metric = Annotated[workflow.Metric | None, _own(
    "tsne, isomap: euclidean (default), cosine or manhattan.", metavar="NAME"
)]
Search = Annotated[workflow.Search | None, _own(
    "tsne: find neighbours by auto (default), exact or approximate search.", metavar="HOW"
)]
Neighbors = Annotated[int | None, _own("isomap: neighbours joined to each row.", metavar="N")]
Threshold = Annotated[str | None, _own(
    "corr: the least correlation with the target, as 0.5, or by sign, as -0.4,0.6.", metavar="R"
)]
CorrMethod = Annotated[workflow.CorrMethod | None, _own(
    "corr: pearson (default), spearman or kendall.", metavar="NAME"
)]
MaxCollinearity = Annotated[float | None, _own(
    "corr: of two features correlated beyond this, keep one (0.9).", metavar="R"
)]
Bins = Annotated[int | None, _own("chi2: bins for each measurement.", metavar="N")]
Kernel = Annotated[workflow.Kernel | None, _own(
    "kpca: rbf (default), poly, sigmoid, cosine or linear.", metavar="NAME"
)]
Gamma = Annotated[float | None, _own("kpca: the kernel's coefficient.", metavar="X")]
Degree = Annotated[int | None, _own("kpca: the poly kernel's degree (3).", metavar="N")]
Landmarks = Annotated[int | None, _own(
    "isomap, kpca: rows that stand for a large table.", metavar="N"
)]

Seed = Annotated[int, _running("Fixes every random choice (42).", metavar="N")]
Jobs = Annotated[int | None, _running("Threads; by default one for each core.", metavar="N")]
Device = Annotated[workflow.Device, _running(
    "Where tsne and pca run. cuda is not yet run on a GPU.", metavar="cpu|cuda"
)]
Scheduler = Annotated[str | None, _running(
    "A Dask scheduler's address, or local to start one.", metavar="ADDRESS"
)]

Folder = Annotated[Path, _writing(
    "The folder to write in (lowdim-out).", "-o", "--output", metavar="DIR"
)]
File = Annotated[Path, _writing("The file to write.", "-o", "--output", metavar="FILE")]
Format = Annotated[workflow.Format | None, _writing(
    "csv (default), parquet (default with --scheduler) or npy.", metavar="NAME"
)]
FileFormat = Annotated[workflow.Format | None, _writing(
    "csv, parquet or npy. By default, by the ending of FILE.", metavar="NAME"
)]
NoReport = Annotated[bool, _writing("Skip report.html and its noise test.", "--no-report")]
Force = Annotated[bool, _writing("Replace an earlier result.", "--force")]
Quiet = Annotated[bool, _writing("Show no progress and no notes.", "--quiet", "-q")]
# fmt: on

_YES_NO = {"yes": True, "true": True, "no": False, "false": False, "none": False}


def parsed(given: dict[str, Any]) -> dict[str, Any]:
    """A command's arguments as the library takes them."""
    parsers: dict[str, Callable[[Any], Any]] = {
        "header": _header,
        "threshold": _threshold,
        "methods": _split,
        "sizes": _sizes,
    }
    return {
        name: parsers[name](value) if name in parsers and value is not None else value
        for name, value in given.items()
    }


def _header(text: str) -> bool | int:
    if text.lower() in _YES_NO:
        return _YES_NO[text.lower()]
    if not text.isdecimal() or not int(text):
        raise InputError(f"--header is yes, no or the number of a line from 1, not {text!r}.")
    return int(text)


def _threshold(text: str) -> float | tuple[float, float]:
    try:
        if "," not in text:
            return float(text)
        negative, positive = text.split(",")
        return float(negative), float(positive)
    except ValueError:
        raise InputError(
            f"--threshold is a number such as 0.5, or two such as -0.4,0.6, not {text!r}."
        ) from None


def _split(values: list[str]) -> list[str]:
    return [part.strip() for value in values for part in value.split(",")]


def _sizes(values: list[str]) -> list[int]:
    if not all(size.isdecimal() for size in _split(values)):
        raise InputError(f"-k takes whole numbers such as 2,5,10, not {','.join(values)!r}.")
    return [int(size) for size in _split(values)]
