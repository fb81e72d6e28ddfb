"""A last row goes only if its numbers sum up the rest, whatever its name."""

import polars as pl
import pytest

TABLE = "name,a,b,c\nx,1.5,20,-3\ny,2.5,10,4\nz,0.5,30,7\nw,4.25,15,1\n"


def codes(table):
    return {note.code for note in table.notes} - {"id-column", "blank-rows", "footer-rows"}


@pytest.mark.parametrize(
    "end",
    [
        "Total,8.75,75,9",
        "Total 2024,8.8,75,0.3",
        ",8.75,75,9",
        "\nAverage,2.19,18.75,2.25\n\nSource: a survey",
        "Sum,8.75,75,9\nMedian,2,17.5,2.5\nStd dev,1.6,8.54,4.27",
    ],
)
def test_totals_and_averages_are_skipped(read, end):
    for text in (TABLE + end, (TABLE + end).replace(",", ";").replace(".", ",")):
        table = read(text)
        assert list(table.ids) == list("xyzw")
        assert codes(table) - {"decimal-comma"} == {"total-rows"}


@pytest.mark.parametrize(
    "row", ["Total,3.5,12,2", "Average,2.5,20,3", "Total,8.75,12,2", "Total,,,"]
)
def test_row_that_only_has_the_name_is_kept(read, row):
    table = read(f"{TABLE}{row}\n")
    assert list(table.ids) == [*"xyzw", row.split(",")[0]]
    assert codes(table) == {"total-like-rows"}


def test_company_named_total_counts_towards_the_sum(read):
    assert list(read(TABLE + "Total,1,2,3\nSum,9.75,77,12\n").ids) == [*"xyzw", "Total"]


def test_total_as_a_category_is_data(read):
    assert len(read("sex,a,b\n" + "Male,1,2\nTotal,3,5\n" * 3).X) == 6


@pytest.mark.parametrize(("last", "rows"), [((6.0, 60), 3), ((2.5, 7), 4)])
def test_sheets_are_judged_alike(read, tmp_path, last, rows):
    cells = [("x", 1.0, 10), ("y", 2.0, 20), ("z", 3.0, 30), ("Total", *last)]
    pl.DataFrame(cells, schema=["name", "a", "b"], orient="row").write_excel(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx").X.tolist() == [list(row[1:]) for row in cells[:rows]]
