"""Read a table and compare methods on it."""

from collections.abc import Mapping
from typing import Any

from lowdim._blocks.threads import threads
from lowdim._compare.options import CompareOptions
from lowdim._compare.record import Comparison
from lowdim._compare.run import compare_table
from lowdim._core.options import pick
from lowdim._core.stages import Run
from lowdim._model.reading import Reading
from lowdim._prepare.options import PrepareOptions
from lowdim._tables.options import ReadOptions
from lowdim._workflow.plan import load_to_compare


def compare_source(source: Any, arguments: Mapping[str, Any], run: Run) -> Comparison:
    """`arguments` are the flat ones of the command or of `lowdim.compare`."""
    options, prepare = pick(CompareOptions, arguments), pick(PrepareOptions, arguments)
    read = pick(ReadOptions, arguments)
    with threads(options.jobs):
        with run.stage("read"):
            table = load_to_compare(source, read)
        return compare_table(table, Reading.of(source, table, read), options, prepare, run)
