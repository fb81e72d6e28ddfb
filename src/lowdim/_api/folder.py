"""The folder of files that a reduction or a comparison becomes."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import polars as pl

from lowdim._core.comparison import Comparison
from lowdim._core.reduction import Reduction
from lowdim._prepare.options import check_choice
from lowdim._tables.write import write_frame
from lowdim._workflow.model import FittedModel, label_names, labelled_frame
from lowdim._workflow.model_file import write_model
from lowdim._workflow.options import Format
from lowdim._workflow.stages import Run
from lowdim._workflow.staging import RowsFile, staged
from lowdim._workflow.summary import strict_json, summarise

MODEL = "model.lowdim"
SUMMARY = "summary.json"
REPORT = "report.html"


@dataclass(frozen=True)
class ResultFolder:
    """A result's files while they are being written."""

    staging: Path
    names: list[str]
    format: Format

    @property
    def rows_file(self) -> RowsFile:
        return RowsFile(self.staging / f"reduced.{self.format}", self.format)

    def write_rows(self, frame: pl.DataFrame, value_names: list[str]) -> None:
        write_frame(frame, self.rows_file.path, self.format, labels=label_names(frame, value_names))

    def write_reduction(self, record: Reduction, model: FittedModel, run: Run) -> None:
        """Write the rows, unless they are there already, then the model, report and summary."""
        with run.stage("write"):
            if not self.rows_file.path.exists():
                frame = labelled_frame(record.table, record.reduced, record.reduced_names)
                self.write_rows(frame, record.reduced_names)
            write_model(model, self.staging / MODEL)
        self._write_report(record, run)
        self._write_summary(summarise(record), run)

    def write_comparison(self, record: Comparison, run: Run) -> None:
        from lowdim._workflow.compare import summary

        self._write_report(record, run)
        self._write_summary(summary.summarise(record), run)

    def _write_report(self, record: Reduction | Comparison, run: Run) -> None:
        if REPORT in self.names:
            with run.stage("report"):
                from lowdim._report.page import render

                (self.staging / REPORT).write_text(render(record), encoding="utf-8")

    def _write_summary(self, summary: dict[str, Any], run: Run) -> None:
        summary = summary | {"seconds": summary["seconds"] | run.seconds, "files": self.names}
        text = json.dumps(strict_json(summary), indent=2, allow_nan=False)
        (self.staging / SUMMARY).write_text(text + "\n", encoding="utf-8")


@contextmanager
def result_folder(
    folder: Path, format: Format | None, *, report: bool, force: bool, inputs: Iterable[object]
) -> Iterator[ResultFolder]:
    """Stage a reduction's files or, without a `format`, a comparison's."""
    names, replaced = [REPORT, SUMMARY] if report else [SUMMARY], [REPORT]
    if format is not None:
        check_choice(format, Format, "--format")
        names = [f"reduced.{format}", MODEL, *names]
        replaced += [f"reduced.{other}" for other in get_args(Format)]
    earlier = _earlier_files(folder)
    leftovers = [name for name in replaced if name in earlier and name not in names]
    with staged(folder, leftovers + names, force=force, inputs=inputs) as staging:
        yield ResultFolder(staging, names, format or "csv")


def _earlier_files(folder: Path) -> list[str]:
    """What the result now in `folder` lists as its own. Any other file is the user's."""
    try:
        return list(json.loads((folder / SUMMARY).read_bytes())["files"])
    except (OSError, ValueError, LookupError, TypeError):
        return []
