"""How rows become a table: one recipe for a table in memory, and for every piece of a large one."""

from dataclasses import dataclass, field, replace

import polars as pl

from lowdim._core.table import Table
from lowdim._tables.build import Order, build_table
from lowdim._tables.cells import Cells
from lowdim._tables.evidence import Evidence, gather
from lowdim._tables.gaps import blank_gaps
from lowdim._tables.matrices import assign_roles, with_categories
from lowdim._tables.numbers import Readings, read_text_columns
from lowdim._tables.options import ReadOptions
from lowdim._tables.plan import Plan, make_plan, possibly_beside
from lowdim._tables.roles import Expected, GivenRoles, given_roles
from lowdim._tables.rows import Content
from lowdim._tables.spelling import answer_key
from lowdim._tables.vectors import spread_vectors


@dataclass(frozen=True)
class Recipe:
    options: ReadOptions = field(compare=False)
    expected: Expected | None
    plan: Plan | None = None
    """None for a matrix, whose roles follow from the options alone."""
    units: dict[str, str] = field(default_factory=dict)
    """The unit, such as kg, to strip from each column's cells. If unlisted, its first cell's."""

    def widened(self, content: Content) -> Content:
        return spread_vectors(content, self.options, self.expected or Expected())

    def examine(self, content: Content, first_row: int = 0) -> tuple[Evidence, dict[str, Readings]]:
        if isinstance(content, Table):
            return Evidence(content.X.shape[0]), {}
        readings = read_text_columns(content.frame, self.options.na, self.units)
        beside = possibly_beside(content, self._given(content))
        compared = self.plan.compared if self.plan else ()
        scales = [*self.options.levels, *(self.expected or Expected()).levels.values()]
        answers = {answer_key(answer) for scale in scales for answer in scale}
        return gather(content, readings, beside, compared, first_row, answers), readings

    def revised(self, top: Content, evidence: Evidence, *, guess: bool = False) -> "Recipe":
        """The recipe that the `evidence` calls for. `top` is the first of its rows, or all."""
        if isinstance(top, Table):
            return self
        plan = make_plan(top, evidence, self.options, self._given(top), guess)
        found = {n: c.examples["unit"] for n, c in evidence.columns.items() if "unit" in c.examples}
        # The first cell's unit is tried on all. If some then go without it, the column has none.
        units = {n: "" if seen[1:] and n in self.units else seen[0] for n, seen in found.items()}
        return replace(self, plan=plan, units=units)

    def table_of(
        self,
        content: Content,
        readings: dict[str, Readings] | None = None,
        order: Order = "fortran",
    ) -> tuple[Table, int]:
        """Also the number of infinite values, which are now missing."""
        if isinstance(content, Table):
            table = assign_roles(content, self.options, self.expected)
        else:
            assert self.plan is not None
            numeric = pl.DataFrame([content.frame[name] for name in self.plan.marks])
            readings = readings or read_text_columns(numeric, self.options.na, self.units)
            table = build_table(content.frame, readings, self.plan, order)
        return blank_gaps(with_categories(table, self.expected), self.options.na)

    def _given(self, cells: Cells) -> GivenRoles:
        names = cells.frame.columns
        return given_roles(names, self.options, self.expected, has_header=cells.has_header)
