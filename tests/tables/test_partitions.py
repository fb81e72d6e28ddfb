"""Pieces, put together, are the table that is read in memory."""

import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from lowdim import InputError
from lowdim._tables.options import ReadOptions
from lowdim._tables.pieces import spans
from lowdim._tables.pieces.partitions import open_partitions
from lowdim._tables.read import read_table
from lowdim._tables.rows import stack

ROWS = 600


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(spans, "PIECE_CELLS", 180)


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "id": [f"{n:05}" for n in range(ROWS)],
            "a": random.normal(size=ROWS),
            "b": [None if n % 97 == 0 else n % 7 for n in range(ROWS)],
            "rare": [1.5 if n == 45 else None for n in range(ROWS)],
            "remark": random.choice(["é", 'two\nlines; "quoted"'], ROWS),
            "kind": random.integers(0, 3, ROWS),
        }
    )


def assert_pieces_equal_whole(source, **given):
    options = ReadOptions(**given)
    partitions, whole = open_partitions(source, options), read_table(source, options)
    tables = [pickle.loads(pickle.dumps(piece)).read() for piece in partitions.pieces]
    assert max(table.X.shape[0] for table in tables) < ROWS / 5
    assert len({(table.X.dtype, str(table.other_columns.schema)) for table in tables}) == 1
    joined = stack(tables)
    assert_array_equal(joined.X, whole.X)
    assert joined.other_columns.equals(whole.other_columns)
    for table in (joined, partitions.head):
        assert (table.features, table.id_name) == (whole.features, whole.id_name)
    assert {note.code for note in partitions.head.notes} == {note.code for note in whole.notes}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_untidy_csv(tmp_path, frame, encoding):
    text = frame.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    (tmp_path / "t.csv").write_bytes(f"Résumé\r\n{text}\r\nSource: é\r\n".encode(encoding))
    assert_pieces_equal_whole(tmp_path / "t.csv", target="kind")


@pytest.mark.parametrize("last", ["", "Total,179700,1200\n", "Total,5,1\n"])
def test_whole_number_ids_and_totals(tmp_path, last):
    path = tmp_path / "t.csv"
    path.write_text("id,a,b\n" + "".join(f"{n + 7},{n},2\n" for n in range(ROWS)) + last)
    whole = read_table(path, ReadOptions())
    joined = stack([piece.read() for piece in open_partitions(path, ReadOptions()).pieces])
    ids = list(range(7, ROWS + 7))
    expected = [*map(str, ids), "Total"] if last == "Total,5,1\n" else ids
    assert joined.ids.tolist() == whole.ids.tolist() == expected
    assert_array_equal(joined.X, whole.X)


def test_parquet_file_folder_and_glob(tmp_path, frame):
    for number, part in enumerate(frame.iter_slices(50)):
        part.write_parquet(tmp_path / f"part{number}.parquet")
    assert_array_equal(read_table(tmp_path, ReadOptions()).ids, frame["id"])
    assert_pieces_equal_whole(tmp_path, target="kind")
    assert_pieces_equal_whole(str(tmp_path / "*.parquet"))
    frame.drop("a").write_parquet(tmp_path / "part99.parquet")
    with pytest.raises(InputError, match=r"part99\.parquet: Its columns differ"):
        open_partitions(tmp_path, ReadOptions())


def test_npy_with_labels(tmp_path):
    np.save(tmp_path / "t.npy", np.random.default_rng(0).random((ROWS, 4), dtype=np.float32))
    assert_pieces_equal_whole(tmp_path / "t.npy", labels=np.arange(ROWS) % 5, drop=["col2"])


def test_sample_is_the_same_in_pieces(tmp_path, frame, monkeypatch):
    frame.write_parquet(tmp_path / "t.parquet")
    in_memory = read_table(tmp_path / "t.parquet", ReadOptions(sample=40))
    monkeypatch.setattr("lowdim._tables.read._SAMPLE_IN_PIECES_BYTES", 0)
    assert_array_equal(
        read_table(tmp_path / "t.parquet", ReadOptions(sample=40)).ids, in_memory.ids
    )


def test_piece_that_breaks_the_roles_is_an_error(tmp_path):
    rows = [f"{n}.5,{'word' if 100 <= n < 300 else n % 7}\n" for n in range(3000)]
    (tmp_path / "t.csv").write_text("a,b\n" + "".join(rows))
    with pytest.raises(InputError, match="Column 'b' holds numbers in some parts"):
        for piece in open_partitions(tmp_path / "t.csv", ReadOptions()).pieces:
            piece.read()


def test_other_input_has_no_pieces(tmp_path, frame):
    frame.write_csv(tmp_path / "t.csv.gz", compression="gzip")
    frame.write_excel(tmp_path / "t.xlsx")
    for source in (frame, "sample:wine", tmp_path / "t.csv.gz", tmp_path / "t.xlsx"):
        assert open_partitions(source, ReadOptions()) is None
