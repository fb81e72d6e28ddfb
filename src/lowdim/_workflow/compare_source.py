"""Read a table and compare methods on it."""

from collections.abc import Mapping
from numbers import Number
from typing import Any

from lowdim._blocks.threads import threads
from lowdim._core.comparison import Comparison
from lowdim._prepare.options import PrepareOptions
from lowdim._tables.options import ReadOptions
from lowdim._tables.read import read_table
from lowdim._workflow.compare.options import CompareOptions
from lowdim._workflow.compare.run import compare_table
from lowdim._workflow.options import pick
from lowdim._workflow.stages import Run
from lowdim._workflow.stream.plan import check_loadable


def compare_source(source: Any, arguments: Mapping[str, Any], run: Run) -> Comparison:
    """`arguments` are those of the command or of `lowdim.compare`."""
    k = arguments["k"]
    options = pick(CompareOptions, {**arguments, "sizes": [k] if isinstance(k, Number) else k})
    read, prepare = pick(ReadOptions, arguments), pick(PrepareOptions, arguments)
    with threads(arguments["jobs"]):
        with run.stage("read"):
            check_loadable(source, read)
            table = read_table(source, read)
        return compare_table(table, options, prepare, seed=read.seed, run=run)
