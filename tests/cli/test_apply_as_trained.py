"""`apply` reads the next file as `reduce` read the first."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lowdim


@pytest.fixture
def table():
    values = np.random.default_rng(0).uniform(1, 9, (30, 3)).round(3)
    return pd.DataFrame(values, columns=list("abc"))


def assert_reproduces(cli, file, options):
    cli(f"reduce {file} {options} -o out --no-report")
    cli(f"apply out/model.lowdim {file} -o again.csv")
    assert Path("again.csv").read_text() == Path("out/reduced.csv").read_text()


@pytest.mark.parametrize(
    "options",
    ["--id room", "--target ward", "--id none", "--drop name", "--id room --target ward --encode"],
)
def test_labels_keep_their_role_and_spelling(cli, table, options):
    table["name"] = [f"person {row}" for row in range(30)]
    table.assign(room=range(101, 131), ward=["01", "02"] * 15).to_csv("t.csv", index=False)
    assert_reproduces(cli, "t.csv", options)


def test_a_category_that_looks_like_numbers_in_one_batch(cli, table):
    table["grade"] = ["1", "2", "A", "B", "C"] * 6
    table.to_csv("t.csv", index=False)
    table[:2].to_csv("two.csv", index=False)
    result = lowdim.reduce("t.csv", encode=True)
    np.testing.assert_allclose(result.model.transform("two.csv"), result.reduced[:2])


def test_the_training_sheet_is_read_if_the_workbook_has_it(cli, table):
    with pd.ExcelWriter("t.xlsx") as book:
        table[::-1].to_excel(book, sheet_name="draft", index=False)
        table.to_excel(book, sheet_name="final", index=False)
    assert_reproduces(cli, "t.xlsx", "--sheet final")
    table.to_excel("next.xlsx", sheet_name="June", index=False)
    model = lowdim.load("out/model.lowdim")
    for file in ("t.xlsx", "next.xlsx"):
        np.testing.assert_allclose(model.transform(file), model.transform(table))


def test_the_training_dialect_settles_a_doubt_but_is_not_forced(cli, table):
    table.to_csv("t.tsv", sep="\t", decimal=",", float_format="%.3f", index=False)
    assert_reproduces(cli, "t.tsv", "--decimal ,")
    table.to_csv("next.csv", float_format="%.3f", index=False)
    model = lowdim.load("out/model.lowdim")
    for file in ("t.tsv", "next.csv"):
        np.testing.assert_allclose(model.transform(file), model.transform(table))


def test_an_empty_column_is_a_warning_only_if_the_model_reads_it(cli, table):
    table.assign(remark=np.nan).to_csv("t.csv", index=False)
    table.assign(b=np.nan).to_csv("next.csv", index=False)
    cli("reduce t.csv -o out --no-report")
    assert not cli("apply out/model.lowdim t.csv -o same.csv -q").err
    assert "value in b" in cli("apply out/model.lowdim next.csv -o other.csv -q").err
