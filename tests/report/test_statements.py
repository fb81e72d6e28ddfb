"""What the page and summary.json say of samples, encodings, sizes and selections is true."""

import html
import json
import re
import shlex

import numpy as np
import pandas as pd
import polars as pl
import pytest
from trade_tables import mixtures

import lowdim
from lowdim._cli.app import run
from lowdim._compare.record import Equation
from lowdim._core.wording import digits_apart, number
from lowdim._report.page import render


def words(record):
    """The page's text, less its scripts."""
    body = render(record).partition("<main>")[2].partition("</main>")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


@pytest.fixture(scope="module")
def spiked():
    """400 rows, of which the sample of 100 holds the one with a wild `c`."""
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(400, 4)), schema=list("abcd"))
    place = int(lowdim.read(frame, sample=100).positions[70])
    return frame.with_columns(frame["c"].scatter(place, -2008.5)), place


def test_a_sampled_row_keeps_its_number_and_gives_its_value(spiked, tmp_path):
    frame, place = spiked
    result = lowdim.reduce(frame, sample=100)
    text = words(result._record)
    assert "400 rows, 100 sampled" in text and "1 row in a sample of 100 is unusual" in text
    assert f"Row {place + 1} Extreme in c (−2,008, below the median of" in text
    assert "One point for each of 100 of the 400 rows" in text

    result.write(tmp_path, report=False)
    summary = json.loads((tmp_path / "summary.json").read_text())
    (unusual,) = summary["components"]["outliers"]
    assert unusual["number"] == place + 1 == summary["rows"]["positions"][unusual["row"]] + 1
    assert (summary["rows"]["in_file"], unusual["cells"]["c"]["value"]) == (400, -2008.5)


def test_a_sampled_comparison_is_headed_by_the_file(blobs, tmp_path):
    found = lowdim.compare(blobs, target="marker", methods=["pca"], k=1, models=["ols"], sample=60)
    assert "120 rows, 60 scored" in words(found._record)
    found.write(tmp_path, report=False)
    positions = json.loads((tmp_path / "summary.json").read_text())["rows"]["positions"]
    assert blobs["id"].gather(positions).to_list() == found._record.table.ids.tolist()


def test_spectra_and_predictions_of_some_rows_say_so():
    text = words(lowdim.reduce(mixtures(), target="y", spectra="snv", sample=30)._record)
    assert "The spectra as read A sample of 30 rows." in text
    many = lowdim.reduce(mixtures(1100, channels=4), method="pls", target="y", k=1)
    assert "1,000 of 1,100 are drawn." in words(many._record)


def test_the_page_names_the_column_that_holds_the_clusters(blobs):
    table = blobs.drop("echo").rename({"marker": "cluster"})
    result = lowdim.reduce(table, method="corr", k=3, clusters=3)
    assert result.reduced.columns[-1] != "cluster"
    assert f"in the column {result.reduced.columns[-1]}," in words(result._record)


def test_encoded_columns_are_counted_and_not_left_out(blobs):
    text = words(lowdim.reduce(blobs, id="id", encode=True)._record)
    assert "5 columns, 7 once encoded" in text and "of 7 dimensions" in text
    assert "Columns left out" not in text


def test_the_default_size_is_a_decision_and_partial_figures_say_so(pca):
    result = lowdim.reduce("sample:cancer")
    text = words(result._record)
    assert "Kept 7 components: the fewest that hold 90% of the variance. -k" in text
    assert " pc7 " in text
    assert not any(note.option == "-k" for note in pca.notes)
    assert lowdim.plot.loadings(result).layout.yaxis.title.text == "The heaviest 18 of 30 columns"
    assert lowdim.plot.variance_kept(result).data[-1].name == "95% takes 10"
    bars = lowdim.plot.scree(result).data
    assert [(bar.name, bar.x[0]) for bar in bars] == [("Kept", 1), ("Left out", 8)]


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("tied", "1 of the 2 kept columns follows label more closely than luck"),
        ("noise", "No kept column is shown to follow label"),
        ("walks", "The rows are not independent"),
    ],
)
def test_a_selection_is_tested_against_luck(kind, answer):
    cells = np.random.default_rng(1).normal(size=(150, 21))
    cells = cells.cumsum(axis=0) if kind == "walks" else cells
    X, y = cells[:, 1:], cells[:, 0] + (kind == "tied") * cells[:, 1]
    text = words(lowdim.reduce(X, labels=y, method="corr", k=2)._tested_record)
    assert answer in text and "It dropped 18 of 20 columns" in text


def test_a_selection_without_a_target_or_a_loss_claims_neither():
    X = np.random.default_rng(0).normal(size=(50, 3))
    text = words(lowdim.reduce(X, method="corr")._tested_record)
    assert "every column was kept" in text and "nothing to test against luck" in text


def test_large_numbers_keep_the_decimals_that_tell_them_apart():
    pair = 2008.04, 2008.21
    assert [number(value, digits_apart(pair)) for value in pair] == ["2,008", "2,008.2"]
    assert digits_apart([0.3, 0.1 + 0.2]) == 3


def test_an_equation_is_a_whole_formula():
    names = [*(f"x{at}" for at in range(250)), "fixed acidity", "lambda", "size(m)"]
    row = pd.DataFrame([np.arange(1.0, 254)], columns=names)
    weights = dict.fromkeys(names, -0.25) | {"ln(1 + fixed acidity)": 2.0}
    formula = Equation("y", -1e-7, weights).formula(names)
    assert formula.count("*") == 254
    # pandas cannot nest so many terms at once.
    tail = "-1e-07 " + formula[formula.index("- 0.25 * x249") :]
    assert formula.startswith("-1e-07 - ")
    assert row.eval(tail)[0] == pytest.approx(-1e-7 - 0.25 * 1006 + 2 * np.log(252), abs=1e-10)


def test_the_command_repeats_as_printed(blobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blobs.write_csv("my table.csv")
    assert run(["reduce", "-q", "--", "my table.csv"]) == 0
    page = (tmp_path / "lowdim-out/report.html").read_text("utf-8")
    command = html.unescape(re.search(r"<code>(lowdim reduce.*)</code>", page)[1])
    assert run(shlex.split(command)[1:]) == 0


def test_a_numbered_id_in_the_headline_cannot_be_taken_for_a_value():
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(60, 3))).with_row_index("key", 500)
    assert "The farthest out is id 5" in str(lowdim.reduce(frame, id="key"))


def test_an_embeddings_axes_are_not_explained_by_its_coordinates():
    X = np.random.default_rng(0).normal(size=(50, 32))
    for names, is_read in (("embedding_{}", False), ("{0}{0}", True)):
        columns = [names.format(chr(0x3B1 + at) if is_read else at) for at in range(32)]
        page = render(lowdim.reduce(pl.DataFrame(X, columns), k=3)._record)
        assert ("How to read each axis" in page) == is_read


def test_five_kept_columns_are_all_named_in_the_headline():
    result = lowdim.reduce("sample:wine", method="chi2", k=5)
    assert all(name in result._record.headline()[0] for name in result.reduced.columns[-5:])
