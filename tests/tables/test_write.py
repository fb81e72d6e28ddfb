"""Written files hold the rows, and text stays text in a spreadsheet."""

import csv

import numpy as np
import polars as pl
import pytest

from lowdim._tables.write import write_blocks

FRAME = pl.DataFrame({"id": [1, 2, 3], "pc1": [0.1, -2.5, 1e-9], "pc2": [3.0, 4.0, 5.0]})


def test_formulas_are_disarmed_and_ordinary_text_is_not(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1"]
    ordinary = ["007", "-3", "-1.5e-3", "a-b", "x=y", "-"]
    write_blocks([pl.DataFrame({"=name": risky + ordinary})], tmp_path / "t.csv", "csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert cells == ["'=name", *(f"'{text}" for text in risky), *ordinary]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_formula_appears_under_another_separator(tmp_path, separator):
    texts = ["x;=1+1;", "x\t@A1", "a;-A1;+A2", 'q";=1']
    frame = pl.DataFrame({"a;=1": texts, "b;=2": texts, "pc1": 0.5})
    write_blocks([frame], tmp_path / "t.csv", "csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=@+-"))] == []
    assert pl.read_csv(tmp_path / "t.csv")["a;=1"].to_list() == texts


def test_ordinary_text_is_written_as_polars_writes_it(tmp_path):
    texts = ["a,b", 'say "x"', "two\nlines", "", None, "a;b", "1;-2", "p; - q"]
    frame = pl.DataFrame({"a, b": texts, "c": texts, "pc1": 0.5})
    write_blocks([frame], tmp_path / "t.csv", "csv")
    assert (tmp_path / "t.csv").read_text() == frame.write_csv()


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("format", ["csv", "parquet", "npy"])
def test_blocks_make_one_file(tmp_path, format, size):
    path = tmp_path / "out"
    write_blocks(FRAME.iter_slices(size), path, format, labels=["id"])
    if format == "npy":
        assert np.array_equal(np.load(path), FRAME.drop("id").to_numpy())
    else:
        assert getattr(pl, f"read_{format}")(path).equals(FRAME)
    assert list(tmp_path.iterdir()) == [path]
