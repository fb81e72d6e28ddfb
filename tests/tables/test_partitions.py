"""Pieces, put together, are the table that is read in memory, or both are refused alike."""

import gzip
import pickle
from operator import add

import numpy as np
import polars as pl
import pytest
from messy import write_messy
from notes import codes
from numpy.testing import assert_array_equal
from polars.testing import assert_frame_equal

from lowdim import InputError
from lowdim._blocks.runner import ThreadRunner
from lowdim._core.types import silent
from lowdim._tables.options import ReadOptions
from lowdim._tables.pieces import spans
from lowdim._tables.pieces.partitions import open_partitions
from lowdim._tables.pieces.passes import first_pass
from lowdim._tables.read import read_table
from lowdim._tables.roles import Expected
from lowdim._tables.rows import stack

ROWS = 240


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(spans, "PIECE_CELLS", 150)


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "id": [f"{n:05}" for n in range(ROWS)],
            "a": random.normal(size=ROWS),
            "b": [None if n % 97 == 0 else n % 7 for n in range(ROWS)],
            "rare": [1.5 if n == 145 else None for n in range(ROWS)],
            "remark": random.choice(["é", 'two\nlines; "quoted"'], ROWS),
            "kind": random.integers(0, 3, ROWS),
        }
    )


@pytest.fixture
def save(tmp_path):
    """Save `row(n)` for each n as one CSV file."""

    def save(header, row, end=""):
        path = tmp_path / "t.csv"
        path.write_text(header + "\n" + "".join(f"{row(n)}\n" for n in range(ROWS)) + end)
        return path

    return save


def stream(source, options, expected=None, work=lambda total, table: [(total, table)]):
    partitions = open_partitions(source, options, expected)
    return first_pass(partitions, work, add, ThreadRunner(), silent)


def assert_same_table(ours, whole):
    assert_array_equal(ours.X, whole.X, strict=True)
    assert_frame_equal(ours.other_columns, whole.other_columns, check_exact=True)
    for name in ("features", "id_name", "target_name", "ignored", "image_shape", "source"):
        assert getattr(ours, name) == getattr(whole, name)
    assert_array_equal(ours.places, whole.places)


def read_both_ways(source, expected=None, **given):
    """The table, once its pieces are found to agree with it. A refusal must be the same too."""
    options = ReadOptions(**given)
    try:
        whole = read_table(source, options, expected)
    except InputError as refusal:
        with pytest.raises(InputError) as streamed:
            stream(source, options, expected)
        assert str(streamed.value) == str(refusal)
        raise
    passes, seen = stream(source, options, expected)
    assert passes.notes == whole.notes
    assert {total for total, _ in seen} == {len(whole.X)}
    again = [pickle.loads(pickle.dumps(piece)).read() for piece in passes.pieces]
    for tables in ([table for _, table in seen], again):
        assert len(tables) > 1 and all(len(table.X) for table in tables)
        assert len({(table.X.dtype, str(table.other_columns.schema)) for table in tables}) == 1
        assert_same_table(stack(tables), whole)
    return whole


def check_messy(folder, seed, monkeypatch):
    messy = write_messy(folder, seed)
    monkeypatch.setattr(spans, "PIECE_CELLS", int(np.random.default_rng(seed).integers(80, 300)))
    expected = Expected(["c", "a"], "id", categories=["Kind"]) if seed % 4 == 0 else None
    try:
        read_both_ways(messy.source, expected, **messy.options)
    except InputError as refusal:
        assert str(refusal).startswith(f"{folder}: ")
        return False
    return True


def test_messy_tables_cut_at_random(tmp_path, monkeypatch):
    answered = [check_messy(tmp_path / f"seed{seed}", seed, monkeypatch) for seed in range(12)]
    assert np.mean(answered) > 0.8


def test_notes_count_all_rows(save):
    def row(n):
        blank = ",,\n" * (n % 50 == 49)
        return f"{blank}{'inf' if n > 236 else n / 8},{-999 if n == 200 else n},{n % 20 or 'soon'}"

    notes = {note.code: note.message for note in read_both_ways(save("a,b,c", row)).notes}
    assert "12 cells" in notes["stray-words"] and "4 blank rows" in notes["blank-rows"]
    assert "3 infinite" in notes["infinite-values"] and "-999 in 'b'" in notes["missing-code"]


def test_a_late_class_is_kept(save):
    source = save("a,stage", lambda n: f"{n / 8},{'3b' if n == 200 else n % 3}")
    assert set(read_both_ways(source, target="stage").target) == {"0", "1", "2", "3b"}


@pytest.mark.parametrize(("late", "ignored"), [("70059 g", {"weight": "text"}), ("7.5 kg", {})])
def test_a_column_has_one_unit_or_none(save, late, ignored):
    source = save("a,weight", lambda n: f"{n / 8},{late if n >= 100 else '60 kg'}")
    assert read_both_ways(source).ignored == ignored


def test_a_late_doubtful_number_asks_for_the_option_unless_a_later_one_settles_it(save):
    def row(n):
        return f"{n % 7};{'1.230' if n == 100 else n}"

    with pytest.raises(InputError, match=r"'1.230' in column 'sales' \(row 101\).*--decimal"):
        read_both_ways(save("a;sales", row))
    assert read_both_ways(save("a;sales", row, "0,5;1\n")).X[100, 1] == 1230


@pytest.mark.parametrize(("last", "id_name"), [("p3", None), ("q3", "name")])
def test_a_late_duplicate_is_no_id(save, last, id_name):
    source = save("name,a", lambda n: f"p{n},{n / 8}", f"{last},1.5\n")
    assert read_both_ways(source).id_name == id_name


@pytest.mark.parametrize("between", ["ok", '5" pipe'])
def test_late_line_breaks_in_quotes(save, between):
    late = '"first\nsecond\n\n""third"""'
    table = read_both_ways(
        save("a,remark", lambda n: f"{n / 8},{late if n > 99 and n % 3 else between}")
    )
    assert len(table.X) == ROWS and table.other_columns["remark"][-1] == 'first\nsecond\n\n"third"'


@pytest.mark.parametrize(("row", "cause"), [("1,2,3", "has 3 fields"), ('1,"2', "opens a quote")])
def test_a_bad_row_is_named_by_its_line(save, row, cause):
    with pytest.raises(InputError, match=f"t.csv: Line 152 {cause}"):
        read_both_ways(save("a,b", lambda n: row if n == 150 else f"{n / 8},{n}"))


def test_a_late_byte_settles_the_encoding(save, monkeypatch):
    monkeypatch.setattr(spans, "_WINDOW_BYTES", 300)
    monkeypatch.setattr("lowdim._tables.formats.text_format._HEAD_LINES", 30)
    source = save("a,town", lambda n: f"{n / 8},{'Orléans' if n == 150 else 'Lyon'}")
    source.write_bytes(source.read_text().encode("cp1252"))
    table = read_both_ways(source)
    assert table.other_columns["town"][150] == "Orléans" and "encoding" in codes(table)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_parts_whose_types_differ(tmp_path, format):
    for number in range(12):
        n, is_odd = np.arange(20) + 20 * number, number == 7
        part = {
            "id": [f"A{k}" for k in n] if is_odd else n,
            "a": ["pending"] * 20 if is_odd else n + 0.234,
            "colour": ["red", "tan"] * 10 if number > 2 else ["01", "1.0"] * 10,
            "kind": n % 3 * (1.0 if is_odd else 1),
        }
        getattr(pl.DataFrame(part), f"write_{format}")(tmp_path / f"part{number}.{format}")
    table = read_both_ways(tmp_path, target="kind", na=["pending"] * (format == "parquet"))
    assert set(table.target) == {0, 1, 2} and list(table.ids[139:141]) == ["139", "A140"]
    assert set(table.other_columns["colour"]) == {"01", "1.0", "red", "tan"}
    assert table.X[1, 0] == 1.234 and ("stray-words" in codes(table)) == (format == "csv")


@pytest.mark.parametrize("odd", [0, 7])
def test_words_in_one_part_of_a_column_of_numbers(tmp_path, frame, odd):
    for number, part in enumerate(frame["a", "b"].iter_slices(20)):
        words = part.with_columns(b=pl.lit("pending")) if number == odd else part
        words.write_parquet(tmp_path / f"part{number}.parquet")
    for expected in (None, Expected(["a", "b"])):
        with pytest.raises(InputError, match=rf"part{odd}\.parquet: Column 'b' .*'pending'"):
            read_both_ways(tmp_path, expected)
    assert read_both_ways(tmp_path, na=["pending"]).features == ["a", "b"]
    for role in ("target", "drop", "carry"):
        assert read_both_ways(tmp_path, **{role: "b"}).features == ["a"]


def test_a_category_in_a_late_part_is_one_in_all(tmp_path, frame):
    for number, part in enumerate(frame["a", "kind"].iter_slices(80)):
        coded = part.with_columns(pl.col("kind").cast(pl.String).cast(pl.Categorical))
        (coded if number == 2 else part).write_parquet(tmp_path / f"part{number}.parquet")
    assert read_both_ways(tmp_path).ignored == {"kind": "text"}


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_keys_in_folder_names_are_categories(tmp_path, frame, format):
    places = ["year=2023/site=a%20b", "year=2024/site=__HIVE_DEFAULT_PARTITION__"]
    for place, part in zip(places, frame["a", "b"].iter_slices(ROWS // 2), strict=True):
        (folder := tmp_path / "run=1" / place).mkdir(parents=True)
        getattr(part, f"write_{format}")(folder / f"0.{format}")
    for source in (tmp_path / "run=1", tmp_path / f"run=1/*/*/*.{format}"):
        table = read_both_ways(source, target="year")
        assert table.features == ["a", "b"] and table.ignored == {"site": "text"}
        assert list(table.target[119:121].astype(str)) == ["2023", "2024"]
        assert table.other_columns["site"][119:121].to_list() == ["a b", None]


def test_words_where_a_model_needs_numbers(save):
    with pytest.raises(InputError, match="numbers in column 'b', but it holds 'w50'"):
        read_both_ways(save("a,b", lambda n: f"{n},{'w' * (n >= 50)}{n}"), Expected(["a", "b"]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_untidy_csv(tmp_path, frame, encoding):
    text = frame.write_csv(separator=";", line_terminator="\r\n").replace(".", ",")
    (tmp_path / "t.csv").write_bytes(f"Résumé\r\n{text}\r\nSource: é\r\n".encode(encoding))
    assert read_both_ways(tmp_path / "t.csv", target="kind").features == ["a", "b", "rare"]


@pytest.mark.parametrize("last", ["", "Total,28680,480\n", "Total,5,1\n"])
def test_whole_number_ids_and_totals(save, last):
    table = read_both_ways(save("id,a,b", lambda n: f"{n + 7},{n},2", last))
    ids = list(range(7, ROWS + 7))
    assert table.ids.tolist() == ([*map(str, ids), "Total"] if last == "Total,5,1\n" else ids)


def test_parquet_folder_and_glob(tmp_path, frame):
    for number, part in enumerate([frame.clear(), *frame.iter_slices(20)]):
        part.write_parquet(tmp_path / f"part{number}.parquet")
    assert_array_equal(read_both_ways(str(tmp_path / "*.parquet")).ids, frame["id"])
    frame.drop("a").write_parquet(tmp_path / "part99.parquet")
    with pytest.raises(InputError, match=r"part99\.parquet: Its columns differ"):
        read_both_ways(tmp_path)


def test_vectors_that_change_their_length_are_refused_with_the_place(tmp_path):
    vectors = [[1.0, float(n)] for n in range(75)] + [[1.0]]
    pl.DataFrame({"v": vectors}).write_parquet(tmp_path / "t.pq")
    with pytest.raises(InputError, match="Near row 76, vectors"):
        stream(tmp_path, ReadOptions())


def test_npy_parts_with_labels(tmp_path):
    values = np.arange(4 * ROWS).reshape(ROWS, 4)
    np.save(tmp_path / "0.npy", values[:200].astype(np.int16))
    np.save(tmp_path / "1.npy", values[200:].astype(np.int32))
    table = read_both_ways(tmp_path, labels=np.arange(ROWS) % 5, drop=["col2"], na=["4"])
    assert np.isnan(table.X).sum() == 1 and table.target[-1] == 4


def test_labels_keyed_by_ids(save, tmp_path):
    source = save("id,a", lambda n: "\n" * (n == 99) + f"{ROWS - n},{n / 8}")
    labels = tmp_path / "labels.csv"
    labels.write_text("id,kind\n" + "".join(f"{n},{n % 7}\n" for n in range(1, ROWS + 1)))
    table = read_both_ways(source, labels=labels)
    assert_array_equal(table.target, table.ids % 7)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_no_piece_is_much_larger_than_asked(tmp_path, frame, format):
    getattr(frame, f"write_{format}")(tmp_path / f"t.{format}")
    sizes = [len(table.X) for _, table in stream(tmp_path, ReadOptions())[1]]
    assert sum(sizes) == ROWS and max(sizes) < ROWS / 5


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_sample_is_the_same_in_pieces(tmp_path, frame, monkeypatch, format):
    getattr(frame, f"write_{format}")(path := tmp_path / f"t.{format}")
    in_memory = read_table(path, ReadOptions(sample=40))
    monkeypatch.setattr("lowdim._tables.read._SAMPLE_IN_PIECES_BYTES", 0)
    monkeypatch.setattr("lowdim._tables.read._read_all", None)
    in_pieces = read_table(path, ReadOptions(sample=40))
    assert_same_table(in_pieces, in_memory)
    assert in_pieces.notes == in_memory.notes and len(in_pieces.X) == 40


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_clean_input_is_read_once(tmp_path, frame, format):
    getattr(frame.drop("rare"), f"write_{format}")(tmp_path / f"t.{format}")
    rows = []
    stream(tmp_path, ReadOptions(target="kind"), work=lambda _, t: rows.append(len(t.X)) or 0)
    assert sum(rows) == ROWS


def test_work_fails_only_on_rows_that_are_read_right(save):
    def refuse_negatives(total, table):
        if (table.X < 0).any():
            raise InputError("negative")
        return len(table.X)

    source = save("a,b", lambda n: f"{n / 8},{-n if n < 60 else 'word'}")
    assert stream(source, ReadOptions(), work=refuse_negatives)[1] == ROWS
    with pytest.raises(InputError, match="negative"):
        stream(save("a,b", lambda n: f"{n / 8},{-n}"), ReadOptions(), work=refuse_negatives)


@pytest.mark.parametrize("name", ["data", "data/t.csv"])
def test_a_file_or_folder_named_data_is_named_in_errors(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("a,b\n1,2\n3,5\n")
    with pytest.raises(InputError, match=r"^data: --target"):
        read_both_ways("data", target="c")


def test_a_file_that_vanishes_between_passes_is_named(save):
    source = save("a,b", lambda n: f"{n / 8},{n}")
    passes, _ = stream(source, ReadOptions())
    source.unlink()
    with pytest.raises(InputError, match=r"t\.csv: It cannot be opened"):
        passes.pieces[0].read()


def test_other_input_has_no_pieces(tmp_path, frame):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(frame.write_csv().encode()))
    frame.write_excel(tmp_path / "t.xlsx")
    for source in (frame, "sample:wine", tmp_path / "t.csv.gz", tmp_path / "t.xlsx"):
        assert open_partitions(source, ReadOptions()) is None
