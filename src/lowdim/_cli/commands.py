"""What `reduce`, `apply` and `compare` do: claim the output, work, then say what came of it."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, cast, get_args

from lowdim._api.folder import (
    CLUSTERS,
    FIGURE,
    LOADINGS,
    MODEL,
    REPORT,
    SUMMARY,
    ResultFolder,
    result_folder,
)
from lowdim._api.staging import staged
from lowdim._cli.terminal import Terminal
from lowdim._core.errors import InputError
from lowdim._core.notes import READING_DOUBTS
from lowdim._core.options import pick
from lowdim._core.stages import Run
from lowdim._core.wording import plural
from lowdim._model.file import read_model
from lowdim._model.model import FittedModel
from lowdim._workflow.apply import WARNING_CODES, apply_source
from lowdim._workflow.assess import with_noise_test
from lowdim._workflow.options import ApplyOptions, Format, ReduceOptions
from lowdim._workflow.reduce import reduce_source
from lowdim._workflow.write import RowsFile

_FILE_LABELS = {
    CLUSTERS: "Clusters",
    LOADINGS: "Loadings",
    MODEL: "Model",
    SUMMARY: "Summary",
    REPORT: "Report",
}


def run_reduce(given: dict[str, Any]) -> None:
    options = ReduceOptions.of(given)
    terminal = Terminal(quiet=given["quiet"])
    run = Run(given["command"], terminal.progress)
    format: Format = given["format"] or ("parquet" if options.scheduler else "csv")
    with _claim_folder(given, format) as folder, terminal.working():
        record = reduce_source(given["source"], options, folder.rows_file, run)
        # Doubts are in the headline.
        terminal.notes(note for note in record.notes if note.code not in READING_DOUBTS)
        if REPORT in folder.names:
            with run.stage("noise_test"):
                record = with_noise_test(record, options.jobs)
        folder.write_reduction(record, run)
    terminal.headline(record.headline())
    _show_files(terminal, given["output"], folder)


def run_apply(given: dict[str, Any]) -> None:
    output: Path = given["output"]
    format = _format_of(output, given["format"])
    inputs = [given["model"], given["source"], given["labels"]]
    terminal = Terminal(quiet=given["quiet"])
    claim = staged(output.parent, [output.name], force=given["force"], inputs=inputs)
    with claim as staging, terminal.working():
        model = _load_model(given["model"])
        read = model.reading.read_options(given["source"], given)
        options = pick(ApplyOptions, given | {"read": read})
        rows_file = RowsFile(staging / output.name, format)
        run = Run(progress=terminal.progress)
        applied = apply_source(model, given["source"], options, rows_file, run)
    terminal.notes(applied.notes, warn_of=WARNING_CODES)
    size = f"{plural(applied.rows, 'row')} in {plural(len(applied.names), 'column')}"
    done = f"Reduced {size}{', with predictions' if model.outcome else ''}:"
    terminal.facts({f"Rebuilt {size}:" if options.reconstruct else done: output})


def run_compare(given: dict[str, Any]) -> None:
    terminal = Terminal(quiet=given["quiet"])
    run = Run(given["command"], terminal.progress)
    with _claim_folder(given, None) as folder, terminal.working():
        from lowdim._cli.compare_view import show_comparison
        from lowdim._compare.verdict import doubts
        from lowdim._workflow.compare import compare_source

        record = compare_source(given["source"], given, run)
        terminal.notes(note for note in record.notes if note not in doubts(record))
        folder.write_comparison(record, run)
    terminal.gap()
    show_comparison(record, terminal.results)
    terminal.headline(record.headline())
    _show_files(terminal, given["output"], folder)


def _claim_folder(
    given: dict[str, Any], format: Format | None
) -> AbstractContextManager[ResultFolder]:
    return result_folder(
        given["output"],
        format,
        report=not given["no_report"],
        force=given["force"],
        inputs=[given["source"], given["labels"]],
        clusters=given.get("clusters") is not None,
        figures=given["figures"],
    )


def _show_files(terminal: Terminal, output: Path, folder: ResultFolder) -> None:
    report_last = sorted(folder.names, key=lambda name: name == REPORT)
    facts: dict[str, object] = {}
    for name in report_last:
        if FIGURE.fullmatch(name):
            facts["Figures:"] = output / f"figure-*.{folder.figures}"
        else:
            facts[f"{_FILE_LABELS.get(name, 'Table')}:"] = output / name
    terminal.notes(folder.warnings, warn_of=[note.code for note in folder.warnings])
    terminal.gap()
    terminal.facts(facts)


def _load_model(path: Path) -> FittedModel:
    model = read_model(path)
    if not isinstance(model, FittedModel):
        raise InputError(
            f"{path} holds an estimator alone, which knows no columns. Use it through lowdim.load, "
            "or give a model that `lowdim reduce` or `lowdim compare` wrote."
        )
    return model


def _format_of(output: Path, asked: Format | None) -> Format:
    ending = output.suffix.lower().removeprefix(".")
    if output.name in ("", "-", ".."):
        raise InputError(f"-o needs the name of a file, such as reduced.csv, not '{output}'.")
    if ending in get_args(Format) and asked not in (None, ending):
        raise InputError(f"{output} does not end in .{asked}. Rename it, or leave out --format.")
    if asked is None and ending not in ("", *get_args(Format)):
        raise InputError(f"Cannot write .{ending} files. End -o in .csv, .parquet or .npy.")
    return asked or cast(Format, ending or "csv")
