"""The folder of files that a reduction or a comparison becomes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar, get_args

from lowdim._api.staging import staged
from lowdim._compare.record import Comparison
from lowdim._core.errors import import_extra
from lowdim._core.notes import Note
from lowdim._core.options import FigureFormat, check_choice
from lowdim._core.stages import Run
from lowdim._findings.cluster_output import cluster_table
from lowdim._findings.record import Reduction
from lowdim._findings.summary import strict_json, summarise
from lowdim._model.file import write_model
from lowdim._tables.write import write_blocks
from lowdim._workflow.options import Format
from lowdim._workflow.write import RowsFile

CLUSTERS = "clusters.csv"
LOADINGS = "loadings.csv"
MODEL = "model.lowdim"
SUMMARY = "summary.json"
REPORT = "report.html"
FIGURE = re.compile(rf"figure-\w+\.({'|'.join(get_args(FigureFormat))})")

RecordT = TypeVar("RecordT", bound=Reduction | Comparison)


@dataclass(frozen=True)
class ResultFolder:
    """A result's files while they are being written."""

    staging: Path
    names: list[str]
    format: Format
    earlier_files: list[str]
    """An earlier result's files. Those that stay are listed, so that later runs know them."""
    replaced: list[str]
    """The names to remove or overwrite on success. `staged` reads this same list at the end."""
    replaces_comparison: bool
    figures: FigureFormat | None
    warnings: list[Note] = field(default_factory=list)
    """What went wrong in the figures."""

    @property
    def rows_file(self) -> RowsFile:
        return RowsFile(self.staging / f"reduced.{self.format}", self.format)

    def write_reduction(self, record: Reduction, run: Run) -> None:
        """Write the model, the report and the summary. The rows are there already."""
        with run.stage("write"):
            write_model(record.model, self.staging / MODEL)
            if record.clusters and CLUSTERS in self.names:
                write_blocks([cluster_table(record.clusters)], self.staging / CLUSTERS, "csv")
            if (loadings := record.loadings_table()) is not None:
                write_blocks([loadings], self.staging / LOADINGS, "csv")
                self.names.insert(self.names.index(MODEL), LOADINGS)
                if LOADINGS not in self.replaced:
                    self.replaced.insert(0, LOADINGS)
        record = self._write_figures(record, run)
        self._write_report(record, run)
        self._write_summary(summarise(record), run)

    def write_comparison(self, record: Comparison, run: Run) -> None:
        from lowdim._compare import summary
        from lowdim._compare.refit import UNSAVED

        if record.model and not any(note.code == UNSAVED for note in record.notes):
            write_model(record.model, self.staging / MODEL)
            self.names.insert(0, MODEL)
        elif not self.replaces_comparison:
            # An earlier comparison's model would pass for this one's. Any other may stay.
            self.replaced.remove(MODEL)
        record = self._write_figures(record, run)
        self._write_report(record, run)
        self._write_summary(summary.summarise(record), run)

    def _write_figures(self, record: RecordT, run: Run) -> RecordT:
        """Returns the record with any notes on them."""
        if self.figures is None:
            return record
        with run.stage("figures"):
            from lowdim._paper.files import write_figures

            names, notes = write_figures(record, self.staging, self.figures)
        self.names[-1:-1] = names
        self.replaced[:0] = [name for name in names if name not in self.replaced]
        self.warnings.extend(notes)
        return replace(record, notes=[*record.notes, *notes])

    def _write_report(self, record: Reduction | Comparison, run: Run) -> None:
        if REPORT in self.names:
            with run.stage("report"):
                from lowdim._report.page import render

                # A file's name may hold bytes that are no text.
                (self.staging / REPORT).write_text(render(record), "utf-8", "backslashreplace")

    def _write_summary(self, summary: dict[str, Any], run: Run) -> None:
        summary = summary | {"seconds": summary["seconds"] | run.seconds, "files": self.names}
        left = [name for name in self.earlier_files if name not in self.replaced]
        summary |= {"earlier_files": left} if left else {}
        text = json.dumps(strict_json(summary), indent=2, allow_nan=False)
        (self.staging / SUMMARY).write_text(text + "\n", encoding="utf-8")


@contextmanager
def result_folder(
    folder: Path,
    format: Format | None,
    *,
    report: bool,
    force: bool,
    inputs: Iterable[object],
    clusters: bool = False,
    figures: FigureFormat | None = None,
) -> Iterator[ResultFolder]:
    """Stage a reduction's files or, without a `format`, a comparison's."""
    names, replaced = [REPORT, SUMMARY] if report else [SUMMARY], [REPORT]
    if format is not None:
        check_choice(format, get_args(Format), "--format")
        names = [f"reduced.{format}", *[CLUSTERS] * clusters, MODEL, *names]
        replaced += [CLUSTERS, LOADINGS, *(f"reduced.{other}" for other in get_args(Format))]
    earlier, was_comparison = _earlier_result(folder)
    leftovers = [name for name in replaced if name in earlier and name not in names]
    drawn = [name for name in earlier if FIGURE.fullmatch(str(name))]
    if figures is not None:
        check_choice(figures, get_args(FigureFormat), "--figures")
        import_extra("matplotlib", extra="figures", purpose="--figures")
        # The other figures' names are known only once the findings are.
        drawn.append(f"figure-map.{figures}")
    leftovers += dict.fromkeys(drawn)
    claimed = leftovers + ([MODEL] if format is None else []) + names
    with staged(folder, claimed, force=force, inputs=inputs) as staging:
        yield ResultFolder(
            staging, names, format or "csv", earlier, claimed, was_comparison, figures
        )


def _earlier_result(folder: Path) -> tuple[list[str], bool]:
    """The files that the result now in `folder` lists, and whether it saved a comparison's model.

    Any other file is the user's.
    """
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        predicts = "recommended" in summary and MODEL in summary["files"]
        return [*summary["files"], *summary.get("earlier_files", [])], predicts
    except (OSError, ValueError, LookupError, TypeError):
        return [], False
