"""Every format and object gives the right table; damaged or oversized ones are refused."""

import gzip
import io
import struct
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from numpy import nan
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import sparse
from scipy.io import mmwrite

from lowdim import InputError
from lowdim._tables import limits
from lowdim._tables.options import ReadOptions
from lowdim._tables.read import read_table

X = np.array([[1.0, 0, 2], [0, 3, 0], [4, 0, 0], [0, 5, 6]])


def saved(save, *args, **kwargs):
    file = io.BytesIO()
    save(file, *args, **kwargs)
    return file.getvalue()


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 1, row)
    return file.getvalue()


BINARY = {
    "npy": saved(np.save, X),
    "npz": saved(np.savez, X=X, y=[0, 1, 0, 1]),
    "sparse npz": saved(sparse.save_npz, sparse.csc_array(X)),
    "mtx": saved(mmwrite, sparse.coo_array(X)),
    "idx": b"\0\0\x0b\x02" + struct.pack(">II", *X.shape) + X.astype(">i2").tobytes(),
    "parquet": saved(pl.DataFrame(X).write_parquet),
    "arrow": saved(pl.DataFrame(X).write_ipc),
    "xlsx": workbook(data=[["a", "b", "c"], *X.tolist()]),
}


@pytest.mark.parametrize("kind", BINARY)
def test_format_is_known_by_content_and_refused_when_cut(read, kind):
    for data in (BINARY[kind], gzip.compress(BINARY[kind])):
        table = read(data, name="data")
        assert sparse.issparse(table.X) == (kind in ("sparse npz", "mtx"))
        assert_array_equal(sparse.csr_array(table.X).toarray(), X)
    with pytest.raises(InputError, match="cut short"):
        read(BINARY[kind][:-13], name="data")


def test_workbook_with_cover_title_total_and_mixed_cells(read):
    rows = [["Results"], [], ["id", "a", "b"], ["007", 1.234, 1.5e-12], ["008", "2,5", "n/a"]]
    data = workbook(Cover=[["Read me"]], Data=[*rows, ["009", 3, 4], ["Total", 6.7, 4]])
    table = read(data, name="book.xlsx")
    assert list(table.ids) == ["007", "008", "009"]
    assert_array_equal(table.X, [[1.234, 1.5e-12], [2.5, nan], [3, 4]])
    assert read(data, name="book.xlsx", sheet="2", header=4).features == ["a", "b"]
    with pytest.raises(InputError, match="'Cover' and 'Data'"):
        read(data, name="book.xlsx", sheet="Other")


def test_open_document_sheet(read):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in X
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert_array_equal(read(file.getvalue(), name="book.ods").X, X)


@pytest.mark.parametrize("rows", ["1,?,'a, b'\n0,2,c\n", "{0 1,1 ?}\n{1 2,2 c}\n"])
def test_arff(read, rows):
    header = "% note\n@RELATION r\n@attribute 'x 1' real\n@attribute y numeric\n"
    table = read(header + "@attribute class {'a, b',c}\n@data\n" + rows, target="class")
    assert (table.features, list(table.target)) == (["x 1", "y"], ["a, b", "c"])
    assert_array_equal(sparse.csr_array(table.X).toarray(), [[1, nan], [0, 2]])


def test_10x_folder(read, tmp_path):
    (tmp_path / "matrix.mtx.gz").write_bytes(gzip.compress(saved(mmwrite, sparse.coo_array(X.T))))
    (tmp_path / "genes.tsv").write_text("E1\tA\nE2\tB\nE3\tA\n")
    (tmp_path / "barcodes.tsv").write_text("p\nq\nr\ns\n")
    table = read(tmp_path)
    assert (table.features, list(table.ids)) == (["A", "B", "A_2"], list("pqrs"))
    assert_array_equal(table.X.toarray(), X)


def test_h5ad(read, tmp_path):
    matrix = sparse.csr_array(X)
    with h5py.File(tmp_path / "cells.h5ad", "w") as file:
        for part in ("data", "indices", "indptr"):
            file[f"X/{part}"] = getattr(matrix, part)
        file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": X.shape})
        file["obs/i"], file["var/i"] = list("pqrs"), list("ABC")
        file["obs/type/codes"], file["obs/type/categories"] = [1, 0, -1, 1], ["B", "T"]
        file["obs"].attrs.update({"_index": "i", "column-order": ["type"]})
        file["var"].attrs["_index"] = "i"
    table = read(tmp_path / "cells.h5ad", target="TYPE", drop=["b"])
    assert (table.features, list(table.target)) == (["A", "C"], ["T", "B", None, "T"])
    assert_array_equal(table.X.toarray(), X[:, [0, 2]])


def test_folder_of_pictures(read, tmp_path):
    for shade, name in enumerate(["cat/2.png", "cat/10.png", "dog/1.png"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (3, 2), shade).save(tmp_path / name)
    table = read(tmp_path)
    assert (table.image_shape, list(table.target)) == ((2, 3), ["cat", "cat", "dog"])
    assert_array_equal(table.X[:, 0], [0, 1, 2])
    Image.new("L", (4, 4)).save(tmp_path / "dog/2.png")
    with pytest.raises(InputError, match=r"2\.png is 4 × 4"):
        read(tmp_path)


def test_pictures_are_told_from_spectra_by_their_values(read):
    digits = read_table("sample:digits", ReadOptions())
    assert read(digits.X).image_shape == digits.image_shape == (8, 8)
    walks = np.random.default_rng(0).random((50, 64)).cumsum(axis=1)
    assert read(walks).image_shape is None


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a;b\n1,5;2\n")))
    assert_array_equal(read_table("-", ReadOptions()).X, [[1.5, 2]])


def test_frames(read):
    frame = pd.DataFrame(
        {
            "a": pd.array([1, None], dtype="Int64"),
            "b": ["$2.50", None],
            "when": pd.to_datetime(["2024-01-01", "2024-01-02"]),
            "kind": pd.Categorical(["u", "v"]),
        },
        index=["p", "q"],
    )
    for source in (frame, saved(frame.to_parquet)):
        table = read(source, name="frame.parquet", target="kind")
        assert (list(table.ids), list(table.target)) == (["p", "q"], ["u", "v"])
        assert table.ignored == {"when": "date"}
        assert_array_equal(table.X, [[1, 2.5], [nan, nan]])
    assert read(pl.DataFrame({"v": [[1.0, 2], [3, 4]]})).features == ["v_1", "v_2"]


def test_array_is_not_changed_and_takes_roles(read):
    values = np.array([[1, np.inf, 0], [2, 3, 1]], dtype=np.float32)
    table = read(values, target="col3")
    assert_array_equal(table.X, [[1, nan], [2, 3]])
    assert table.X.dtype == np.float32 and np.isinf(values[0, 1])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (saved(np.save, np.array([{}], dtype=object)), "pickled"),
        (saved(np.savez, p=X, q=X), "--sheet"),
        (b"\0\0\x08\x03" + struct.pack(">III", 10**9, 10**5, 10**5), "limit"),
        (b"%%MatrixMarket matrix coordinate real general\n3 99999999999 1\n1 1 1\n", "limit"),
        (b"%%MatrixMarket matrix coordinate real general\n3 3 9999999999\n1 1 1\n", "declares"),
    ],
    ids=["pickle", "two arrays", "idx shape", "mtx shape", "mtx entries"],
)
def test_unsafe_or_unclear_files(read, data, cause):
    with pytest.raises(InputError, match=cause):
        read(data, name="data")


def test_unpacked_size_is_limited(read, monkeypatch):
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 10**6)
    with pytest.raises(InputError, match="unpacks"):
        read(gzip.compress(b"0" * 10**7))


@pytest.mark.parametrize("name", ["small.xls", "small.ods"])
def test_older_and_open_workbooks(read, name):
    data = (Path(__file__).parent / "files" / name).read_bytes()
    table = read(data, name=name)
    assert (table.features, list(table.ids)) == (["Größe", "b"], ["007", "008", "009"])
    assert_array_equal(table.X, [[1.234, 10], [2.5, nan], [-3, 30]])
    with pytest.raises(InputError, match="cut short"):
        read(data[: len(data) // 4], name=name)
