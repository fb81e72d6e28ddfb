"""The commands, the options that each takes, and how a failure ends. Loads nothing heavy."""

import shlex
import warnings
from contextlib import suppress
from contextvars import Context
from importlib import import_module
from itertools import chain

import click

from lowdim import __version__
from lowdim._cli import arguments as a
from lowdim._cli.text import printable
from lowdim._core.errors import InputError
from lowdim._methods import METHODS

_BAD_INPUT = 2
_ABOUT_INPUT = (
    "INPUT is a file, a folder, a glob, - for standard input, or one of sample:digits, "
    "sample:cancer and sample:wine."
)


class _Command(click.Command):
    """Runs `run_<name>` of a module that loads only then, and lists its options by section."""

    def __init__(
        self,
        name: str,
        module: str,
        help: str,
        arguments: list[click.Argument],
        sections: dict[str, list[click.Option]],
    ) -> None:
        params = [*arguments, *chain.from_iterable(sections.values())]
        super().__init__(name, params=params, help=f"{help}\n\n{_ABOUT_INPUT}")
        self._module = module
        self.sections = sections

    def invoke(self, ctx: click.Context) -> None:
        given = {name: None if value == () else value for name, value in ctx.params.items()}
        run_command = getattr(import_module(f"lowdim._cli.{self._module}"), f"run_{self.name}")
        run_command(given | {"command": ctx.obj})

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, options in self.sections.items():
            with formatter.section(title):
                formatter.write_dl(
                    [line for each in options if (line := each.get_help_record(ctx))]
                )
            if any("-m" in option.opts for option in options):
                with formatter.section("Methods"):
                    formatter.write_dl([(m.name, m.purpose or m.title) for m in METHODS.values()])


def commands() -> list[_Command]:
    columns = [a.TARGET, a.ID, a.DROP, a.COLUMNS]
    return [
        _Command(
            "reduce",
            "commands",
            "Reduce a table to fewer columns. Writes reduced.csv, model.lowdim, summary.json and "
            "report.html.",
            [a.INPUT],
            {
                "Start here": [a.method(), a.K, *columns, a.CLUSTERS, a.SCALE, a.FOLDER, a.FORCE],
                "Other columns": a.OTHER_ROLES,
                "Reading": [a.TRANSPOSE, *a.READING],
                "Preparing": a.PREPARING,
                "The method's own": a.own_options(),
                "Running": [a.SEED, a.JOBS, a.DEVICE, a.SCHEDULER],
                "Writing": [a.FORMAT, a.FIGURES, a.NO_REPORT, a.QUIET],
            },
        ),
        _Command(
            "apply",
            "commands",
            "Reduce new rows with a saved model; one from compare also predicts. Columns are "
            "matched by name, in any order.",
            [a.MODEL, a.INPUT],
            {
                "Writing": [a.FILE, a.RECONSTRUCT, a.FILE_FORMAT, a.FORCE, a.QUIET],
                "Columns": [a.TARGET, a.ID, a.CARRY, a.LABELS],
                "Reading": [a.TRANSPOSE_AGAIN, *a.READING],
                "Running": [a.SEED, a.JOBS, a.SCHEDULER],
            },
        ),
        _Command(
            "compare",
            "commands",
            "Find which method to use, and how few dimensions. Scores each on how well it predicts "
            "--target in held-out rows, and writes summary.json, report.html and a "
            "model.lowdim that predicts.",
            [a.INPUT],
            {
                "Start here": [*columns, a.COMPARED, a.SIZES, a.GROUP, a.TIME, a.FOLDER, a.FORCE],
                "Other columns": a.OTHER_ROLES,
                "Reading": [a.TRANSPOSE, *a.READING],
                "Preparing": [a.SCALE, *a.PREPARING],
                "Running": [a.SEED, a.JOBS],
                "Writing": [a.PICK, a.FIGURES, a.NO_REPORT, a.QUIET],
            },
        ),
        _Command(
            "inspect",
            "inspect_view",
            "Show how a file is read, column by column.",
            [a.INPUT],
            {
                "Showing": [a.JSON, a.QUIET],
                "Columns": [*columns, *a.OTHER_ROLES],
                "Reading": [a.TRANSPOSE, *a.READING, a.SEED],
            },
        ),
    ]


@click.group(
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="lowdim %(version)s")
@click.pass_context
def _lowdim(context: click.Context) -> None:
    """Turn a table with too many columns into a smaller one, a model and a report.

    Try: lowdim reduce sample:digits -m tsne
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def run(argv: list[str]) -> int:
    """Run one command line, and return its exit status."""
    return Context().run(_run, argv)


def _run(argv: list[str]) -> int:
    _lowdim.commands = {str(command.name): command for command in commands()}
    try:
        with warnings.catch_warnings(action="ignore"):  # What the user should know is a note.
            _lowdim.main(argv, "lowdim", standalone_mode=False, obj=shlex.join(["lowdim", *argv]))
    except InputError as error:
        return _fail(str(error))
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "lowdim"
        return _fail(f"{error.format_message()} See '{path} --help'.")
    except OSError as error:
        return _fail(_system_failure(error))
    except MemoryError:
        return _fail("There is not enough memory. Use fewer rows with --sample N.")
    except click.Abort as abort:
        # Click wraps Ctrl-C, and an EOFError too.
        raise abort.__cause__ or abort from None
    return 0


def _system_failure(error: OSError) -> str:
    from lowdim._api.staging import last_published

    if (folder := last_published.get()) is None:
        return f"{error}. Nothing was written."
    return f"The result was written in {folder.absolute()}, but could not be shown: {error}."


def _fail(message: str) -> int:
    with suppress(OSError):  # Standard error may be on the same full disk.
        click.echo(f"{click.style('error:', fg='red', bold=True)} {printable(message)}", err=True)
    return _BAD_INPUT
