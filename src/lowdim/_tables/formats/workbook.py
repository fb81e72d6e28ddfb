"""Excel and OpenDocument workbooks."""

import re
import zipfile
from dataclasses import replace

import fastexcel
import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._tables.cells import Cells, as_integers, spelled
from lowdim._tables.files import parsing
from lowdim._tables.filler import drop_filler_rows
from lowdim._tables.footer import find_footer
from lowdim._tables.layout import find_layout
from lowdim._tables.limits import MAX_SHEET_CELLS, check_memory
from lowdim._tables.lines import Row
from lowdim._tables.names import name_columns, name_key, name_keys, quoted
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import Expected
from lowdim._tables.stacked import OPENING_ROWS, TITLE_ROWS, Opening, choose_table
from lowdim._tables.totals import find_totals
from lowdim._tables.trained import sheet_among

XLS_MAGIC = b"\xd0\xcf\x11\xe0"
_HEAD_ROWS = 200
_TAIL_ROWS = 200
_CELL_BYTES = 32
# A cell that has only a format closes at once.
_FILLED_CELL = rb'<(?:\w+:)?c [^>]*?\br="%s"[^>]*+(?<!/)>(?!</)'


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return any(name.startswith(("xl/", "content.xml")) for name in archive.namelist())


def check_sheet_sizes(archive: zipfile.ZipFile) -> None:
    """One stray cell in a sheet's far corner would have the whole rectangle allocated."""
    for name in archive.namelist():
        if not name.startswith("xl/worksheets/"):
            continue
        with parsing("a workbook"):
            sheet = archive.read(name)
        if not (letters := set(re.findall(_FILLED_CELL % rb"([A-Z]{2,})[0-9]+", sheet))):
            continue
        last = max(letters, key=lambda name: (len(name), name))
        columns = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(last)))
        rows = max(
            map(int, set(re.findall(_FILLED_CELL % rb"[A-Z]+([0-9]{1,18})", sheet))), default=0
        )
        if columns * rows > MAX_SHEET_CELLS:
            raise InputError(
                f"A sheet reaches to cell {last.decode()}{rows}, beyond the limit "
                f"of {MAX_SHEET_CELLS:,} cells. Delete the stray cells, or save it as CSV."
            )
        check_memory(columns * rows * _CELL_BYTES, "A sheet's cells, to its farthest corner,")


def read_workbook(data: bytes, options: ReadOptions, known: Expected) -> Cells:
    with parsing("a workbook"):
        book = fastexcel.read_excel(data)
        sheets = _numbered(book.sheet_names)
        wanted = sheet_among(options.sheet, sheets)
        # In a workbook of one sheet, another name or number may be that of a table on it.
        is_table = len(book.sheet_names) == 1 and name_key(str(wanted)) not in sheets
        sheet, notes = _choose_sheet(book, None if is_table else wanted)
        grid, stored = _load(book, sheet)
    top, bottom, table_notes = _find_table(
        grid, options if is_table else replace(options, sheet=None)
    )
    if (top, bottom) == (0, grid.height):
        # The sheet has no tables to choose among, so a name that is no sheet's is refused now.
        _choose_sheet(book, wanted or sheet)
    else:
        used = [n for n, column in enumerate(grid) if column[top:bottom].count()]
        grid, stored = grid[:bottom, used], [stored[n] for n in used]
    layout = find_layout(_rows(grid, top, _HEAD_ROWS), options, known.features)
    start = layout.first_line - 1
    tail = _rows(grid, max(start, grid.height - _TAIL_ROWS), _TAIL_ROWS)
    footer = find_footer(tail, layout, grid.width)
    body = np.arange(start, grid.height if footer.line is None else footer.line - 1)
    names, unnamed, name_notes = name_columns(layout.header or [""] * grid.width)
    text = name_keys(known.as_text)

    def cells_of(rows: Array) -> Cells:
        columns = [
            _column(texts[rows], numbers[rows], name_key(name) in text).alias(name)
            for name, texts, numbers in zip(names, grid, stored, strict=True)
        ]
        return drop_filler_rows(layout.cells(pl.DataFrame(columns), unnamed), layout)

    cells = cells_of(body)
    totals, total_notes = find_totals([cells.frame], footer.possible_totals)
    if totals:
        # A total's label turns a column of stored numbers to text, so types are settled anew.
        lines = [footer.possible_totals[place].line for place in totals]
        cells = cells_of(body[~np.isin(body + 1, lines)])
    notes += table_notes
    return replace(cells, notes=[*notes, *layout.notes, *name_notes, *total_notes, *footer.notes])


def _find_table(grid: pl.DataFrame, options: ReadOptions) -> tuple[int, int, list[Note]]:
    """The rows of the table to read, where a sheet has several one below another."""
    if (first := Opening.of(_rows(grid, 0, _HEAD_ROWS))) is None:
        return 0, grid.height, []
    is_lone = sum(column.is_not_null().to_numpy().astype(int) for column in grid) < np.int64(2)
    edges = np.flatnonzero(np.diff(is_lone, prepend=False, append=False)).reshape(-1, 2)
    starts = [
        max(start, stop - TITLE_ROWS) for start, stop in edges if start >= first.data[-1].line
    ]
    found = (Opening.of(_rows(grid, int(start), TITLE_ROWS + OPENING_ROWS)) for start in starts)
    if not (later := [one for one in found if one and one.is_apart_from(first)]):
        return 0, grid.height, []
    top, bottom, notes = choose_table([first, *later], grid.height + 1, options)
    return top - 1, bottom - 1, notes


def _choose_sheet(book: fastexcel.ExcelReader, wanted: str | int | None) -> tuple[str, list[Note]]:
    names = book.sheet_names
    if wanted is not None:
        choices = _numbered(names)
        if name_key(str(wanted)) not in choices:
            raise InputError(f"It has no sheet {wanted!r}. Its sheets are {quoted(names, 12)}.")
        return choices[name_key(str(wanted))], []
    if len(names) == 1:
        return names[0], []
    counts = {name: _count_numbers(book, name) for name in names}
    # A cover or a summary has few numbers beside the data's.
    chosen = next(name for name in names if 4 * counts[name] >= max(counts.values()))
    others = [name for name in names if name != chosen]
    message = f"Read the sheet {chosen!r}, the first with a table of numbers, not {quoted(others)}."
    return chosen, [Note("sheet", message, "--sheet")]


def _numbered(names: list[str]) -> dict[str, str]:
    return {str(n): name for n, name in enumerate(names, 1)} | {name_key(n): n for n in names}


def _count_numbers(book: fastexcel.ExcelReader, name: str) -> int:
    sheet = book.load_sheet(name, header_row=None, dtypes="float")
    if sheet.visible != "visible":
        return 0
    return sum(column.count() for column in sheet.to_polars())


def _load(book: fastexcel.ExcelReader, sheet: str) -> tuple[pl.DataFrame, list[pl.Series]]:
    """Every cell as text, and exactly as a float where the sheet stores a number.

    Text is rounded to nine decimals, and floats include text such as "007". Only cells that are
    stored as numbers or truth values load as booleans, which tells the two apart.
    """
    texts, floats, flags = (
        book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
        for dtype in ("string", "float", "boolean")
    )
    stored = [
        number.set(flag.is_null() | text.is_in(["true", "false"]), None)
        for text, number, flag in zip(texts, floats, flags, strict=True)
    ]
    used = [n for n, column in enumerate(texts) if column.count()]
    return texts[:, used], [stored[n] for n in used]


def _rows(grid: pl.DataFrame, start: int, count: int) -> list[Row]:
    rows = grid.slice(start, count).fill_null("").iter_rows()
    return [Row(list(cells), line) for line, cells in enumerate(rows, start + 1)]


def _column(texts: pl.Series, numbers: pl.Series, is_text: bool) -> pl.Series:
    if not is_text and numbers.null_count() == texts.null_count():
        return as_integers(numbers)
    return spelled(numbers).zip_with(numbers.is_not_null(), texts)
