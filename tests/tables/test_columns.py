"""The options that choose and reshape columns, and the cells that are more than one number."""

import json

import numpy as np
import polars as pl
import pytest
from notes import note
from scipy import sparse

import lowdim
from lowdim._cli.app import run
from lowdim._core.notes import reading_doubts

RNG = np.random.default_rng(1)
VALUES = RNG.uniform(1, 9, (24, 6)).round(2)
SCALE = ["None", "Rarely", "Often", "Always"]
ANSWERS = np.column_stack([RNG.permutation(np.arange(24) % 4) for _ in range(3)])
SURVEY = pl.DataFrame(np.array(SCALE)[ANSWERS], ["naps", "walks", "reads"]).with_columns(
    age=VALUES[:, 0]
)


def doubts(table):
    return [one.code for one in reading_doubts(table.notes)]


@pytest.mark.parametrize(
    ("pattern", "chosen"),
    [
        ("1100..1650", ["1100", "1200.5", "1650"]),
        ("1700..1200", ["1200.5", "1650"]),
        ("..1100", ["1100"]),
        ("MASS*", ["mass [kg]", "mass, dry"]),
        ("* [kg]", ["mass [kg]"]),
        ("mass, dry", ["mass, dry"]),
        (["batch", "1100,1650"], ["1100", "1650", "batch"]),
        ("mass [kg]..batch", ["mass [kg]", "mass, dry", "batch"]),
    ],
)
def test_columns_by_name_glob_or_range(read, pattern, chosen):
    frame = pl.DataFrame(VALUES, ["1100", "1200.5", "1650", "mass [kg]", "mass, dry", "batch"])
    table = read(frame.with_columns(name=pl.format("s{}", pl.int_range(24))), columns=pattern)
    assert table.features == chosen and table.id_name == "name" and not doubts(table)
    np.testing.assert_array_equal(table.X, frame[chosen].to_numpy())


def test_a_pattern_without_a_match_is_refused(read):
    with pytest.raises(lowdim.InputError, match=r"--columns 'z\*' matches no column"):
        read(SURVEY, columns="z*")


def test_a_full_name_overrides_the_guess_of_an_id(read):
    frame = pl.DataFrame(VALUES[:, :3], ["a", "b", "c"]).with_columns(site_id=pl.int_range(24))
    assert read(frame, columns="*").features == ["a", "b", "c"]
    assert read(frame, columns=["a", "site_id"]).features == ["a", "site_id"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_options_serve_a_matrix(read, form):
    X = np.column_stack([VALUES, np.arange(24) % 3])
    table = read(form(X), columns="2..7", carry="col2", category="col7")
    assert table.features == ["col3", "col4", "col5", "col6"] and table.carried == ("col2",)
    assert table.other_columns["col7"][:3].to_list() == ["0", "1", "2"]


def test_carried_columns_reach_the_output_as_they_are(tmp_path):
    extra = {"zip": ["007", "NA", "1.50"] * 8, "count": list(range(24, 0, -1))}
    pl.DataFrame(VALUES).with_columns(**{k: pl.Series(v) for k, v in extra.items()}).write_csv(
        path := tmp_path / "t.csv"
    )
    result = lowdim.reduce(path, k=2, carry=["zip", "count"])
    assert (
        result.reduced.columns == ["zip", "count", "pc1", "pc2"] and len(result.model.features) == 6
    )
    assert result.reduced[list(extra)].to_dict(as_series=False) == extra
    lowdim.save(result.model, model := tmp_path / "m.lowdim")
    assert (
        run(["apply", str(model), str(path), "--carry", "column_0", "-o", str(tmp_path / "o.csv")])
        == 0
    )
    assert (
        (tmp_path / "o.csv")
        .read_text()
        .startswith(f"zip,count,column_0,pc1,pc2\n007,24,{VALUES[0, 0]},")
    )


@pytest.mark.parametrize("as_file", [True, False])
def test_a_category_of_numbers_is_encoded(tmp_path, as_file):
    data = frame = pl.DataFrame(VALUES).with_columns(region=pl.Series([11, 52, 93] * 8))
    if as_file:
        frame.write_csv(data := tmp_path / "t.csv")
    assert "region" not in lowdim.read(data, category="region").features
    result = lowdim.reduce(data, category="region", encode=True, k=3)
    assert result._record.preparation.names[-3:] == ["region=11", "region=52", "region=93"]
    np.testing.assert_allclose(result.model.transform(frame[:1]), result.reduced[:1])


@pytest.mark.parametrize(
    "levels", [",".join(SCALE), SCALE, [SCALE, ["No", "Yes"]], "none, RARELY,Often ,always"]
)
def test_levels(read, levels):
    table = read(SURVEY.with_columns(pet=pl.Series(["No", "Yes"] * 12)).write_csv(), levels=levels)
    np.testing.assert_array_equal(table.X[:, :3], ANSWERS + 1)
    assert ("pet" in table.features) == (len(levels) == 2)


def test_a_batch_is_read_by_the_scale_of_each_column(tmp_path):
    frame = SURVEY.with_columns(cups=pl.Series(["0", "1-2", "Often"] * 8))
    result = lowdim.reduce(frame, levels=[SCALE, "0,1-2,Often"], k=2)
    lowdim.save(result.model, tmp_path / "m.lowdim")
    for row in range(3):
        frame[row].write_csv(tmp_path / "one.csv")
        scores = lowdim.load(tmp_path / "m.lowdim").transform(tmp_path / "one.csv")
        np.testing.assert_allclose(scores, result.reduced[row])
    with pytest.raises(lowdim.InputError, match=r"needs 'None', 'Rarely'.* holds 'Nie'"):
        result.model.transform(frame.with_columns(naps=pl.lit("Nie")))


def test_a_model_finds_the_header_by_its_levels(tmp_path):
    header, *lines = SURVEY.drop("age").write_csv().splitlines()
    wording = "Do you take naps?,Do you go for walks?,Do you read books?"
    (path := tmp_path / "t.csv").write_text("\n".join([header, wording, *lines]))
    result = lowdim.reduce(path, levels=SCALE, k=2)
    np.testing.assert_allclose(result.model.transform(path), result.reduced)


def test_a_scale_with_words_at_its_ends(read):
    scale = ["Not at all", "2", "3", "4", "Very much"]
    text = pl.DataFrame(np.array(scale)[np.arange(60).reshape(20, 3) % 5]).write_csv()
    assert doubts(read(text)) == ["many-words"]
    with pytest.raises(lowdim.InputError, match="numbers beside the answers"):
        read(text, levels=[scale[0], scale[-1]])
    assert read(text, levels=scale).X.ravel().tolist() == [1, 2, 3, 4, 5] * 12


def test_many_cells_of_nd_are_a_doubt():
    frame = pl.DataFrame(np.where(VALUES < 3, "ND", VALUES.astype(str)))
    assert "--impute zero" in str(lowdim.reduce(frame))
    for options in ({"impute": "zero"}, {"na": "ND"}):
        assert "ND" not in str(lowdim.reduce(frame, **options))


def test_answers_outside_the_levels(read):
    text = SURVEY.write_csv().replace("Often", "Unsure", 1)
    table = read(text, levels=SCALE)
    assert np.isnan(table.X).sum() == 1 and "'Unsure'" in note(table, "stray-words")
    with pytest.raises(lowdim.InputError, match="'Rarly', which no cell holds"):
        read(SURVEY, levels="None,Rarly,Often,Always")
    with pytest.raises(lowdim.InputError, match=r"answers found are .*'Always'"):
        read(SURVEY, levels="Bad,Good")


def test_little_used_is_in_the_headline_even_when_quiet(tmp_path, capsys):
    SURVEY.write_csv(path := tmp_path / "t.csv")
    assert run(["reduce", str(path), "-q", "--no-report", "-o", str(tmp_path / "out")]) == 0
    out = capsys.readouterr().out
    assert "Only 'age' was read" in out and "--levels" in out and "'Rarely'" in out
    assert "Only 'age'" not in str(lowdim.reduce(path, encode=True))
    assert not doubts(lowdim.read(path, columns="age"))
    with pytest.raises(lowdim.InputError, match=r"'Rarely'.*--levels"):
        lowdim.reduce(path, drop="age")


def test_bounds(read):
    cells = ["<2.4", "< 0,5", "≤4", ">100", "<LOD", "<-2", "3", "4.5", "ND<1", "<LOQ (3)"]
    table = read("a;b;c\n" + "".join(f"{n};{cell};1\n" for n, cell in enumerate(cells, 3)))
    assert table.X[:, 1].tolist() == [1.2, 0.25, 2, 100, 0, -2, 3, 4.5, 0.5, 1.5]
    assert note(table, "detection-limit").startswith("8 cells of 'b'")


@pytest.mark.parametrize("bands", [["<18", "18-65", ">65"], ["<50", ">=50", "<50"]])
def test_bands_are_classes(read, bands):
    table = read(pl.DataFrame(VALUES).with_columns(age=pl.Series(bands * 8)))
    assert table.ignored == {"age": "text"}


@pytest.mark.parametrize(
    "spell",
    [
        json.dumps,
        lambda row: np.array2string(np.array(row), max_line_width=20),
        lambda row: repr(np.array(row, np.float32)),
        lambda row: repr([np.float64(x) for x in row]),
        lambda row: "{" + ",".join(map(str, row)) + "}",
        lambda row: " ".join(map(str, row)),
    ],
)
def test_vectors_written_as_text(read, spell):
    vectors = np.tile(VALUES, 2) - 5
    cells = [spell(row) for row in vectors.round(2).tolist()]
    frame = pl.DataFrame({"text": ["some words"] * 24, "vector": [*cells[:-1], None]})
    for source in (frame, frame.write_csv()):
        table = read(source, columns="vector")
        assert table.features == [f"vector_{n}" for n in range(1, 13)]
        np.testing.assert_allclose(table.X, [*vectors[:-1], [np.nan] * 12], atol=1e-6)


def test_vectors_that_were_cut_short_are_in_the_headline(read):
    frame = pl.DataFrame(VALUES).with_columns(vector=pl.lit(str(np.arange(2000.0))))
    assert "cut short" in note(read(frame), "little-used")


def test_a_lone_column_of_vectors_is_no_line_in_quotes(read):
    text = pl.DataFrame({"v": map(str, VALUES.tolist())}).write_csv()
    np.testing.assert_array_equal(read(text).X, VALUES)


def test_a_request_and_its_response_are_one_row(read):
    pairs = ([{"input": "a"}, {"data": [{"v": row}]}] for row in VALUES.tolist())
    np.testing.assert_array_equal(read("\n".join(map(json.dumps, pairs)), "t.jsonl").X, VALUES)


def test_bare_lists_of_positions_are_no_broken_vectors(read):
    starts = pl.Series("starts", [";".join(["1200"] * (9 + n)) for n in range(24)])
    assert not doubts(read(pl.DataFrame(VALUES).with_columns(starts)))


def test_a_surveys_own_numbers_are_in_the_headline(read):
    frame = pl.DataFrame(VALUES, ["Progress", "Finished", "LocationLatitude", "Q1", "Q2", "Q3"])
    assert "--drop Progress,Finished,LocationLatitude" in note(read(frame), "survey-metadata")
    assert not doubts(read(frame, drop="Progress,Finished,LocationLatitude"))


def test_codes_beside_names_neither_name_columns_nor_rows(read):
    areas = pl.DataFrame({"Area Code": [4, 8, 12, 16], "Area": list("abcd")})
    frame = areas.join(pl.DataFrame({"Year": range(2030, 2036)}), how="cross")
    frame = frame.with_columns(pl.lit("0111").alias("Item Code"), Value=VALUES[:, 0])
    assert "--pivot Year,Value" in note(read(frame.write_csv()), "long-table")
    assert list(read(frame, pivot="Year,Value").ids) == list("abcd")
    frame = frame.drop("Area Code").rename({"Value": "Deaths, all"})
    assert """--pivot 'Year,"Deaths, all"'""" in note(read(frame), "long-table")
    assert read(frame, pivot='Year,"Deaths, all"').X.shape == (4, 6)


def test_two_measurements_in_a_row_are_not_long(read):
    plots = {"field": list("abcdef") * 4, "variety": np.repeat(list("wxyz"), 6)}
    frame = pl.DataFrame(plots).with_columns(early=VALUES[:, 0], late=VALUES[:, 1])
    assert "long-table" not in doubts(read(frame))


@pytest.fixture
def long():
    wide = pl.DataFrame(VALUES[:, :4], ["tin", "lead", "zinc", "iron"]).with_columns(
        site=pl.Series(list("abcdef") * 4), year=2030 + pl.int_range(24) // 6
    )
    frame = wide.unpivot(index=["site", "year"], variable_name="metal", value_name="value")
    flags = pl.Series(np.random.default_rng(0).choice(["E", "M"], 96))
    return frame.with_columns(unit="metal", flag=flags, soil=pl.col("site") < "c")


def test_pivot(read, long):
    text = long[1:].with_row_index("").write_csv()
    assert "--pivot metal,value" in note(read(text), "long-table")
    table = read(text, pivot="metal,value", target="soil")
    assert table.features == ["tin", "lead", "zinc", "iron"] and not doubts(table)
    order = np.argsort([f"{name[2:]}{name[0]}" for name in table.ids])
    np.testing.assert_array_equal(table.X[order].ravel(), [np.nan, *VALUES[:, :4].ravel()[1:]])


def test_a_pivoted_model_takes_long_or_wide_rows(long):
    result = lowdim.reduce(long, pivot=("metal", "value"), k=2)
    wide = pl.DataFrame(VALUES[:, :4], result.model.features)
    for data in (long, wide):
        np.testing.assert_allclose(result.model.transform(data), result.reduced[:, -2:])
    with pytest.warns(lowdim.LowdimWarning, match="tin"):
        assert len(result.model.transform(long.filter(pl.col("metal") != "tin"))) == 24


def test_pivot_refuses_repeats(read, long):
    with pytest.raises(lowdim.InputError, match="'a 2030' has more than one value for 'tin'"):
        read(pl.concat([long, long[:1]]), pivot="metal,value")


def test_a_flag_does_not_tell_repeats_apart(read, long):
    repeat = long[:1].with_columns(flag=pl.lit("X"))
    with pytest.raises(lowdim.InputError, match="more than one value"):
        read(pl.concat([long, repeat]), pivot="metal,value")


def test_a_batch_keeps_the_keys_of_training(long, tmp_path):
    lowdim.save(lowdim.reduce(long, pivot="metal,value", k=2).model, model := tmp_path / "m.lowdim")
    long.filter(pl.col("year") == 2031).write_csv(batch := tmp_path / "batch.csv")
    assert run(["apply", str(model), str(batch), "-o", str(out := tmp_path / "o.csv")]) == 0
    assert pl.read_csv(out)["id"].to_list() == [f"{site} 2031" for site in "abcdef"]


def test_a_model_warns_of_longer_vectors():
    model = lowdim.reduce(pl.DataFrame({"v": VALUES[:, :4]}), k=2).model
    with pytest.warns(lowdim.LowdimWarning, match="'v' has more than its 4"):
        model.transform(pl.DataFrame({"v": VALUES}))


def test_a_panel_is_not_long(read):
    keys = {"firm": list("abcdef") * 4, "quarter": np.repeat(["I", "II", "III", "IV"], 6)}
    frame = pl.DataFrame(keys).hstack(pl.DataFrame(VALUES, [*"uvwxy", "value"]))
    assert not doubts(read(frame))


@pytest.fixture
def genes():
    random = np.random.default_rng(0)
    counts = pl.DataFrame(random.poisson(50, (15, 6)), [f"mouse{n}" for n in range(6)])
    about = {"gene": [f"g{n}" for n in range(15)], "bases": random.integers(900, 4000, 15)}
    return pl.DataFrame(about).hstack(counts)


def test_drop_and_columns_name_either_side_of_a_transposed_table(read, genes):
    assert "--drop bases" in note(read(genes, transpose=True), "annotation-rows")
    for options in ({"drop": "bases,g0"}, {"columns": ["mouse*", "g1..g14"]}):
        table = read(genes.write_csv(), transpose=True, **options)
        assert not doubts(table)
        np.testing.assert_array_equal(table.X, genes[1:, 2:].to_numpy().T)


@pytest.mark.parametrize("options", [{"drop": "bases"}, {"columns": "mouse*"}])
def test_a_transposed_model_leaves_out_the_same_columns(genes, options):
    result = lowdim.reduce(genes, transpose=True, k=2, **options)
    np.testing.assert_allclose(result.model.transform(genes), result.reduced[:, 1:])


def test_families_differ_in_size_and_groups_of_samples_do_not(read, genes):
    def with_second(names, factor):
        first = genes.drop("bases").rename(lambda name: name.replace("mouse", f"{names[0]} m"))
        second = (first[:, 1:] * factor).rename(lambda name: name.replace(*names))
        return read(first.hstack(second), transpose=True)

    assert "'Left *' and 'Right *'" in note(with_second(("Left", "Right"), 1000), "column-families")
    assert doubts(with_second(("FPKM", "TPM"), 2)) == ["column-families"]
    assert not doubts(with_second(("Left", "Right"), 2))
    assert not doubts(with_second(("Area wt", "Area ko"), 2))


def test_names_with_a_gap_are_still_the_id(read):
    table = read(
        pl.DataFrame(VALUES).with_columns(name=pl.Series([None, *map("n{}".format, range(23))]))
    )
    assert table.id_name == "name" and "except 1 row" in note(table, "id-column")


@pytest.mark.parametrize("name", ["month", "when"])
def test_yyyymm_is_a_date(read, name):
    months = pl.Series(name, [203101 + n % 12 + 100 * (n // 12) for n in range(24)])
    assert read(pl.DataFrame(VALUES).insert_column(0, months).write_csv()).ignored == {name: "date"}


@pytest.mark.parametrize("name", ["^y.*$", "*", "n" * 5000], ids=["pattern", "star", "long"])
@pytest.mark.parametrize("role", [None, "--target", "--id", "--carry", "--category"])
def test_names_that_polars_would_expand_or_a_message_print_whole(tmp_path, capsys, name, role):
    frame = pl.DataFrame([*pl.DataFrame(VALUES), pl.Series(name, ["u", "v", "w"] * 8)])
    frame.write_csv(path := tmp_path / "t.csv")
    options = [role, name] if role else ["--encode"]
    assert run(["reduce", str(path), "-o", str(tmp_path / "out"), "--no-report", *options]) == 0
    assert "n" * 200 not in "".join(capsys.readouterr())
