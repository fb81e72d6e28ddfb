"""What a command shows: results on standard output, and all else on standard error."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from lowdim._cli.text import printable
from lowdim._core.notes import Note
from lowdim._core.wording import capitalised

_UNLIMITED_WIDTH = 10_000
_COMPILING = "Compiling for this machine, which takes some seconds. Later runs reuse the result."


class Terminal:
    """No text is read as markup or as an escape. `quiet` hides progress and notes."""

    def __init__(self, *, quiet: bool = False) -> None:
        self.results = Console(markup=False, emoji=False, highlight=False)
        self._messages = Console(stderr=True, markup=False, emoji=False, highlight=False)
        self._quiet = quiet
        self._stage = ""
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            console=self._messages,
            transient=True,
            disable=quiet or not sys.stderr.isatty(),
        )

    @contextmanager
    def working(self) -> Iterator[None]:
        """Show progress, and say so if Numba has to compile."""
        logger, notice = logging.getLogger("lowdim.compile"), _CompileNotice(self)
        logger.setLevel(logging.INFO)
        logger.addHandler(notice)
        try:
            # In Rich 14.0, even a disabled bar ends with a blank line.
            with nullcontext() if self._bar.disable else self._bar:
                yield
        finally:
            logger.removeHandler(notice)

    def progress(self, stage: str, share: float | None) -> None:
        """A bar on a terminal; in a log, one line for each stage."""
        if stage != self._stage:
            self._stage = stage
            title = printable(capitalised(stage))
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._bar.add_task(title, total=None)
            if self._bar.disable:
                self.aside(f"{title}...")
        if share is not None:
            for task in self._bar.task_ids:
                self._bar.update(task, total=1, completed=share)

    def aside(self, message: str) -> None:
        if not self._quiet:
            self._messages.print(Text(message, "dim"), soft_wrap=True)

    def notes(self, notes: Iterable[Note], *, warn_of: Iterable[str] = ()) -> None:
        """Show the notes; those with a code in `warn_of` as warnings, which are never hidden."""
        for note in notes:
            text = Text(printable(note.message))
            if note.option and note.option not in note.message:
                text.append(f" [{note.option}]", "dim")
            if note.code in warn_of:
                self._labelled(Text("warning:", "bold yellow"), text)
            elif not self._quiet:
                self._labelled(Text("note:", "cyan"), text)

    def headline(self, sentences: Iterable[str]) -> None:
        self.gap()
        for position, sentence in enumerate(sentences):
            self.line(sentence, "" if position else "bold")

    def line(self, text: str, style: str = "") -> None:
        self.results.print(Text(printable(text), style), soft_wrap=not self.results.is_terminal)

    def table(self, table: Table) -> None:
        """Fitted to a terminal; in a file or a pipe, each row keeps to one line."""
        console = self.results if self.results.is_terminal else Console(width=_UNLIMITED_WIDTH)
        console.print(table)

    def facts(self, facts: dict[str, object]) -> None:
        """Labelled lines, never wrapped, so that a path can be copied."""
        width = max(map(len, facts)) + 2
        for label, value in facts.items():
            line = Text.assemble((label.ljust(width), "dim"), printable(value))
            self.results.print(line, soft_wrap=True)

    def gap(self) -> None:
        self.results.print()

    def _labelled(self, label: Text, text: Text) -> None:
        if not self._messages.is_terminal:
            self._messages.print(label, text, soft_wrap=True)
            return
        hanging = Table.grid(padding=(0, 1))
        hanging.add_column(no_wrap=True)
        hanging.add_column(overflow="fold")
        hanging.add_row(label, text)
        self._messages.print(hanging)


class _CompileNotice(logging.Handler):
    def __init__(self, terminal: Terminal) -> None:
        super().__init__()
        self._terminal = terminal
        self._said = False

    def emit(self, record: logging.LogRecord) -> None:
        if not self._said:
            self._said = True
            self._terminal.aside(_COMPILING)
