"""JSON, libsvm, MATLAB and Cell Ranger's files."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from sample_files import X, cell_ranger, compressed, hdf5, saved
from scipy import sparse
from scipy.io import mmwrite, savemat

import lowdim
from lowdim import InputError
from lowdim._tables.options import ReadOptions
from lowdim._tables.pieces.partitions import open_partitions
from lowdim._tables.read import read_table
from lowdim._tables.roles import Expected


def codes(table):
    return [note.code for note in table.notes]


RECORDS = [
    {"id": "p", "z": 1, "v": [1, 2.5], "meta": {"n": 7, "tags": ["x"]}, "kind": "u"},
    {"id": "q", "z": nan, "v": None, "meta": {"n": "8"}, "kind": nan},
    {"id": "r", "late": 0.5, "v": [3.0, nan], "z": 2.5, "meta": None, "kind": "v"},
]


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(map(json.dumps, RECORDS)),
        "\ufeff" + json.dumps(RECORDS, indent=2),
        json.dumps({"count": 3, "data": RECORDS}),
    ],
    ids=["lines", "array", "wrapped"],
)
def test_json_keeps_the_order_of_keys_and_spreads_what_is_nested(read, text):
    table = read(text, target="kind")
    assert table.features == ["z", "v_1", "v_2", "meta.n", "late"]
    assert_array_equal(
        table.X, [[1, 1, 2.5, 7, nan], [nan, nan, nan, 8, nan], [2.5, 3, nan, nan, 0.5]]
    )
    assert (list(table.ids), list(table.target)) == (list("pqr"), ["u", None, "v"])


@pytest.mark.parametrize("text", ["[[1, 2], [3, 4.5]]", "[1, 2]\n[3, 4.5]\n"])
def test_json_rows_without_names(read, text):
    table = read(text)
    assert table.features == ["col1", "col2"]
    assert_array_equal(table.X, [[1, 2], [3, 4.5]])


def test_records_in_memory(read):
    assert read(RECORDS).features == ["z", "v_1", "v_2", "meta.n", "late"]


def test_one_json_object_is_a_row_only_for_a_model(read, tmp_path):
    with pytest.raises(InputError, match='orient="records"'):
        read('{"a": {"0": 1, "1": 2}, "b": {"0": 3, "1": 4}}')
    (path := tmp_path / "row.json").write_text('{"b": 2, "a": 1}')
    assert_array_equal(read_table(path, ReadOptions(), Expected(["a", "b"])).X, [[1, 2]])


def test_bad_json_is_named_by_its_line(read):
    with pytest.raises(InputError, match="line 2 column"):
        read('{"a": 1}\n{"a": oops}\n')


def test_libsvm_with_comments_queries_and_an_empty_row(read):
    table = read("# made up\n-1\n+1 qid:3 1:2 3:1e-1 # a remark\n2 2:5\n", name="a9a")
    assert table.features == ["col1", "col2", "col3"] and list(table.target) == [-1, 1, 2]
    assert_array_equal(table.X.toarray(), [[0, 0, 0], [2, 0, 0.1], [0, 5, 0]])
    assert list(read("1,3 1:2\n2 2:5\n").target) == ["1,3", "2"]
    assert read("7 08:30 1.5\n9 09:45 2.5\n4 10:15 3.5\n").X.shape == (3, 2)


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_batch_may_lack_its_first_and_last_features(tmp_path, first):
    lines = ["1 " + " ".join(f"{n}:{x}" for n, x in enumerate(row, first) if x) for row in X]
    (tmp_path / "all.svm").write_text("\n".join(lines))
    (tmp_path / "batch.svm").write_text(lines[1])
    model = lowdim.reduce(tmp_path / "all.svm", k=2).model
    assert_array_equal(
        model.transform(tmp_path / "batch.svm"), model.transform(tmp_path / "all.svm")[1:2]
    )
    assert_array_equal(lowdim.read(tmp_path).X.toarray(), X[[0, 1, 2, 3, 1]])
    assert open_partitions(tmp_path / "all.svm", ReadOptions()) is None


def test_matlab_variables(read):
    names = np.array(list("uvuv"), dtype=object)
    data = saved(savemat, {"n": 4, "X": X, "other": X.T, "labels": names, "s": {"inner": 2 * X}})
    table = read(data)
    assert list(table.target) == list("uvuv") and codes(table) == ["sheet", "target-array"]
    assert_array_equal(table.X, X)
    assert_array_equal(read(data, sheet="s.inner").X, 2 * X)
    with pytest.raises(InputError, match=r"'P' and 'Q'.*--sheet"):
        read(saved(savemat, {"P": X, "Q": X}))
    with pytest.raises(InputError, match="writetable"):
        read(saved(savemat, {"n": 4, "title": "none"}))


def test_matlab_samples_in_the_last_dimension_are_told_by_their_labels(read):
    table = read(saved(savemat, {"fea": X.T, "gnd": [1.0, 2, 1, 2]}))
    assert_array_equal(table.X, X)
    assert table.target.tolist() == [1, 2, 1, 2] and "samples-last" in codes(table)


def test_matrices_are_joined_only_if_all_or_none_have_a_target(read, tmp_path):
    savemat(tmp_path / "a.mat", {"X": X, "y": [0, 1, 0, 1]})
    savemat(tmp_path / "b.mat", {"X": X})
    with pytest.raises(InputError, match=r"b\.mat: Its columns differ .* in 'y'"):
        read(tmp_path)
    savemat(tmp_path / "b.mat", {"X": sparse.csc_array(X), "y": [0, 1, 0, 1]})
    with pytest.raises(InputError, match=r"b\.mat: It is sparse"):
        read(tmp_path)


TYPES = ["Gene Expression", "Multiplexing Capture", "Gene Expression"]


@pytest.fixture(params=["folder", "matrix", "h5"])
def tagged_run(request, tmp_path):
    if request.param == "h5":
        (path := tmp_path / "filtered.h5").write_bytes(cell_ranger(TYPES))
        return path
    matrix = tmp_path / "GSM1_matrix.mtx.gz"
    matrix.write_bytes(gzip.compress(saved(mmwrite, sparse.coo_array(X.T))))
    features = "".join(f"E{n}\t{n}\t{kind}\n" for n, kind in zip("ABC", TYPES, strict=True))
    (tmp_path / "GSM1_features.tsv").write_text(features)
    (tmp_path / "GSM1_barcodes.tsv").write_text("p\nq\nr\ns\n")
    return tmp_path if request.param == "folder" else matrix


def test_10x_tags_are_not_genes(read, tagged_run):
    table = read(tagged_run)
    assert (table.features, list(table.ids)) == (["A", "C"], list("pqrs"))
    assert_array_equal(table.X.toarray(), X[:, [0, 2]])
    assert codes(table) == ["cells-as-rows", "feature-types"]
    assert read(tagged_run, sheet="multiplexing capture").features == ["B"]
    assert read(tagged_run, sheet="all").features == list("ABC")
    assert read_table(tagged_run, ReadOptions(), Expected(list("ABC"))).X.shape == X.shape


@pytest.mark.parametrize("tagged_run", ["matrix"], indirect=True)
def test_10x_matrix_that_is_transposed_by_hand_still_has_cells_as_rows(read, tagged_run):
    assert list(read(tagged_run, transpose=True).ids) == list("pqrs")
    numbered = Expected(["col1", "col2", "col3"])
    assert_array_equal(read_table(tagged_run, ReadOptions(transpose=True), numbered).X.toarray(), X)


def test_10x_file_with_a_group_for_each_genome(read):
    datasets = {}
    for genome, genes, counts in [("hg19", ["A", "B"], X[:, :2]), ("mm10", ["C"], X[:, 2:])]:
        datasets |= compressed(genome, sparse.csc_array(counts.T))
        datasets |= {f"{genome}/shape": counts.T.shape, f"{genome}/gene_names": genes}
        datasets[f"{genome}/barcodes"] = list("pqrs")
    table = read(hdf5(datasets))
    assert table.features == list("ABC")
    assert_array_equal(table.X.toarray(), X)


def for_model(source, features):
    return read_table(source, ReadOptions(), Expected(features))


def test_json_embedding_inside_a_list_of_one_answer(read):
    replies = [{"tokens": 7 * n % 5, "data": [{"v": row}]} for n, row in enumerate(X.tolist())]
    table = read("\n".join(map(json.dumps, [*replies, {"tokens": 1, "data": []}])))
    assert table.features[:2] == ["tokens", "data.v_1"]
    assert_array_equal(table.X[:-1, 1:], X)


@pytest.mark.parametrize("header", [[], [["name", "a", "b"]]])
def test_json_rows_with_text(read, header):
    table = read(json.dumps([*header, ["p", 1.5, "2"], ["q", 3, "4.5"], ["r", None, "1"]]))
    assert table.features == (["a", "b"] if header else ["col2", "col3"])
    assert_array_equal(table.X, [[1.5, 2], [3, 4.5], [nan, 1]])


def test_json_table_of_pandas_declares_types_and_is_unwrapped_for_a_model(read, tmp_path):
    frame = pd.DataFrame({"a": [0.5, 2, 1], "kind": pd.Categorical([1, 2, 1])}, index=[9, 4, 6])
    table = read(frame.rename_axis("w").to_json(orient="table"), name="t.json")
    assert table.features == ["a"] and table.ids.tolist() == [9, 4, 6]
    assert_array_equal(for_model(tmp_path / "t.json", ["a"]).X.ravel(), frame["a"])


def test_libsvm_rows_without_a_label_and_indices_that_a_model_lacks(read, tmp_path):
    table = read(" 0:1 2:4\n1,1234567 1:2 3:5\n", name="new")
    assert table.other_columns["label"].to_list() == [None, "1,1234567"]
    note = for_model(tmp_path / "new", ["col1", "col2"]).notes[1]
    assert note.code == "unseen-features" and "'col0' and 'col3'" in note.message


def test_each_matrix_gets_its_own_labels(read):
    y = np.arange(len(X))
    structs = saved(savemat, {"train": {"X": X, "y": y}, "test": {"X": X, "y": y}})
    assert read(structs, sheet="test.X").target_name == "test.y"
    arrays = saved(np.savez, X=X, y=y, X_test=X, y_test=y[:, None])
    assert read(arrays, sheet="X_test").target_name == "y_test"


@pytest.mark.parametrize(("stored", "rows"), [(X[:1], X[:1]), (X[:2].T, X[:2])])
def test_matlab_batch_of_one_row_or_on_its_side(read, tmp_path, stored, rows):
    savemat(tmp_path / "new.mat", {"X": stored})
    assert_array_equal(for_model(tmp_path / "new.mat", read(X).features).X, rows)


@pytest.mark.parametrize(
    ("matrix", "features", "given", "first"),
    [
        ("matrix.mtx", "genes.tsv", ".", "5"),
        ("matrix.mtx", "peaks.bed", "hg19/matrix.mtx", "chr0:5-9"),
        ("s.mtx", "s.genes.tsv", "hg19/s.mtx", "5"),
    ],
)
def test_10x_files_under_other_names(read, tmp_path, matrix, features, given, first):
    (folder := tmp_path / "hg19").mkdir()
    mmwrite(folder / matrix, sparse.coo_array(X.T))
    (folder / features).write_text("".join(f"chr{n}\t{n + 5}\t9\n" for n in range(X.shape[1])))
    barcodes = features[:-9] + "barcodes.tsv"
    (folder / barcodes).write_text("\n".join("ACGT"[: len(X)]))
    table = read(tmp_path / given)
    assert table.features[0] == first
    assert_array_equal(table.X.toarray(), X)


def test_folder_whose_data_is_outranked_says_so(read, tmp_path):
    (tmp_path / "README.txt").write_text("Hello")
    (tmp_path / "part.json").write_text(json.dumps(X.tolist() * 5))
    assert read(tmp_path).X.shape == (5 * len(X), X.shape[1])
    (tmp_path / "means.csv").write_text("a,b\n1.5,2\n3,4.5\n")
    assert "other-files" in codes(read(tmp_path))
