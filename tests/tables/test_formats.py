"""Every format and object gives the right table; damaged or oversized ones are refused."""

import gzip
import io
import struct
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from PIL import Image
from sample_files import X, binary_files, h5ad, hdf5, saved, text_files, workbook, zipped
from scipy import sparse
from scipy.io import mmwrite, savemat

from lowdim import InputError
from lowdim._tables import limits
from lowdim._tables.options import ReadOptions
from lowdim._tables.read import read_table

BINARY = binary_files()
FILES = BINARY | text_files()
SPARSE = ("sparse npz", "mtx", "sparse mat", "sparse mat 7.3", "h5ad", "10x", "libsvm")


@pytest.mark.parametrize("kind", FILES)
def test_format_is_known_by_content(read, kind):
    for stored in (FILES[kind], gzip.compress(FILES[kind])):
        table = read(stored, name="data")
        assert sparse.issparse(table.X) == (kind in SPARSE)
        assert_array_equal(sparse.csr_array(table.X).toarray(), X)


@pytest.mark.parametrize("kind", BINARY)
def test_format_is_refused_when_cut(read, kind):
    # What follows the rows in these is of no consequence.
    end = {"zsav": -90, "dta": -90}.get(kind, -13)
    with pytest.raises(InputError, match="cut short"):
        read(BINARY[kind][:end], name="data")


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


def test_h5ad(read):
    table = read(h5ad(), name="cells.h5ad", target="TYPE", drop=["b"])
    assert (table.features, list(table.target)) == (["A", "C"], ["T", "B", None, "T"])
    assert_array_equal(table.X.toarray(), X[:, [0, 2]])


def test_repeated_ids_become_distinct_features(read):
    assert read(h5ad({"obs/i": list("ppqr")}), transpose=True).features == ["p", "p_2", "q", "r"]


def test_joined_matrices_are_aligned_by_name(read, tmp_path):
    for n, (genes, annotations) in enumerate([("ABC", ["type", "n"]), ("CAB", ["n", "type"])]):
        more = {"var/i": list(genes), "obs/n": [n] * 4}
        order = {"obs": {"_index": "i", "column-order": annotations}}
        (tmp_path / f"{n}.h5ad").write_bytes(h5ad(more, order))
    table = read(tmp_path)
    assert table.features == ["A", "B", "C"]
    assert_array_equal(table.X.toarray(), np.vstack([X, X[:, [1, 2, 0]]]))
    assert table.other_columns["n"].to_list() == [0] * 4 + [1] * 4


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


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_shapes_on_transparent_pictures_show(read, tmp_path, ink, mode):
    for n in range(3):
        pixels = np.full((1, 3, 4), ink, np.uint8)
        pixels[..., 3] = 255 * (np.arange(3) == n)
        Image.fromarray(pixels).convert(mode).save(tmp_path / f"{n}.png")
    table = read(tmp_path)
    assert_array_equal(table.X.reshape(3, 3, -1)[..., 0], np.where(np.eye(3), ink, 255 - ink))
    assert [note.code for note in table.notes] == ["transparent-pictures"]


def test_pictures_of_two_depths_and_several_pages(read, tmp_path):
    Image.new("L", (2, 2), 100).save(tmp_path / "a.png")
    Image.new("I;16", (2, 2), 100 * 257).save(tmp_path / "b.png")
    pages = [Image.new("L", (2, 2), shade) for shade in (100, 7)]
    pages[0].save(tmp_path / "c.tif", save_all=True, append_images=pages[1:])
    table = read(tmp_path)
    assert_array_equal(table.X, np.full((3, 4), 100))
    assert [note.code for note in table.notes] == ["picture-depths", "first-page"]
    Image.new("F", (2, 2), 0.5).save(tmp_path / "d.tif")
    with pytest.raises(InputError, match=r"d\.tif has 32-bit"):
        read(tmp_path)


def test_npy_with_many_fields(read):
    records = np.ones(3, [(f"measurement{n}", "f8") for n in range(600)])
    assert read(saved(np.save, records), name="wide.npy").X.shape == (3, 600)


def test_npz_with_an_unrelated_pickled_array(read):
    data = saved(np.savez, M=X, info=np.array([[{}, {}]]), y=np.array([{}] * 4))
    table = read(data, name="data.npz")
    assert_array_equal(table.X, X)
    assert [note.code for note in table.notes] == ["pickled-arrays"]
    with pytest.raises(InputError, match="pickled"):
        read(data, name="data.npz", sheet="info")


def zip_of(*names):
    return zipped(dict.fromkeys(names, FILES["jsonl"]))


UNREAD = {
    "RDS": gzip.compress(b"X\n\0\0\0\x03\0\x04\x03\x01"),
    "RData": gzip.compress(b"RDX3\nX\n\0\0\0\x03"),
    "SAS data": bytes(12) + b"\xc2\xea\x81\x60\xb3\x14",
    "SAS transport": b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!",
    "version 4": saved(savemat, {"X": X}, format="4"),
    "netCDF": b"CDF\x01\0\0\0\0",
    "FCS": b"FCS3.1         256",
    "ORC": b"ORC\n\x0b\n\x03\0\0",
    "Avro": saved(pl.DataFrame(X).write_avro),
    "7z": b"7z\xbc\xaf\x27\x1c\0\x04",
    "RAR": b"Rar!\x1a\x07\x01\0",
    "tar": gzip.compress(tarfile.TarInfo("a.csv").tobuf()),
    "zstd": b"\x28\xb5\x2f\xfd\x04",
    "docx": zip_of("word/document.xml"),
    "PyTorch": zip_of("model/data.pkl"),
    "loom": hdf5({"matrix": X, "row_attrs/a": [1], "col_attrs/a": [1]}),
    "HDF5 file of 'train'": hdf5({"train": X}),
}


@pytest.mark.parametrize("kind", UNREAD)
def test_unread_format_is_refused_by_name(read, kind):
    with pytest.raises(InputError, match=rf"It is .*{kind}.*\. [A-Z]"):
        read(UNREAD[kind], name="data")


@pytest.mark.parametrize("name", ["ORCID", "PAR1", "PK", "MATLAB", "CDF", "FCS3", "X", "[mg]"])
def test_a_header_is_not_taken_for_a_signature(read, name):
    assert read(f"{name},b\n1.5,2\n3,5\n").features == [name, "b"]


def test_a_zipped_table_is_not_passed_over_in_silence(read):
    with pytest.raises(InputError, match="Give one table"):
        read(zip_of("rows.parquet", "docs/README.txt"))
    notes = read(zip_of("codes.csv", "1.jsonl", "2.jsonl")).notes
    assert [note.code for note in notes] == ["other-files"]


def test_zipped_table_of_another_format(read):
    assert_array_equal(read(zip_of("rows.jsonl", "readme.txt"), name="data.zip").X, X)


@pytest.mark.parametrize(
    ("entry", "kind"),
    [("_delta_log/0.json", "Delta"), (".hoodie/x", "Hudi"), (".zgroup", "Zarr")],
)
def test_unread_folder_is_refused_by_name(read, tmp_path, entry, kind):
    for name in (entry, "k=1/a.parquet", "k=2/a.parquet"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(BINARY["parquet"])
    for source in (tmp_path, tmp_path / "k=1", tmp_path / "*/*.parquet"):
        with pytest.raises(InputError, match=kind):
            read(source)
    assert_array_equal(read(tmp_path / "k=1/a.parquet").X, X)


class Endless:
    def __len__(self):
        return 1000

    def __getitem__(self, index):
        raise AssertionError("NumPy was let into an unknown object")


@pytest.mark.parametrize("source", [Endless(), [Endless()], {1, 2}, iter([[1, 2]])])
def test_unknown_object_is_refused_at_once(read, source):
    with pytest.raises(InputError, match=r"A \w+ is not a table"):
        read(source)


def test_array_likes(read):
    import dask.array

    class Tensor:
        def __array__(self, dtype=None, copy=None):
            return X

    for source in (X.tolist(), tuple(X), Tensor(), memoryview(X), dask.array.from_array(X, 2)):
        assert_array_equal(read(source).X, X)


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
    assert read(pl.DataFrame({"v": [[1.0, 2.0], [3.0, 4.0]]})).features == ["v_1", "v_2"]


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


def test_file_beyond_a_containers_memory_is_refused(read, tmp_path, monkeypatch):
    (limit := tmp_path / "memory.max").write_text("1000\n")
    monkeypatch.setattr("lowdim._blocks.memory._CONTAINER_LIMITS", [limit])
    with pytest.raises(InputError, match="more memory than"):
        read("a,b\n" + "1,2\n3,5\n" * 500)
