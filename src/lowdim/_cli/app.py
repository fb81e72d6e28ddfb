"""The commands and their arguments, and how a failure ends. Loads nothing heavy."""

import shlex
import warnings
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from lowdim import __version__
from lowdim._cli import arguments as a
from lowdim._cli.text import printable
from lowdim._core.errors import InputError
from lowdim._workflow.options import DEFAULT_SEED

_BAD_INPUT = 2
_INTERRUPTED = 130
_DEFAULT_FOLDER = Path("lowdim-out")

# Rich would double the time that help takes, so help is plain.
app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


class _Sectioned(TyperCommand):
    """Plain help, with the options under their headings."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        def heading(parameter: Any) -> str:
            return getattr(parameter, "rich_help_panel", None) or "Arguments"

        def line(parameter: Any) -> tuple[str, str]:
            if parameter.param_type_name == "argument":
                return parameter.metavar, parameter.help
            return tuple(parameter.get_help_record(ctx))

        for title, parameters in groupby(self.params, heading):
            with formatter.section(title):
                formatter.write_dl([line(parameter) for parameter in parameters])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [each for each in self.params if each.param_type_name == "argument"]
        return [*(str(argument.metavar) for argument in arguments), "[OPTIONS]"]


def run(argv: list[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        with warnings.catch_warnings(action="ignore"):  # What the user should know is a note.
            command = shlex.join(["lowdim", *argv])
            status = typer.main.get_command(app).main(
                argv, "lowdim", standalone_mode=False, obj=command
            )
    except InputError as error:
        return _fail(str(error))
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        path = context.command_path if context else "lowdim"
        return _fail(f"{error.format_message().rstrip('.')}. See '{path} --help'.")
    except OSError as error:
        return _fail(f"{error}. Nothing was written.")
    except MemoryError:
        return _fail("There is not enough memory. Use fewer rows with --sample N.")
    if status == _INTERRUPTED:
        raise KeyboardInterrupt
    return int(status or 0)


def _fail(message: str) -> int:
    typer.echo(f"{typer.style('error:', fg='red', bold=True)} {printable(message)}", err=True)
    return _BAD_INPUT


@app.callback(invoke_without_command=True)
def lowdim(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Turn a table with too many columns into a smaller one, a model and a report.

    Try: lowdim reduce sample:digits -m tsne
    """
    if version or context.invoked_subcommand is None:
        typer.echo(f"lowdim {__version__}" if version else context.get_help())
        raise typer.Exit


@app.command(cls=_Sectioned)
def reduce(
    context: typer.Context,
    source: a.Input,
    *,
    method: a.Method = "pca",
    k: a.K = None,
    target: a.Target = None,
    id: a.Id = None,
    drop: a.Drop = None,
    labels: a.Labels = None,
    transpose: a.Transpose = False,
    sheet: a.Sheet = None,
    na: a.Na = None,
    sample: a.Sample = None,
    header: a.Header = None,
    sep: a.Sep = None,
    decimal: a.Decimal = None,
    encoding: a.Encoding = None,
    scale: a.Scale = "auto",
    impute: a.Impute = "auto",
    encode: a.Encode = False,
    task: a.Task = None,
    whiten: a.Whiten = None,
    perplexity: a.Perplexity = None,
    max_iter: a.MaxIter = None,
    exaggeration: a.Exaggeration = None,
    pca_dims: a.PcaDims = None,
    metric: a.Metric = None,
    search: a.Search = None,
    neighbors: a.Neighbors = None,
    threshold: a.Threshold = None,
    corr_method: a.CorrMethod = None,
    max_collinearity: a.MaxCollinearity = None,
    bins: a.Bins = None,
    kernel: a.Kernel = None,
    gamma: a.Gamma = None,
    degree: a.Degree = None,
    landmarks: a.Landmarks = None,
    seed: a.Seed = DEFAULT_SEED,
    jobs: a.Jobs = None,
    device: a.Device = "cpu",
    scheduler: a.Scheduler = None,
    output: a.Folder = _DEFAULT_FOLDER,
    format: a.Format = None,
    no_report: a.NoReport = False,
    force: a.Force = False,
    quiet: a.Quiet = False,
) -> None:
    """Reduce a table to fewer columns.

    Writes reduced.csv, model.lowdim, summary.json and report.html.
    """
    given = a.parsed(locals())
    from lowdim._cli.commands import run_reduce

    run_reduce(given, context.obj)


@app.command(cls=_Sectioned)
def apply(
    model: a.ModelFile,
    source: a.Input,
    *,
    reconstruct: a.Reconstruct = False,
    target: a.Target = None,
    id: a.Id = None,
    labels: a.Labels = None,
    transpose: a.TransposeAgain = None,
    sheet: a.Sheet = None,
    na: a.Na = None,
    sample: a.Sample = None,
    header: a.Header = None,
    sep: a.Sep = None,
    decimal: a.Decimal = None,
    encoding: a.Encoding = None,
    seed: a.Seed = DEFAULT_SEED,
    jobs: a.Jobs = None,
    scheduler: a.Scheduler = None,
    output: a.File,
    format: a.FileFormat = None,
    force: a.Force = False,
    quiet: a.Quiet = False,
) -> None:
    """Reduce new rows with a saved model.

    Columns are matched by name, in any order; others are ignored.
    """
    given = a.parsed(locals())
    from lowdim._cli.commands import run_apply

    run_apply(given)


@app.command(cls=_Sectioned)
def compare(
    context: typer.Context,
    source: a.Input,
    *,
    methods: a.Methods = None,
    sizes: a.Sizes = None,
    target: a.Target = None,
    id: a.Id = None,
    drop: a.Drop = None,
    labels: a.Labels = None,
    group: a.Group = None,
    transpose: a.Transpose = False,
    sheet: a.Sheet = None,
    na: a.Na = None,
    sample: a.Sample = None,
    header: a.Header = None,
    sep: a.Sep = None,
    decimal: a.Decimal = None,
    encoding: a.Encoding = None,
    scale: a.Scale = "auto",
    impute: a.Impute = "auto",
    encode: a.Encode = False,
    task: a.Task = None,
    seed: a.Seed = DEFAULT_SEED,
    jobs: a.Jobs = None,
    output: a.Folder = _DEFAULT_FOLDER,
    no_report: a.NoReport = False,
    force: a.Force = False,
    quiet: a.Quiet = False,
) -> None:
    """Find which method to use, and how few dimensions.

    Scores each on how well it predicts --target in held-out rows. Writes summary.json and
    report.html.
    """
    given = a.parsed(locals())
    from lowdim._cli.commands import run_compare

    run_compare(given | {"k": given["sizes"]}, context.obj)


@app.command(cls=_Sectioned)
def inspect(
    source: a.Input,
    *,
    json: a.Json = False,
    target: a.Target = None,
    id: a.Id = None,
    drop: a.Drop = None,
    labels: a.Labels = None,
    transpose: a.Transpose = False,
    sheet: a.Sheet = None,
    na: a.Na = None,
    sample: a.Sample = None,
    header: a.Header = None,
    sep: a.Sep = None,
    decimal: a.Decimal = None,
    encoding: a.Encoding = None,
    seed: a.Seed = DEFAULT_SEED,
    quiet: a.Quiet = False,
) -> None:
    """Show how a file is read, column by column."""
    given = a.parsed(locals())
    from lowdim._cli.inspect_view import run_inspect

    run_inspect(given)
