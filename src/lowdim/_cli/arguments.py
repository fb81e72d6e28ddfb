"""Every option of the command line, declared once. Each takes the name it has in the library."""

from pathlib import Path
from typing import Any, get_args

import click

from lowdim._core.options import DEFAULT_SEED, FigureFormat, Task
from lowdim._core.wording import listed
from lowdim._methods import METHODS, MethodChoice, method_options, methods_where
from lowdim._methods.choice import DEVICES
from lowdim._methods.declaration import Option
from lowdim._prepare.options import Impute, Scale
from lowdim._workflow.options import Format

_YES_NO = {"yes": True, "true": True, "no": False, "false": False, "none": False}


def _text(value: str) -> str:
    try:
        return value.encode().decode()
    except UnicodeEncodeError:
        raise click.BadParameter(f"{value!a} is not text in this terminal's encoding.") from None


def _value(flags: str, metavar: str, help: str, type: Any = _text, **more: Any) -> click.Option:
    return click.Option(flags.split(), metavar=metavar, help=help, type=type, **more)


def _choice(flags: str, metavar: str, help: str, choices: Any) -> click.Option:
    return _value(
        flags, metavar, help, click.Choice(get_args(choices) or choices, case_sensitive=False)
    )


def _flag(flags: str, help: str) -> click.Option:
    return click.Option(flags.split(), is_flag=True, default=None, help=help)


def _header(text: str) -> bool | int:
    if text.lower() in _YES_NO:
        return _YES_NO[text.lower()]
    if not text.isdecimal() or not int(text):
        raise click.BadParameter(f"{text!r} is not yes, no or the number of a line from 1.")
    return int(text)


def _clusters(text: str) -> int | str:
    return int(text) if text.isdecimal() else text.lower()


def _names(context: object, option: object, values: tuple[str, ...]) -> list[str] | None:
    return [part.strip() for value in values for part in value.split(",")] or None


def _sizes(context: object, option: object, values: tuple[str, ...]) -> list[int] | None:
    sizes = _names(context, option, values) or []
    if not all(size.isdecimal() for size in sizes):
        raise click.BadParameter(f"{','.join(values)!r} is not whole numbers like 2,5,10.")
    return [int(size) for size in sizes] or None


INPUT = click.Argument(["source"], metavar="INPUT")
MODEL = click.Argument(["model"], metavar="MODEL", type=Path)


def method() -> click.Option:
    help = f"One of the methods below; {MethodChoice().method.name} by default."
    return _choice("-m --method", "METHOD", help, list(METHODS))


def own_options() -> list[click.Option]:
    return [_own(option) for option in method_options().values()]


def _own(option: Option) -> click.Option:
    help = f"{', '.join(methods_where(lambda method: option in method.options))}: {option.help}"
    if option.type is bool:
        return _flag(option.flag, help)
    make = _choice if isinstance(option.type, tuple) else _value
    return make(option.flag, option.metavar, help, option.type)


K = _value(
    "-k",
    "N|SHARE",
    "Dimensions to keep. For pca, below 1 is a share of the variance (0.9).",
    float,
)
CLUSTERS = _value(
    "--clusters",
    "auto|N",
    "Add the column cluster, and clusters.csv: the real clusters, or N segments.",
    _clusters,
)
COMPARED = _value(
    "-m --method methods",
    "METHODS",
    "Methods to try, as in pca,corr. By default, those that suit the data.",
    multiple=True,
    callback=_names,
)
SIZES = _value(
    "-k",
    "SIZES",
    "Sizes to try, as in 2,5,10. By default, a range for each method.",
    multiple=True,
    callback=_sizes,
)
RECONSTRUCT = _flag("--reconstruct", "Write the denoised table in its own units (pca, svd).")
JSON = _flag("--json", "Print one JSON object.")

TARGET = _value("--target", "COL", "The column to colour by or to predict.")
ID = _value("--id", "COL", "The column that names the rows, or none.")
LABELS = _value(
    "--labels", "FILE", "The target or row names from an IDX, .npy or one-column file.", str
)
COLUMNS = _value(
    "--columns",
    "PATTERN",
    "The features: a name, a glob such as 'Q*', or a range such as 1100..1650. Repeatable.",
    multiple=True,
)
DROP = _value("--drop", "COL", "A column to leave out. Repeatable.", multiple=True)
CARRY = _value(
    "--carry",
    "COL",
    "A column to copy into the output and show on hover. Repeatable.",
    multiple=True,
)
OTHER_ROLES = [
    CARRY,
    _value("--category", "COL", "A column whose numbers are codes. Repeatable.", multiple=True),
    _value(
        "--levels",
        "ANSWERS",
        "Read answers such as 'Never,Sometimes,Often' as 1, 2, 3. Repeatable.",
        multiple=True,
    ),
    _value("--pivot", "NAMES,VALUES", "For a long table: its columns of names and of values."),
    LABELS,
]
GROUP = _value("--group", "COL", "Keep rows with the same value here in one fold.")
TIME = _value(
    "--time",
    "COL|rows|none",
    "Train on the past and test on what follows. By default, if the target follows a date column.",
)
PICK = _value("--pick", "METHOD:K[:MODEL]", "The candidate to save, if not the recommended one.")

TRANSPOSE = _flag("--transpose", "Features run down the file, and rows across.")
TRANSPOSE_AGAIN = _flag(
    "--transpose/--no-transpose", "Whether features run down the file. By default, as in training."
)
READING = [
    _value("--sheet", "NAME", "A sheet, table, array or layer, by name or number."),
    _value("--na", "VALUE", "A value that means missing, such as -999. Repeatable.", multiple=True),
    _value("--sample", "N", "Use this many rows, drawn at random.", int),
    _value("--header", "yes|no|LINE", "Whether there is a header, or its line number.", _header),
    _value("--sep", "CHAR", "The separator between cells."),
    _value("--decimal", "CHAR", "The decimal mark: . or ,"),
    _value("--encoding", "NAME", "The text encoding, such as cp1252."),
]

SCALE = _choice(
    "--scale",
    "HOW",
    "auto (default), standard, minmax, log, counts, none, or mixed for categories too.",
    Scale,
)
PREPARING = [
    _choice("--impute", "HOW", "Fill cells by auto (default), knn, median, mean or zero.", Impute),
    _flag("--encode", "Bring category columns in as 0 and 1."),
    _value("--spectra", "STEPS", "Treat each row by snv, msc, smooth, d1 or d2, as in snv,d1."),
    _value("--most-variable", "N", "Keep the N columns that vary most for their mean.", int),
    _choice("--task", "KIND", "classify or regress, for a numeric target.", Task),
]

SEED = _value("--seed", "N", f"Fixes every random choice ({DEFAULT_SEED}).", int)
JOBS = _value("--jobs", "N", "Threads; by default one for each core.", int)
DEVICE = _choice(
    "--device",
    "cpu|cuda",
    f"For {listed(methods_where(lambda one: one.runs_on_gpu))}. cuda is not yet run on a GPU.",
    DEVICES,
)
SCHEDULER = _value("--scheduler", "ADDRESS", "A Dask scheduler's address, or local to start one.")

FOLDER = _value("-o --output", "DIR", "Where to write (lowdim-out).", Path, default="lowdim-out")
FILE = _value("-o --output", "FILE", "The file to write.", Path, required=True)
FORMAT = _choice("--format", "NAME", "csv, parquet (default with --scheduler) or npy.", Format)
FILE_FORMAT = _choice("--format", "NAME", "csv, parquet or npy; by default as FILE ends.", Format)
FIGURES = _choice(
    "--figures", "pdf|svg|png", "Also write the map and the main charts, for a paper.", FigureFormat
)
NO_REPORT = _flag("--no-report", "Skip report.html and its test against noise.")
FORCE = _flag("--force", "Replace an earlier result.")
QUIET = _flag("-q --quiet", "Show no progress and no notes.")
