"""Titles, headers of several rows, aggregates and second tables are no rows of data."""

import csv
import io
import re
import zipfile

import numpy as np
import pytest
import xlsxwriter
from notes import codes, note

import lowdim
from lowdim._blocks.runner import ThreadRunner
from lowdim._tables.options import ReadOptions
from lowdim._tables.pieces import spans
from lowdim._tables.pieces.partitions import open_partitions
from lowdim._tables.pieces.passes import first_pass
from lowdim._tables.rows import stack

VALUES = np.random.default_rng(0).uniform(10, 90, (12, 3)).round(2)
HEADER = ["site", "ph", "iron", "zinc"]
CODES = [f"W{n:02}" for n in range(1, 13)]
TOWNS = "Ely Bath York Hull Leeds Derby Truro Wells Ripon Perth Dover Luton".split()  # noqa: SIM905
BLANK = [""] * 4


def records(names=CODES, values=VALUES):
    return [[name, *row] for name, row in zip(names, values.tolist(), strict=True)]


def title(text):
    return [text, "", "", ""]


@pytest.fixture(params=["csv", "pieces", "xlsx"])
def read_rows(request, tmp_path, monkeypatch):
    """Read rows as a text file, as that file in small pieces, and as a sheet."""

    def read(rows, **options):
        path = tmp_path / ("t.xlsx" if request.param == "xlsx" else "t.csv")
        if request.param == "xlsx":
            with xlsxwriter.Workbook(path) as book:
                sheet = book.add_worksheet()
                for n, row in enumerate(rows):
                    sheet.write_row(n, 0, row)
        else:
            with path.open("w", newline="") as file:
                csv.writer(file).writerows(rows)
        whole = lowdim.read(path, **options)
        if request.param == "pieces":
            monkeypatch.setattr(spans, "PIECE_CELLS", 25)
            parts = open_partitions(path, ReadOptions(**options))
            passes, table = first_pass(
                parts, lambda _, t: t, lambda a, b: stack([a, b]), ThreadRunner(), lambda *_: None
            )
            assert passes.notes == whole.notes and table.other_columns.equals(whole.other_columns)
            return table
        return whole

    return read


def assert_is_the_table(table, names=CODES, features=HEADER[1:]):
    assert table.features == features and list(table.ids) == names
    np.testing.assert_array_equal(table.X, VALUES)


@pytest.mark.parametrize(
    ("names", "first", "second"),
    [
        (CODES, title("Upstream"), title("Downstream")),
        (TOWNS, title("SOUTH COAST"), title("NORTH")),
        (TOWNS, title("South"), title("North")),
        (TOWNS, title("2030"), title("2031")),
        (CODES, ["Upstream"], ["", "", "Downstream", ""]),
        (CODES, title("Upstream"), ["Downstream", "", "", "*"]),
    ],
)
def test_titles_among_the_rows(read_rows, names, first, second):
    rows = records(names)
    table = read_rows([HEADER, first, *rows[:6], second, *rows[6:]])
    assert_is_the_table(table, names)
    assert codes(table) == {"id-column", "section-titles"}


@pytest.mark.parametrize(
    ("names", "gap"), [(CODES, ""), (CODES, "NA"), (TOWNS, ""), (TOWNS, "lost")]
)
@pytest.mark.parametrize("place", [0, 5, 11])
def test_a_record_without_measurements_keeps_its_line(read_rows, names, gap, place):
    rows = records(names)
    rows[place] = [names[place], gap, gap, gap]
    table = read_rows([HEADER, *rows])
    assert list(table.ids) == names and np.isnan(table.X[place]).all()


def test_a_record_without_measurements_stays_among_titles(read_rows):
    rows = records(TOWNS)
    rows[3] = title(TOWNS[3])
    table = read_rows([HEADER, title("SOUTH COAST"), *rows[:6], title("NORTH"), *rows[6:]])
    assert list(table.ids) == TOWNS


@pytest.mark.parametrize(
    ("names", "empty"),
    [
        (sorted(TOWNS), [0, 5]),
        (TOWNS, [0, 2]),
        ([f"{month} 2030" for month in ("Jan", "Feb", "Mar", "Apr")] * 3, [0, 5]),
        ([*TOWNS[:5], "UNICEF", *TOWNS[6:]], [5]),
        ([*TOWNS[:5], "Saint Vincent and the Grenadines", *TOWNS[6:]], [5]),
        ([*TOWNS[:8], "Statistics", *TOWNS[9:]], [8]),
    ],
)
def test_empty_records_that_resemble_titles(read_rows, names, empty):
    rows = [title(names[n]) if n in empty else row for n, row in enumerate(records(names))]
    assert np.flatnonzero(np.isnan(read_rows([HEADER, *rows]).X[:, 0])).tolist() == empty


def test_a_first_record_may_look_like_years(read_rows):
    rows = [[1990, 2010, 2050], *(VALUES * 30).astype(int).tolist()]
    assert read_rows([HEADER[1:], *rows]).X.tolist() == rows


@pytest.mark.parametrize("place", [0, 5])
def test_bare_delimiters_are_skipped_with_a_note(read_rows, place):
    table = read_rows([HEADER, *records()[:place], BLANK, *records()[place:]])
    assert len(table.X) == len(VALUES)
    assert "Skipped 1 blank row" in note(table, "blank-rows")


def test_limits_of_detection_are_no_sample_but_a_blank_is(read_rows):
    table = read_rows([HEADER, ["LOR", 0.1, 0.1, 0.5], *records(), ["Field blank", *["BDL"] * 3]])
    np.testing.assert_array_equal(table.X, [*VALUES, [0, 0, 0]])


def test_a_page_repeats_the_header_with_its_units(read_rows):
    head, rows = [HEADER, ["", "(pH)", "(mg/l)", "(mg/l)"]], records()
    assert_is_the_table(read_rows([*head, *rows[:7], BLANK, title("Page two"), *head, *rows[7:]]))


def test_delimiters_with_a_stray_mark(read_rows):
    rows = [[*row, ""] for row in records()]
    stray = [*BLANK, "x"]
    assert_is_the_table(read_rows([[*HEADER, "remark"], *rows[:4], stray, *rows[4:], stray, stray]))


@pytest.mark.parametrize(
    "below",
    [
        [BLANK, ["Total", 1, 2, 3]],
        [BLANK, ["Mean", 1, 2, 3], ["SD", 4, 5, 6], ["Range", 7, 8, 9], BLANK, title("Source: us")],
        [title("Regions"), ["East", 1, 2, 3], ["West", 4, 5, 6], BLANK, ["Islands", 7, 8, 9]],
        [BLANK, ["Europe", 1, 2, 3], ["Asia", 4, 5, 6], ["World", 7, 8, 9]],
    ],
)
def test_aggregates_set_apart(read_rows, below):
    table = read_rows([HEADER, *records(TOWNS), *below])
    assert_is_the_table(table, TOWNS)
    assert "total-rows" in codes(table)


def test_a_last_block_of_records_is_no_aggregate(read_rows):
    rows = records(TOWNS)
    assert_is_the_table(read_rows([HEADER, *rows[:9], BLANK, *rows[9:]]), TOWNS)


def test_a_last_class_is_no_aggregate(read_rows):
    rows = records(["T"] * 8 + ["N"] * 4)
    np.testing.assert_array_equal(read_rows([HEADER, *rows[:8], BLANK, *rows[8:]]).X, VALUES)


def test_names_then_units_then_years(read_rows):
    head = [["", *HEADER[1:]], ["site", "Value", "(mg)", "(mg)"], ["", 2030, 2031, "2028-2031"]]
    table = read_rows([*head, *records()])
    assert_is_the_table(table)
    assert table.id_name == "site"


def test_groups_then_units_then_sexes_then_years_beside_the_names(read_rows):
    head = [
        ["", "Births", "Schooling", ""],
        ["", "(per 1,000)", "(years)", ""],
        ["", "", "Female", "Male"],
        ["Country", 2030, 2031, 2031],
    ]
    table = read_rows([*head, *records(TOWNS)])
    names = ["Births (per 1,000)", "Schooling (years) Female", "Schooling (years) Male"]
    assert_is_the_table(table, TOWNS, names)
    assert table.id_name == "Country"


def test_an_assay_certificate_names_its_labels_last(read_rows):
    head = [["", "Analyte", "Au", "Cu", "Zn"], ["", "Unit", "ppb", "ppm", "ppm"]]
    head += [["", "MDL", 5, 0.1, 0.5], ["Sample", "Type", "", "", ""]]
    rows = [[name, "Soil", *values] for name, *values in records()]
    rows[3][2] = f"{rows[3][2]} J"
    assert_is_the_table(read_rows([*head, *rows]), features=["Au", "Cu", "Zn"])


def test_words_beside_unnamed_row_numbers_have_a_header(read_rows):
    rows = [[n, *("No", "Yes", "No")[n % 2 :][:2]] for n in range(12)]
    table = read_rows([["", "smokes", "drinks"], *rows])
    assert table.other_columns.shape == (12, 3) and list(table.ignored) == ["smokes", "drinks"]


def test_a_stray_number_makes_no_titles_in_a_table_of_words(read):
    rows = [f"{town},clay,wet" for town in TOWNS] + ["7,sand,dry", "Rye,,", "Deal,loam,dry"]
    assert read("\n".join(["site,soil,state", *rows])).X.shape[0] == 15


def test_stacked_tables_between_spaces(read):
    def lines(rows):
        return "".join("  ".join(map(str, row)) + "\n" for row in [HEADER[1:], *rows])

    months = [str(month) for month in range(203101, 203113)]
    text = f"{lines(records(months))}\n By year\n{lines(records(range(2001, 2013)))}"
    np.testing.assert_array_equal(read(text).X, VALUES)


def test_lines_in_quotes_before_a_spreadsheets_separators(read):
    lines = (",".join(map(str, row)) for row in [HEADER, *records()])
    assert_is_the_table(read("".join(f'"{line}";;\n' for line in lines)))


def test_columns_of_two_levels_as_pandas_writes_them(read_rows):
    days = [f"2031-01-{day:02}" for day in range(1, 13)]
    head = [["Field", "High", "High", "Low"], ["Fund", "AA", "BB", "AA"], title("Day")]
    table = read_rows([*head, *records(days)])
    assert_is_the_table(table, days, ["High AA", "High BB", "Low AA"])
    assert table.id_name == "Day"


def test_merged_groups_name_repeated_columns_unless_the_plain_name_is_asked_for(read_rows):
    rows = [["", "Iron", "", "Zinc"], ["site", "mean", "sd", "mean"], *records()]
    assert_is_the_table(read_rows(rows), features=["Iron mean", "Iron sd", "Zinc mean"])
    assert read_rows(rows, target="mean_2").features == ["mean", "sd"]


def test_a_survey_export_keeps_its_wording(read_rows):
    wording = ["Response", "How clean was it?", "How fast was it?", "Would you come again?"]
    ids = [f'{{"ImportId":"QID{n}"}}' for n in range(4)]
    table = read_rows([HEADER, wording, ids, *records()])
    assert_is_the_table(table)
    assert table.descriptions["iron"] == "How fast was it?"


@pytest.mark.parametrize("second_header", [HEADER, ["well", "depth", "flow", "heat"]])
def test_stacked_tables(read_rows, second_header):
    first = [title("Spring"), HEADER, *records()]
    rows = [*first, BLANK, title("Autumn"), second_header, *records(values=VALUES + 1)]
    table = read_rows(rows)
    assert_is_the_table(table)
    for options in ({"sheet": 2}, {"sheet": "autumn"}, {"header": 17}):
        table = read_rows(rows, **options)
        assert table.features == second_header[1:]
        np.testing.assert_array_equal(table.X, VALUES + 1)
    assert "stacked-tables" in codes(lowdim.read(table.source))
    with pytest.raises(lowdim.InputError, match="2 tables are 'Spring' and 'Autumn'"):
        read_rows(rows, sheet=3)


def test_paragraphs_in_a_cell_start_no_table(read):
    rows = [[*row, "Dear all,\n\nalpha, beta, gamma, delta"] for row in records()]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([[*HEADER, "letter"], *rows])
    assert_is_the_table(read(text.getvalue()))


@pytest.mark.parametrize("every", [1, 3])
@pytest.mark.parametrize("separator", [",", ";"])
def test_whole_lines_in_quotes(read, every, separator):
    lines = [
        separator.join(f'"{c}"' if isinstance(c, str) else str(c) for c in row)
        for row in [HEADER, *records()]
    ]
    wrapped = [
        '"' + line.replace('"', '""') + '"' if n % every == 0 else line
        for n, line in enumerate(lines)
    ]
    assert_is_the_table(read("\n".join(wrapped) + "\n"))


@pytest.mark.parametrize("has_dimension", [True, False])
def test_a_far_cell_counts_only_if_it_is_filled(read, tmp_path, has_dimension):
    def workbook(value):
        with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
            sheet = book.add_worksheet()
            for n, row in enumerate([HEADER, *records()]):
                sheet.write_row(n, 0, row)
            sheet.write("XFD1048576", value, book.add_format({"bold": True}))
        packed = io.BytesIO()
        with zipfile.ZipFile(tmp_path / "far.xlsx") as old, zipfile.ZipFile(packed, "w") as new:
            for name in old.namelist():
                data = old.read(name)
                new.writestr(
                    name, data if has_dimension else re.sub(b"<dimension[^>]*>", b"", data)
                )
        return packed.getvalue()

    assert_is_the_table(read(workbook(None), "t.xlsx"))
    with pytest.raises(lowdim.InputError, match="XFD1048576, beyond the limit"):
        read(workbook(1), "t.xlsx")


@pytest.mark.parametrize("cell", ["1" * 300_000 + "x", "word " * 40_000], ids=["digits", "words"])
def test_very_long_cells(read, cell):
    table = read("a,b,c,z\n" + "".join(f"{a},{b},{c},{cell}\n" for a, b, c in VALUES[:4]))
    assert table.features == ["a", "b", "c"] and table.other_columns["z"][0] == cell.strip()
