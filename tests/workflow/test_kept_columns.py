"""A selection is made so that the other columns need not be measured again."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from polars.testing import assert_frame_equal

import lowdim
from lowdim import InputError, LowdimWarning
from lowdim._cli.app import run
from lowdim._workflow import plan


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.gamma(2, [1, 2, 9, 4, 7], (150, 5)), schema=["a", "t", "T", "d", "e"])
    kinds = {name: rng.choice(list("xyz"), 150) for name in ("shop", "plan")}
    return frame.with_columns(**kinds).with_columns(
        y=pl.col("T") / 9 + pl.col("e") / 7 + 5 * (pl.col("plan") == "z")
    )


def selection(frame, k=2, **options):
    return lowdim.reduce(frame, method="corr", target="y", k=k, **options).model


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, ["e", "T"]),
        ({"scale": "log"}, ["e", "T"]),
        ({"most_variable": 4}, ["e", "T"]),
        ({"scale": "mixed", "k": 5}, ["plan", "e", "T"]),
        ({"encode": True, "k": 1}, ["plan"]),
    ],
)
def test_kept_columns_give_what_all_do(frame, options, kept):
    model = selection(frame, **options)
    assert_array_equal(model.transform(frame.select(kept)), model.transform(frame))


@pytest.mark.parametrize("streamed", [False, True])
def test_predictions_from_kept_columns(frame, tmp_path, monkeypatch, streamed):
    options = {"methods": ["corr"], "k": 2, "models": ["trees"], "pick": "corr:2"}
    lowdim.compare(frame.drop("shop", "plan"), target="y", **options).write(tmp_path / "m")
    if streamed:
        monkeypatch.setattr(plan, "_LARGE_CELLS", 0)

    def applied(name, rows):
        rows.write_csv(source := tmp_path / f"{name}.csv")
        output = tmp_path / f"{name}.parquet"
        assert (
            run(["apply", str(tmp_path / "m" / "model.lowdim"), str(source), "-o", str(output)])
            == 0
        )
        return pl.read_parquet(output)

    fewer = applied("fewer", frame.select("e", "a", "T"))
    assert fewer.columns == ["T", "e", "prediction"]
    assert_frame_equal(fewer, applied("all", frame).drop("y"))


def test_kept_columns_still_warn_of_drift(frame):
    with pytest.warns(LowdimWarning, match="unlike the training rows in e:"):
        selection(frame).transform(frame.select("T", pl.col("e") * 1000))


def test_only_a_kept_column_is_missed_and_its_twin_does_not_stand_in(frame):
    with pytest.raises(InputError, match=r"lacks 1 of the 2 .*: 'T'"):
        selection(frame).transform(frame.select("t", "e"))


@pytest.mark.parametrize("options", [{"scale": "counts"}, {"spectra": "snv"}])
def test_whole_rows_are_needed_where_cells_depend_on_them(frame, options):
    channels = frame.drop("shop", "plan").rename(
        {name: f"{400 + n} nm" for n, name in enumerate(frame.columns[:5])}
    )
    model = selection(channels, **options)
    with pytest.raises(InputError, match="lacks 1 of the 5"):
        model.transform(channels.drop("400 nm"))


def test_columns_without_names_are_all_needed(frame):
    X = frame.select("T", "e", "a", "d").to_numpy()
    model = lowdim.reduce(X, method="corr", labels=frame["y"].to_numpy(), k=2).model
    with pytest.raises(InputError, match="3 unnamed columns"):
        model.transform(X[:, 1:])


def with_gap(frame, *names):
    return frame.with_columns(frame[name].clone().scatter(3, None) for name in names)


@pytest.mark.parametrize("impute", ["median", "mean", "zero"])
def test_kept_columns_are_filled_as_among_all(frame, impute):
    model, rows = selection(frame, impute=impute), with_gap(frame, "e")
    assert_array_equal(model.transform(rows.select("e", "T")), model.transform(rows))


@pytest.mark.parametrize("streamed", [False, True])
def test_nearest_rows_are_found_by_all_columns_or_not_at_all(
    frame, tmp_path, monkeypatch, streamed
):
    model = selection(with_gap(frame, "a"))
    if streamed:
        monkeypatch.setattr(plan, "_LARGE_CELLS", 0)

    def transformed(rows):
        rows.write_csv(source := tmp_path / "new.csv")
        return model.transform(source)

    assert_array_equal(transformed(with_gap(frame, "a").drop("d")), transformed(frame))
    assert np.isfinite(transformed(with_gap(frame, "e"))).all()
    with pytest.raises(InputError, match=r"missing in e, .* all its training columns"):
        transformed(with_gap(frame, "e").select("T", "e"))


@pytest.mark.parametrize("kept", [["T", "e"], ["e"]])
def test_row_without_a_kept_value_does_not_vanish(frame, tmp_path, kept):
    model = selection(frame.select(*kept, "a", "y"), k=len(kept))
    rows, source = with_gap(frame, *kept), tmp_path / "new.csv"
    rows.select(kept).write_csv(source)
    with pytest.raises(InputError, match="Some rows are blank"):
        model.transform(source)
    rows.select(kept).write_csv(source, null_value="NA")
    with pytest.warns(LowdimWarning, match="Over half"):
        assert_array_equal(model.transform(source), model.transform(rows))


@pytest.mark.parametrize("holder", [pl.DataFrame, lambda X: pl.DataFrame({"v": X.tolist()})])
def test_shorter_vector_is_not_taken_for_some_of_its_elements(frame, holder):
    X = frame.select("a", "T", "e", "d", "t").to_numpy()
    model = lowdim.reduce(holder(X), method="corr", labels=X[:, 1] / 9 + X[:, 2] / 7, k=2).model
    with pytest.raises(InputError, match="lacks 1 of the 5"):
        model.transform(holder(X[:, 1:]))
    kept = pl.DataFrame(X[:, 1:3], schema=model.features[1:3])
    assert_array_equal(model.transform(kept), X[:, 1:3])


def test_longer_vector_is_noticed_among_kept_columns(frame):
    X = frame.select("a", "T", "e", "d").to_numpy()
    model = selection(frame.select("t", "y", v=pl.Series(X[:, :3].tolist())))
    with pytest.warns(LowdimWarning, match="more than its 3"):
        model.transform(pl.DataFrame({"v": X.tolist()}))


def test_twin_of_a_kept_column_may_be_absent(frame):
    model = selection(frame)
    assert_array_equal(model.transform(frame.drop("t")), model.transform(frame))


def test_twin_of_a_kept_category_does_not_stand_in(frame):
    twins = frame.rename({"shop": "Plan"})
    with pytest.raises(InputError, match="lacks the category column 'plan'"):
        selection(twins, k=1, encode=True).transform(twins.select("Plan"))


def test_kept_category_beside_a_matrix_of_other_columns(frame):
    anndata = pytest.importorskip("anndata")
    cells = anndata.AnnData(np.ones((frame.height, 2)))
    cells.var_names = ["a", "new"]
    cells.obs["plan"] = frame["plan"].to_list()
    model = selection(frame, k=1, encode=True)
    assert_array_equal(model.transform(cells), model.transform(frame))
