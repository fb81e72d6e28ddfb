"""A category, a date or an index that the format declares is never an amount."""

import json
from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from sample_files import X, arrow_stream, hdf5, saved, statistical

import lowdim
from lowdim._tables import sources
from lowdim._tables.formats.parquet import read_parquet_rows
from lowdim._tables.options import ReadOptions
from lowdim._tables.pieces.partitions import open_partitions
from lowdim._tables.read import read_table
from lowdim._tables.roles import Expected

AMOUNTS = [0.5, 1.5, 4.0, 2.5]
WAYS = {
    "memory": lambda frame: frame,
    "parquet": lambda frame: saved(frame.to_parquet),
    "feather": lambda frame: saved(frame.to_feather),
    "arrow": pa.table,
}


@pytest.fixture(params=WAYS)
def stored(request):
    return WAYS[request.param]


def test_pandas_categories_and_periods(read, stored):
    frame = pd.DataFrame(
        {
            "x": AMOUNTS,
            "code": pd.Categorical([3, 1, None, 3]),
            "dose": pd.Categorical([0.5, 2.0, 2.0, 0.5]),
            "digits": pd.Categorical(["1", "2", "1", "2"]),
            "year": pd.period_range("2020", periods=4, freq="Y"),
            "quarter": pd.period_range("2020Q2", periods=4, freq="Q"),
        }
    )
    table = read(stored(frame))
    assert table.features == ["x"] and table.ignored["year"] == "date"
    assert table.other_columns["code"].to_list() == ["3", "1", None, "3"]
    assert table.other_columns.row(1)[1:] == ("2", "2", datetime(2021, 1, 1), datetime(2020, 7, 1))


def test_extension_type_that_pyarrow_does_not_know(read):
    marks = {"ARROW:extension:name": "clinic.code", "ARROW:extension:metadata": ""}
    schema = pa.schema([("x", pa.float64()), pa.field("code", pa.int64(), metadata=marks)])
    table = pa.table([AMOUNTS, [3, 1, 1, 3]], schema=schema)
    for source in (table, arrow_stream(table), saved(lambda file: pq.write_table(table, file))):
        assert read(source).features == ["x"]


@pytest.mark.parametrize("number", [float, np.float32])
def test_a_float_among_texts_keeps_its_point(read, number):
    frame = pd.DataFrame({"f": ["?", number(1.234), number(2.345)], "c": ["1,5", "2,5", "3,5"]})
    np.testing.assert_allclose(read(frame).X, [[np.nan, 1.5], [1.234, 2.5], [2.345, 3.5]])


def test_periods_in_pieces(tmp_path):
    frame = pd.DataFrame(
        {"x": np.arange(9.0), "year": pd.period_range("2020", periods=9, freq="Y")}
    )
    for name in "ab":
        frame.to_parquet(tmp_path / f"{name}.parquet", row_group_size=2)
    assert open_partitions(tmp_path, ReadOptions()).rows == 18
    rows = read_parquet_rows(tmp_path / "a.parquet", 3, 4).frame.rows()
    assert rows == [(n, datetime(2020 + n, 1, 1)) for n in range(3, 7)]


@pytest.mark.parametrize("names", [["site", "visit"], [None, None], ["visit"], [None]])
def test_pandas_index(read, stored, names):
    levels = [[7, 3, 9, 4], [2, 1, 1, 2]][: len(names)]
    index = pd.MultiIndex.from_arrays(levels, names=names)
    index = index if names[1:] else index.get_level_values(0)
    source = stored(pd.DataFrame({"x": AMOUNTS}, index))
    assert read(source).features == read(source, id="none").features == ["x"]


def test_pandas_column_of_arrays(read, stored):
    table = read(stored(pd.DataFrame({"v": [*X[:3], None], "x": AMOUNTS})))
    assert table.features == ["v_1", "v_2", "v_3", "x"] and table.ids is None
    assert_array_equal(table.X[:, :3], [*X[:3], [nan] * 3])


def test_categories_of_polars_and_arrow(read):
    digits = ["1", "2", "1", "2"]
    frame = pl.DataFrame({"x": AMOUNTS, "c": digits, "e": digits})
    frame = frame.cast({"c": pl.Categorical, "e": pl.Enum(["2", "1"])})
    coded = pa.table({"x": AMOUNTS, "c": pa.array([1, 2, 1, 2]).dictionary_encode()})
    backed = coded.to_pandas(types_mapper=pd.ArrowDtype)
    plain = {"x": AMOUNTS, "c": pd.Categorical([1, 2, 1, 2])}
    files = saved(frame.write_parquet), saved(frame.write_ipc), arrow_stream(coded)
    for source in (frame, coded, backed, plain, *files):
        table = read(source)
        assert table.features == ["x"] and table.other_columns["c"].to_list() == digits


def test_declared_category_is_encoded_and_makes_classes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=90), "shop": pd.Categorical([10, 20, 70] * 30)})
    names = lowdim.reduce(frame, encode=True)._record.preparation.names
    assert names == ["x", "shop=10", "shop=20", "shop=70"]
    labels = pd.Series(pd.Categorical(np.arange(90) // 3))
    assert lowdim.read(frame, labels=labels).target[[0, -1]].tolist() == ["0", "29"]


def spark_vectors():
    dense = {"type": 1, "size": None, "indices": None, "values": list(X[0])}
    rest = [
        {"type": 0, "size": 3, "indices": np.flatnonzero(row), "values": row[row != 0]}
        for row in X[1:]
    ]
    return pa.array([dense, *rest])


@pytest.mark.parametrize(
    "column",
    [
        pa.FixedShapeTensorArray.from_numpy_ndarray(X.reshape(4, 1, 3)),
        pa.array(X.reshape(4, 3, 1).tolist()),
        spark_vectors(),
    ],
    ids=["tensor", "nested lists", "spark"],
)
def test_vectors_in_arrow_types(read, column):
    table = pa.table({"v": column})
    for source in (table, arrow_stream(table), saved(lambda file: pq.write_table(table, file))):
        assert_array_equal(read(source).X, X)


def test_uneven_vectors_are_explained(read):
    table = read(pd.DataFrame({"x": AMOUNTS, "v": [[1], [1, 2], [3], [4]]}))
    assert table.features == ["x"] and "uneven-vectors" in [note.code for note in table.notes]


def test_hugging_face_folder(read, tmp_path):
    features = {"label": {"names": ["neg", "pos"], "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    data = arrow_stream(pa.table({"v": X.tolist(), "label": [1, 0, -1, 1]}, metadata=metadata))
    for name in ("data-00000-of-00001.arrow", "cache-0a1b.arrow"):
        (tmp_path / name).write_bytes(data)
    (tmp_path / "state.json").write_text("{}")
    table = read(tmp_path)
    assert_array_equal(table.X, X)
    assert table.other_columns["label"].to_list() == ["pos", "neg", None, "pos"]


ARFF = """@relation r
@attribute x numeric % in cm
@attribute day date "dd.MM.yyyy"
@attribute year date yyyy
@attribute serial string
@attribute region {'NA', EU, '?', '5% off'}
@attribute class {1,2,3} % the grade
@data
1.5,31.01.2024,2024,123,'NA',1 % first
2.5,?,2023,123,'5% off',3
? ,01.02.2024,2023,456,'?',?
"""


def test_arff(read, tmp_path):
    table = read(ARFF)
    assert table.features == ["x"] and table.ignored["day"] == table.ignored["year"] == "date"
    assert_array_equal(table.X.ravel(), [1.5, 2.5, nan])
    assert table.other_columns["day"][0] == datetime(2024, 1, 31)
    assert table.other_columns["class"].to_list() == ["1", "3", None]
    assert table.other_columns["region"].to_list() == ["NA", "5% off", "?"]
    trained = read_table(tmp_path / "table.csv", ReadOptions(), Expected(["x", "class"]))
    assert_array_equal(trained.X[:, 1], [1, 3, nan])


AGREE = {1: "No", 2: "Perhaps", 3: "Yes"}
SURVEY = pl.DataFrame(
    {
        "q1": [1.0, 2, 3, 1],
        "q2": [3.0, 3, 2, 1],
        "q3": [2.0, 1, 3, 1],
        "region": [1.0, 2, 2, 1],
        "income": [10.5, 20, 99, 40],
        "day": [date(2024, 1, n) for n in range(1, 5)],
    }
)
LABELS = {
    "column_labels": {"q1": "I would recommend it to a friend"},
    "variable_value_labels": dict.fromkeys(["q1", "q2", "q3"], AGREE)
    | {"region": {1: "North", 2: "South"}, "income": {99: "Refused"}},
}


@pytest.mark.parametrize("write", ["write_sav", "write_dta"])
def test_labels_without_levels_of_measurement(read, tmp_path, write):
    table = read(statistical(write, SURVEY, **LABELS), name="survey")
    assert table.features == ["q1", "q2", "q3", "income"] and table.ignored["day"] == "date"
    assert table.other_columns["region"].to_list() == ["North", "South", "South", "North"]
    assert {"nominal-variables", "labelled-numbers"} <= {note.code for note in table.notes}
    cells = sources.load(
        tmp_path / "survey", ReadOptions(), Expected(["region"], categories=["q2"])
    )
    assert cells.descriptions == LABELS["column_labels"]
    assert cells.frame["q2", "region"].row(0) == ("Yes", 1)


def test_spss_levels_of_measurement_and_missing_values(read):
    measures = {"q1": "ordinal", "q2": "scale", "q3": "nominal", "region": "ordinal"}
    missing = {"income": [{"lo": 90, "hi": 99}], "q3": [3]}
    data = statistical(
        "write_sav", SURVEY, variable_measure=measures, missing_ranges=missing, **LABELS
    )
    table = read(data)
    assert table.features == ["q1", "q2", "region", "income"]
    assert_array_equal(table.X[:, 3], [10.5, 20, nan, 40])
    assert table.other_columns["q3"].to_list() == ["Perhaps", "No", None, "No"]
    assert "declared-missing" in [note.code for note in table.notes]
    assert table.descriptions == LABELS["column_labels"]
    table = read(data, levels="No,Perhaps,Yes", category="region")
    assert table.features == ["q1", "q2", "q3", "income"]
    assert table.other_columns["region"][0] == "North"
    for pattern in ("reg*", "q2,region"):
        assert read(data, category=pattern).other_columns["region"][0] == "North"


@pytest.mark.parametrize(
    ("write", "shown_as", "stored"),
    [
        ("write_dta", "%tdDD/NN/CCYY", 182),
        ("write_dta", "%tw", 26),
        ("write_dta", "%tm", 6),
        ("write_dta", "%tq", 2),
        ("write_dta", "%th", 1),
        ("write_sav", "MOYR8", (date(1960, 7, 1) - date(1582, 10, 14)).days * 86400),
    ],
)
def test_rarer_formats_of_dates(read, write, shown_as, stored):
    frame = pl.DataFrame({"x": [1.5, 2.5], "when": [float(stored), None]})
    table = read(statistical(write, frame, variable_format={"when": shown_as}))
    assert table.features == ["x"]
    assert table.other_columns["when"].to_list() == [date(1960, 7, 1), None]


def test_stata_extended_missing_values(read):
    frame = pd.DataFrame({"x": [1.5, "a", 3.0], "y": [1.0, 2, 4]})
    data = statistical("write_dta", frame, missing_user_values={"x": ["a"]})
    assert_array_equal(read(data).X, [[1.5, 1], [nan, 2], [3, 4]])


def test_structs_bits_empty_lists_and_pictures(read):
    inner = [{"a": a, "bits": [a > 1, a > 2] if a < 4 else []} for a in AMOUNTS]
    pictures = [bytes([n]) * 100 for n in range(4)]
    table = read(pl.DataFrame({"picture": pictures, "s": inner}))
    assert table.features == ["s.a", "s.bits_1", "s.bits_2"] and table.id_name is None
    assert_array_equal(table.X[:, 2], [0, 0, nan, 1])


def test_sparse_frame_keeps_its_index(read):
    frame = pd.DataFrame({"a": AMOUNTS}, index=list("pqrs")).astype(pd.SparseDtype(float, 0))
    assert read(frame).ids.tolist() == list("pqrs")


def test_masked_records(read):
    records = np.ma.array([(0.5, 1), (2.5, 7)], mask=[(0, 0), (0, 1)], dtype="f8,i8")
    assert_array_equal(read(records).X, [[0.5, 1], [2.5, nan]])


def test_spss_id_stays_a_whole_number(read):
    data = statistical("write_sav", pd.DataFrame({"id": [61617.0, 3, 8, 5], "a": AMOUNTS}))
    assert str(read(data, id="id").ids[0]) == "61617"


def test_nominal_items_of_a_scale_are_given_their_levels_in_order(read):
    items = ["q1", "q2", "q3"]
    data = statistical(
        "write_sav",
        pd.DataFrame(dict.fromkeys(items, (3.0, 1.0, 2.0, 3.0)) | {"a": AMOUNTS}),
        variable_measure=dict.fromkeys(items, "nominal"),
        variable_value_labels={name: {3: "Often", 1: "Never", 2: "Rarely"} for name in items},
    )
    assert any("--levels Never,Rarely,Often" in note.message for note in read(data).notes)


def test_h5ad_from_before_anndata_0_7(read):
    cells = np.array([("a", 1), ("b", 0), ("c", 1)], [("index", "S1"), ("kind", "i1")])
    genes = np.array([("CD3",), ("CD4",)], [("index", "S3")])
    counts = np.array([[1.0, 5], [2, 0], [4, 7]])
    obsm = np.array([(row,) for row in -counts], [("X_pca", "f8", (2,))])
    stored = {"X": counts, "obs": cells, "var": genes, "obsm": obsm}
    stored |= {"raw.X": 2 * counts, "raw.var": genes[::-1], "uns/kind_categories": [b"B", b"T"]}
    data = hdf5(stored)
    table = read(data, target="kind")
    assert (table.features, list(table.ids)) == (["CD3", "CD4"], ["a", "b", "c"])
    assert list(table.target) == ["T", "B", "T"]
    assert read(data, sheet="raw").features == ["CD4", "CD3"]
    for sheet, factor in {"X": 1, "raw": 2, "X_pca": -1}.items():
        np.testing.assert_array_equal(read(data, sheet=sheet).X, factor * counts)


def test_arrow_integers_of_128_bits(read):
    wide = pl.DataFrame({"x": AMOUNTS, "n": pl.Series([1, 2, 3, 5], dtype=pl.Int128)})
    np.testing.assert_array_equal(read(saved(wide.write_ipc)).X[:, 1], [1, 2, 3, 5])


@pytest.mark.skipif(not hasattr(pl, "BaseExtension"), reason="this Polars has no extension types")
def test_feather_with_the_categories_of_pandas_cut(read):
    banded = pd.DataFrame({"x": AMOUNTS, "band": pd.cut([1, 1, 9, 9], [0, 5, 10])})
    banded["grade"] = pd.Categorical([3, 1, 2, 3])
    banded.index = pd.Index([40, 10, 30, 25], name="depth")
    table = read(saved(banded.to_feather))
    assert (table.id_name, [int(one) for one in table.ids]) == ("depth", [40, 10, 30, 25])
    assert table.features == ["x"] and table.other_columns["band"].n_unique() == 2


def test_a_target_of_another_length_is_noted(read):
    arrays = {"X": np.arange(12.0).reshape(3, 4), "y": np.arange(4)}
    table = read(saved(lambda file: np.savez(file, **arrays)), transpose=True)
    assert table.target is None and "unused-target" in {note.code for note in table.notes}
