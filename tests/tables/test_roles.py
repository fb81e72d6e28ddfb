"""Which columns become features, and what the options and a model's columns change."""

import numpy as np
import polars as pl
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from scipy import sparse

from lowdim import InputError
from lowdim._tables.describe import column_summaries, describe
from lowdim._tables.options import ReadOptions
from lowdim._tables.read import read_table
from lowdim._tables.roles import Expected

PEOPLE = "Patient ID,visit,zip,smoker,town,weight,lipid,Class\n" + "".join(
    f"{n:03},2024-01-{n + 1:02},0{2100 + n % 3},{n % 2 == 0},{'AB'[n % 2]},"
    f"{'pending' if n == 4 else 60 + n},{n * n},{n % 3}\n"
    for n in range(12)
)


def test_roles_of_a_mixed_table(read):
    table = read(PEOPLE, target=" class ")
    found = describe(table)
    assert found["features"] == ["smoker", "weight", "lipid"]
    assert (found["id"], found["target"], found["missing_cells"]) == ("Patient ID", "Class", 1)
    assert found["ignored"] == {"visit": "date", "zip": "code with leading zeros", "town": "text"}
    assert list(table.ids[:2]) == ["000", "001"]
    assert table.target.dtype == np.int64
    assert table.other_columns["zip"][0] == "02100"
    assert any(n["code"] == "stray-words" and "pending" in n["message"] for n in found["notes"])
    weight = next(column for column in column_summaries(table) if column.name == "weight")
    assert (weight.role, weight.missing, weight.min, weight.median) == ("feature", 1, 60, 66)


def test_options_override_roles(read):
    table = read(PEOPLE, id="lipid", drop=["smoker,weight"])
    assert (table.id_name, table.features) == ("lipid", ["Class"])
    assert read(PEOPLE, id="none").features[0] == "Patient ID"
    with pytest.raises(InputError, match=r"--target.*Did you mean 'weight'"):
        read(PEOPLE, target="wieght")


@pytest.mark.parametrize(
    ("header", "first", "is_id"),
    [
        ("n,a\n", lambda n: n + 1, True),
        ("year,a\n", lambda n: 2000 + n, False),
        ("population,a\n", lambda n: 900_000 + 7919 * n, False),
        ("index,a\n", lambda n: n + 0.5, False),
        ("", lambda n: 842_302 + 7919 * n, True),
    ],
)
def test_numeric_first_column(read, header, first, is_id):
    table = read(header + "".join(f"{first(n)},{n % 5}.5\n" for n in range(12)))
    assert (table.id_name is not None) == is_id
    assert len(table.features) == 2 - is_id


def test_many_words_among_numbers_are_reported(read):
    table = read("a,b\n" + "".join(f"{n}.5,{n if n % 2 else f'word{n}'}\n" for n in range(20)))
    assert table.features == ["a"]
    assert any(note.code == "mixed-columns" for note in table.notes)


def test_missing_code_is_reported_then_obeyed(read):
    text = "a,b\n1.5,-150\n-200,-200\n2.5,-180\n3,-100\n"
    (note,) = read(text).notes
    assert "'a'" in note.message and "'b'" not in note.message and "--na -200" in note.message
    assert_array_equal(read(text, na=["-200"]).X[1], [nan, nan])


def test_transpose_with_a_row_of_classes(read):
    text = "gene,s1,s2,s3\ntype,AML,ALL,AML\n" + "".join(f"g{n},{n},1.5,2\n" for n in range(5))
    table = read(text, transpose=True, target="type")
    assert table.features == [f"g{n}" for n in range(5)]
    assert (list(table.ids), list(table.target)) == (["s1", "s2", "s3"], ["AML", "ALL", "AML"])
    assert_array_equal(table.X[0], range(5))


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("big cat\ndog\nbig cat\n", ["big cat", "dog", "big cat"]),
        ("kind\n3\n1\n2\n", [3, 1, 2]),
        ("name,kind\nz,u\nx,v\ny,u\n", ["v", "u", "u"]),
    ],
)
def test_labels_file(read, tmp_path, text, target):
    (tmp_path / "labels.txt").write_text(text)
    table = read("name,a,b\nx,1,2\ny,4,3\nz,5,6\n", labels=tmp_path / "labels.txt")
    assert list(table.target) == target


def test_distinct_labels_are_ids_and_must_fit(read):
    assert list(read(np.eye(2), labels=["p", "q"]).ids) == ["p", "q"]
    with pytest.raises(InputError, match="3 labels for 2 rows"):
        read(np.eye(2), labels=[1, 2, 3])


def test_sample_keeps_order_and_labels(read):
    table = read(np.arange(200.0).reshape(100, 2), labels=np.arange(100), sample=10)
    assert len(table.X) == 10 and (np.diff(table.target) > 0).all()
    assert_array_equal(table.X[:, 0], 2 * table.target)


def test_new_rows_get_the_models_columns():
    frame = pl.DataFrame({"ID": [1, 2], "extra": [5, 6], "B ": [None, None], "key": ["p", "q"]})
    table = read_table(frame, ReadOptions(), Expected(["b", "id"], "key", "absent"))
    assert (table.features, table.id_name, table.target_name) == (["b", "id"], "key", None)
    assert_array_equal(table.X, [[nan, 1], [nan, 2]])
    assert_array_equal(read_table(np.eye(2), ReadOptions(), Expected(["b", "id"])).X, np.eye(2))
    with pytest.raises(InputError, match=r"lacks 1 .* 'c'"):
        read_table(frame, ReadOptions(), Expected(["b", "c"]))
    with pytest.raises(InputError, match="numbers in column 'key'"):
        read_table(frame, ReadOptions(), Expected(["key"]))


def test_day_column_is_a_date_only_if_it_holds_a_spreadsheets_days(read):
    assert read("a,day\n1.5,45301\n2,45302\n").ignored == {"day": "date"}
    assert read("a,day\n1.5,3\n2,28\n").features == ["a", "day"]


def test_a_models_feature_is_not_found_in_another_that_differs_by_case():
    frame = pl.DataFrame({"T": [1.5, 2.5], "p": [3.0, 4.0]})
    with pytest.raises(InputError, match=r"lacks 1 .*: 't'"):
        read_table(frame, ReadOptions(), Expected(["T", "t", "P"]))


def test_a_models_feature_of_dates_as_text_is_refused():
    frame = pl.DataFrame({"a": [1.5, 2.5], "b": ["2024-01-05", "2024-01-06"]})
    with pytest.raises(InputError, match="numbers in column 'b', but it holds '2024-01-05'"):
        read_table(frame, ReadOptions(), Expected(["a", "b"]))


def test_a_header_above_too_few_labels_is_no_label(read, tmp_path):
    (tmp_path / "labels.txt").write_text("yield\n3.5\n1.5\n\n")
    with pytest.raises(InputError, match="2 labels for 3 rows"):
        read(np.eye(3), labels=tmp_path / "labels.txt")


def test_labels_from_a_sparse_file(read, tmp_path):
    sparse.save_npz(tmp_path / "y.npz", sparse.csr_array([[0], [2], [0]]))
    assert read(np.eye(3), labels=tmp_path / "y.npz").target.tolist() == [0, 2, 0]


def test_a_missing_code_holds_in_a_single_precision_target(read):
    frame = pl.DataFrame({"a": [0.5, 1, 3], "y": np.float32([1.5, -99.9, 2])})
    assert_array_equal(read(frame, target="y", na=-99.9).target, [1.5, nan, 2])


def test_labels_with_decimal_commas(read):
    assert read(np.eye(2), labels=["1,5", "2"], decimal=",").target.tolist() == [1.5, 2]


@pytest.mark.parametrize("ids", [[3.0, 1.0, 2.0], ["03", "01", "02"]])
def test_labels_find_their_ids_however_those_are_spelled(read, tmp_path, ids):
    (labels := tmp_path / "labels.csv").write_text("id,y\n1,10\n2,20\n3,30\n")
    frame = pl.DataFrame({"id": ids, "a": [0.5, 1.5, 4]})
    assert read(frame, labels=labels).target.tolist() == [30, 10, 20]
    with pytest.raises(InputError, match="cannot be matched"):
        read(frame.with_columns(id=pl.Series([4, 1, 2])), labels=labels)


def test_a_missing_code_holds_for_zeros_that_are_not_stored(read):
    assert_array_equal(read(sparse.csr_array(np.eye(2)), na=0).X, [[1, nan], [nan, 1]])


def test_a_missing_code_spares_the_answer_of_that_rank(read):
    frame = pl.DataFrame({"q": ["Lo", "Mid", "Hi"] * 4 + ["3"], "n": [3] + [1] * 12})
    table = read(frame.with_columns(y="q"), levels="Lo,Mid,Hi", na=3, target="y")
    assert_array_equal(table.X[[0, 2, -1]], [[1, nan], [3, 1], [nan, 1]])
    assert_array_equal(table.target[[2, -1]], [3, nan])


def test_a_carried_glob_keeps_its_spelling(read):
    table = read("a,lot_x,b,lot_y\n1.5,007,2.5,1\n3,012,4.5,2\n", carry="lot*")
    assert table.other_columns["lot_x", "lot_y"].write_csv() == "lot_x,lot_y\n007,1\n012,2\n"
