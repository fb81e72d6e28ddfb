"""Text files as people save them give the table of their clean twin, or a clear message."""

import bz2
import gzip
import lzma

import numpy as np
import pytest
from notes import codes
from numpy import nan
from numpy.testing import assert_array_equal
from sample_files import zipped

from lowdim import InputError

HEADER = "name,a,b,c\n"
BODY = "x,1.5,20,-3\ny,2.5,10,4\nz,0.5,30,7\nw,4.25,15,1\n"
CLEAN = HEADER + BODY
VALUES = [[1.5, 20, -3], [2.5, 10, 4], [0.5, 30, 7], [4.25, 15, 1]]


TWINS = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "declared separator": "sep=:\n" + CLEAN.replace(",", ":"),
    "runs of spaces": CLEAN.replace(",", "   ").replace("\n", " \n "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "doubled tabs": CLEAN.replace(",", "\t").replace("\t10", "\t\t10"),
    "old Macintosh": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"data/t.csv": CLEAN, "README.txt": "About", "__MACOSX/._t.csv": ""}),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "titles": "Survey of things, 2024\nYear:,2024\n\n" + CLEAN,
    "padded titles": "Survey,,,\n,,,\n" + CLEAN + ",,,\n",
    "comments": '# a 5" note, with commas\n' + CLEAN.replace("z,", "# later\nz,"),
    "groups above": ",Left,,Right\n" + CLEAN,
    "units": HEADER + ",mm,kg,%\n" + BODY,
    "one unit among dashes": HEADER + ",$,-,-\n" + BODY,
    "blank rows": CLEAN.replace("\n", "\n\n"),
    "repeated header": CLEAN.replace("z,", HEADER + "z,"),
    "remarks": CLEAN + "\nSource: a survey,,,\nAll rights reserved\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing on rows": HEADER + BODY.replace("\n", ",\n"),
    "trailing on header": HEADER.replace("\n", ",\n") + BODY,
    "row names": "a,b,c\n" + BODY,
    "row names and spaces": ('"a" "b" "c"\n' + BODY).replace(",", " "),
    "single quotes": "'name','a','b','c'\n" + BODY.replace("x", "'x'"),
}


@pytest.mark.parametrize("quirk", TWINS)
def test_twin_of_clean_file(read, quirk):
    table = read(TWINS[quirk])
    assert table.features == ["a", "b", "c"]
    assert list(table.ids) == list("xyzw")
    assert_array_equal(table.X, VALUES)
    assert table.ignored == {}


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("$1,234.50 ", 1234.5),
        ("-$3.5", -3.5),
        ("(1,200.5)", -1200.5),
        ("($12)", -12),
        ("12-", -12),
        ("−4", -4),
        ("82.6%", 82.6),
        ("1\u00a0234,5 €", 1234.5),
        ("1.234.567,5", 1234567.5),
        ("1'234.5", 1234.5),
        ("12,34,567", 1234567),
        ("1.5D+02", 150),
        ("1.5d2", 150),
        ("15D-1", 1.5),
        ("１２", 12),
        ("3.5 p", 3.5),
        (": c", nan),
        ("#DIV/0!", nan),
        ("..", nan),
        ("-inf", nan),
    ],
)
def test_spelling_of_a_number(read, cell, value):
    table = read(f"a\tb\n7\t1\n{cell}\t2\n9\t5\n")
    assert_array_equal(table.X[:, 0], [7, value, 9])
    assert "stray-words" not in codes(table)


def test_wells_of_a_plate_are_no_exponents(read):
    table = read("well,a,b\n1D2,7,1\n1E2,3,2\n2D11,9,5\n2E4,4,4\n")
    assert (table.features, list(table.ids)) == (["a", "b"], ["1D2", "1E2", "2D11", "2E4"])


@pytest.mark.parametrize(
    ("cell", "by_point", "by_comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)]
)
def test_ambiguous_number_needs_evidence_or_option(read, cell, by_point, by_comma):
    text = f"a;b\n5;{cell}\n7;2\n"
    with pytest.raises(InputError, match=rf"'{cell}' in column 'b'.*--decimal"):
        read(text)
    assert read(text, decimal=".").X[0, 1] == read(text + "0.5;3\n").X[0, 1] == by_point
    assert read(text, decimal=",").X[0, 1] == read(text + "0,5;3\n").X[0, 1] == by_comma


@pytest.mark.parametrize("header", ["name,2019,2020,2021", ",0,1,2", "name,400.5,410,419.5"])
def test_numeric_header(read, header):
    table = read(f"{header}\n{BODY}")
    assert table.features == header.split(",")[1:]
    assert_array_equal(table.X, VALUES)


@pytest.mark.parametrize("first", ["1,2,3", "?,NA,3", "900.5,100.5,700.5", "1,oops,3", "0,0,0"])
def test_first_row_without_header_is_kept(read, first):
    table = read(first + "\n" + "4,9,6\n7,3,1\n2,8,5\n" * 4)
    assert table.X.shape == (13, 3)
    assert table.features == ["col1", "col2", "col3"]


def test_header_options(read):
    assert read("1,2\n3,4\n5,7\n", header=True).features == ["1", "2"]
    assert read("2019,2020,2021,2022\n3,4,1,1\n5,7,2,2\n", header=False).X.shape == (3, 4)
    assert read("p,q\nr,s\n3,4\n5,7\n", header=2).features == ["r", "s"]
    assert read("# a b\n3 4\n5 7\n").features == ["a", "b"]


def test_rows_without_numbers_are_kept(read):
    table = read(HEADER + "first,NA,NA,NA\n" + BODY + "last,,,\n")
    assert list(table.ids) == ["first", *"xyzw", "last"]


@pytest.mark.parametrize("row", ["v,pending,,", "#12,,,", "v,<0.1,<0.5,<2"])
def test_first_and_last_rows_with_words_for_numbers_are_kept(read, row):
    assert len(read(CLEAN + row + "\n").X) == len(read(HEADER + row + "\n" + BODY).X) == 5


@pytest.mark.parametrize("header", ["id,1,2,3", "Country,2,20,0", "name,25%,50%,75%"])
def test_heading_of_the_row_names_marks_a_header_of_numbers(read, header):
    table = read(f"{header}\n{BODY}")
    assert table.features == header.split(",")[1:]
    assert_array_equal(table.X, VALUES)


def test_point_that_only_custom_settles_is_noted(read):
    text = "n\ta\tb\nx\t1.234\t12\ny\t2.500\t980\nz\t950\t7\n"
    assert "decimal-point" in codes(read(text))
    assert "decimal-point" not in codes(read(text + "w\t0.5\t1\n"))
    assert_array_equal(read(text, decimal=",").X[:, 0], [1234, 2500, 950])


@pytest.mark.parametrize(
    ("name", "ids"), [("plot", ["001", "002", "017"]), ("id", [f"{10**19 + n}" for n in range(3)])]
)
def test_padded_and_long_ids_are_no_features(read, name, ids):
    table = read(f"{name},a\n" + "".join(f"{row},{n}.5\n" for n, row in enumerate(ids)))
    assert (table.features, list(table.ids)) == (["a"], ids)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("word", ["°C", "año", "£", "µg/m³", "été coût €", "ÄÖÜß"])
def test_few_letters_beyond_ascii_are_enough(read, word, encoding):
    short = read(f"{word},b\n1,2\n3,5\n".encode(encoding))
    assert short.features == [word, "b"]
    assert ("encoding" in codes(short)) == (encoding == "cp1252")
    late = read(("name,a\n" + "x,1\n" * 1500 + f"{word},2\n").encode(encoding))
    assert late.other_columns["name"][-1] == word


@pytest.mark.parametrize(("name", "encoding"), [("рост", "cp1251"), ("名前、身長", "shift_jis")])
def test_other_code_pages_keep_their_numbers_and_name_the_option(read, name, encoding):
    data = f"{name},b\n1,2\n3,5\n".encode(encoding)
    assert_array_equal(read(data).X, [[1, 2], [3, 5]])
    assert "encoding" in codes(read(data))
    assert read(data, encoding=encoding).features == [name, "b"]


def test_short_rows_are_padded_with_a_note(read):
    table = read(CLEAN.replace("10,4", "10"))
    assert_array_equal(table.X[1], [2.5, 10, nan])
    assert "short-rows" in codes(table)


def test_names_and_encodings(read):
    table = read('"Größe\n(m²)",x,x\n1,2,3\n4,6,5\n'.encode("cp1252"))
    assert table.features == ["Größe (m²)", "x", "x_2"]


def test_quotes_in_text(read):
    table = read('part,a,b\n5" pipe,1,2\n"x, ""y""\nz",3,4\nnut,5,6\n')
    assert list(table.ids) == ['5" pipe', 'x, "y"\nz', "nut"]


def test_late_values_widen_the_type(read):
    header = ",".join(f"pixel{n}" for n in range(81)) + "\n"
    rows = ("7," * 80 + "7\n") * 1100
    assert read(header + rows).image_shape == (9, 9)
    assert_array_equal(read(header + rows + "7," * 79 + "300.5,NA\n").X[-1, -2:], [300.5, np.nan])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("".encode("utf-8-sig"), "empty"),
        ("".encode("utf-16"), "empty"),
        (HEADER, "no rows"),
        (CLEAN + "v,1.", "cut short"),
        (CLEAN + '"v,1,2,3\n', "never closed"),
        (CLEAN.replace("y,2.5", "y,2,5"), "Line 3 has 5 fields"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "header has 2 names"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n", "Line 3 has 2 fields"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (bz2.compress(CLEAN.encode())[:-12], "cut short"),
        (lzma.compress(CLEAN.encode())[:-12], "cut short"),
        (zipped({"t.csv": CLEAN})[:-12], "cut short"),
        (zipped({"t.csv": CLEAN, "u.csv": CLEAN}), "Give one table"),
        (CLEAN.encode("utf-16-le"), "--encoding utf-16-le"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        (b"%PDF-1.4", "PDF"),
        (bytes(range(256)) * 4, "neither text"),
    ],
)
def test_refusal_names_file_and_cause(read, content, cause):
    with pytest.raises(InputError, match=f"table.csv: .*{cause}"):
        read(content)


def test_one_unit_is_dropped_but_mixed_units_are_text(read):
    table = read("a,weight,mixed\n1,12 kg,5 kg\n4,NA,900 g\n2,1.5 kg,2 kg\n")
    assert table.ignored == {"mixed": "text"}
    assert_array_equal(table.X[:, 1], [12, nan, 1.5])


def test_dashes_for_units_are_skipped_but_unknowns_are_data(read):
    assert len(read(HEADER + ",-,-,-\n" + BODY).X) == 4
    assert len(read(HEADER + "v,unknown,unknown,unknown\n" + BODY).X) == 5


def test_the_code_page_of_training_reads_the_next_file(read):
    data = "身長,体重\n1.5,60\n1.8,70\n".encode("cp932")
    assert read(data, trained={"encoding": "cp932"}).features == ["身長", "体重"]
